/* A copy between two layouts, as a row describes it. */
#ifndef BENCH_COPIES_H
#define BENCH_COPIES_H

#include "bench/bench.h"

enum {
    MAX_RANK = 8
};

/* `buffer[offset:].view(dtype).reshape(shape)[index][field].transpose(axes)`. Without a shape, it
 * is dense and shaped like the other operand. */
typedef struct operand {
    place where;
    int64_t shape[MAX_RANK];
    const char *index, *field;
    const char *axes; /* one digit for each */
    size_t offset;
} operand;

typedef struct target {
    const char *against;
    double must, goal;
} target;

typedef struct copy_workload {
    const char *id, *title;
    const char *dtype;
    operand dst, src;
    target targets[3];
} copy_workload;

/* Times ferry, the limits and the peers, and checks ferry's result. If it is `one_of_many` it gets
 * less time, and Numba, which would compile a kernel for it at best, is not asked. */
row race_copy(const copy_workload *workload, bool one_of_many);

#endif
