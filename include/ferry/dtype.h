/**
 * Dtypes: NumPy's element types, in this machine's byte order.
 *
 * A dtype never changes and needs no device. The constant ones need no release. A record dtype is
 * declared from its C struct:
 *
 *     struct particle { float mass; double position[3]; char name[8]; };
 *     ferry_dtype_struct(sizeof(struct particle),
 *                        FERRY_FIELDS(FERRY_FIELD(struct particle, mass),
 *                                     FERRY_SUBARRAY(struct particle, position, ferry_float64, 3),
 *                                     FERRY_FIELD(struct particle, name)),
 *                        &dtype);
 *
 * The field macros can also fill a static table, if each dtype is left to FERRY_FIELD() or is named
 * outright, as above. A table with FERRY_SUBARRAY() must then stand outside any function.
 */
#ifndef FERRY_DTYPE_H
#define FERRY_DTYPE_H

#include <ferry/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The limits on an array's axes, and on how deep records nest. */
enum {
    FERRY_MAX_NDIM = 32,
    FERRY_MAX_NESTING = 32
};

/** The families of dtypes, by NumPy's letters where it has them. Later releases may add more. */
typedef enum ferry_kind {
    FERRY_KIND_NONE = 0, /* not a dtype */
    FERRY_KIND_BOOL = 'b',
    FERRY_KIND_INT = 'i',
    FERRY_KIND_UINT = 'u',
    FERRY_KIND_FLOAT = 'f',
    FERRY_KIND_BFLOAT = 'E',
    FERRY_KIND_COMPLEX = 'c',
    FERRY_KIND_BYTES = 'S',   /* bytes, padded with zeros */
    FERRY_KIND_UNICODE = 'U', /* 32-bit code points, padded with zeros */
    FERRY_KIND_DATETIME = 'M',
    FERRY_KIND_TIMEDELTA = 'm',
    FERRY_KIND_RECORD = 'V' /* with no fields, opaque bytes */
} ferry_kind;

/** The constant dtypes. ferry_char is "S1". */
FERRY_API extern const ferry_dtype *const ferry_bool;
FERRY_API extern const ferry_dtype *const ferry_int8;
FERRY_API extern const ferry_dtype *const ferry_int16;
FERRY_API extern const ferry_dtype *const ferry_int32;
FERRY_API extern const ferry_dtype *const ferry_int64;
FERRY_API extern const ferry_dtype *const ferry_uint8;
FERRY_API extern const ferry_dtype *const ferry_uint16;
FERRY_API extern const ferry_dtype *const ferry_uint32;
FERRY_API extern const ferry_dtype *const ferry_uint64;
FERRY_API extern const ferry_dtype *const ferry_float16;
FERRY_API extern const ferry_dtype *const ferry_bfloat16;
FERRY_API extern const ferry_dtype *const ferry_float32;
FERRY_API extern const ferry_dtype *const ferry_float64;
FERRY_API extern const ferry_dtype *const ferry_complex64;
FERRY_API extern const ferry_dtype *const ferry_complex128;
FERRY_API extern const ferry_dtype *const ferry_char;

/** Private: the objects that those point to, by which the field macros are constants. */
FERRY_API extern const struct ferry_dtype_table_ ferry_dtype_table_;

/**
 * One field of a record. `size` is that of the whole field: 0, or checked against `dtype` and
 * `shape`. A field of ferry_char with no shape is one string of `size` bytes.
 */
typedef struct ferry_field {
    const char *name; /* UTF-8 */
    const ferry_dtype *dtype;
    size_t offset;
    size_t size;
    int ndim; /* of a sub-array, in C order; otherwise 0 */
    const int64_t *shape;
} ferry_field;

/** The flag of ferry_dtype_record() for C's padding, and of an array whose elements are aligned. */
enum {
    FERRY_ALIGNED = 1 << 8
};

/**
 * Reads a dtype: a name ("float32", "datetime64[ms]"), a type string ("<f4", "S8", "U3"), a record
 * list as in a .npy header ("[('x', '<f4'), ('v', '<i2', (3,))]") or NumPy's dictionary of names,
 * formats, offsets, titles, itemsize and aligned. Titles are kept for saved files, and are no part
 * of a dtype's name or meaning. TypeError for what is no dtype, or has the other byte order;
 * ValueError for an impossible record, or more than 1 MiB of text.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_dtype_parse(const char *spec, ferry_dtype **out);

/** The constant dtype of that kind and size in bytes, or NULL if there is none. */
FERRY_API const ferry_dtype *ferry_dtype_number(ferry_kind kind, size_t itemsize);

