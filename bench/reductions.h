/* A reduction to be timed: of a view of a buffer, as ferry and the peers all can make it. */
#ifndef BENCH_REDUCTIONS_H
#define BENCH_REDUCTIONS_H

#include "bench/bench.h"

enum {
    REDUCTION_RANK = 5
};

typedef struct reduction {
    ferry_reduction operation;
    const ferry_dtype *dtype;
    size_t offset;
    int ndim, naxes;
    int64_t shape[REDUCTION_RANK], strides[REDUCTION_RANK];
    int axes[REDUCTION_RANK];
} reduction;

/* Any operation, dtype, rank, view and axes, over more than half of `bytes`. */
reduction random_reduction(uint64_t *seed, size_t bytes);

const char *reduction_name(const reduction *self);

/* The view, over a buffer of ordinary values that is made on first use. */
ferry_array *reduction_source(const reduction *self, bool on_device);
void release_reduction_buffers(void);

ferry_array *reduction_result(const reduction *self, const ferry_array *source,
                              ferry_stream *stream);

/* The members of a request to the peers. The text lasts until the next call. */
const char *reduction_request(const reduction *self);

#endif
