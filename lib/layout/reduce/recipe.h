/*
 * What a reduction computes. Both C and CUDA include this.
 *
 * Ten operations on fifteen dtypes would make 150 loops on each back end. They come down to far
 * fewer forms, each of which has a loop; the constants of a recipe make up the difference.
 */
#ifndef FY_RECIPE_H
#define FY_RECIPE_H

#include <stdbool.h>
#include <stdint.h>

#include "layout/dtype/scalar.h"

/* How two partial results become one. */
typedef enum fy_method {
    FY_WHOLE_SUM,
    FY_WHOLE_PRODUCT,
    FY_REAL_SUM,
    FY_REAL_PRODUCT,
    FY_COMPLEX_SUM,
    FY_COMPLEX_PRODUCT,
    FY_BEST,              /* the greatest or the least value */
    FY_FIRST_BEST,        /* that, and the first index that has it */
    FY_FIRST_BEST_COMPLEX /* the same of complex numbers, by their real parts first */
} fy_method;

/* What the bits of an element are taken for. */
typedef enum fy_reading {
    FY_AS_WHOLE,
    FY_AS_FLOAT,
    FY_AS_TRUTH /* 0 for a zero, and 1 for anything else */
} fy_reading;

typedef struct fy_reduce_form {
    fy_method method;
    fy_reading reading;
    int size;         /* of an element */
    bool short_index; /* a loop's promise that indices matter only in their low 32 bits */
} fy_reduce_form;

/* clang-format off */

/* X(method, reading, size) for each form that a recipe can have. */
#define FY_EACH_FORM(X)                                                                     \
    FY_WHOLE_FORMS(X, WHOLE_SUM) FY_WHOLE_FORMS(X, WHOLE_PRODUCT)                           \
    FY_WHOLE_FORMS(X, BEST) FY_WHOLE_FORMS(X, FIRST_BEST)                                   \
    FY_REAL_FORMS(X, REAL_SUM) FY_REAL_FORMS(X, REAL_PRODUCT)                               \
    FY_REAL_FORMS(X, BEST) FY_REAL_FORMS(X, FIRST_BEST)                                     \
    FY_COMPLEX_FORMS(X, COMPLEX_SUM) FY_COMPLEX_FORMS(X, COMPLEX_PRODUCT)                   \
    FY_COMPLEX_FORMS(X, FIRST_BEST_COMPLEX)                                                 \
    X(WHOLE_SUM, TRUTH, 1) X(WHOLE_SUM, TRUTH, 2) X(WHOLE_SUM, TRUTH, 4)                    \
    X(WHOLE_SUM, TRUTH, 8) X(WHOLE_SUM, TRUTH, 16)                                          \
    X(REAL_SUM, WHOLE, 4) X(REAL_SUM, WHOLE, 8) /* means whose whole sum could wrap */

#define FY_WHOLE_FORMS(X, method) \
    X(method, WHOLE, 1) X(method, WHOLE, 2) X(method, WHOLE, 4) X(method, WHOLE, 8)
#define FY_REAL_FORMS(X, method) X(method, FLOAT, 2) X(method, FLOAT, 4) X(method, FLOAT, 8)
#define FY_COMPLEX_FORMS(X, method) X(method, FLOAT, 8) X(method, FLOAT, 16)

#define FY_FORM_NUMBER(method, reading, size) FY_FORM_##method##_##reading##_##size,
enum { FY_EACH_FORM(FY_FORM_NUMBER) FY_FORM_COUNT };

/* clang-format on */

/* An element or a result, extended with zeros. Only a complex128 reaches `high`. */
typedef struct fy_item {
    uint64_t low, high;
} fy_item;

/* What is made of the last partial result. */
typedef enum fy_outcome {
    FY_GIVE_VALUE,
    FY_GIVE_MEAN,
    FY_GIVE_INDEX,
    FY_GIVE_NONZERO, /* whether the value is not 0 */
    FY_GIVE_COMPLETE /* whether it is the number of elements */
} fy_outcome;

typedef struct fy_recipe {
    fy_reduce_form form;
    int form_number; /* its place in FY_EACH_FORM */
    fy_outcome outcome;
    fy_scalar source_type;
    int result_size;
    int64_t count;     /* of the elements that go into one result */
    double reciprocal; /* of that */
    fy_item neutral;   /* copies of an element that changes no result, whatever its index */

    /* These have as many bits as an element, or as one part of a complex128. */
    uint64_t sign;      /* the sign bit of a signed integer; otherwise 0 */
    uint64_t magnitude; /* the bits that are all 0 in a zero */
    uint64_t infinity;  /* of a real float */
    uint64_t flip;      /* all ones if the best value is the least; otherwise 0 */
} fy_recipe;

#endif
