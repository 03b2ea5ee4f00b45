#include "layout/dtype/dtype.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arithmetic.h"

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define NATIVE "<"
#else
#define NATIVE ">"
#endif

static void destroy(void *object)
{
    ferry_dtype *self = object;
    for (int i = 0; i < self->nfields; i++) {
        free((void *)self->fields[i].name);
        free((void *)self->fields[i].shape);
        ferry_release(self->fields[i].dtype);
    }
    free(self->fields);
    free((void *)self->by_name);
    free(self->titled_name);
    free((void *)self->name);
    free(self);
}

const fy_class fy_dtype_class = {"a dtype", destroy};

#define CONSTANT(scalar_, kind_, part, parts, name_, typestr_)        \
    [scalar_].dtype = {.object = FY_CONSTANT_OBJECT(&fy_dtype_class), \
                       .kind = FERRY_KIND_##kind_,                    \
                       .scalar = (scalar_),                           \
                       .itemsize = (parts) * sizeof(part),            \
                       .alignment = sizeof(part),                     \
                       .name = (name_),                               \
                       .typestr = {typestr_}}

/* Programs are compiled with the places of these, and may be linked with a copy of them all, so
 * neither their order nor the room for each can change. */
struct ferry_dtype_table_ {
    union {
        ferry_dtype dtype;
        char room[FERRY_DTYPE_ROOM_];
    } places[FY_SCALAR_COUNT + 1];
};
_Static_assert(sizeof(struct ferry_dtype_table_) == 16 * FERRY_DTYPE_ROOM_, "the table has grown");

#define CONSTANT_AT(place) (&ferry_dtype_table_.places[place].dtype)

const struct ferry_dtype_table_ ferry_dtype_table_ = {{
    CONSTANT(FY_BOOL, BOOL, uint8_t, 1, "bool", "|b1"),
    CONSTANT(FY_INT8, INT, int8_t, 1, "int8", "|i1"),
    CONSTANT(FY_INT16, INT, int16_t, 1, "int16", NATIVE "i2"),
    CONSTANT(FY_INT32, INT, int32_t, 1, "int32", NATIVE "i4"),
    CONSTANT(FY_INT64, INT, int64_t, 1, "int64", NATIVE "i8"),
    CONSTANT(FY_UINT8, UINT, uint8_t, 1, "uint8", "|u1"),
    CONSTANT(FY_UINT16, UINT, uint16_t, 1, "uint16", NATIVE "u2"),
    CONSTANT(FY_UINT32, UINT, uint32_t, 1, "uint32", NATIVE "u4"),
    CONSTANT(FY_UINT64, UINT, uint64_t, 1, "uint64", NATIVE "u8"),
    CONSTANT(FY_FLOAT16, FLOAT, uint16_t, 1, "float16", NATIVE "f2"),
    CONSTANT(FY_BFLOAT16, BFLOAT, uint16_t, 1, "bfloat16", NATIVE "V2"),
    CONSTANT(FY_FLOAT32, FLOAT, float, 1, "float32", NATIVE "f4"),
    CONSTANT(FY_FLOAT64, FLOAT, double, 1, "float64", NATIVE "f8"),
    CONSTANT(FY_COMPLEX64, COMPLEX, float, 2, "complex64", NATIVE "c8"),
    CONSTANT(FY_COMPLEX128, COMPLEX, double, 2, "complex128", NATIVE "c16"),
    CONSTANT(FY_SCALAR_COUNT, BYTES, char, 1, "S1", "|S1"),
}};

