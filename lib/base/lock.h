/* A lock under which ferry's public calls may be made. */
#ifndef FY_LOCK_H
#define FY_LOCK_H

#include <pthread.h>

#include "base/object.h"

static inline pthread_mutex_t *fy_lock(pthread_mutex_t *lock)
{
    pthread_mutex_lock(lock);
    fy_locks_held++;
    return lock;
}

static inline void fy_unlock(pthread_mutex_t *const *lock)
{
    fy_locks_held--;
    pthread_mutex_unlock(*lock);
    fy_destroy_deferred();
}

/* Holds a mutex until the scope ends. Almost any call may run a user's finalizer, which might want
 * the same mutex, so this thread disposes of nothing meanwhile. */
#define FY_LOCKED(lock) \
    pthread_mutex_t *const fy_locked_ __attribute__((cleanup(fy_unlock), unused)) = fy_lock(lock)

#endif
