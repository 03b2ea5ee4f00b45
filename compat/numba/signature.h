/* The types that a kernel was compiled for. */
#ifndef FY_NUMBA_SIGNATURE_H
#define FY_NUMBA_SIGNATURE_H

#include <ferry/array.h>

#include "base/text.h"
#include "compat/numba/span.h"

enum {
    FY_MAX_TYPES = 4096,
    FY_MAX_TUPLE_DEPTH = 32,
    FY_NUMBA_ARRAY_HEADER = 5, /* parameters: meminfo, parent, size, itemsize and data */
    FY_MLIR_ARRAY_HEADER = 3,  /* the address twice, and an offset */
    FY_MOST_ARRAY_PARAMETERS = FY_NUMBA_ARRAY_HEADER + 2 * FERRY_MAX_NDIM
};

/* How a compiler turns arguments into parameters, and reports exceptions. */
typedef enum fy_abi {
    FY_NUMBA_ABI, /* numba-cuda */
    FY_MLIR_ABI   /* numba-cuda-mlir */
} fy_abi;

typedef enum fy_form {
    FY_SCALAR_FORM,
    FY_ARRAY_FORM,
    FY_RECORD_FORM,
    FY_POINTER_FORM,
    FY_TUPLE_FORM,
    FY_UNREADABLE_FORM /* one that a mangled name does not spell out */
} fy_form;

typedef struct fy_type {
    fy_form form;
    const ferry_dtype *dtype; /* NULL for any record, or for a pointer to anything */
    int count;                /* an array's axes, or a tuple's members */
    int extent;               /* how many types this and its members take up in the list */
    unsigned needs;           /* FERRY_ALIGNED, FERRY_C_CONTIGUOUS, FERRY_F_CONTIGUOUS */
    bool read_only;
    bool element_strides; /* the kernel counts strides in elements, and not in bytes */
    fy_abi abi;
    ferry_kind kind; /* the dtype's, kept here for the speed of calls */
    size_t itemsize;
} fy_type;

/* A list in which each tuple is followed by its members. Start it as {0}. */
typedef struct fy_signature {
    fy_type *types;
    size_t ntypes, capacity;
    int narguments;
} fy_signature;

void fy_signature_free(fy_signature *self);

/* Appends a type with no members yet, and keeps its dtype. */
FERRY_CHECKED ferry_status fy_signature_add(fy_signature *self, fy_type type);

/* Ends the tuple at `index`, whose members are the types after it, 1 or more `times` over. */
FERRY_CHECKED ferry_status fy_signature_close_tuple(fy_signature *self, size_t index, int times);

/* Makes every type one of that compiler's. They start as numba-cuda's. */
void fy_signature_set_abi(fy_signature *self, fy_abi abi);

/* What an array of the layout 'C', 'F' or 'A' has to be. */
unsigned fy_layout_needs(char layout, bool aligned);

/* The number that Numba calls `name`, or NULL. */
const ferry_dtype *fy_number_named(fy_span name);

/* ferry_dtype_parse() of a span. */
FERRY_CHECKED ferry_status fy_dtype_of_span(fy_span spec, ferry_dtype **out);

/* How many parameters a stretch of the list is flattened into. */
int fy_count_parameters(const fy_type *types, size_t count);

/* How many of its parameters are numbers too wide to lie in a ferry_arg. */
int fy_count_wide_scalars(const fy_signature *self);

bool fy_signature_is_complete(const fy_signature *self);

/* True if `given` says all that `known` does, and perhaps more. */
bool fy_signature_refines(const fy_signature *given, const fy_signature *known);

void fy_type_describe(const fy_type *self, fy_text *phrase);
void fy_signature_describe(const fy_signature *self, fy_text *phrase);

/* Reads Numba's notation: "float32, float32[::1]". On failure `self` must still be freed. */
FERRY_CHECKED ferry_status fy_signature_parse(fy_signature *self, fy_span text);

#endif
