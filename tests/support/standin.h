/* Tests that choose the stand-in driver for themselves, whatever the rest of the suite runs on. */
#ifndef TESTS_STANDIN_H
#define TESTS_STANDIN_H

#include "tests/standin/controls.h"

/* For a TEST_ALONE: makes the stand-in the driver that ferry finds, or skips if it is not built.
 * Its environment variables may be set until the first call of ferry. */
const standin_control_table *test_use_standin(void);

/* One of its exports. */
void *test_standin_symbol(const char *name);

#endif
