/* Sorts and merges the axes of a reduction. */
#include "base/arithmetic.h"
#include "layout/reduce/partial.h"
#include "layout/reduce/reduction.h"

enum {
    SLICE_BYTES = 16 << 10, /* a block of a GPU reads this much at once, in a row of one result */
    SLICE_ELEMENTS = 32,    /* with many results, fewer would cost more to merge than to read */
    MOST_SLICES = 1 << 14
};

/* Turns the axis so that memory ascends, and puts it in its place. */
static void insert(fy_reduction *self, fy_reduce_axes *list, fy_reduce_axis axis)
{
    list->size *= axis.extent;
    if (axis.extent == 1)
        return;
    if (axis.stride < 0) {
        self->offset += (axis.extent - 1) * axis.stride;
        list->first += (axis.extent - 1) * axis.step;
        axis = (fy_reduce_axis){axis.extent, -axis.stride, -axis.step};
    }
    int place = list->rank++;
    for (; place > 0 && fy_reduce_axis_lies_inside(&axis, &list->axes[place - 1]); place--)
        list->axes[place] = list->axes[place - 1];
    list->axes[place] = axis;
}

static bool continues(const fy_reduce_axis *inner, const fy_reduce_axis *outer)
{
    int64_t length;
    return FY_MUL_FITS(inner->extent, inner->stride, &length) && outer->stride == length &&
           outer->step == inner->extent * inner->step;
}

static void merge(fy_reduce_axes *list)
{
    int rank = 0;
    for (int i = 0; i < list->rank; i++) {
        if (rank > 0 && continues(&list->axes[rank - 1], &list->axes[i]))
            list->axes[rank - 1].extent *= list->axes[i].extent;
        else
            list->axes[rank++] = list->axes[i];
    }
    if (rank == 0)
        list->axes[rank++] = (fy_reduce_axis){1, 0, 0};
    list->rank = rank;
}

void fy_reduction_plan(fy_reduction *self, const fy_recipe *recipe, fy_axes source,
                       uint64_t reduced, const int64_t *results)
{
    self->recipe = *recipe;
    self->offset = self->kept.first = self->reduced.first = 0;
    self->kept.rank = self->reduced.rank = 0;
    self->kept.size = self->reduced.size = 1;
    for (int i = source.ndim - 1; i >= 0; i--) {
        fy_reduce_axis axis = {source.shape[i], source.strides[i], 0};
        if (reduced >> i & 1) {
            axis.step = fy_form_has_index(recipe->form) ? self->reduced.size : 0;
            insert(self, &self->reduced, axis);
        } else {
            axis.step = results[i] / recipe->result_size;
            insert(self, &self->kept, axis);
        }
    }
    merge(&self->kept);
    merge(&self->reduced);
}

static int64_t reach(const fy_reduce_axes *list)
{
    int64_t bytes = 0;
    for (int i = 0; i < list->rank; i++)
        bytes += (list->axes[i].extent - 1) * list->axes[i].stride;
    return bytes;
}

fy_stretch fy_reduction_span(const fy_reduction *self)
{
    int64_t bytes = reach(&self->kept) + reach(&self->reduced) + self->recipe.form.size;
    return (fy_stretch){self->offset, self->offset + bytes};
}

bool fy_reduction_keeps_innermost(const fy_reduction *self)
{
    return self->kept.size > 1 && (self->reduced.size == 1 ||
                                   fy_reduce_axis_lies_inside(self->kept.axes, self->reduced.axes));
}

static int64_t partial_bytes(const fy_reduction *self)
{
    return fy_form_words(self->recipe.form) * (int64_t)sizeof(uint64_t);
}

int64_t fy_reduction_most_slices(const fy_reduction *self)
{
    int64_t bytes = self->kept.size * self->reduced.size * self->recipe.form.size;
    int64_t slices = FY_MIN(bytes / SLICE_BYTES, self->reduced.size / SLICE_ELEMENTS);
    slices = FY_MIN(slices, FY_REDUCE_SCRATCH / partial_bytes(self) / self->kept.size);
    return FY_MAX(1, FY_MIN(slices, MOST_SLICES));
}

size_t fy_reduction_scratch(const fy_reduction *self, int64_t slices)
{
    return slices > 1 ? (size_t)(slices * self->kept.size * partial_bytes(self)) : 0;
}
