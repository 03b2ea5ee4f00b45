/* What the tests of ufuncs share. The functions are those of functions.py. */
#ifndef TESTS_UFUNC_SUPPORT_H
#define TESTS_UFUNC_SUPPORT_H

#include "tests/support/harness.h"

#define FUNCTIONS "tests/ufunc/functions.ferry"

typedef enum place {
    ON_DEVICE,
    PAGEABLE,
    PINNED,
    PLACES
} place;

/* With one signature, or with all if that is NULL. */
ferry_kernel *load_function(const char *name, const char *signature);

/* A dense array whose elements count up from `first`. */
ferry_array *counting(place where, const ferry_dtype *dtype, int first, int ndim,
                      const int64_t *shape);

/* A dense copy on the host, as int64s. */
ferry_array *as_integers(const ferry_array *array);

/* Fails the test unless the array holds these, in C order. */
void expect_integers(const ferry_array *array, int count, const int64_t *expected);

#define EXPECT_INTEGERS(array, ...) expect_integers((array), FERRY_LIST(int64_t, __VA_ARGS__))

#endif
