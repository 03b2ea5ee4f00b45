/* Ordering ferry's streams with those of a library that it shares memory with. */
#ifndef FY_SHARING_H
#define FY_SHARING_H

#include "driver/memory/memory.h"

/* Whether work that has been queued on the memory may not be over. It does not wait. */
bool fy_memory_is_in_use(const ferry_memory *self);

/* Makes later work on the stream wait for all that has been queued on the memory, on any stream. */
FERRY_CHECKED ferry_status fy_stream_follow_uses(ferry_stream *stream, const ferry_memory *memory);

/* From now on `producer` waits for each use of the memory on another stream. The memory has just
 * been borrowed, and no other thread has it yet. */
void fy_memory_set_producer(ferry_memory *self, ferry_stream *producer);

#endif