const ferry_dtype *const ferry_bool = CONSTANT_AT(FY_BOOL);
const ferry_dtype *const ferry_int8 = CONSTANT_AT(FY_INT8);
const ferry_dtype *const ferry_int16 = CONSTANT_AT(FY_INT16);
const ferry_dtype *const ferry_int32 = CONSTANT_AT(FY_INT32);
const ferry_dtype *const ferry_int64 = CONSTANT_AT(FY_INT64);
const ferry_dtype *const ferry_uint8 = CONSTANT_AT(FY_UINT8);
const ferry_dtype *const ferry_uint16 = CONSTANT_AT(FY_UINT16);
const ferry_dtype *const ferry_uint32 = CONSTANT_AT(FY_UINT32);
const ferry_dtype *const ferry_uint64 = CONSTANT_AT(FY_UINT64);
const ferry_dtype *const ferry_float16 = CONSTANT_AT(FY_FLOAT16);
const ferry_dtype *const ferry_bfloat16 = CONSTANT_AT(FY_BFLOAT16);
const ferry_dtype *const ferry_float32 = CONSTANT_AT(FY_FLOAT32);
const ferry_dtype *const ferry_float64 = CONSTANT_AT(FY_FLOAT64);
const ferry_dtype *const ferry_complex64 = CONSTANT_AT(FY_COMPLEX64);
const ferry_dtype *const ferry_complex128 = CONSTANT_AT(FY_COMPLEX128);
const ferry_dtype *const ferry_char = CONSTANT_AT(FY_SCALAR_COUNT);

const ferry_dtype *ferry_dtype_number(ferry_kind kind, size_t itemsize)
{
    for (int i = 0; i < FY_SCALAR_COUNT; i++)
        if (CONSTANT_AT(i)->kind == kind && CONSTANT_AT(i)->itemsize == itemsize)
            return CONSTANT_AT(i);
    return NULL;
}

const ferry_dtype *fy_dtype_of_scalar(fy_scalar scalar)
{
    return CONSTANT_AT(scalar);
}

const ferry_dtype *fy_dtype_named(const char *name)
{
    for (int i = 0; i < FY_SCALAR_COUNT; i++)
        if (strcmp(CONSTANT_AT(i)->name, name) == 0)
            return CONSTANT_AT(i);
    return NULL;
}

void fy_dtype_set_typestr(ferry_dtype *self)
{
    bool has_order = self->kind != FERRY_KIND_BYTES && self->kind != FERRY_KIND_RECORD;
    size_t length = self->itemsize / (self->kind == FERRY_KIND_UNICODE ? sizeof(uint32_t) : 1);
    snprintf(self->typestr, sizeof self->typestr, "%s%c%zu", has_order ? NATIVE : "|",
             (char)self->kind, length);
}

ferry_dtype *fy_dtype_new(ferry_kind kind, size_t itemsize, size_t alignment)
{
    ferry_dtype *self = fy_object_new(&fy_dtype_class, sizeof *self);
    if (!self)
        return NULL;
    self->kind = kind;
    self->scalar = FY_SCALAR_COUNT;
    self->itemsize = itemsize;
    self->alignment = alignment;
    fy_dtype_set_typestr(self);
    return self;
}

static ferry_status finish(ferry_dtype *self, const char *name, ferry_dtype **out)
{
    self->name = fy_strdup(name);
    if (!self->name) {
        ferry_release(self);
        return FERRY_MEMORY_ERROR;
    }
    *out = self;
    return FERRY_OK;
}

ferry_status fy_dtype_sized(ferry_kind kind, size_t length, ferry_dtype **out)
{
    size_t unit = kind == FERRY_KIND_UNICODE ? sizeof(uint32_t) : 1;
    if (length == 0 || length > FY_MAX_ITEMSIZE / unit)
        return FY_FAIL(FERRY_VALUE_ERROR, "dtype %c%zu is impossible: an item takes 1 to %d bytes",
                       (char)kind, length, FY_MAX_ITEMSIZE);
    ferry_dtype *self = fy_dtype_new(kind, length * unit, unit);
    return self ? finish(self, self->typestr + 1, out) : FERRY_MEMORY_ERROR;
}

