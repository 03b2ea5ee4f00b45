/* Each program knows a part of what the parameters mean. Python's mangled names lack the names of
 * arguments, the fields of records and the members of named tuples, which the port's export has. */
#include "tools/compare/arguments.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"

enum {
    WIDEST_SCALAR = 16
};

/* One argument in each launch. */
typedef struct pairing {
    session *session;
    const launch *launches;
    const part *parts[SIDES];
    argument *out;
} pairing;

static verdict differ_in_number(argument *out, const char *what, int64_t original, int64_t port)
{
    phrase_add(out->before.place, "%s", what);
    phrase_add(out->before.values[ORIGINAL], "%" PRId64, original);
    phrase_add(out->before.values[PORT], "%" PRId64, port);
    return DIFFER;
}

static verdict compare_types(const pairing *self)
{
    const part *a = self->parts[ORIGINAL], *b = self->parts[PORT];
    const ferry_dtype *known = b->dtype ? b->dtype : a->dtype;
    bool may_be_one = a->dtype && b->dtype ? ferry_dtype_equal(a->dtype, b->dtype)
                                           : !known || a->wire.form == FY_WIRE_POINTER ||
                                                 ferry_dtype_kind(known) == FERRY_KIND_RECORD;
    self->out->dtype = known;
    if (may_be_one && a->wire.form == b->wire.form && a->wire.ndim == b->wire.ndim)
        return AGREE;
    phrase_add(self->out->before.place, "'s type");
    for (int side = 0; side < SIDES; side++) {
        const part *each = self->parts[side];
        char *text = self->out->before.values[side];
        phrase_add(text, "%s", each->dtype ? ferry_dtype_name(each->dtype) : "a record");
        if (each->wire.form == FY_WIRE_POINTER)
            phrase_add(text, " pointer");
        else if (each->wire.shape != FY_WIRE_ABSENT)
            phrase_add(text, " array of %u ax%cs", each->wire.ndim,
                       each->wire.ndim == 1 ? 'i' : 'e');
    }
    return DIFFER;
}

static verdict pair_scalars(const pairing *self)
{
    char bytes[SIDES][WIDEST_SCALAR] = {{0}};
    for (int side = 0; side < SIDES; side++) {
        const launch *from = &self->launches[side];
        const fy_wire_part *wire = &self->parts[side]->wire;
        size_t filled = 0;
        for (int i = 0; i < wire->value_count; i++) {
            const fy_wire_place *place = &from->places[wire->value + i];
            size_t size = FY_MIN(place->size, WIDEST_SCALAR - filled);
            memcpy(bytes[side] + filled, from->parameters + place->offset, size);
            filled += size;
        }
    }
    element_pair pair = {self->out->dtype, {bytes[ORIGINAL], bytes[PORT]}, {0, 0}};
    return elements_compare(self->session, &pair, &self->out->before);
}

/* A pointer has no length, so what counts is as much as both allocations hold after it. */
static verdict pair_pointers(session *self, const uint64_t addresses[SIDES], argument *out)
{
    uint64_t sizes[SIDES];
    for (int side = 0; side < SIDES; side++) {
        fy_wire_extent extent;
        UNLESS_SETTLED(program_locate(&self->programs[side], addresses[side], &extent));
        sizes[side] = extent.size ? extent.base + extent.size - addresses[side] : 0;
    }
    if (!sizes[ORIGINAL] || !sizes[PORT]) {
        if (!sizes[ORIGINAL] && !sizes[PORT] && addresses[ORIGINAL] == addresses[PORT])
            return AGREE;
        for (int side = 0; side < SIDES; side++)
            if (sizes[side])
                phrase_add(out->before.values[side], "a pointer to device memory");
            else
                phrase_add(out->before.values[side], "%#" PRIx64, addresses[side]);
        return DIFFER;
    }
    out->dtype = out->dtype ? out->dtype : ferry_uint8;
    out->is_array = true;
    int64_t itemsize = (int64_t)FY_MAX(ferry_dtype_itemsize(out->dtype), 1);
    int64_t count = (int64_t)FY_MIN(sizes[ORIGINAL], sizes[PORT]) / itemsize;
    for (int side = 0; side < SIDES; side++)
        out->arrays[side] = (fy_wire_array){addresses[side], itemsize, 1, {count}, {itemsize}};
    return AGREE;
}

