/* Random reductions whose arithmetic is exact, so that any order of it gives a
 * naive loop's bits. */
#ifndef TESTS_REDUCE_CASES_H
#define TESTS_REDUCE_CASES_H

#include "layout/reduce/reduction.h"
#include "tests/array/support.h"

enum {
    OPERATIONS = FERRY_REDUCE_ARGMAX
};

typedef ferry_status reduction_call(const ferry_array *, int, const int *, unsigned, ferry_stream *,
                                    ferry_array **);

/* The public function of an operation. */
reduction_call *call_of(ferry_reduction operation);

typedef struct reduce_case {
    ferry_reduction operation;
    fy_scalar type;
    char *bytes; /* no more than the view reaches */
    size_t size;
    fy_layout view; /* with its offset in them */
    uint64_t reduced;
    fy_reduction plan; /* for results in C order */
    char *expected;
    size_t result_bytes;
} reduce_case;

/* A view of at most `most` elements. Half of them suit whole vectors. */
reduce_case random_case(uint64_t *state, ferry_reduction operation, fy_scalar type, int64_t most);
void case_check(const reduce_case *self, const void *results);
void case_free(reduce_case *self);

int64_t random_below(uint64_t *state, int64_t limit);

#endif
