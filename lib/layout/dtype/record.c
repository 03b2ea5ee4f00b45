/* Making record dtypes. */
#include <string.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/text.h"
#include "layout/dtype/record_name.h"
#include "layout/shape/shape.h"

ferry_status fy_field_size(const ferry_field *field, size_t *out)
{
    FERRY_TRY(fy_check_shape(field->ndim, field->shape, field->dtype->itemsize));
    *out = (size_t)fy_shape_size(field->ndim, field->shape) * field->dtype->itemsize;
    if (*out > FY_MAX_ITEMSIZE)
        return FY_FAIL(FERRY_VALUE_ERROR, "a field of %zu bytes is over the limit of %d", *out,
                       FY_MAX_ITEMSIZE);
    return FERRY_OK;
}

static ferry_status check_field(const ferry_field *field)
{
    FY_REQUIRE(field->name);
    if (!*field->name || !fy_utf8_is_valid(field->name, strlen(field->name)))
        return FY_FAIL(FERRY_VALUE_ERROR, "a field's name is empty or not UTF-8");
    if (!fy_object_is(field->dtype, &fy_dtype_class))
        return FY_FAIL(FERRY_TYPE_ERROR, "field '%.200s' has no dtype", field->name);
    if (field->dtype->depth >= FERRY_MAX_NESTING)
        return FY_FAIL(FERRY_VALUE_ERROR, "records are nested more than %d deep",
                       FERRY_MAX_NESTING);
    return fy_check_ndim(field->ndim, field->shape, "a field's shape");
}

/* Fills `copy`, which is zeroed and which the record frees whether or not this succeeds. */
static ferry_status copy_field(const ferry_field *field, ferry_field *copy)
{
    FERRY_TRY(check_field(field));
    ferry_dtype *dtype;
    if (field->dtype == ferry_char && field->ndim == 0 && field->size > 1)
        FERRY_TRY(fy_dtype_sized(FERRY_KIND_BYTES, field->size, &dtype));
    else
        dtype = ferry_retain(field->dtype);
    *copy = (ferry_field){fy_strdup(field->name), dtype, field->offset, 0, field->ndim, NULL};
    if (!copy->name)
        return FERRY_MEMORY_ERROR;
    if (field->ndim > 0) {
        int64_t *shape = fy_calloc((size_t)field->ndim, sizeof *shape);
        if (!shape)
            return FERRY_MEMORY_ERROR;
        copy->shape = memcpy(shape, field->shape, (size_t)field->ndim * sizeof *shape);
    }
    FERRY_TRY(fy_field_size(copy, &copy->size));
    if (field->size != 0 && field->size != copy->size)
        return FY_FAIL(FERRY_VALUE_ERROR, "field '%.200s' has %zu bytes, but its dtype takes %zu",
                       field->name, field->size, copy->size);
    return FERRY_OK;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const ferry_field *const *)a)->name, (*(const ferry_field *const *)b)->name);
}

/* Only fields of no size can share an offset. They go first, and among themselves by name. */
static int by_offset(const void *first, const void *second)
{
    const ferry_field *a = first, *b = second;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return strcmp(a->name, b->name);
}

static ferry_status place_fields(ferry_dtype *self, unsigned rules)
{
    size_t end = 0;
    for (int i = 0; i < self->nfields; i++) {
        ferry_field *field = &self->fields[i];
        size_t alignment = rules & FY_FIELDS_ALIGNED ? field->dtype->alignment : 1;
        if (rules & FY_FIELDS_IN_TURN)
            field->offset = fy_round_up(end, alignment);
        if (!fy_range_fits(field->offset, field->size, FY_MAX_ITEMSIZE))
            return FY_FAIL(FERRY_VALUE_ERROR,
                           "field '%.200s' at %zu ends past the limit of %d bytes", field->name,
                           field->offset, FY_MAX_ITEMSIZE);
        end = field->offset + field->size;
        self->alignment = FY_MAX(self->alignment, alignment);
        self->depth = FY_MAX(self->depth, field->dtype->depth + 1);
    }
    return FERRY_OK;
}

