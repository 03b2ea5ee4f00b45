/* The arguments of two launches, side by side. */
#ifndef TOOLS_COMPARE_ARGUMENTS_H
#define TOOLS_COMPARE_ARGUMENTS_H

#include "tools/compare/elements.h"
#include "tools/compare/launch.h"

typedef struct argument {
    char name[PHRASE_SIZE];
    const ferry_dtype *dtype; /* borrowed */
    bool is_array;
    fy_wire_array arrays[SIDES]; /* of one shape, and within their allocations */
    difference before;
    int64_t differs_at; /* the number of the first element that differed before, or -1 */
} argument;

/* Start it as {0}, and free `items`. */
typedef struct argument_list {
    argument *items;
    size_t count;
} argument_list;

/* Pairs the arguments, and compares all but the contents of arrays. With DIFFER, the last of the
 * list is the one that differs, and its `before` says how. */
verdict arguments_pair(argument_list *out, session *self, const launch both[SIDES]);

/* Compares the elements of an array as they are now, from number `*at` up to `end` or to the last.
 * With DIFFER, `*at` is the first that differs. */
verdict arrays_compare(session *self, const argument *pair, int64_t *at, int64_t end,
                       difference *out);

#endif
