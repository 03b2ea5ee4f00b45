/* The exported kernels of tests/numba/exports, and short ways to make their arguments. */
#ifndef TESTS_NUMBA_FIXTURES_H
#define TESTS_NUMBA_FIXTURES_H

#include "tests/support/harness.h"

#define ONE_THREAD FERRY_GRID(1, 1)

/* The path of exports/FILE.ferry. */
const char *export_path(const char *file);

/* The rest give new references, or blocks to free, and fail the test if they cannot. */

ferry_kernel *exported(const char *file, const char *name);

/* The modules of every overload of a kernel, joined as Numba's inspect_asm() joins them. */
char *ptx_of(const char *file, const char *name);

/* The same kernel, loaded from that PTX alone. */
ferry_kernel *bare(const char *file, const char *name);

/* For TEST_LOOP(..., 2): the export, then the bare PTX. */
ferry_kernel *either(int bare_ptx, const char *file, const char *name);

ferry_array *uploaded(const void *data, const ferry_dtype *dtype, int ndim, const int64_t *shape);
ferry_array *wrapped(void *data, const ferry_dtype *dtype, int ndim, const int64_t *shape);
ferry_array *indexed(const ferry_array *array, const char *expression);

#define CK_SAME(data, ...)                                       \
    do {                                                         \
        const __typeof__((data)[0]) expected_[] = {__VA_ARGS__}; \
        ck_assert_uint_eq(sizeof(data), sizeof expected_);       \
        ck_assert_mem_eq((data), expected_, sizeof expected_);   \
    } while (0)

#define CK_HOLDS(array, type, ...)                               \
    do {                                                         \
        type got_[sizeof((type[]){__VA_ARGS__}) / sizeof(type)]; \
        CK_OK(ferry_download((array), got_, sizeof got_, NULL)); \
        CK_SAME(got_, __VA_ARGS__);                              \
    } while (0)

#endif
