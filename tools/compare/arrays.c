/* Two arrays are read a piece at a time, so their size does not matter. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "tools/compare/arguments.h"

enum {
    PIECE_BYTES = 128 << 10
};

static void index_of(const fy_wire_array *array, int64_t number, int64_t *index)
{
    for (int64_t axis = array->ndim - 1; axis >= 0; number /= array->shape[axis--])
        index[axis] = number % array->shape[axis];
}

static verdict compare_one(session *self, const argument *pair, element_pair *element,
                           int64_t number, difference *out)
{
    int64_t index[FERRY_MAX_NDIM] = {0};
    const int64_t ndim = pair->arrays->ndim;
    index_of(pair->arrays, number, index);
    for (int side = 0; side < SIDES; side++) {
        element->addresses[side] = pair->arrays[side].address;
        for (int axis = 0; axis < ndim; axis++)
            element->addresses[side] += (uint64_t)(index[axis] * pair->arrays[side].strides[axis]);
    }
    verdict result = elements_compare(self, element, out);
    if (result != DIFFER)
        return result;
    char place[PHRASE_SIZE] = "";
    for (int axis = 0; axis < ndim; axis++)
        phrase_add(place, "%s%" PRId64, axis ? ", " : "[", index[axis]);
    phrase_add(place, "%s%s", ndim ? "]" : "", out->place);
    memcpy(out->place, place, sizeof place);
    return DIFFER;
}

/* Moves `*at` over the `count` elements, or up to the first that differs. */
static verdict compare_piece(session *self, const argument *pair, char *room, int64_t *at,
                             int64_t count, difference *out)
{
    const size_t itemsize = (size_t)pair->arrays->itemsize, size = (size_t)count * itemsize;
    for (int side = 0; side < SIDES; side++) {
        fy_wire_request request = {FY_WIRE_READ, *at, count, pair->arrays[side]};
        UNLESS_SETTLED(program_send(&self->programs[side], &request));
    }
    for (int side = 0; side < SIDES; side++)
        UNLESS_SETTLED(program_receive(&self->programs[side], room + (size_t)side * size, size));
    if (memcmp(room, room + size, size) == 0) {
        *at += count;
        return AGREE;
    }
    for (size_t offset = 0; offset < size; offset += itemsize, ++*at) {
        element_pair element = {pair->dtype, {room + offset, room + size + offset}, {0, 0}};
        if (memcmp(element.bytes[ORIGINAL], element.bytes[PORT], itemsize) != 0)
            UNLESS_SETTLED(compare_one(self, pair, &element, *at, out));
    }
    return AGREE;
}

verdict arrays_compare(session *self, const argument *pair, int64_t *at, int64_t end,
                       difference *out)
{
    int64_t count = 1;
    for (int axis = 0; axis < pair->arrays->ndim; axis++)
        count *= pair->arrays->shape[axis];
    end = FY_MIN(end, count);
    int64_t piece = FY_MAX(PIECE_BYTES / pair->arrays->itemsize, 1);
    char *room = malloc((size_t)(piece * pair->arrays->itemsize) * SIDES);
    verdict result = room ? AGREE : GIVE_UP("out of memory");
    while (result == AGREE && *at < end)
        result = compare_piece(self, pair, room, at, FY_MIN(piece, end - *at), out);
    free(room);
    return result;
}
