#include "base/object.h"

#include <string.h>

#include "base/alloc.h"
#include "base/leaks.h"

_Thread_local bool fy_in_host_function;
_Thread_local int fy_locks_held;

/* A lock-free stack, since a host function must never wait for a thread that is in the driver. */
static _Atomic(fy_object *) deferred;

void *fy_object_new(const fy_class *type, size_t size)
{
    fy_object *self = fy_calloc(1, size);
    if (!self)
        return NULL;
    fy_object_init(self, type);
    fy_note_birth(self, 0);
    return self;
}

static fy_object *counted(const void *object)
{
    fy_object *self = (fy_object *)object;
    return self && self->magic == FY_OBJECT_MAGIC && !self->constant ? self : NULL;
}

void *ferry_retain(const void *object)
{
    fy_object *self = counted(object);
    if (self)
        atomic_fetch_add_explicit(&self->references, 1, memory_order_relaxed);
    return (void *)object;
}

bool fy_object_try_retain(const void *object)
{
    fy_object *self = (fy_object *)object;
    long seen = atomic_load(&self->references);
    while (seen > 0 && !atomic_compare_exchange_weak(&self->references, &seen, seen + 1))
        continue;
    return seen > 0;
}

static void destroy(fy_object *self)
{
    FY_QUIETLY();
    self->type->destroy(self);
}

void ferry_release(const void *object)
{
    fy_object *self = counted(object);
    if (!self || atomic_fetch_sub_explicit(&self->references, 1, memory_order_acq_rel) != 1)
        return;
    self->magic = FY_RELEASED_MAGIC;
    fy_note_death(self);
    if (fy_may_dispose()) {
        destroy(self);
        return;
    }
    self->next_deferred = atomic_load(&deferred);
    while (!atomic_compare_exchange_weak(&deferred, &self->next_deferred, self))
        continue;
}

void ferry_clear(void *variable)
{
    if (!variable)
        return;
    void *object;
    memcpy(&object, variable, sizeof object);
    memset(variable, 0, sizeof object);
    ferry_release(object);
}

void ferry_replace(void *variable, const void *object)
{
    if (!variable)
        return;
    void *old, *held = ferry_retain(object);
    memcpy(&old, variable, sizeof old);
    memcpy(variable, &held, sizeof held);
    ferry_release(old);
}

void fy_destroy_deferred(void)
{
    if (!atomic_load_explicit(&deferred, memory_order_relaxed) || !fy_may_dispose())
        return;
    for (fy_object *self = atomic_exchange(&deferred, NULL), *next; self; self = next) {
        next = self->next_deferred;
        destroy(self);
    }
}

void fy_set_class_error(const void *object, const fy_class *type, const char *name)
{
    const fy_object *header = object;
    const char *found = "something that is not a ferry object";
    if (!header)
        found = "NULL";
    else if (header->magic == FY_OBJECT_MAGIC)
        found = header->type->name;
    else if (header->magic == FY_RELEASED_MAGIC)
        found = "an object that has been released";
    fy_set_error("%s must be %s, not %s", name, type->name, found);
}
