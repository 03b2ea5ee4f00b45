#include "tests/faults/inject.h"

#include <errno.h>
#include <pthread.h>
#include <stddef.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
#define WRAPPER(result, name, ...)     \
    result __real_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__)

countdown allocations, thread_starts;
atomic_long live_blocks;

static bool fires(countdown *self)
{
    if (--self->calls_left != 0)
        return false;
    errno = ENOMEM;
    self->fired = true;
    return true;
}

static void *counted(void *block)
{
    live_blocks += block != NULL;
    return block;
}

WRAPPER(void *, malloc, size_t size)
{
    return fires(&allocations) ? NULL : counted(__real_malloc(size));
}

WRAPPER(void *, calloc, size_t count, size_t size)
{
    return fires(&allocations) ? NULL : counted(__real_calloc(count, size));
}

WRAPPER(void *, realloc, void *block, size_t size)
{
    if (fires(&allocations))
        return NULL;
    return block ? __real_realloc(block, size) : counted(__real_realloc(block, size));
}

WRAPPER(int, posix_memalign, void **out, size_t alignment, size_t size)
{
    int error = fires(&allocations) ? ENOMEM : __real_posix_memalign(out, alignment, size);
    live_blocks += error == 0;
    return error;
}

WRAPPER(void, free, void *block)
{
    live_blocks -= block != NULL;
    __real_free(block);
}

WRAPPER(int, pthread_create, pthread_t *out, const pthread_attr_t *attributes, void *(*run)(void *),
        void *argument)
{
    return fires(&thread_starts) ? EAGAIN : __real_pthread_create(out, attributes, run, argument);
}

/* The sweep counts blocks itself, and has too many processes for these checks at each exit. */
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
    return 1;
}

const char *__tsan_default_options(void);
const char *__tsan_default_options(void)
{
    return "atexit_sleep_ms=0";
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
