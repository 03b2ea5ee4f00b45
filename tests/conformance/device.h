/* The one way in which the conformance programs reach a device. */
#ifndef CONFORMANCE_DEVICE_H
#define CONFORMANCE_DEVICE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    void *data;
    size_t count;
    size_t itemsize;
} buffer;

/* A launch of entry(out, in). */
typedef struct {
    const char *ptx;
    const char *linked_ptx; /* a second module, or NULL */
    const char *entry;
    unsigned grid[3];
    unsigned block[3];
    unsigned shared_bytes;
    bool cooperative;
    bool numba_arrays; /* pass the buffers as Numba's 1-D arrays instead of as pointers */
    buffer out;        /* copied to the device and back */
    buffer in;
} job;

/* Gives NULL, or why the job failed; the text lasts until the next call. */
const char *job_run(const job *self);

#endif