static fy_wire_array array_in(const launch *from, const fy_wire_part *wire, int64_t itemsize)
{
    fy_wire_array array = {
        (uint64_t)launch_integer(from, wire->value), itemsize, wire->ndim, {0}, {0}};
    if (wire->itemsize != FY_WIRE_ABSENT)
        array.itemsize = launch_integer(from, wire->itemsize);
    uint64_t unit = wire->element_strides ? (uint64_t)array.itemsize : 1;
    if (wire->offset != FY_WIRE_ABSENT)
        array.address += (uint64_t)launch_integer(from, wire->offset) * unit;
    for (int axis = 0; axis < array.ndim; axis++) {
        array.shape[axis] = launch_integer(from, wire->shape + axis);
        uint64_t stride = (uint64_t)launch_integer(from, wire->shape + (int)array.ndim + axis);
        array.strides[axis] = (int64_t)(stride * unit);
    }
    return array;
}

static verdict compare_shapes(argument *out)
{
    const fy_wire_array *a = &out->arrays[ORIGINAL], *b = &out->arrays[PORT];
    if (a->itemsize != b->itemsize)
        return differ_in_number(out, ".itemsize", a->itemsize, b->itemsize);
    if (memcmp(a->shape, b->shape, sizeof a->shape) == 0)
        return AGREE;
    phrase_add(out->before.place, ".shape");
    for (int side = 0; side < SIDES; side++) {
        for (int axis = 0; axis < a->ndim; axis++)
            phrase_add(out->before.values[side], "%s%" PRId64, axis ? ", " : "(",
                       out->arrays[side].shape[axis]);
        phrase_add(out->before.values[side], a->ndim == 1 ? ",)" : ")");
    }
    return DIFFER;
}

/* The array has elements. */
static bool lies_within(const fy_wire_array *array, fy_wire_extent extent)
{
    int64_t low = (int64_t)(array->address - extent.base), high = low, count = 1;
    for (int axis = 0; axis < array->ndim; axis++) {
        int64_t reach;
        int64_t *end = array->strides[axis] < 0 ? &low : &high;
        if (array->shape[axis] < 0 || !FY_MUL_FITS(count, array->shape[axis], &count) ||
            !FY_MUL_FITS(array->shape[axis] - 1, array->strides[axis], &reach) ||
            !FY_ADD_FITS(*end, reach, end))
            return false;
    }
    return low >= 0 && fy_range_fits((uint64_t)high, (uint64_t)array->itemsize, extent.size);
}

/* A record whose fields neither program knows is taken as bytes, along one more axis. */
static void split_into_bytes(argument *out)
{
    out->dtype = ferry_uint8;
    for (fy_wire_array *each = out->arrays; each < out->arrays + SIDES; each++) {
        each->shape[each->ndim] = each->itemsize;
        each->strides[each->ndim++] = each->itemsize = 1;
    }
}

static verdict pair_arrays(const pairing *self)
{
    argument *out = self->out;
    fy_wire_array *arrays = out->arrays;
    int64_t itemsize = (int64_t)ferry_dtype_itemsize(out->dtype);
    for (int side = 0; side < SIDES; side++)
        arrays[side] = array_in(&self->launches[side], &self->parts[side]->wire, itemsize);
    UNLESS_SETTLED(compare_shapes(out));
    if (!out->dtype && (arrays->itemsize == 0 || arrays->ndim == FERRY_MAX_NDIM))
        return pair_pointers(self->session,
                             (uint64_t[]){arrays[ORIGINAL].address, arrays[PORT].address}, out);
    if (!out->dtype)
        split_into_bytes(out);
    else if (arrays->itemsize != itemsize)
        return GIVE_UP("the elements of %s do not have the size of its dtype", out->name);

    bool is_empty = arrays->itemsize == 0;
    for (int axis = 0; axis < arrays->ndim; axis++) {
        is_empty |= arrays->shape[axis] == 0;
        if (arrays[ORIGINAL].strides[axis] == 0 && arrays[PORT].strides[axis] == 0)
            arrays[ORIGINAL].shape[axis] = arrays[PORT].shape[axis] = 1; /* broadcast in both */
    }
    for (int side = 0; side < SIDES && !is_empty; side++) {
        program *owner = &self->session->programs[side];
        fy_wire_extent extent;
        UNLESS_SETTLED(program_locate(owner, arrays[side].address, &extent));
        if (!lies_within(&arrays[side], extent))
            return GIVE_UP("in %s, %s of %s does not lie within device memory", owner->title,
                           out->name, self->launches[side].name);
    }
    out->is_array = !is_empty;
    return AGREE;
}

