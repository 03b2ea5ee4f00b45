/**
 * One element of an array, or one field of a record.
 *
 * A read always waits for its value, and a write waits unless there is a stream, given or bound.
 *
 * A read names its destination by a dtype, a size and an address, which FERRY_INTO() supplies. A
 * number is converted as by ferry_value_convert(). With ferry_char, a string arrives as UTF-8 with
 * a NUL after it. With a NULL dtype the bytes arrive as they are, for a struct or a C array. A size
 * that does not suit is a ValueError.
 *
 *     double x;
 *     ferry_array_get(d, FERRY_AT(2, -1), NULL, FERRY_INTO(x));
 */
#ifndef FERRY_ELEMENT_H
#define FERRY_ELEMENT_H

#include <ferry/array.h>
#include <ferry/value.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Reads one element. IndexError unless there is one index in range for each axis. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_get(const ferry_array *self, int nindices,
                                                     const int64_t *indices, ferry_stream *stream,
                                                     const ferry_dtype *dtype, size_t size,
                                                     void *out);

/** Writes one element, converted as by ferry_value_convert(). IndexError as for a read. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_set(ferry_array *self, int nindices,
                                                     const int64_t *indices, ferry_value value,
                                                     ferry_stream *stream);

/**
 * Reads a field of a record, which is a 0-d array (TypeError otherwise); of a sub-array, all its
 * elements. KeyError if there is no such field. ferry_array_field() gives a view instead.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_record_get(const ferry_array *self, const char *name,
                                                      ferry_stream *stream,
                                                      const ferry_dtype *dtype, size_t size,
                                                      void *out);

/** Writes a field of a record as ferry_array_fill() would, and no other byte. */
FERRY_API FERRY_CHECKED ferry_status ferry_record_set(ferry_array *self, const char *name,
                                                      ferry_value value, ferry_stream *stream);

#ifdef __cplusplus
}
#endif

/** The `nindices` and `indices` arguments: FERRY_AT(2, -1). For a 0-d array pass `0, NULL`. */
#define FERRY_AT(...) FERRY_LIST(int64_t, __VA_ARGS__)

/**
 * The `dtype`, `size` and `out` arguments that read into a C variable. To read through a pointer,
 * write FERRY_INTO(*pointer). Without the `*`, GCC and Clang make the call a TypeError, unless the
 * variable is a `void *`, which takes an address that the array holds.
 */
#define FERRY_INTO(variable) \
    FERRY_DTYPE_OF(variable), sizeof(variable), FERRY_IS_POINTER_(variable) ? NULL : &(variable)

/* An array passes for a pointer too, but its type changes when it is used as a value. */
#ifdef __GNUC__
#define FERRY_IS_POINTER_(variable)                                                         \
    (__builtin_classify_type(variable) == __builtin_classify_type((void *)0) &&             \
     __builtin_types_compatible_p(__typeof__(variable), __typeof__((void)0, (variable))) && \
     !__builtin_types_compatible_p(__typeof__(variable), void *))
#else
#define FERRY_IS_POINTER_(variable) false
#endif

#endif
