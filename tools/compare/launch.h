/* A launch as a program has announced it. */
#ifndef TOOLS_COMPARE_LAUNCH_H
#define TOOLS_COMPARE_LAUNCH_H

#include "tools/compare/program.h"

typedef struct part {
    fy_wire_part wire;
    const char *name;   /* "" or only a tuple's indices, if the program does not know it */
    ferry_dtype *dtype; /* NULL if the program does not know it */
} part;

/* Start it as {0}. */
typedef struct launch {
    fy_wire_launch header;
    char *body; /* NULL if there is no launch; what follows points into it */
    const fy_wire_place *places;
    const char *parameters, *entry;
    const char *name; /* the function's, or else the entry's */
    fy_wire_description description;
    part *parts;
} launch;

/* Reads the launch that is waiting. */
verdict launch_receive(launch *self, program *from);
void launch_clear(launch *self);

static inline bool launch_has_types(const launch *self)
{
    return self->description.parameter_count != FY_WIRE_ABSENT;
}

/* A parameter of up to 8 bytes. */
int64_t launch_integer(const launch *self, int32_t parameter);

bool launches_name_one_kernel(const launch both[SIDES]);

/* Whether the first `count` parameters exist in both, with the same sizes. */
bool launches_start_alike(const launch both[SIDES], uint32_t count);

#endif
