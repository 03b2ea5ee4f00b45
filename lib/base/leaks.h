/* The objects that are still alive at exit, which FERRY_CHECK=all prints. */
#ifndef FY_LEAKS_H
#define FY_LEAKS_H

#include "base/object.h"

/* False once it is known that FERRY_CHECK does not ask for them. */
extern atomic_bool fy_may_list_leaks;

void fy_list_birth(const fy_object *object, size_t bytes);
void fy_list_death(const fy_object *object);

/* The public call under way has made an object, which owns so many bytes of the user's data. */
static inline void fy_note_birth(const fy_object *object, size_t bytes)
{
    if (__builtin_expect(atomic_load_explicit(&fy_may_list_leaks, memory_order_relaxed), false))
        fy_list_birth(object, bytes);
}

/* The object is no leak: it has been released, or it is one that the library keeps for itself. */
static inline void fy_note_death(const void *object)
{
    if (__builtin_expect(atomic_load_explicit(&fy_may_list_leaks, memory_order_relaxed), false))
        fy_list_death(object);
}

#endif