/**
 * A record whose fields follow one another: packed, or with FERRY_ALIGNED as C would pad them. It
 * ignores the fields' offsets, and copies what it needs. ValueError for an empty or repeated name.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_dtype_record(int nfields, const ferry_field *fields,
                                                        unsigned flags, ferry_dtype **out);

/**
 * A record of `itemsize` bytes with fields at their given offsets. ValueError also for fields that
 * overlap or do not fit.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_dtype_struct(size_t itemsize, int nfields,
                                                        const ferry_field *fields,
                                                        ferry_dtype **out);

/** The dtype's family. */
FERRY_API ferry_kind ferry_dtype_kind(const ferry_dtype *self);

/** The size of one element in bytes. */
FERRY_API size_t ferry_dtype_itemsize(const ferry_dtype *self);

/** The alignment of one element in bytes; 1 for a packed record. */
FERRY_API size_t ferry_dtype_alignment(const ferry_dtype *self);

/** Text that ferry_dtype_parse() reads back: "float32", "S8", "datetime64[ms]", a record list. */
FERRY_API const char *ferry_dtype_name(const ferry_dtype *self);

/** NumPy's type string, such as "<f4". A record gives "|V" and its size, and bfloat16 "<V2". */
FERRY_API const char *ferry_dtype_typestr(const ferry_dtype *self);

/** The unit of a datetime64 or timedelta64, such as "ms" or "15m"; otherwise "". */
FERRY_API const char *ferry_dtype_unit(const ferry_dtype *self);

/** How many fields a record has. */
FERRY_API int ferry_dtype_nfields(const ferry_dtype *self);

/** A record's field by position, in the order of their offsets; NULL if there is none. */
FERRY_API const ferry_field *ferry_dtype_field(const ferry_dtype *self, int index);

/** A record's field by name; NULL if there is none. */
FERRY_API const ferry_field *ferry_dtype_find_field(const ferry_dtype *self, const char *name);

/** True if both are dtypes with the same meaning: for records, the same fields and size. */
FERRY_API bool ferry_dtype_equal(const ferry_dtype *self, const ferry_dtype *other);

#ifdef __cplusplus
}
#endif

/**
 * The count and the address of a list of `type`: two arguments of a call, with each member
 * evaluated once. It is a compound literal, so C++ passes an array and its length instead.
 */
#define FERRY_LIST(type, ...) \
    (int)(sizeof((const type[]){__VA_ARGS__}) / sizeof(type)), ((const type[]){__VA_ARGS__})

/** The `ndim` and `shape` arguments: FERRY_SHAPE(480, 640). For a 0-d array pass `0, NULL`. */
#define FERRY_SHAPE(...) FERRY_LIST(int64_t, __VA_ARGS__)

/** The `nfields` and `fields` arguments. */
#define FERRY_FIELDS(...) FERRY_LIST(ferry_field, __VA_ARGS__)

/* clang-format off */

/* A constant dtype as an address constant, which a variable such as ferry_float32 is not in C. */
#define FERRY_DTYPE_ROOM_ 256
#define FERRY_CONSTANT_(name) FERRY_CONSTANT_AT_(FERRY_PLACE_OF_##name##_)
#define FERRY_CONSTANT_AT_(place) \
    ((const ferry_dtype *)(const void *)((const char *)&ferry_dtype_table_ + (place) * FERRY_DTYPE_ROOM_))
enum {
    FERRY_PLACE_OF_ferry_bool_,
    FERRY_PLACE_OF_ferry_int8_, FERRY_PLACE_OF_ferry_int16_,
    FERRY_PLACE_OF_ferry_int32_, FERRY_PLACE_OF_ferry_int64_,
    FERRY_PLACE_OF_ferry_uint8_, FERRY_PLACE_OF_ferry_uint16_,
    FERRY_PLACE_OF_ferry_uint32_, FERRY_PLACE_OF_ferry_uint64_,
    FERRY_PLACE_OF_ferry_float16_, FERRY_PLACE_OF_ferry_bfloat16_,
    FERRY_PLACE_OF_ferry_float32_, FERRY_PLACE_OF_ferry_float64_,
    FERRY_PLACE_OF_ferry_complex64_, FERRY_PLACE_OF_ferry_complex128_,
    FERRY_PLACE_OF_ferry_char_
};

