/* Matching a call's arguments with a signature, and flattening them into parameters. */
#ifndef FY_NUMBA_BINDING_H
#define FY_NUMBA_BINDING_H

#include "array/array.h"
#include "compat/numba/kernel.h"
#include "driver/launch/launch.h"

enum {
    FY_WIDEST_NUMBER = 16
};

typedef enum fy_objection {
    FY_WRONG_COUNT,
    FY_WRONG_TYPE,
    FY_OUT_OF_RANGE,
    FY_MISALIGNED_ARRAY,
    FY_FRACTIONAL_STRIDES,
    FY_READ_ONLY_ARRAY,
    FY_BROADCAST_ARRAY
} fy_objection;

/* An argument that the kernel cannot use where it is. */
typedef struct fy_stand_in {
    const fy_type *type;
    const ferry_value *value; /* an array or an item */
    bool upload, write_back;
    ferry_arg *parameters; /* where it goes */
    ferry_array *temporary;
} fy_stand_in;

typedef struct fy_binding {
    ferry_arg *next;        /* the first parameter that has no value yet */
    ferry_arg *spare;       /* the next slot past the parameters, for a wide number's bytes */
    fy_stand_in *stand_ins; /* NULL if they are only to be counted */
    size_t nstand_ins;
    int cost; /* 0 for a perfect match */

    /* Why the arguments do not fit. */
    fy_objection objection;
    const fy_type *type;
    const ferry_kernel_arg *arg;
    int depth;
    size_t path[FY_MAX_TUPLE_DEPTH + 1]; /* the position in the innermost tuple comes first */
} fy_binding;

/*
 * Fills in the arguments' `parameters`, except those of stand-ins. There must be room for the
 * kernel's `most_slots`. It neither allocates nor leaves a message, so that signatures can be tried
 * cheaply.
 */
bool fy_bind(fy_binding *self, const fy_overload *overload, size_t count,
             const ferry_kernel_arg *args, ferry_arg *parameters, fy_stand_in *stand_ins);

/* Writes the parameters of a number, from its bytes. */
void fy_flatten_scalar(fy_binding *self, const fy_type *type, const unsigned char *bytes);

/* Writes the parameters of an array that kernels can reach, and returns how many there are. */
int fy_flatten_array(const fy_type *type, const ferry_array *array, ferry_arg *parameters);

/* The same for the elements that `axes` reach, where the type is an array's. */
int fy_flatten_view(const fy_type *type, const fy_storage *storage, fy_axes axes,
                    ferry_arg *parameters);

fy_convention fy_convention_of(const ferry_kernel *kernel, const fy_overload *overload);

/* Reports why fy_bind() refused one argument, which `place` names. */
FERRY_CHECKED ferry_status fy_explain_objection(const char *place, const fy_binding *binding);

/* Reports why fy_bind() refused the arguments for this overload. */
FERRY_CHECKED ferry_status fy_explain_refusal(const ferry_kernel *kernel,
                                              const fy_overload *overload,
                                              const fy_binding *binding, size_t count);

/* Adds the kernel's signatures to the message of such a refusal, and returns its `status`. */
FERRY_CHECKED ferry_status fy_explain_other_overloads(const ferry_kernel *kernel,
                                                      ferry_status status);

/* Restates a failure of the driver layer, which knows entries and parameters, in terms of the
 * kernel and its arguments. Returns `status`. */
FERRY_CHECKED ferry_status fy_explain_launch(const ferry_kernel *kernel,
                                             const fy_overload *overload, ferry_status status);

#endif
