/* What the HSA tests share. Each function that gives an object gives a new reference. */
#ifndef TESTS_HSA_COMMON_H
#define TESTS_HSA_COMMON_H

#include <ferry/hsa.h>

#include "tests/support/harness.h"

static inline ferry_hsa_context *cpu_context(void)
{
    ferry_hsa_context *context = NULL;
    CK_OK(ferry_hsa_get_cpu_context(&context));
    return context;
}

static inline ferry_hsa_context *gpu_context(int id)
{
    ferry_hsa_context *context = NULL;
    CK_OK(ferry_hsa_get_gpu(id, &context));
    return context;
}

static inline ferry_stream *new_stream(const ferry_hsa_context *context)
{
    ferry_stream *stream = NULL;
    CK_OK(ferry_hsa_stream(context, &stream));
    return stream;
}

/* A host array of `count` int32 from `start`. */
static inline ferry_array *host_range(int start, int count)
{
    ferry_array *array = NULL;
    CK_OK(ferry_arange(start, start + count, 1, ferry_int32, &array));
    return array;
}

static inline ferry_array *on_device(const ferry_array *host)
{
    ferry_array *array = NULL;
    CK_OK(ferry_hsa_to_device(host, NULL, NULL, 0, &array));
    return array;
}

/* Reads host memory directly, so that a missing wait shows. */
static inline void expect_range(const void *data, int start, int count)
{
    for (int i = 0; i < count; i++)
        if (((const int32_t *)data)[i] != start + i)
            ck_abort_msg("element %d is %d, not %d", i, ((const int32_t *)data)[i], start + i);
}

static inline void expect_device_range(const ferry_array *array, int start)
{
    FERRY_AUTO ferry_array *host = NULL;
    CK_OK(ferry_hsa_to_host(array, NULL, &host));
    expect_range(ferry_array_data(host), start, (int)ferry_array_size(host));
}

#endif
