#include <inttypes.h>
#include <string.h>

#include "array/array.h"
#include "base/arithmetic.h"
#include "layout/shape/index.h"
#include "layout/shape/rearrange.h"

/* Opens each view's function. */
#define VIEW_CALL(self, out) \
    FY_PUBLIC_CALL();        \
    FY_REQUIRE_ARRAY(self);  \
    FY_REQUIRE(out)

static ferry_status select_keys(const ferry_array *self, int nkeys, const ferry_key *keys,
                                ferry_array **out)
{
    fy_layout layout;
    FERRY_TRY(fy_layout_index(fy_array_axes(self), nkeys, keys, &layout));
    return fy_array_new(&self->storage, &layout, out);
}

ferry_status ferry_array_getitem(const ferry_array *self, int nkeys, const ferry_key *keys,
                                 ferry_array **out)
{
    VIEW_CALL(self, out);
    return select_keys(self, nkeys, keys, out);
}

ferry_status ferry_array_index(const ferry_array *self, const char *expression, ferry_array **out)
{
    VIEW_CALL(self, out);
    FY_REQUIRE(expression);
    ferry_key keys[FY_MAX_KEYS];
    int nkeys;
    FERRY_TRY(fy_parse_keys(expression, &nkeys, keys));
    return select_keys(self, nkeys, keys, out);
}

ferry_status fy_array_find_field(const ferry_array *self, const char *name, const ferry_field **out)
{
    FY_REQUIRE(name);
    *out = ferry_dtype_find_field(self->storage.dtype, name);
    if (!*out)
        return FY_FAIL(FERRY_KEY_ERROR, "there is no field '%.200s' in %.2000s", name,
                       self->storage.dtype->name);
    return FERRY_OK;
}

ferry_status ferry_array_field(const ferry_array *self, const char *name, ferry_array **out)
{
    VIEW_CALL(self, out);
    const ferry_field *field;
    FERRY_TRY(fy_array_find_field(self, name, &field));
    if (self->ndim + field->ndim > FERRY_MAX_NDIM)
        return FY_FAIL(FERRY_VALUE_ERROR, "field '%.200s' would have %d axes, over the limit of %d",
                       name, self->ndim + field->ndim, FERRY_MAX_NDIM);
    fy_layout inner, layout;
    FERRY_TRY(fy_layout_checked(field->ndim, field->shape, NULL, field->dtype->itemsize,
                                FERRY_ORDER_C, &inner));
    fy_layout_set(&layout, fy_array_axes(self));
    for (int i = 0; i < inner.ndim; i++)
        fy_layout_push(&layout, inner.shape[i], inner.strides[i]);
    layout.offset = (int64_t)field->offset;
    /* An empty sub-array's other lengths are not bounded by the record's size. */
    FERRY_TRY(fy_layout_checked(layout.ndim, layout.shape, layout.strides, field->dtype->itemsize,
                                FERRY_ORDER_C, &inner));
    fy_storage storage = self->storage;
    storage.dtype = field->dtype;
    return fy_array_new(&storage, &layout, out);
}

ferry_status ferry_array_transpose(const ferry_array *self, int naxes, const int *axes,
                                   ferry_array **out)
{
    VIEW_CALL(self, out);
    fy_layout layout;
    FERRY_TRY(fy_layout_transpose(fy_array_axes(self), naxes, axes, &layout));
    return fy_array_new(&self->storage, &layout, out);
}

static ferry_status resolve_order(const ferry_array *self, unsigned flags, unsigned *order)
{
    FY_REQUIRE_FLAGS(flags, FY_ORDER_MASK | FERRY_ALLOW_COPY);
    if ((flags & FY_ORDER_MASK) == FERRY_ORDER_K)
        return FY_FAIL(FERRY_VALUE_ERROR, "the order must be C, F or A, not K");
    *order = fy_resolve_order(fy_array_axes(self), fy_array_itemsize(self), flags & FY_ORDER_MASK);
    return FERRY_OK;
}

/* Lays `layout`, which is dense in `order`, over a copy. */
static ferry_status reshape_a_copy(const ferry_array *self, const fy_layout *layout, unsigned flags,
                                   unsigned order, ferry_array **out)
{
    fy_axes axes = fy_array_axes(self);
    if (!(flags & FERRY_ALLOW_COPY))
        return FY_FAIL(FERRY_NOT_IMPLEMENTED_ERROR,
                       "shape %s with strides %s needs a copy to become %s in %c order; "
                       "FERRY_ALLOW_COPY allows one",
                       FY_SHAPE_OF(axes), FY_STRIDES_OF(axes), FY_SHAPE_OF(*layout),
                       order == FERRY_ORDER_F ? 'F' : 'C');
    FERRY_AUTO ferry_array *copy = NULL;
    FERRY_TRY(ferry_array_copy(self, order, NULL, &copy));
    return fy_array_new(&copy->storage, layout, out);
}

