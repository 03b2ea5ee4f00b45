/* Dtype objects. */
#ifndef FY_DTYPE_H
#define FY_DTYPE_H

#include <ferry/dtype.h>

#include "base/object.h"
#include "base/text.h"
#include "layout/dtype/scalar.h"

enum {
    FY_MAX_ITEMSIZE = INT32_MAX, /* NumPy's limit */
    FY_MAX_DTYPE_TEXT = 1 << 20
};

struct ferry_dtype {
    fy_object object;
    ferry_kind kind;
    fy_scalar scalar; /* FY_SCALAR_COUNT unless it is a number */
    size_t itemsize, alignment;
    const char *name;
    char *titled_name; /* the same with the titles of its fields, or NULL if none has one */
    char typestr[24], unit[16];
    int depth; /* of records within records */
    int nfields;
    ferry_field *fields; /* by offset; their names, shapes and dtypes are held */
    const ferry_field **by_name;
};

extern const fy_class fy_dtype_class;

static inline bool fy_dtype_is_number(const ferry_dtype *self)
{
    return self->scalar != FY_SCALAR_COUNT;
}

static inline bool fy_dtype_is_string(const ferry_dtype *self)
{
    return self->kind == FERRY_KIND_BYTES || self->kind == FERRY_KIND_UNICODE;
}

static inline bool fy_dtype_is_time(const ferry_dtype *self)
{
    return self->kind == FERRY_KIND_DATETIME || self->kind == FERRY_KIND_TIMEDELTA;
}

const ferry_dtype *fy_dtype_of_scalar(fy_scalar scalar);

/* The constant dtype with that name, or NULL. */
const ferry_dtype *fy_dtype_named(const char *name);

/* A dtype with its type string but no name yet, or NULL with a MemoryError's message. */
ferry_dtype *fy_dtype_new(ferry_kind kind, size_t itemsize, size_t alignment);

/* Derives the type string from the kind and the size. */
void fy_dtype_set_typestr(ferry_dtype *self);

/* Adds the dtype as a .npy header has it: a quoted type string, or a record's list with titles. */
void fy_dtype_describe(const ferry_dtype *self, fy_text *text);

/* A string of `length` characters, or as many opaque bytes. */
FERRY_CHECKED ferry_status fy_dtype_sized(ferry_kind kind, size_t length, ferry_dtype **out);

/* A datetime64 or timedelta64 in multiples of `unit`, which may be "". */
FERRY_CHECKED ferry_status fy_dtype_time(ferry_kind kind, int64_t multiple, const char *unit,
                                         ferry_dtype **out);

/* How fy_dtype_make_record() places fields, and whether it gives the record their alignment. */
enum {
    FY_FIELDS_IN_TURN = 1, /* ignores their offsets */
    FY_FIELDS_ALIGNED = 2
};

/*
 * With an `itemsize` of 0 the record ends after its last field. `titles` is NULL, or has a title or
 * NULL for each field. Titles are only kept for saving: records that differ in them are equal.
 */
FERRY_CHECKED ferry_status fy_dtype_make_record(int nfields, const ferry_field *fields,
                                                char *const *titles, size_t itemsize,
                                                unsigned rules, ferry_dtype **out);

/* The bytes that a field takes, with its shape checked. */
FERRY_CHECKED ferry_status fy_field_size(const ferry_field *field, size_t *out);

/* Refuses dtypes that differ, as a copy does. */
FERRY_CHECKED ferry_status fy_require_same_dtype(const ferry_dtype *dst, const ferry_dtype *src);

#endif
