/* A cast or a copy into a dense array, as the rows of casts.c and host_loops.c describe it. */
#ifndef BENCH_CAST_H
#define BENCH_CAST_H

#include "bench/bench.h"

enum {
    CAST_RANK = 4,
    MAX_SAMPLES = 15
};

/* `dst[...] = src.reshape(shape)[index].transpose(axes)`, into a dense array. */
typedef struct cast_workload {
    const char *id, *title;
    const char *from, *to;
    int64_t shape[CAST_RANK];
    const char *index;
    const char *axes;  /* one digit for each */
    double must, goal; /* x copy */
} cast_workload;

typedef struct cast {
    ferry_array *dst, *src;
    ferry_stream *stream;
} cast;

/* These rows have hundreds of parts, so each is timed more briefly than race() would. */
typedef struct schedule {
    int warm_ups, samples, calls;
} schedule;

timing time_briefly(const contender *who, schedule plan);

ferry_array *cast_source(const cast_workload *work, const ferry_memory *memory);
cast cast_of(const cast_workload *work, const ferry_memory *to, const ferry_memory *from);
void call_cast(void *state);
void cast_close(cast *self);

/* Compares elements from all over the result with the host's cast of just those, for which it has
 * other loops than for the whole. `src` is on the host. */
void check_cast(const char *id, const ferry_array *dst, const ferry_array *src);

/* `members` are those of the request that do not describe the operands or the schedule. */
void race_peers_at_cast(row *result, const char *members, const cast_workload *work,
                        const cast *state, schedule plan);

#endif
