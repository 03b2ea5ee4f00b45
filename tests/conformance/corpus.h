/* Whole kernels, compiled by nvcc and Numba from the sources in corpus/. */
#ifndef CONFORMANCE_CORPUS_H
#define CONFORMANCE_CORPUS_H

#include "tests/conformance/operands.h"

#include <stddef.h>

typedef enum {
    BYTES,
    WORDS,
    LONGS,
    FLOATS,
    DOUBLES,
    COMPLEXES,
    FLOAT_EDGES,
    DOUBLE_EDGES
} input_kind;

enum {
    MAX_BUILDS = 3
};

typedef struct {
    const char *entry;
    const char *builds[MAX_BUILDS]; /* files in corpus/ptx/; none for Numba's, which are named after
                                       the entry */
    input_kind input;
    const char *output_type;
    size_t output_count;
    tolerance bounds;
    unsigned grid[3];  /* 4 blocks unless given */
    unsigned block[3]; /* of 128 threads */
    unsigned shared_bytes;
    const char *linked; /* another file in corpus/ptx/ */
    bool cooperative;
    bool prints; /* the characters printed follow the outputs */
} corpus_kernel;

enum {
    CORPUS_KERNELS = 62
};
extern const corpus_kernel corpus[CORPUS_KERNELS];

typedef struct {
    const char *failure; /* NULL, or why there are no values */
    uint32_t key;
    size_t count;
    uint64_t *values; /* the caller frees them */
} corpus_outcome;

int corpus_build_count(const corpus_kernel *kernel);
corpus_outcome corpus_run(const char *folder, const corpus_kernel *kernel, int build);

#endif
