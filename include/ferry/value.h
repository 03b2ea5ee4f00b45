/**
 * Values: what stands on the right of an assignment, tagged with its type.
 *
 * FERRY_VALUE(x) makes one from a C number, a string or an array. A value is a plain struct that
 * borrows what it points to for the length of a call, and is never released.
 */
#ifndef FERRY_VALUE_H
#define FERRY_VALUE_H

#include <ferry/dtype.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Which member of a value holds it. Later releases may add more. */
typedef enum ferry_value_tag {
    FERRY_BOOL_VALUE = 1,    /* integer, 0 or 1 */
    FERRY_INT_VALUE = 2,     /* integer */
    FERRY_UINT_VALUE = 3,    /* unsigned_integer */
    FERRY_FLOAT_VALUE = 4,   /* real */
    FERRY_COMPLEX_VALUE = 5, /* parts */
    FERRY_TEXT_VALUE = 6,    /* text */
    FERRY_ITEM_VALUE = 7,    /* item */
    FERRY_ARRAY_VALUE = 8    /* array */
} ferry_value_tag;

/** A tagged value. */
typedef struct ferry_value {
    ferry_value_tag tag;
    union {
        int64_t integer;
        uint64_t unsigned_integer;
        double real;
        double parts[2]; /* real, imaginary */
        struct {
            const char *data;
            size_t size;
        } text;
        struct {
            const ferry_dtype *dtype;
            const void *data;
        } item;
        const ferry_array *array;
    } as;
} ferry_value;

/** A truth value. */
FERRY_API ferry_value ferry_value_bool(bool value);

/** A signed integer, or a count of a datetime64's or timedelta64's units. */
FERRY_API ferry_value ferry_value_int(int64_t value);

/** An unsigned integer. */
FERRY_API ferry_value ferry_value_uint(uint64_t value);

/** A real number. */
FERRY_API ferry_value ferry_value_float(double value);

/** A complex number. */
FERRY_API ferry_value ferry_value_complex(double real, double imaginary);

/** A string that ends with a NUL. For a "U" dtype it is read as UTF-8. */
FERRY_API ferry_value ferry_value_text(const char *text);

/** A string of `size` bytes, which may include NULs. */
FERRY_API ferry_value ferry_value_bytes(const void *data, size_t size);

/** One element of `dtype` at `data`, in host memory: a struct, say, or the bits of a float16. */
FERRY_API ferry_value ferry_value_item(const ferry_dtype *dtype, const void *data);

/** An array, for the calls that assign. */
FERRY_API ferry_value ferry_value_array(const ferry_array *array);

/**
 * Writes `value` as one element of `dtype`, at any alignment, as NumPy assigns a Python scalar: a
 * real number is cut toward zero for an integer, a string is padded or cut, and a record takes the
 * value in every field. OverflowError for a number out of an integer's range; ValueError for a NaN
 * there, or text that is not UTF-8; TypeError for a complex number into a real one, an array, or
 * any other mix of kinds. A failure writes nothing.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_value_convert(ferry_value value,
                                                         const ferry_dtype *dtype, void *out);

#ifdef __cplusplus
}
#else

static inline ferry_value ferry_value_same_(ferry_value value)
{
    return value;
}

static inline ferry_value ferry_value_complex_(double _Complex value)
{
    union {
        double _Complex whole;
        double parts[2];
    } number = {value};
    return ferry_value_complex(number.parts[0], number.parts[1]);
}

/* clang-format off */

/** The value of a C number, string or array, by its type. A ferry_value is left as it is. */
#define FERRY_VALUE(x) _Generic((x), FERRY_VALUE_CASES_)(x)
#define FERRY_VALUE_CASES_                                                            \
    bool: ferry_value_bool,                                                           \
    char: ferry_value_int, signed char: ferry_value_int, short: ferry_value_int,      \
    int: ferry_value_int, long: ferry_value_int, long long: ferry_value_int,          \
    unsigned char: ferry_value_uint, unsigned short: ferry_value_uint,                \
    unsigned: ferry_value_uint, unsigned long: ferry_value_uint,                      \
    unsigned long long: ferry_value_uint,                                             \
    float: ferry_value_float, double: ferry_value_float,                              \
    float _Complex: ferry_value_complex_, double _Complex: ferry_value_complex_,      \
    char *: ferry_value_text, const char *: ferry_value_text,                         \
    ferry_array *: ferry_value_array, const ferry_array *: ferry_value_array,         \
    ferry_value: ferry_value_same_

/* clang-format on */

#endif

#endif
