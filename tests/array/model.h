/* Random views, each with a naive model: a table of where every element lies. */
#ifndef TESTS_ARRAY_MODEL_H
#define TESTS_ARRAY_MODEL_H

#include "tests/array/support.h"

enum {
    MODEL_MAX_NDIM = 8
};

typedef struct model {
    int ndim;
    int64_t shape[MODEL_MAX_NDIM];
    int64_t *places;    /* the byte offset of each element, in C order */
    ferry_array *array; /* kept */
} model;

/* From 0 to `count` - 1. */
int64_t pick(uint64_t *random, int64_t count);

int64_t model_size(const model *self);

/* Lays a dense array with the model's shape over `memory`. */
void model_start(model *self, const ferry_memory *memory, size_t offset, const ferry_dtype *dtype);

/* Each of these takes the same view of the array and of the table. */
void model_slice(model *self, int axis, int64_t start, int64_t length, int64_t step);
void model_transpose(model *self, const int *order);
void model_take_random_view(model *self, uint64_t *random);

void shuffled_axes(uint64_t *random, int ndim, int *order);

#endif
