/* Shorthands for the driver layer's tests. */
#ifndef TESTS_DRIVER_COMMON_H
#define TESTS_DRIVER_COMMON_H

#include <stdlib.h>

#include "tests/support/gate.h"
#include "tests/support/harness.h"

#define MIB ((size_t)1 << 20)

static inline ferry_stream *new_stream(unsigned flags)
{
    ferry_stream *stream = NULL;
    CK_OK(ferry_stream_create(NULL, flags, &stream));
    return stream;
}

static inline ferry_memory *new_device_memory(size_t size)
{
    ferry_memory *memory = NULL;
    CK_OK(ferry_memalloc(NULL, size, &memory));
    return memory;
}

/* Zeroed. */
static inline ferry_memory *new_mapped_memory(size_t size)
{
    ferry_memory *memory = NULL;
    CK_OK(ferry_memhostalloc(NULL, size, FERRY_HOST_MAPPED, &memory));
    memset(ferry_host_pointer(memory), 0, size);
    return memory;
}

static inline int first_byte(const ferry_memory *memory)
{
    unsigned char byte = 0;
    CK_OK(ferry_device_to_host(&byte, memory, 1, NULL));
    return byte;
}

static inline int first_host_byte(const ferry_memory *memory)
{
    return *(unsigned char *)ferry_host_pointer(memory);
}

static inline bool is_done(ferry_stream *stream)
{
    bool done = false;
    CK_OK(ferry_stream_query(stream, &done));
    return done;
}

/* A finalizer. */
static inline void count_call(void *counter)
{
    ++*(int *)counter;
}

/* For TEST_ALONE. */
static inline void use_cpu_with(const char *variable, const char *value)
{
    setenv("FERRY_BACKEND", "cpu", 1);
    setenv(variable, value, 1);
}

#endif
