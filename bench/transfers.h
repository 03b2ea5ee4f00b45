/* Dense transfers of pageable memory, by ferry's driver layer and by the plain driver call. */
#ifndef BENCH_TRANSFERS_H
#define BENCH_TRANSFERS_H

#include "bench/bench.h"

typedef struct transfer {
    bool up;
    ferry_memory *device, *host;
    size_t size;
    ferry_stream *stream;
} transfer;

static inline const char *direction(bool up)
{
    return up ? "upload" : "download";
}

/* Between the shared buffers. */
transfer transfer_of(bool up, size_t size);

void call_transfer(void *state);
void call_raw_transfer(void *state);

/* Checks ferry's result, then enters "ferry" and "raw" in the row. */
void race_transfer(row *result, transfer *self, double seconds);

#endif
