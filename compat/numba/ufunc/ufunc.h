/*
 * What makes a kernel a ufunc or a reducer. Its overloads are kernels that the exporter wrote
 * around the user's function; docs/export-format.md has their parameters. As in NumPy, a "loop" is
 * the code for one signature, and the "operands" are the inputs and then the results.
 */
#ifndef FY_UFUNC_H
#define FY_UFUNC_H

#include <ferry/ufunc.h>

#include "compat/numba/kernel.h"
#include "layout/plan/joint.h"

/* The exporter's wrappers.py has the same numbers. */
enum {
    FY_MOST_OPERANDS = FY_MOST_LAYOUTS,
    FY_WALKED_AXES = 6,
    FY_ITEMS_PER_THREAD = 4,
    FY_FOLD_ITEMS = 8,
    FY_FOLD_THREADS = 256
};

typedef enum fy_ufunc_sort {
    FY_ELEMENTWISE, /* from vectorize */
    FY_GENERALIZED, /* from guvectorize */
    FY_REDUCER
} fy_ufunc_sort;

/* How a loop takes one operand. */
typedef struct fy_slot {
    const ferry_dtype *dtype;
    const fy_type *place;  /* a pointer, or an array whose items are the operand's cores */
    const fy_type *number; /* NULL unless a number can be passed in place of memory */
} fy_slot;

typedef struct fy_ufunc_loop {
    fy_overload *general;
    fy_overload *dense; /* NULL unless it is elementwise */
    char *description;  /* the inputs' types */
    fy_signature types; /* the operands', which keep the slots' dtypes */
    fy_slot slots[FY_MOST_OPERANDS];
} fy_ufunc_loop;

/* One axis of one operand's core. */
typedef struct fy_core_axis {
    fy_span name;
    int operand, axis; /* of the first that has this name */
} fy_core_axis;

typedef struct fy_ufunc {
    fy_ufunc_sort sort;
    fy_span layout; /* as in "(m,n),(n)->(m)" */
    int ninputs, noperands;
    int core_starts[FY_MOST_OPERANDS + 1]; /* of each operand's part of `core_axes` */
    fy_core_axis *core_axes;
    fy_ufunc_loop *loops;
    size_t nloops;
} fy_ufunc;

static inline int fy_core_ndim(const fy_ufunc *self, int operand)
{
    return self->core_starts[operand + 1] - self->core_starts[operand];
}

/* Sets the kernel's `ufunc`, if its overloads' lines say that it is one. */
FERRY_CHECKED ferry_status fy_ufunc_read(ferry_kernel *kernel);

void fy_ufunc_free(fy_ufunc *self);

#endif
