#include "tests/array/model.h"

#include <stdlib.h>

int64_t pick(uint64_t *random, int64_t count)
{
    return (int64_t)(test_random(random) % (uint64_t)count);
}

int64_t model_size(const model *self)
{
    int64_t size = 1;
    for (int i = 0; i < self->ndim; i++)
        size *= self->shape[i];
    return size;
}

static int64_t *new_table(const model *self)
{
    int64_t *table = calloc((size_t)model_size(self) + 1, sizeof *table);
    if (!table)
        abort();
    return table;
}

void model_start(model *self, const ferry_memory *memory, size_t offset, const ferry_dtype *dtype)
{
    self->array = ARRAY(ferry_array_from_memory, memory, offset, dtype, self->ndim, self->shape,
                        NULL, 0, NULL);
    self->places = new_table(self);
    for (size_t i = 0, size = (size_t)model_size(self), item = ferry_dtype_itemsize(dtype);
         i < size; i++)
        self->places[i] = (int64_t)(offset + i * item);
}

/* How far apart neighbours along each axis are in the table. */
static void table_steps(const model *self, int64_t *steps)
{
    int64_t step = 1;
    for (int i = self->ndim; i-- > 0; step *= self->shape[i])
        steps[i] = step;
}

/* The shape is the new one already. Its elements are the old table's, from `at` by `steps`. */
static void gather(model *self, int64_t at, const int64_t *steps)
{
    int64_t *table = new_table(self), index[MODEL_MAX_NDIM] = {0};
    for (int64_t i = 0, size = model_size(self); i < size; i++) {
        table[i] = self->places[at];
        for (int axis = self->ndim - 1; axis >= 0; axis--) {
            at += steps[axis];
            if (++index[axis] < self->shape[axis])
                break;
            at -= index[axis] * steps[axis];
            index[axis] = 0;
        }
    }
    free(self->places);
    self->places = table;
}

static void index_axis(model *self, int axis, ferry_key key)
{
    ferry_key keys[MODEL_MAX_NDIM + 1];
    for (int i = 0; i < axis; i++)
        keys[i] = (ferry_key)FERRY_ALL;
    keys[axis] = key;
    self->array = ARRAY(ferry_array_getitem, self->array, axis + 1, keys);
}

void model_slice(model *self, int axis, int64_t start, int64_t length, int64_t step)
{
    int64_t stop = start + length * step, steps[MODEL_MAX_NDIM] = {0};
    index_axis(self, axis, (ferry_key)FERRY_SLICE(start, stop < 0 ? FERRY_NONE : stop, step));
    table_steps(self, steps);
    int64_t first = start * steps[axis];
    steps[axis] *= step;
    self->shape[axis] = length;
    gather(self, first, steps);
}

void model_transpose(model *self, const int *order)
{
    const model old = *self;
    int64_t old_steps[MODEL_MAX_NDIM] = {0}, steps[MODEL_MAX_NDIM] = {0};
    table_steps(&old, old_steps);
    for (int i = 0; i < self->ndim; i++) {
        self->shape[i] = old.shape[order[i]];
        steps[i] = old_steps[order[i]];
    }
    self->array = ARRAY(ferry_array_transpose, self->array, self->ndim, order);
    gather(self, 0, steps);
}

void shuffled_axes(uint64_t *random, int ndim, int *order)
{
    for (int i = 0; i < ndim; i++) {
        int other = (int)pick(random, i + 1);
        order[i] = other < i ? order[other] : i;
        order[other] = i;
    }
}

/* It keeps a good part of the axis, so that a large array stays large. */
static void slice_at_random(model *self, int axis, uint64_t *random)
{
    int64_t full = self->shape[axis], step = pick(random, 2) ? 1 : 2 + pick(random, 2);
    int64_t skipped = pick(random, full / 3 + 1), length = (full - skipped + step - 1) / step;
    length -= pick(random, 40) == 0 ? length : pick(random, length / 4 + 1);
    if (pick(random, 3) == 0 && full > 0)
        model_slice(self, axis, full - 1 - skipped, length, -step);
    else
        model_slice(self, axis, skipped, length, step);
}

static void drop_axis(model *self, int axis, uint64_t *random)
{
    model_slice(self, axis, pick(random, self->shape[axis]), 1, 1);
    index_axis(self, axis, (ferry_key)FERRY_INDEX(-pick(random, 2)));
    self->ndim--;
    memmove(&self->shape[axis], &self->shape[axis + 1],
            (size_t)(self->ndim - axis) * sizeof(int64_t));
}

static void add_broadcast_axis(model *self, int axis, int64_t length)
{
    int64_t steps[MODEL_MAX_NDIM] = {0};
    index_axis(self, axis, (ferry_key)FERRY_NEWAXIS);
    memmove(&self->shape[axis + 1], &self->shape[axis],
            (size_t)(self->ndim++ - axis) * sizeof(int64_t));
    self->shape[axis] = 1;
    table_steps(self, steps);
    steps[axis] = 0;
    self->shape[axis] = length;
    self->array = ARRAY(ferry_array_broadcast_to, self->array, self->ndim, self->shape);
    gather(self, 0, steps);
}

/* Moves a factor to the next axis, where a view can do that. The table's order stays. */
static void reshape(model *self, int axis, int64_t factor)
{
    model next = *self;
    next.shape[axis] /= factor;
    next.shape[axis + 1] *= factor;
    ferry_status status = ferry_array_reshape(self->array, next.ndim, next.shape, 0, &next.array);
    if (status == FERRY_NOT_IMPLEMENTED_ERROR)
        return;
    CK_OK(status);
    keep(next.array);
    *self = next;
}

void model_take_random_view(model *self, uint64_t *random)
{
    int axis = self->ndim > 0 ? (int)pick(random, self->ndim) : 0, order[MODEL_MAX_NDIM];
    int64_t choice = self->ndim > 0 ? pick(random, 12) : 0, length = self->shape[axis];
    if (choice == 0 && self->ndim < MODEL_MAX_NDIM) {
        add_broadcast_axis(self, axis, 1 + pick(random, 2));
    } else if (choice == 1 && length > 0 && length < 10) {
        drop_axis(self, axis, random);
    } else if (choice <= 3 && axis + 1 < self->ndim && length > 0) {
        reshape(self, axis, length % 2 == 0 && pick(random, 2) ? 2 : length);
    } else if (choice <= 7) {
        shuffled_axes(random, self->ndim, order);
        model_transpose(self, order);
    } else {
        slice_at_random(self, axis, random);
    }
}
