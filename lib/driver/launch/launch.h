/* The two halves of a launch: its configuration, and its arguments. */
#ifndef FY_LAUNCH_H
#define FY_LAUNCH_H

#include <ferry/launch.h>

#include "driver/code/module.h"

/* Checks `config` against the kernel, and fills all of `out` but its values. A forall of no tasks
 * gives a grid of no blocks. */
FERRY_CHECKED ferry_status fy_launch_configure(const ferry_function *function,
                                               const ferry_launch_config *config, fy_launch *out);

/* Arguments as a back end takes them. Each array has room for all, and `resources` for one more. */
typedef struct fy_arguments {
    void **values;
    fy_address *addresses;   /* where the values of memory arguments are */
    fy_resource **resources; /* what the launch uses */
    ferry_memory **found;    /* held: the blocks behind raw pointers */
    size_t resource_count, found_count;
} fy_arguments;

/* Checks them against the kernel's parameters. `found` is to be released, after a failure too. */
FERRY_CHECKED ferry_status fy_arguments_bind(fy_arguments *self, const ferry_function *function,
                                             size_t count, const ferry_arg *args);

#endif
