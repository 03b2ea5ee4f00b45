/* Buffers in every kind of memory. */
#ifndef TESTS_PLACES_H
#define TESTS_PLACES_H

#include "driver/memory/memory.h"
#include "driver/transfer/transfer.h"
#include "tests/layout/layouts.h"

typedef enum place_kind {
    /* Work on these is only queued. */
    IN_DEVICE,
    IN_MANAGED,
    IN_MAPPED,
    IN_PINNED,
    IN_PINNED_BY_ADDRESS,
    IN_REGISTERED,
    IN_WRITE_COMBINED,
    /* Work on these is finished on return. */
    IN_PAGEABLE,
    IN_PARTLY_PINNED,
    IN_PINNED_BY_OTHERS,
    IN_PARTLY_PINNED_BY_OTHERS,
    PLACE_KINDS
} place_kind;

typedef struct place {
    place_kind kind;
    size_t size;
    ferry_memory *memory;
    char *host;
    fy_range others; /* a registration that ferry does not know of */
} place;

/* On the current device, holding a copy of `bytes`. */
place place_open(place_kind kind, const char *bytes, size_t size);
void place_close(place *self);

fy_operand place_operand(const place *self, const trial_side *side);

/* Fails the test unless it holds `expected`. Waits for nothing but the default stream. */
void place_check(const place *self, const trial *what, const char *expected);

/* Starts the trial's transfer. The item of a fill is the source's host memory. */
ferry_status place_transfer(const trial *what, const place *dst, const place *src,
                            ferry_stream *stream);

/* The operands of a trial, and what the destination must come to hold. */
typedef struct scene {
    trial what;
    place dst, src;
    char *before, *expected;
} scene;

scene scene_open(uint64_t *state, trial what, place_kind dst, place_kind src);
void scene_close(scene *self);

/* Transfers, waits and checks. */
void scene_play(scene *self, ferry_stream *stream);

/* A copy of 4-byte items. Each side is in C order ('C'), in F order ('F'), every other column of a
 * matrix twice as wide ('2'), or one row broadcast ('B'). */
trial matrix_trial(int64_t rows, int64_t columns, char dst, char src);

#endif
