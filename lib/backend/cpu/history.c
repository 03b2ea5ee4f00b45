#include "backend/cpu/history.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/intervals.h"

/* Who has used a range. */
typedef struct fy_deed {
    size_t references;
    uint64_t stream;
    uint32_t count;
    bool has_fenced;
    char source[];
} fy_deed;

/* A way of using memory is the sum of those of these that apply. */
enum {
    WRITES = 1,
    STRONG = 2,
    WAYS = 4
};

/* A range whose bytes have one past. It keeps two deeds of each way, of different streams. */
typedef struct segment {
    fy_deed *deeds[WAYS][2];
} segment;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* over the deeds too */
static fy_intervals segments;
static atomic_bool is_incomplete;

void fy_history_join(fy_ptx_clock **clock, fy_ptx_clock *other)
{
    FY_QUIETLY();
    if (!fy_ptx_clock_join(clock, other))
        is_incomplete = true;
}

void fy_moment_begin(fy_moment *self)
{
    FY_QUIETLY();
    uint32_t times[FY_PTX_CLOCK_GROUP] = {0};
    times[self->stream % FY_PTX_CLOCK_GROUP] = self->count;
    if (!fy_ptx_clock_raise(&self->clock, self->stream / FY_PTX_CLOCK_GROUP, times))
        is_incomplete = true;
}

static void hold(fy_deed **variable, fy_deed *deed)
{
    if (deed)
        deed->references++;
    if (*variable && --(*variable)->references == 0)
        free(*variable);
    *variable = deed;
}

static void copy_past(segment *self, const segment *model)
{
    for (unsigned i = 0; i < WAYS * 2; i++)
        hold(&self->deeds[i / 2][i % 2], model->deeds[i / 2][i % 2]);
}

/* A use that there is no memory to keep can only hide a race. */
static segment *add_segment(uint64_t start, size_t size, const segment *model)
{
    FY_QUIETLY();
    segment *self = fy_calloc(1, sizeof *self);
    if (!self || fy_intervals_add(&segments, (fy_interval){start, size, self})) {
        free(self);
        return NULL;
    }
    copy_past(self, model);
    return self;
}

static void split_at(uint64_t address)
{
    fy_interval *found = fy_intervals_find(&segments, address, 1);
    if (!found || found->start == address)
        return;
    const size_t rest = found->start + found->size - address;
    found->size -= rest;
    add_segment(address, rest, found->value);
}

static void erase(uint64_t address, size_t size)
{
    split_at(address);
    split_at(address + size);
    for (const fy_interval *found; (found = fy_intervals_find(&segments, address, size));) {
        copy_past(found->value, &(segment){0});
        free(found->value);
        fy_intervals_remove(&segments, found->start);
    }
}

void fy_history_forget(uint64_t address, size_t size)
{
    pthread_mutex_lock(&lock);
    erase(address, size);
    pthread_mutex_unlock(&lock);
}

static bool knows(const fy_moment *self, const fy_deed *deed)
{
    return deed->count <= fy_ptx_clock_read(self->clock, deed->stream / FY_PTX_CLOCK_GROUP,
                                            deed->stream % FY_PTX_CLOCK_GROUP);
}

static void report(fy_witness *self, const fy_ptx_touch *touch, uint64_t address,
                   const fy_deed *other, unsigned way)
{
    char place[256];
    if (touch->describe)
        touch->describe(touch, address, place, sizeof place);
    else
        (void)snprintf(place, sizeof place, "at address 0x%" PRIx64, address);
    char text[FY_MESSAGE_SIZE / 2];
    (void)snprintf(text, sizeof text,
                   "a race between streams: %s %s %s, which %s %s on another stream; no event or "
                   "wait orders the two",
                   touch->source, touch->writes ? "writes" : "reads", place, other->source,
                   way & WRITES ? "writes" : "reads");
    fy_check_level level = FY_CHECK_ALL;
    if (fy_read_check_level(&level) != FERRY_OK || level != FY_CHECK_ALL_AND_GO_ON) {
        self->status = FY_FAIL(FERRY_CUDA_API_ERROR, "%s", text);
        return;
    }
    const bool swapped = strcmp(touch->source, other->source) > 0;
    char key[FY_MESSAGE_SIZE / 2];
    (void)snprintf(key, sizeof key, "%s %s", swapped ? other->source : touch->source,
                   swapped ? touch->source : other->source);
    fy_print_finding(key, text);
}

static void compare(fy_witness *self, const fy_ptx_touch *touch, const fy_interval *range)
{
    const segment *past = range->value;
    for (unsigned i = 0; i < WAYS * 2 && self->status == FERRY_OK && !is_incomplete; i++) {
        const unsigned way = i / 2;
        const fy_deed *other = past->deeds[way][i % 2];
        if (!other || !(way & WRITES || touch->writes) || (way & STRONG && touch->is_strong))
            continue;
        /* Two kernels that both fence may be ordering their accesses by a flag or a lock. */
        if (!knows(self->moment, other) && !(other->has_fenced && touch->has_fenced))
            report(self, touch, range->start, other, way);
    }
}

static void keep(const fy_witness *self, segment *past, unsigned way)
{
    fy_deed **deeds = past->deeds[way];
    hold(&deeds[deeds[0] && !knows(self->moment, deeds[0])], self->deed);
}

static bool prepare_deed(fy_witness *self, const fy_ptx_touch *touch)
{
    FY_QUIETLY();
    if (self->deed && strcmp(self->deed->source, touch->source) == 0)
        return true;
    const size_t size = strlen(touch->source) + 1;
    fy_deed *deed = fy_malloc(sizeof *deed + size);
    if (deed) {
        *deed = (fy_deed){0, self->moment->stream, self->moment->count, touch->has_fenced};
        memcpy(deed->source, touch->source, size);
        hold(&self->deed, deed);
    }
    return deed;
}

static void note(fy_witness *self, const fy_ptx_touch *touch)
{
    const unsigned way = (touch->writes ? WRITES : 0) + (touch->is_strong ? STRONG : 0);
    const uint64_t end = touch->address + touch->size;
    split_at(touch->address);
    split_at(end);
    for (uint64_t at = touch->address; at < end;) {
        const fy_interval *found = fy_intervals_find(&segments, at, end - at);
        const uint64_t start = found ? found->start : end;
        segment *gap = start > at ? add_segment(at, start - at, &(segment){0}) : NULL;
        if (gap)
            keep(self, gap, way);
        if (!found)
            break;
        compare(self, touch, found);
        keep(self, found->value, way);
        at = start + found->size;
    }
    /* Whatever races with the range's past races with a plain write that follows that, too. */
    if (way == WRITES) {
        erase(touch->address, touch->size);
        add_segment(touch->address, touch->size, &(segment){.deeds[WRITES][0] = self->deed});
    }
}

void fy_history_note(void *witness, const fy_ptx_touch *touch)
{
    pthread_mutex_lock(&lock);
    if (prepare_deed(witness, touch))
        note(witness, touch);
    pthread_mutex_unlock(&lock);
}

ferry_status fy_witness_end(fy_witness *self)
{
    if (self->deed) {
        pthread_mutex_lock(&lock);
        hold(&self->deed, NULL);
        pthread_mutex_unlock(&lock);
    }
    return self->status;
}
