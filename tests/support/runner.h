/* What the harness's main() needs from its helpers. */
#ifndef TESTS_RUNNER_H
#define TESTS_RUNNER_H

#include <stdbool.h>

/* Asks a child process which back end ferry chooses, so that this one stays untouched. */
const char *test_find_backend(void);

bool test_scratch_create(void);
void test_scratch_remove(void);

/* Empties the scratch folder, and frees the paths that a test asked for. */
void test_scratch_reset(void);

#endif
