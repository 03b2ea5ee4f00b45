/* What each thread has to itself: a stack of contexts, and its per-thread default streams. */
#ifndef FY_CURRENT_H
#define FY_CURRENT_H

#include "driver/platform/context.h"

/* The top of the stack, borrowed; or NULL. */
ferry_context *fy_current_context(void);

/* Empties the stack. */
void fy_current_clear(void);

/* The timeline of this thread's default stream, borrowed. */
FERRY_CHECKED ferry_status fy_current_timeline(ferry_context *context, fy_timeline **out);

#endif
