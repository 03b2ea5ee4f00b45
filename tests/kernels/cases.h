/* Random strided copies, fills and casts, with their results worked out by a naive loop. */
#ifndef TESTS_KERNELS_CASES_H
#define TESTS_KERNELS_CASES_H

#include "backend/cuda/kernels/kernels.h"
#include "tests/support/harness.h"

enum {
    CASE_MAX_RANK = 14,
    CASE_PAIRS =
        FY_SCALAR_COUNT * (FY_SCALAR_COUNT - 1) /* successive numbers that cast each pair */
};

/* The array fills its buffer from `lead` to the end. The buffer starts on a vector. */
typedef struct case_operand {
    int64_t strides[CASE_MAX_RANK];
    size_t item, lead, first, size;
    fy_scalar type; /* in a cast */
    unsigned char *bytes;
} case_operand;

/* A fill's pattern is the source's one item. `expected` is as long as the destination's buffer. */
typedef struct strided_case {
    fy_purpose purpose;
    int multiprocessors;
    int rank;
    int64_t shape[CASE_MAX_RANK];
    case_operand dst, src;
    unsigned char *expected;
} strided_case;

/* A case for which this kernel is chosen. `number` picks among them, and a cast's two types. */
strided_case case_for_kernel(int kernel, int number, int multiprocessors);
void case_free(strided_case *self);

const ferry_dtype *case_dtype(fy_scalar type);

/* The launch for buffers at these addresses. */
fy_strided_launch case_launch(const strided_case *self, uint64_t dst, uint64_t src);

/* Compares every byte of the destination's buffer, selected or not. */
void case_check(const strided_case *self, const unsigned char *result, int number);

#endif
