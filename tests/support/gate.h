/* A gate holds a stream back until the test opens it, which shows what waits and what does not. */
#ifndef TESTS_GATE_H
#define TESTS_GATE_H

#include <ferry.h>

typedef struct test_gate test_gate;

/* Queues a gate. With CUDA only one may be shut at a time, since host functions share a thread, and
 * nothing may be freed or unpinned meanwhile, since the driver then waits for the device. */
test_gate *test_gate_close(ferry_stream *stream);

/* Lets the stream go on. The gate must not be used again. */
void test_gate_open(test_gate *gate);

/* The same a little later, so that the caller can start to wait first. */
void test_gate_open_soon(test_gate *gate);

#endif
