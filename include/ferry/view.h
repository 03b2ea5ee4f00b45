/**
 * Views: other arrays over the same memory, with the shape, strides and flags that NumPy gives.
 *
 * A view keeps its memory, inherits the bound stream and FERRY_READ_ONLY, and never waits. Negative
 * indices and axes count from the end. A bad or repeated axis is a ValueError.
 */
#ifndef FERRY_VIEW_H
#define FERRY_VIEW_H

#include <ferry/array.h>
#include <ferry/variadic.h>

#ifdef __cplusplus
extern "C" {
#endif

/** What one entry of a key does. */
typedef enum ferry_key_tag {
    FERRY_INDEX_KEY = 1, /* `start` picks one position, and the axis goes */
    FERRY_SLICE_KEY = 2,
    FERRY_NEWAXIS_KEY = 3,
    FERRY_ELLIPSIS_KEY = 4
} ferry_key_tag;

/** One entry between an index's commas. The macros below initialise it, in C++ too. */
typedef struct ferry_key {
    ferry_key_tag tag;
    int64_t start, stop, step; /* each part of a slice may be FERRY_NONE */
} ferry_key;

/** The flag that lets a reshape or ravel copy where no view exists. */
enum {
    FERRY_ALLOW_COPY = 1 << 18
};

/**
 * `self[key]`: always a view, 0-d for a full index. Slices clamp. IndexError for an index out of
 * range, too many indices or two ellipses; ValueError for a step of 0.
 *
 *     ferry_array_getitem(d, FERRY_KEY(FERRY_RANGE(1, n), FERRY_STEP(-1), FERRY_INDEX(3)), &view);
 */
FERRY_API FERRY_CHECKED ferry_status ferry_array_getitem(const ferry_array *self, int nkeys,
                                                         const ferry_key *keys, ferry_array **out);

/** The same with Python's text, "1:, ::-1, None, ..., 3". Text that is no index is a ValueError. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_index(const ferry_array *self,
                                                       const char *expression, ferry_array **out);

/**
 * The same with variables: each `{}` in the text stands for the next of the values, as in Python's
 * str.format(). FERRY_NONE stands for None. ValueError unless there is one value for each.
 *
 *     ferry_array_getslice(d, FERRY_TEXT_KEY("{}:{}, ::-1", first, last), &view);
 */
FERRY_API FERRY_CHECKED ferry_status ferry_array_getslice(const ferry_array *self,
                                                          const char *expression, int nvalues,
                                                          const int64_t *values, ferry_array **out);

/** One field of each record. A sub-array's axes come last. KeyError if there is no such field. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_field(const ferry_array *self, const char *name,
                                                       ferry_array **out);

/** The axes in the order given; `0, NULL` reverses them. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_transpose(const ferry_array *self, int naxes,
                                                           const int *axes, ferry_array **out);

/**
 * The same elements in another shape, in which one length may be -1. Flags: FERRY_ORDER_F or
 * FERRY_ORDER_A, and FERRY_ALLOW_COPY. ValueError if the size differs. Where no view exists it is a
 * NotImplementedError, or if that is allowed, a copy made as by ferry_array_copy().
 */
FERRY_API FERRY_CHECKED ferry_status ferry_array_reshape(const ferry_array *self, int ndim,
                                                         const int64_t *shape, unsigned flags,
                                                         ferry_array **out);

/** A reshape to one contiguous axis, with the same flags and errors. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_ravel(const ferry_array *self, unsigned flags,
                                                       ferry_array **out);

/** Without the named axes, which must have length 1; `0, NULL` drops all of that length. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_squeeze(const ferry_array *self, int naxes,
                                                         const int *axes, ferry_array **out);

/** A read-only view that repeats `self` to fill `shape`. ValueError if it does not broadcast. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_broadcast_to(const ferry_array *self, int ndim,
                                                              const int64_t *shape,
                                                              ferry_array **out);

/**
 * Piece number `index` when the first axis is cut into pieces of length `section`; the last may be
 * short. IndexError past the last piece; ValueError unless `section` is positive.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_array_split(const ferry_array *self, int64_t section,
                                                       int64_t index, ferry_array **out);

/**
 * The same bytes as another dtype. For another item size the last axis must be contiguous and its
 * bytes must divide, or it is a ValueError.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_array_view(const ferry_array *self,
                                                      const ferry_dtype *dtype, ferry_array **out);

/** The same array bound to `stream`, which it keeps, or to none. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_bind(const ferry_array *self, ferry_stream *stream,
                                                      ferry_array **out);

/** The same array with FERRY_READ_ONLY set. */
FERRY_API FERRY_CHECKED ferry_status ferry_array_read_only(const ferry_array *self,
                                                           ferry_array **out);

#ifdef __cplusplus
}
#endif

/** The `naxes` and `axes` arguments: FERRY_AXES(2, 0, 1). */
#define FERRY_AXES(...) FERRY_LIST(int, __VA_ARGS__)

/** The `nkeys` and `keys` arguments, from the entries below. */
#define FERRY_KEY(...) FERRY_LIST(ferry_key, __VA_ARGS__)

/** The `expression`, `nvalues` and `values` arguments: a text, and an integer for each `{}`. */
#define FERRY_TEXT_KEY(...)                                      \
    FERRY_FIRST_(__VA_ARGS__, 0), FERRY_COUNT_(__VA_ARGS__) - 1, \
        ((const int64_t[]){FERRY_EACH_AFTER_(FERRY_INTEGER_, __VA_ARGS__) 0})

/* The operator refuses a pointer or a real number, which a cast alone would accept. */
#define FERRY_INTEGER_(value) (int64_t)((value) | 0)

/** A part of a slice that is left out. */
#define FERRY_NONE INT64_MIN

/* clang-format off */

/** `i` */
#define FERRY_INDEX(i) {FERRY_INDEX_KEY, (int64_t)(i), 0, 0}

/** `start:stop:step` */
#define FERRY_SLICE(start, stop, step) \
    {FERRY_SLICE_KEY, (int64_t)(start), (int64_t)(stop), (int64_t)(step)}

/** `start:stop` */
#define FERRY_RANGE(start, stop) FERRY_SLICE(start, stop, 1)

/** `::step` */
#define FERRY_STEP(step) FERRY_SLICE(FERRY_NONE, FERRY_NONE, step)

/** `:` */
#define FERRY_ALL FERRY_STEP(1)

/** `None` */
#define FERRY_NEWAXIS {FERRY_NEWAXIS_KEY, 0, 0, 0}

/** `...` */
#define FERRY_ELLIPSIS {FERRY_ELLIPSIS_KEY, 0, 0, 0}

/* clang-format on */

#endif