/* Any dtype expression. One that is just the name of a constant dtype becomes an address constant. */
#if defined(__GNUC__) && !defined(__cplusplus)
#define FERRY_IF_NAMED_(text, name) __builtin_strcmp(text, #name) == 0 ? FERRY_CONSTANT_(name) :
#define FERRY_GIVEN_DTYPE_(dtype) (__extension__(                                       \
    FERRY_IF_NAMED_(#dtype, ferry_bool) FERRY_IF_NAMED_(#dtype, ferry_char)             \
    FERRY_IF_NAMED_(#dtype, ferry_int8) FERRY_IF_NAMED_(#dtype, ferry_uint8)            \
    FERRY_IF_NAMED_(#dtype, ferry_int16) FERRY_IF_NAMED_(#dtype, ferry_uint16)          \
    FERRY_IF_NAMED_(#dtype, ferry_int32) FERRY_IF_NAMED_(#dtype, ferry_uint32)          \
    FERRY_IF_NAMED_(#dtype, ferry_int64) FERRY_IF_NAMED_(#dtype, ferry_uint64)          \
    FERRY_IF_NAMED_(#dtype, ferry_float16) FERRY_IF_NAMED_(#dtype, ferry_bfloat16)      \
    FERRY_IF_NAMED_(#dtype, ferry_float32) FERRY_IF_NAMED_(#dtype, ferry_float64)       \
    FERRY_IF_NAMED_(#dtype, ferry_complex64) FERRY_IF_NAMED_(#dtype, ferry_complex128)  \
    (dtype)))
#else
#define FERRY_GIVEN_DTYPE_(dtype) (dtype)
#endif

/**
 * The dtype of a C variable, whatever its qualifiers: a number, or ferry_char for an array of char.
 * NULL for others.
 */
#define FERRY_DTYPE_OF(variable)                                                  \
    _Generic(&(variable),                                                         \
        char (*)[]: FERRY_CONSTANT_(ferry_char),                                  \
        const char (*)[]: FERRY_CONSTANT_(ferry_char),                            \
        default: _Generic((variable),                                             \
            bool: FERRY_CONSTANT_(ferry_bool),                                    \
            char: FERRY_CONSTANT_(ferry_char),                                    \
            signed char: FERRY_CONSTANT_(ferry_int8),                             \
            unsigned char: FERRY_CONSTANT_(ferry_uint8),                          \
            FERRY_INTEGER_CASES_(short, 16),                                      \
            FERRY_INTEGER_CASES_(int, 32),                                        \
            FERRY_INTEGER_CASES_(long, 64),                                       \
            FERRY_INTEGER_CASES_(long long, 64),                                  \
            float: FERRY_CONSTANT_(ferry_float32),                                \
            double: FERRY_CONSTANT_(ferry_float64),                               \
            float _Complex: FERRY_CONSTANT_(ferry_complex64),                     \
            double _Complex: FERRY_CONSTANT_(ferry_complex128),                   \
            default: (const ferry_dtype *)NULL))
#define FERRY_INTEGER_CASES_(type, bits) \
    type: FERRY_CONSTANT_(ferry_int##bits), unsigned type: FERRY_CONSTANT_(ferry_uint##bits)

/** A member of a struct that is a number or an array of char. */
#define FERRY_FIELD(type, member) FERRY_FIELD_OF_(type, member, FERRY_DTYPE_OF(((type *)0)->member))
#define FERRY_FIELD_OF_(type, member, dtype) {#member, dtype, FERRY_EXTENT_(type, member), 0, NULL}
#define FERRY_EXTENT_(type, member) offsetof(type, member), sizeof(((type *)0)->member)

/** A member of a struct with a given dtype: a nested record, a float16, a datetime64. */
#define FERRY_FIELD_AS(type, member, dtype) \
    {#member, FERRY_GIVEN_DTYPE_(dtype), FERRY_EXTENT_(type, member), 0, NULL}

/** A member of a struct that is an array: its elements' dtype, then its shape. */
#define FERRY_SUBARRAY(type, member, dtype, ...) \
    {#member, FERRY_GIVEN_DTYPE_(dtype), FERRY_EXTENT_(type, member), FERRY_SHAPE(__VA_ARGS__)}

/* clang-format on */

#endif
