#include "tools/compare/elements.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <ferry.h>

void phrase_add(char *phrase, const char *format, ...)
{
    size_t length = strlen(phrase);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase + length, PHRASE_SIZE - length, format, arguments);
    va_end(arguments);
}

static element_pair within(const element_pair *whole, const ferry_dtype *dtype, size_t offset)
{
    element_pair inner = {.dtype = dtype};
    for (int side = 0; side < SIDES; side++) {
        inner.bytes[side] = whole->bytes[side] + offset;
        inner.addresses[side] = whole->addresses[side] ? whole->addresses[side] + offset : 0;
    }
    return inner;
}

static bool is_unwritten(const element_pair *pair, int side)
{
    for (size_t i = 0; i < ferry_dtype_itemsize(pair->dtype); i++)
        if ((unsigned char)pair->bytes[side][i] != fy_wire_unwritten(pair->addresses[side] + i))
            return false;
    return pair->addresses[side] != 0;
}

static double real_at(const element_pair *pair, int side)
{
    double value = NAN;
    float single;
    if (pair->dtype == ferry_float32)
        return *(float *)memcpy(&single, pair->bytes[side], sizeof single);
    ferry_value item = ferry_value_item(pair->dtype, pair->bytes[side]);
    return ferry_value_convert(item, ferry_float64, &value) == FERRY_OK ? value : NAN;
}

/* Each is well above the rounding of its type. That of float64 is below the rounding of float32, so
 * a `float` where Python has a double shows. */
static double usual_rtol(size_t size)
{
    return size == sizeof(double) ? 1e-9 : size == sizeof(float) ? 1e-5 : 1e-2;
}

/* A complex number's parts are measured against the larger of them. */
static bool reals_agree(const session *self, const element_pair *pair, double *distance)
{
    size_t count = ferry_dtype_kind(pair->dtype) == FERRY_KIND_COMPLEX ? 2 : 1;
    size_t size = ferry_dtype_itemsize(pair->dtype) / count;
    const ferry_dtype *real = count == 2 ? ferry_dtype_number(FERRY_KIND_FLOAT, size) : pair->dtype;
    double scale = 0;
    *distance = 0;
    for (size_t i = 0; i < count; i++) {
        element_pair one = within(pair, real, i * size);
        double wanted = real_at(&one, ORIGINAL), got = real_at(&one, PORT);
        if (isfinite(wanted) && isfinite(got)) {
            scale = fabs(wanted) > scale ? fabs(wanted) : scale;
            *distance = fabs(wanted - got) > *distance ? fabs(wanted - got) : *distance;
        } else if (wanted != got && !(isnan(wanted) && isnan(got))) {
            *distance = 0;
            return false;
        }
    }
    bool agree = *distance <= self->atol + (self->rtol < 0 ? usual_rtol(size) : self->rtol) * scale;
    if (*distance > 1e-3 * (1 + scale))
        *distance = 0; /* the values show it well enough, and no tolerance is wanted for it */
    return agree;
}

/* Integers agree if each is an address in its own program. */
static verdict compare_as_addresses(session *self, const element_pair *pair)
{
    for (int side = 0; side < SIDES; side++) {
        uint64_t address;
        fy_wire_extent extent;
        memcpy(&address, pair->bytes[side], sizeof address);
        UNLESS_SETTLED(program_locate(&self->programs[side], address, &extent));
        if (extent.size == 0)
            return DIFFER;
    }
    return AGREE;
}

static void describe(const element_pair *pair, int side, char *out)
{
    FERRY_AUTO ferry_array *item = NULL;
    *out = '\0';
    if (is_unwritten(pair, side))
        phrase_add(out, "never written");
    else if (ferry_array_wrap((void *)pair->bytes[side], pair->dtype, 0, NULL, NULL,
                              FERRY_READ_ONLY, &item) != FERRY_OK ||
             ferry_array_format(item, out, PHRASE_SIZE, NULL) != FERRY_OK)
        phrase_add(out, "?");
}

static void prepend_field(const ferry_field *field, size_t number, difference *out)
{
    char place[PHRASE_SIZE] = "";
    phrase_add(place, ".%s", field->name);
    size_t below = field->size / ferry_dtype_itemsize(field->dtype);
    for (int axis = 0; axis < field->ndim; axis++) {
        below /= (size_t)field->shape[axis];
        phrase_add(place, "%s%zu%s", axis ? ", " : "[", number / below % (size_t)field->shape[axis],
                   axis == field->ndim - 1 ? "]" : "");
    }
    phrase_add(place, "%s", out->place);
    memcpy(out->place, place, sizeof place);
}

static verdict compare_fields(session *self, const element_pair *pair, difference *out)
{
    for (int i = 0; i < ferry_dtype_nfields(pair->dtype); i++) {
        const ferry_field *field = ferry_dtype_field(pair->dtype, i);
        size_t size = ferry_dtype_itemsize(field->dtype);
        for (size_t offset = 0; size > 0 && offset < field->size; offset += size) {
            element_pair inner = within(pair, field->dtype, field->offset + offset);
            verdict result = elements_compare(self, &inner, out);
            if (result == DIFFER)
                prepend_field(field, offset / size, out);
            UNLESS_SETTLED(result);
        }
    }
    return AGREE;
}

verdict elements_compare(session *self, const element_pair *pair, difference *out)
{
    size_t size = ferry_dtype_itemsize(pair->dtype);
    if (memcmp(pair->bytes[ORIGINAL], pair->bytes[PORT], size) == 0)
        return AGREE;
    if (ferry_dtype_nfields(pair->dtype) > 0)
        return compare_fields(self, pair, out);
    if (is_unwritten(pair, ORIGINAL)) {
        out->excused = true;
        return AGREE;
    }

    ferry_kind kind = ferry_dtype_kind(pair->dtype);
    double distance = 0;
    verdict result = DIFFER;
    if (kind == FERRY_KIND_FLOAT || kind == FERRY_KIND_BFLOAT || kind == FERRY_KIND_COMPLEX)
        result = reals_agree(self, pair, &distance) ? AGREE : DIFFER;
    else if ((kind == FERRY_KIND_INT || kind == FERRY_KIND_UINT) && size == sizeof(uint64_t))
        result = compare_as_addresses(self, pair);
    if (result != DIFFER)
        return result;
    for (int side = 0; side < SIDES; side++)
        describe(pair, side, out->values[side]);
    out->distance = distance;
    return DIFFER;
}
