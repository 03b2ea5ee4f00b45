/* Seeded random layouts, and the naive loop that judges every copy of them. */
#ifndef TESTS_LAYOUTS_H
#define TESTS_LAYOUTS_H

#include "layout/dtype/scalar.h"
#include "layout/plan/plan.h"
#include "tests/support/harness.h"

enum {
    TRIAL_MAX_RANK = 6
};

/* An operand inside a buffer of `size` bytes, which has guard bytes at both ends. */
typedef struct trial_side {
    int64_t strides[TRIAL_MAX_RANK];
    int64_t item, offset;
    size_t size;
    fy_scalar type; /* in a cast */
} trial_side;

/* A copy, a fill with the source's first item, or a cast. */
typedef struct trial {
    fy_purpose purpose;
    int ndim;
    int64_t shape[TRIAL_MAX_RANK];
    trial_side dst, src;
} trial;

int64_t random_below(uint64_t *state, int64_t limit);
void random_bytes(uint64_t *state, void *bytes, size_t size);

/* A new buffer of random bytes. */
char *random_buffer(uint64_t *state, size_t size);

/* One that moves up to about `bytes`. */
trial random_trial(uint64_t *state, fy_purpose purpose, int64_t bytes);

/* Random bytes, without the NaNs whose payloads a cast need not keep. */
char *trial_source(uint64_t *state, const trial *self);

/* The offset of the element with this number in C order. */
int64_t trial_offset(const trial *self, const trial_side *side, int64_t element);
int64_t trial_elements(const trial *self);

/* Element by element, between the two buffers. */
void trial_run_naively(const trial *self, char *dst, const char *src);

/* Fails the test, with the layouts and the seed, unless the buffers are equal. */
void trial_compare(const trial *self, const char *got, const char *expected, size_t size);

#endif