static bool has_own_name(const part *self)
{
    return self->name[0] && self->name[0] != '[';
}

static verdict pair_parts(const pairing *self)
{
    const part *named = self->parts[has_own_name(self->parts[PORT]) ? PORT : ORIGINAL];
    if (!has_own_name(named))
        phrase_add(self->out->name, "argument %u", named->wire.position);
    phrase_add(self->out->name, "%s", named->name);
    UNLESS_SETTLED(compare_types(self));
    if (named->wire.form == FY_WIRE_SCALAR)
        return pair_scalars(self);
    if (named->wire.form == FY_WIRE_ARRAY)
        return pair_arrays(self);
    uint64_t addresses[SIDES];
    for (int side = 0; side < SIDES; side++)
        addresses[side] =
            (uint64_t)launch_integer(&self->launches[side], self->parts[side]->wire.value);
    return pair_pointers(self->session, addresses, self->out);
}

/* With no types, as for CUDA C, a word may be a pointer. A struct is taken word by word. */
static verdict pair_parameters(session *self, const launch both[SIDES], int32_t index,
                               argument *out)
{
    phrase_add(out->name, "parameter %d", index);
    size_t size = both[ORIGINAL].places[index].size;
    if (size != both[PORT].places[index].size)
        return differ_in_number(out, "'s size", (int64_t)size, both[PORT].places[index].size);
    if (size == sizeof(uint64_t))
        return pair_pointers(self,
                             (uint64_t[]){(uint64_t)launch_integer(&both[ORIGINAL], index),
                                          (uint64_t)launch_integer(&both[PORT], index)},
                             out);
    size_t step = FY_MIN(size & -size, sizeof(uint64_t));
    for (size_t offset = 0; offset < size; offset += step) {
        element_pair pair = {.dtype = ferry_dtype_number(FERRY_KIND_UINT, step)};
        for (int side = 0; side < SIDES; side++)
            pair.bytes[side] = both[side].parameters + both[side].places[index].offset + offset;
        verdict result = elements_compare(self, &pair, &out->before);
        if (result == DIFFER && step < size)
            phrase_add(out->before.place, " at byte %zu", offset);
        UNLESS_SETTLED(result);
    }
    return AGREE;
}

/* The launch whose description holds for that side, or NULL. */
static const launch *describer_of(const launch both[SIDES], int side)
{
    const launch *other = &both[SIDES - 1 - side];
    if (launch_has_types(&both[side]))
        return &both[side];
    return launch_has_types(other) &&
                   launches_start_alike(both, (uint32_t)other->description.parameter_count)
               ? other
               : NULL;
}

verdict arguments_pair(argument_list *out, session *self, const launch both[SIDES])
{
    const launch *describers[] = {describer_of(both, ORIGINAL), describer_of(both, PORT)};
    bool typed = describers[ORIGINAL] && describers[PORT];
    uint32_t counts[SIDES];
    for (int side = 0; side < SIDES; side++)
        counts[side] =
            typed ? describers[side]->description.part_count : both[side].header.parameter_count;
    out->items = calloc((size_t)counts[ORIGINAL] + 1, sizeof *out->items);
    if (!out->items)
        return GIVE_UP("out of memory");
    if (counts[ORIGINAL] != counts[PORT])
        return differ_in_number(&out->items[out->count++],
                                typed ? "the number of arguments" : "the number of parameters",
                                counts[ORIGINAL], counts[PORT]);

    for (uint32_t i = 0; i < counts[ORIGINAL]; i++) {
        argument *next = &out->items[out->count++];
        next->differs_at = -1;
        if (!typed) {
            UNLESS_SETTLED(pair_parameters(self, both, (int32_t)i, next));
            continue;
        }
        pairing pair = {
            self, both, {&describers[ORIGINAL]->parts[i], &describers[PORT]->parts[i]}, next};
        UNLESS_SETTLED(pair_parts(&pair));
    }
    return AGREE;
}
