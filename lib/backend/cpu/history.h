/*
 * Races between streams, under FERRY_CHECK=all. Each piece of work has a moment, which knows all
 * the work that is ordered before it. The history has, for each range of memory, the latest work to
 * have used it in each way. It knows nothing of queues, and any thread may call it.
 */
#ifndef FY_CPU_HISTORY_H
#define FY_CPU_HISTORY_H

#include "ptx/check/clock.h"
#include "ptx/ptx.h"

typedef struct fy_moment {
    uint64_t stream;     /* a number that no other stream has had */
    uint32_t count;      /* of the stream's work, this included */
    fy_ptx_clock *clock; /* held */
} fy_moment;

/* As fy_ptx_clock_join(). If memory runs out, no more races are reported. */
void fy_history_join(fy_ptx_clock **clock, fy_ptx_clock *other);

/* Makes a moment's clock know of the moment itself. */
void fy_moment_begin(fy_moment *self);

/* One piece of work as it tells its uses. Set `moment`, and zero the rest. */
typedef struct fy_witness {
    const fy_moment *moment;
    struct fy_deed *deed; /* held: that of the latest use */
    ferry_status status;  /* of its first race, whose message is this thread's */
} fy_witness;

/* Takes a fy_witness. It has the type of a launch's `note_touch`; `describe` may be NULL. */
void fy_history_note(void *witness, const fy_ptx_touch *touch);

/* Ends the witness, and returns its status. */
FERRY_CHECKED ferry_status fy_witness_end(fy_witness *self);

/* The range has been freed, or handed out again. */
void fy_history_forget(uint64_t address, size_t size);

#endif