static bool is_time_unit(const char *unit)
{
    static const char *const units[] = {"",  "Y",  "M",  "W",  "D",  "h",  "m",
                                        "s", "ms", "us", "ns", "ps", "fs", "as"};
    for (size_t i = 0; i < FY_COUNT(units); i++)
        if (strcmp(unit, units[i]) == 0)
            return true;
    return false;
}

ferry_status fy_dtype_time(ferry_kind kind, int64_t multiple, const char *unit, ferry_dtype **out)
{
    if (!is_time_unit(unit) || multiple < 1 || multiple > INT32_MAX)
        return FY_FAIL(FERRY_TYPE_ERROR, "%" PRId64 " of '%.20s' is no unit of time", multiple,
                       unit);
    ferry_dtype *self = fy_dtype_new(kind, sizeof(int64_t), sizeof(int64_t));
    if (!self)
        return FERRY_MEMORY_ERROR;
    /* With a precision of 0, the number 0 has no digits. */
    snprintf(self->unit, sizeof self->unit, "%.0d%.2s", multiple == 1 ? 0 : (int)multiple, unit);
    char suffix[sizeof self->unit + 2] = "", name[40];
    if (*unit)
        snprintf(suffix, sizeof suffix, "[%s]", self->unit);
    snprintf(self->typestr, sizeof self->typestr, NATIVE "%c8%s", (char)kind, suffix);
    snprintf(name, sizeof name, "%s64%s", kind == FERRY_KIND_DATETIME ? "datetime" : "timedelta",
             suffix);
    return finish(self, name, out);
}

/* What the accessors show for anything that is not a dtype. */
static const ferry_dtype *checked(const ferry_dtype *self)
{
    static const ferry_dtype nothing;
    return fy_object_is(self, &fy_dtype_class) ? self : &nothing;
}

ferry_kind ferry_dtype_kind(const ferry_dtype *self)
{
    return checked(self)->kind;
}

size_t ferry_dtype_itemsize(const ferry_dtype *self)
{
    return checked(self)->itemsize;
}

size_t ferry_dtype_alignment(const ferry_dtype *self)
{
    return checked(self)->alignment;
}

const char *ferry_dtype_name(const ferry_dtype *self)
{
    return checked(self)->name;
}

const char *ferry_dtype_typestr(const ferry_dtype *self)
{
    return checked(self) == self ? self->typestr : NULL;
}

const char *ferry_dtype_unit(const ferry_dtype *self)
{
    return checked(self) == self ? self->unit : NULL;
}

int ferry_dtype_nfields(const ferry_dtype *self)
{
    return checked(self)->nfields;
}

const ferry_field *ferry_dtype_field(const ferry_dtype *self, int index)
{
    return index >= 0 && index < checked(self)->nfields ? &self->fields[index] : NULL;
}

static int compare_with_field(const void *name, const void *field)
{
    return strcmp(name, (*(const ferry_field *const *)field)->name);
}

const ferry_field *ferry_dtype_find_field(const ferry_dtype *self, const char *name)
{
    if (!name || checked(self)->nfields == 0)
        return NULL;
    const ferry_field *const *found = bsearch(name, self->by_name, (size_t)self->nfields,
                                              sizeof(const ferry_field *), compare_with_field);
    return found ? *found : NULL;
}

/* A name spells out everything that gives a dtype its meaning, in one way only. */
bool ferry_dtype_equal(const ferry_dtype *self, const ferry_dtype *other)
{
    return checked(self) == self && checked(other) == other &&
           (self == other || strcmp(self->name, other->name) == 0);
}

ferry_status fy_require_same_dtype(const ferry_dtype *dst, const ferry_dtype *src)
{
    if (dst == src || ferry_dtype_equal(dst, src))
        return FERRY_OK;
    return FY_FAIL(FERRY_TYPE_ERROR,
                   "the dtypes differ: %.2000s in the destination, %.2000s in the source",
                   dst->name, src->name);
}
