/* Waiting for a whole device, and getting back what has been released. No lock may be held. */
#ifndef FY_RECLAIM_H
#define FY_RECLAIM_H

#include "driver/order/retired.h"

/* Waits for the whole device, and disposes of what was retired. A failure that does not kill the
 * context changes nothing, unless it is a kernel's fault on the CPU back end. */
FERRY_CHECKED ferry_status fy_context_wait(ferry_context *self, fy_asker asker);

/* The same, and also waits for what other devices do with its retired resources. */
FERRY_CHECKED ferry_status fy_context_drain(ferry_context *self, fy_asker asker);

/* Whether it has queued work, or retired resources that may be in use. It does not wait. */
bool fy_context_is_busy(ferry_context *self);

/* Returns free blocks and idle staging memory to the system, unless clean-up is deferred. */
void fy_context_purge(ferry_context *self);

/* Drains and purges, because memory has run out. */
void fy_context_make_room(ferry_context *self);

/* Frees what is out of use and past its limit, which may stall. It is for the user's waits and for
 * allocations, and does nothing while clean-up is deferred. */
void fy_context_relieve(ferry_context *self);

/* Before an allocation: waits until no more than `allowance` of a backlog is in use, so that a host
 * that runs ahead of its device does not take all memory. Then it relieves. */
void fy_context_throttle(ferry_context *self, fy_backlog *backlog, size_t allowance);

#endif