static ferry_status index_names(ferry_dtype *self)
{
    size_t count = (size_t)self->nfields;
    self->by_name = (const ferry_field **)fy_calloc(count, sizeof(const ferry_field *));
    if (!self->by_name)
        return FERRY_MEMORY_ERROR;
    for (size_t i = 0; i < count; i++)
        self->by_name[i] = &self->fields[i];
    qsort((void *)self->by_name, count, sizeof(const ferry_field *), by_name);
    for (size_t i = 1; i < count; i++)
        if (strcmp(self->by_name[i - 1]->name, self->by_name[i]->name) == 0)
            return FY_FAIL(FERRY_VALUE_ERROR, "field '%.200s' is repeated", self->by_name[i]->name);
    return FERRY_OK;
}

/* Finds where the last of the sorted fields ends. */
static ferry_status check_overlaps(const ferry_field *fields, int count, size_t *end)
{
    *end = 0;
    for (int i = 0; i < count; i++) {
        if (fields[i].offset < *end)
            return FY_FAIL(FERRY_VALUE_ERROR,
                           "field '%.200s' at %zu overlaps '%.200s', which ends at %zu",
                           fields[i].name, fields[i].offset, fields[i - 1].name, *end);
        *end = fields[i].offset + fields[i].size;
    }
    return FERRY_OK;
}

static bool keeps_alignment(const ferry_dtype *self)
{
    for (int i = 0; i < self->nfields; i++)
        if (self->fields[i].offset % self->fields[i].dtype->alignment != 0)
            return false;
    return self->itemsize % self->alignment == 0;
}

static ferry_status size_record(ferry_dtype *self, size_t itemsize, size_t end)
{
    self->itemsize = itemsize > 0 ? itemsize : fy_round_up(end, self->alignment);
    if (self->itemsize == 0 || self->itemsize > FY_MAX_ITEMSIZE)
        return FY_FAIL(FERRY_VALUE_ERROR, "a record takes 1 to %d bytes, not %zu", FY_MAX_ITEMSIZE,
                       self->itemsize);
    if (end > self->itemsize)
        return FY_FAIL(FERRY_VALUE_ERROR, "the fields end at %zu, past the record's %zu bytes", end,
                       self->itemsize);
    if (!keeps_alignment(self))
        self->alignment = 1;
    fy_dtype_set_typestr(self);
    return FERRY_OK;
}

ferry_status fy_dtype_make_record(int nfields, const ferry_field *fields, char *const *titles,
                                  size_t itemsize, unsigned rules, ferry_dtype **out)
{
    if (nfields < 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "a record cannot have %d fields", nfields);
    if (nfields == 0)
        return fy_dtype_sized(FERRY_KIND_RECORD, itemsize, out);
    FY_REQUIRE(fields);
    FERRY_AUTO ferry_dtype *self = fy_dtype_new(FERRY_KIND_RECORD, 0, 1);
    if (!self || !(self->fields = fy_calloc((size_t)nfields, sizeof *fields)))
        return FERRY_MEMORY_ERROR;
    self->nfields = nfields;
    for (int i = 0; i < nfields; i++)
        FERRY_TRY(copy_field(&fields[i], &self->fields[i]));
    size_t end;
    FERRY_TRY(place_fields(self, rules));
    qsort(self->fields, (size_t)nfields, sizeof *fields, by_offset);
    FERRY_TRY(index_names(self));
    FERRY_TRY(check_overlaps(self->fields, nfields, &end));
    FERRY_TRY(size_record(self, itemsize, end));
    FERRY_TRY(fy_name_record(self, fields, titles));
    *out = ferry_retain(self);
    return FERRY_OK;
}

ferry_status ferry_dtype_record(int nfields, const ferry_field *fields, unsigned flags,
                                ferry_dtype **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_FLAGS(flags, FERRY_ALIGNED);
    FY_REQUIRE(out);
    return fy_dtype_make_record(nfields, fields, NULL, 0,
                                FY_FIELDS_IN_TURN | (flags ? FY_FIELDS_ALIGNED : 0), out);
}

ferry_status ferry_dtype_struct(size_t itemsize, int nfields, const ferry_field *fields,
                                ferry_dtype **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    if (itemsize == 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "a struct cannot have 0 bytes");
    return fy_dtype_make_record(nfields, fields, NULL, itemsize, FY_FIELDS_ALIGNED, out);
}
