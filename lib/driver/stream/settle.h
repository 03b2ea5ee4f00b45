/* Waiting for a stream where there is nobody to tell of a failure. */
#ifndef FY_SETTLE_H
#define FY_SETTLE_H

#include <ferry/core.h>

/* Waits for the stream. It keeps this thread's message, and leaves a kernel's fault for the user's
 * next wait. */
void fy_stream_settle(ferry_stream *stream);

#endif
