/*
 * Retired resources: those that have been released, but may still be in use.
 *
 * Each waits in the line of one timeline that still uses it, and moves on to the next such line, if
 * there is one, when that ticket passes. A sweep looks only at the front of each line, so no call
 * costs more for a long backlog. A resource whose address other code has had is "unaccounted": only
 * a wait for the whole device can clear it.
 */
#ifndef FY_RETIRED_H
#define FY_RETIRED_H

#include "driver/order/resource.h"

/* For a resource whose last reference has gone: whether it can be disposed of at once. If not, it
 * arranges to learn when, and fy_resource_join_line() must follow. */
bool fy_resource_is_unused(fy_resource *self, ferry_context *context);
void fy_resource_join_line(fy_resource *self, ferry_context *context);

/* Disposes of a resource whose last reference has gone, now or later. It does not wait. */
void fy_resource_retire(fy_resource *self, ferry_context *context);

/* Disposes of the resources whose uses are over. It does not wait. */
void fy_retired_sweep(ferry_context *context);

/* The same after a wait for the whole device, which began at that stamp. */
void fy_retired_sweep_drained(ferry_context *context, uint64_t stamp);

/* Disposes of the unused resources that would stall, unless clean-up is deferred. */
void fy_retired_accept_stall(ferry_context *context);

/* What has to pass before a line moves. */
typedef struct fy_obstacle {
    bool found;
    fy_timeline *timeline; /* a new reference; NULL for the whole device */
    uint64_t ticket;
} fy_obstacle;

/* That of the line of a backlog's oldest resource, if that was retired by `stamp`. */
fy_obstacle fy_retired_find_obstacle(const fy_backlog *backlog, uint64_t stamp);

/* The same for the resources that another device uses. */
fy_obstacle fy_retired_find_distant_obstacle(ferry_context *context, uint64_t stamp);

/* Takes back a recently retired resource that `fits`,
 * and is in use on `timeline` alone. Or NULL. */
fy_resource *fy_retired_take_back(fy_timeline *timeline,
                                  bool (*fits)(const fy_resource *resource, const void *wanted),
                                  const void *wanted);

#endif
