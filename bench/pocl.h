/* PoCL, an OpenCL compiler for CPUs, which is the peer of ferry's kernels there. It is found when
 * the benchmark runs, and is held to one thread. */
#ifndef BENCH_POCL_H
#define BENCH_POCL_H

#include "bench/bench.h"

/* Builds the kernels of a file of OpenCL C. False if PoCL is not installed. */
bool pocl_open(const char *path);

typedef struct pocl_launch {
    void *kernel;
    void *buffers[3];
    size_t threads[2];
    size_t block[2];
} pocl_launch;

/* Gives the launch its kernel, whose arguments are copies of three host arrays, and then `n`. */
void pocl_prepare(pocl_launch *self, const char *name, ferry_array *const arrays[3], int n);

/* Takes a pocl_launch, and waits for it. */
void pocl_run(void *launch);

/* Copies the third argument to a host array. */
void pocl_read_result(const pocl_launch *self, ferry_array *out);
void pocl_release(pocl_launch *self);

#endif