ferry_status ferry_array_reshape(const ferry_array *self, int ndim, const int64_t *shape,
                                 unsigned flags, ferry_array **out)
{
    VIEW_CALL(self, out);
    unsigned order;
    FERRY_TRY(resolve_order(self, flags, &order));
    fy_axes axes = fy_array_axes(self);
    fy_layout layout;
    FERRY_TRY(fy_layout_reshaped(axes, fy_array_itemsize(self), ndim, shape, order, &layout));
    if (fy_shapes_equal(axes, (fy_axes){ndim, shape, NULL}))
        fy_layout_set(&layout, axes);
    else if (!fy_layout_restride(axes, fy_array_itemsize(self), order, &layout))
        return reshape_a_copy(self, &layout, flags, order, out);
    return fy_array_new(&self->storage, &layout, out);
}

ferry_status ferry_array_ravel(const ferry_array *self, unsigned flags, ferry_array **out)
{
    VIEW_CALL(self, out);
    unsigned order;
    FERRY_TRY(resolve_order(self, flags, &order));
    fy_layout layout;
    fy_layout_start(&layout);
    fy_layout_push(&layout, ferry_array_size(self), (int64_t)fy_array_itemsize(self));
    if (!fy_is_contiguous(fy_array_axes(self), fy_array_itemsize(self), order))
        return reshape_a_copy(self, &layout, flags, order, out);
    return fy_array_new(&self->storage, &layout, out);
}

ferry_status ferry_array_squeeze(const ferry_array *self, int naxes, const int *axes,
                                 ferry_array **out)
{
    VIEW_CALL(self, out);
    fy_layout layout;
    FERRY_TRY(fy_layout_squeeze(fy_array_axes(self), naxes, axes, &layout));
    return fy_array_new(&self->storage, &layout, out);
}

ferry_status ferry_array_broadcast_to(const ferry_array *self, int ndim, const int64_t *shape,
                                      ferry_array **out)
{
    VIEW_CALL(self, out);
    FERRY_TRY(fy_check_shape(ndim, shape, fy_array_itemsize(self)));
    fy_layout layout;
    if (!fy_layout_broadcast(fy_array_axes(self), ndim, shape, &layout))
        return FY_FAIL(FERRY_VALUE_ERROR, "cannot broadcast shape %s to %s",
                       FY_SHAPE_OF(fy_array_axes(self)), FY_TUPLE(ndim, shape));
    fy_storage storage = self->storage;
    storage.read_only = true;
    return fy_array_new(&storage, &layout, out);
}

ferry_status ferry_array_split(const ferry_array *self, int64_t section, int64_t index,
                               ferry_array **out)
{
    VIEW_CALL(self, out);
    if (self->ndim == 0 || section <= 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "cannot cut shape %s into pieces of length %" PRId64,
                       FY_SHAPE_OF(fy_array_axes(self)), section);
    int64_t length = fy_array_axes(self).shape[0], pieces = fy_divide_up(length, section);
    if (index < -pieces || index >= pieces)
        return FY_FAIL(FERRY_INDEX_ERROR, "there is no piece %" PRId64 " among %" PRId64, index,
                       pieces);
    int64_t start = (index < 0 ? index + pieces : index) * section;
    int64_t stop = start + FY_MIN(section, length - start);
    return select_keys(self, FERRY_KEY(FERRY_RANGE(start, stop)), out);
}

ferry_status ferry_array_view(const ferry_array *self, const ferry_dtype *dtype, ferry_array **out)
{
    VIEW_CALL(self, out);
    FY_REQUIRE_DTYPE(dtype);
    fy_layout layout;
    FERRY_TRY(fy_layout_reinterpret(fy_array_axes(self), fy_array_itemsize(self), dtype->itemsize,
                                    &layout));
    fy_storage storage = self->storage;
    storage.dtype = dtype;
    return fy_array_new(&storage, &layout, out);
}

static ferry_status same_layout(const ferry_array *self, const fy_storage *storage,
                                ferry_array **out)
{
    fy_layout layout;
    fy_layout_set(&layout, fy_array_axes(self));
    return fy_array_new(storage, &layout, out);
}

ferry_status ferry_array_bind(const ferry_array *self, ferry_stream *stream, ferry_array **out)
{
    VIEW_CALL(self, out);
    FY_OPTIONAL_STREAM(stream);
    fy_storage storage = self->storage;
    storage.stream = stream;
    return same_layout(self, &storage, out);
}

ferry_status ferry_array_read_only(const ferry_array *self, ferry_array **out)
{
    VIEW_CALL(self, out);
    fy_storage storage = self->storage;
    storage.read_only = true;
    return same_layout(self, &storage, out);
}
