#include "tests/layout/layouts.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "layout/dtype/convert.h"

/* The judge runs on one thread, and would take most of a suite's time under ThreadSanitizer. */
#define UNWATCHED __attribute__((no_sanitize("thread")))

int64_t random_below(uint64_t *state, int64_t limit)
{
    return (int64_t)(test_random(state) % (uint64_t)limit);
}

UNWATCHED void random_bytes(uint64_t *state, void *bytes, size_t size)
{
    uint64_t word = test_random(state) | 1;
    size_t done = 0;
    for (; done + 8 <= size; done += 8) {
        word ^= word << 13;
        word ^= word >> 7;
        word ^= word << 17;
        memcpy((char *)bytes + done, &word, 8);
    }
    word = test_random(state);
    memcpy((char *)bytes + done, &word, size - done);
}

char *random_buffer(uint64_t *state, size_t size)
{
    char *buffer = malloc(size);
    if (!buffer)
        abort();
    random_bytes(state, buffer, size);
    return buffer;
}

static void shuffle(uint64_t *state, int *order, int count)
{
    for (int i = 1; i < count; i++) {
        int other = (int)random_below(state, i + 1), held = order[i];
        order[i] = order[other];
        order[other] = held;
    }
}

static void choose_shape(uint64_t *state, trial *self, int64_t elements)
{
    self->ndim = (int)random_below(state, random_below(state, 3) ? 4 : TRIAL_MAX_RANK + 1);
    if (self->ndim == 0 && elements > 1000)
        self->ndim = 2;
    int order[TRIAL_MAX_RANK] = {0, 1, 2, 3, 4, 5};
    shuffle(state, order, self->ndim);
    for (int i = 0; i < self->ndim; i++) {
        int64_t extent = elements;
        if (i < self->ndim - 1) {
            int64_t even = (int64_t)pow((double)elements, 1.0 / (self->ndim - i));
            extent = 1 + random_below(state, random_below(state, 3) ? 2 * even : 4);
        }
        self->shape[order[i]] = extent = FY_MIN(extent, elements);
        elements /= extent;
    }
}

/* Half of the layouts are dense, as the fast paths need. The rest have gaps, and axes that are
 * reversed or broadcast. */
static void choose_strides(uint64_t *state, const trial *self, trial_side *side, bool may_broadcast)
{
    int order[TRIAL_MAX_RANK] = {0, 1, 2, 3, 4, 5};
    if (random_below(state, 2))
        shuffle(state, order, self->ndim);
    bool dense = random_below(state, 2), aligned = random_below(state, 4);
    int64_t span = side->item;
    side->offset = aligned ? 64 : 16 + random_below(state, 48);
    for (int i = self->ndim - 1; i >= 0; i--) {
        int64_t stride = span, quirk = dense ? -1 : random_below(state, 7);
        if (quirk == 0)
            stride *= 2;
        else if (quirk == 1)
            stride += (1 + random_below(state, 3)) * (aligned ? side->item : 1);
        else if (quirk == 2 && may_broadcast)
            stride = 0;
        int64_t reach = stride * (self->shape[order[i]] - 1);
        bool reversed = !dense && random_below(state, 5) == 0;
        side->strides[order[i]] = reversed ? -stride : stride;
        side->offset += reversed ? reach : 0;
        span = stride == 0 ? span : reach + stride;
    }
    side->size = (size_t)span + 128;
}

trial random_trial(uint64_t *state, fy_purpose purpose, int64_t bytes)
{
    static const int64_t items[] = {1, 1, 2, 2, 4, 4, 4, 8, 8, 16, 3, 6, 12, 24, 40, 100};
    trial self = {.purpose = purpose};
    self.dst.item = self.src.item = items[random_below(state, FY_COUNT(items))];
    if (purpose == FY_TO_CAST) {
        self.dst.type = (fy_scalar)random_below(state, FY_SCALAR_COUNT);
        self.src.type = (fy_scalar)((self.dst.type + 1 + random_below(state, FY_SCALAR_COUNT - 1)) %
                                    FY_SCALAR_COUNT);
        self.dst.item = fy_scalar_size(self.dst.type);
        self.src.item = fy_scalar_size(self.src.type);
    }
    bytes = bytes / 2 + random_below(state, bytes / 2 + 1);
    choose_shape(state, &self, 1 + bytes / FY_MAX(self.dst.item, self.src.item));
    choose_strides(state, &self, &self.dst, false);
    if (purpose == FY_TO_FILL)
        self.src.size = (size_t)self.src.item;
    else
        choose_strides(state, &self, &self.src, true);
    return self;
}

UNWATCHED char *trial_source(uint64_t *state, const trial *self)
{
    char *buffer = random_buffer(state, self->src.size);
    if (self->purpose == FY_TO_CAST && self->src.type >= FY_FLOAT16)
        for (size_t i = 0; i < self->src.size; i++)
            buffer[i] &= self->src.type == FY_FLOAT16 ? ~0x08 : ~0x20;
    return buffer;
}

int64_t trial_offset(const trial *self, const trial_side *side, int64_t element)
{
    int64_t offset = side->offset;
    for (int i = self->ndim - 1; i >= 0; i--) {
        offset += element % self->shape[i] * side->strides[i];
        element /= self->shape[i];
    }
    return offset;
}

int64_t trial_elements(const trial *self)
{
    int64_t count = 1;
    for (int i = 0; i < self->ndim; i++)
        count *= self->shape[i];
    return count;
}

UNWATCHED static void run_from_axis(const trial *self, int axis, char *dst, const char *src)
{
    if (axis < self->ndim)
        for (int64_t i = 0; i < self->shape[axis]; i++)
            run_from_axis(self, axis + 1, dst + i * self->dst.strides[axis],
                          src + i * self->src.strides[axis]);
    else if (self->purpose == FY_TO_CAST)
        fy_convert(dst, self->dst.type, src, self->src.type);
    else
        for (int64_t i = 0; i < self->dst.item; i++)
            dst[i] = src[i];
}

void trial_run_naively(const trial *self, char *dst, const char *src)
{
    run_from_axis(self, 0, dst + self->dst.offset, src + self->src.offset);
}

void trial_compare(const trial *self, const char *got, const char *expected, size_t size)
{
    if (memcmp(got, expected, size) == 0)
        return;
    size_t first = 0;
    while (got[first] == expected[first])
        first++;
    char axes[512] = "";
    for (int i = 0, used = 0; i < self->ndim; i++)
        used += snprintf(axes + used, sizeof axes - (size_t)used,
                         " %" PRId64 " x (%" PRId64 " <- %" PRId64 ")", self->shape[i],
                         self->dst.strides[i], self->src.strides[i]);
    ck_abort_msg("seed %" PRIu64 ": byte %zu is wrong; purpose %d, items %" PRId64 " <- %" PRId64
                 ", types %d <- %d, offsets %" PRId64 " <- %" PRId64 ", axes%s",
                 test_seed(), first, self->purpose, self->dst.item, self->src.item, self->dst.type,
                 self->src.type, self->dst.offset, self->src.offset, axes);
}
