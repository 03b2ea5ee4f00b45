/* The two halves of a launch: its configuration, and its arguments. */
#ifndef FY_LAUNCH_H
#define FY_LAUNCH_H

#include <ferry/launch.h>
#include <ferry/value.h>

#include "driver/code/module.h"
#include "driver/order/work.h"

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

/* A number as the parameters that it becomes. */
typedef struct fy_passed_number {
    size_t first, count;
    const void *values[2];
    _Alignas(16) unsigned char bytes[16]; /* room for them */
} fy_passed_number;

/* How the arguments of a higher layer's call became a launch's parameters. */
typedef struct fy_convention {
    const void *owner; /* an object that keeps `detail` */
    const void *detail;
    bool hidden; /* the program did not write this launch, so a graph does not count it */
    ferry_status (*pass_number)(const struct fy_convention *self, size_t argument,
                                ferry_value value, fy_passed_number *out);
} fy_convention;

typedef struct fy_launch_request {
    const ferry_function *function;
    fy_launch *launch;
    ferry_stream *stream;
    size_t count;
    const ferry_arg *args;
    const fy_convention *convention; /* NULL if the arguments are the parameters */
} fy_launch_request;

/* ferry_launch_kernel() for such a layer. */
FERRY_CHECKED ferry_status fy_launch_with_convention(const ferry_function *function,
                                                     const ferry_launch_config *config,
                                                     size_t count, const ferry_arg *args,
                                                     const fy_convention *convention);

#endif
