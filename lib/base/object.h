/* The counted header that starts every ferry object. */
#ifndef FY_OBJECT_H
#define FY_OBJECT_H

#include <stdatomic.h>

#include "base/error.h"

typedef struct fy_class {
    const char *name;            /* with its article, for messages: "a stream" */
    void (*destroy)(void *self); /* frees the object too; never runs inside a host function */
} fy_class;

typedef struct fy_object {
    uint32_t magic;
    bool constant; /* lives for ever, and is not counted */
    const fy_class *type;
    atomic_long references;
    struct fy_object *next_deferred;
} fy_object;

#define FY_OBJECT_MAGIC 0x79727266U

/* Replaces it at the last release. A block stays allocated in its pool,
 * and must not pass for live. */
#define FY_RELEASED_MAGIC 0x656e6f67U

/* Initialises the header of a static object. */
#define FY_CONSTANT_OBJECT(class_)                                   \
    {                                                                \
        .magic = FY_OBJECT_MAGIC, .constant = true, .type = (class_) \
    }

/* Starts an object's life, with one reference. */
static inline void fy_object_init(fy_object *self, const fy_class *type)
{
    self->magic = FY_OBJECT_MAGIC;
    self->constant = false;
    self->type = type;
    atomic_init(&self->references, 1);
}

/* Gives an object that has no references its first. Tables may already show it to other threads. */
static inline void fy_object_revive(fy_object *self)
{
    self->magic = FY_OBJECT_MAGIC;
    atomic_store_explicit(&self->references, 1, memory_order_release);
}

/* A zeroed object with one reference, or NULL with a MemoryError's message. */
void *fy_object_new(const fy_class *type, size_t size);

/* Adds a reference unless the last one has gone: for tables that do not own their entries. */
bool fy_object_try_retain(const void *object);

static inline bool fy_object_is(const void *object, const fy_class *type)
{
    const fy_object *header = object;
    return header && header->magic == FY_OBJECT_MAGIC && header->type == type;
}

void fy_set_class_error(const void *object, const fy_class *type, const char *name);

/* Refuses a NULL argument, or one of another class. */
#define FY_REQUIRE_OBJECT(object, type)                    \
    do {                                                   \
        if (!fy_object_is((object), (type))) {             \
            fy_set_class_error((object), (type), #object); \
            return FERRY_TYPE_ERROR;                       \
        }                                                  \
    } while (0)

/* The same for an argument that may be NULL, such as a stream. */
#define FY_OPTIONAL_OBJECT(object, type)                   \
    do {                                                   \
        if ((object) && !fy_object_is((object), (type))) { \
            fy_set_class_error((object), (type), #object); \
            return FERRY_TYPE_ERROR;                       \
        }                                                  \
    } while (0)

/* True on a thread that is running a host function, where the driver must not be called. */
extern _Thread_local bool fy_in_host_function;

/* How many FY_LOCKED scopes this thread is in. */
extern _Thread_local int fy_locks_held;

/* False in either case. An object whose last reference goes then is destroyed by a later
 * fy_destroy_deferred(). */
static inline bool fy_may_dispose(void)
{
    return !fy_in_host_function && fy_locks_held == 0;
}

void fy_destroy_deferred(void);

#endif
