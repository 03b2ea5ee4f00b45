#include "driver/order/reclaim.h"

#include "base/thread.h"

#define PATIENCE FY_SECOND

static ferry_status wait_for_device(ferry_context *self, fy_asker asker)
{
    const fy_backend *backend = self->backend;
    if (!backend->synchronize_beside_captures || (asker == FY_FOR_USER && backend->seems_alone()))
        return backend->synchronize(self->native, asker);
    /* Those waits hold nobody up, and leave little for this one. */
    fy_timelines_settle(self);
    return backend->synchronize_beside_captures(self->native);
}

ferry_status fy_context_wait(ferry_context *self, fy_asker asker)
{
    uint64_t stamp = self->stamps;
    ferry_status status = wait_for_device(self, asker);
    if (status != FERRY_OK) {
        FY_QUIETLY();
        if (wait_for_device(self, FY_FOR_CLEANUP) != FERRY_OK &&
            !self->backend->is_lost(self->native))
            return status;
    }
    (void)fy_timelines_are_idle(self); /* which notes the tickets that have passed */
    fy_timelines_prune(self, stamp);
    fy_retired_sweep_drained(self, stamp);
    return status;
}

/* Releases the obstacle's timeline. False if it has not passed by the deadline. */
static bool outwait(ferry_context *self, fy_obstacle obstacle, int64_t deadline)
{
    FY_QUIETLY();
    FERRY_AUTO fy_timeline *timeline = obstacle.timeline;
    if (!timeline)
        return fy_context_wait(self, FY_FOR_CLEANUP) == FERRY_OK;
    for (int tries = 0; tries < 2; tries++)
        if (fy_timeline_wait(timeline, obstacle.ticket, deadline) == FERRY_OK)
            break;
    fy_retired_sweep(self);
    return fy_timeline_has_passed(timeline, obstacle.ticket);
}

ferry_status fy_context_drain(ferry_context *self, fy_asker asker)
{
    ferry_status status = fy_context_wait(self, asker);
    uint64_t stamp = self->stamps;
    fy_obstacle obstacle;
    while (fy_may_dispose() && (obstacle = fy_retired_find_distant_obstacle(self, stamp)).found &&
           outwait(self, obstacle, FY_NEVER))
        continue;
    return status;
}

bool fy_context_is_busy(ferry_context *self)
{
    fy_retired_sweep(self);
    fy_obstacle distant = fy_retired_find_distant_obstacle(self, UINT64_MAX);
    ferry_release(distant.timeline);
    return distant.found || !fy_timelines_are_idle(self);
}

void fy_context_purge(ferry_context *self)
{
    FY_QUIETLY();
    for (int i = 0; i < FY_ATTACHMENTS && self->deferrals == 0 && fy_may_dispose(); i++) {
        fy_attachment *attachment = self->attachments[i];
        if (attachment)
            attachment->trim(attachment);
    }
}

void fy_context_make_room(ferry_context *self)
{
    FY_QUIETLY();
    ferry_status ignored = fy_context_drain(self, FY_FOR_CLEANUP);
    (void)ignored; /* a fault is reported by the allocation, or at the user's next wait */
    fy_context_purge(self);
}

void fy_context_relieve(ferry_context *self)
{
    if (self->deferrals > 0 || !fy_may_dispose())
        return;
    for (int i = 0; i < FY_BACKLOGS; i++)
        if (self->backlogs[i].unfreed > self->backlogs[i].limit)
            fy_retired_accept_stall(self);
    for (int i = 0; i < FY_ATTACHMENTS; i++) {
        fy_attachment *attachment = self->attachments[i];
        if (attachment && attachment->relieve)
            attachment->relieve(attachment);
    }
}

/*
 * The stream may be held back by something that this very thread is going to do. So a wait that
 * sees no progress gives up, and each one that does doubles the allowance until the stream moves.
 */
void fy_context_throttle(ferry_context *self, fy_backlog *backlog, size_t allowance)
{
    fy_retired_sweep(self);
    uint64_t stamp = self->stamps;
    if (backlog->in_use <= allowance && backlog->timeouts > 0)
        backlog->timeouts = 0;
    while (backlog->in_use >> backlog->timeouts > allowance && self->deferrals == 0 &&
           fy_may_dispose()) {
        fy_obstacle obstacle = fy_retired_find_obstacle(backlog, stamp);
        if (!obstacle.found)
            break;
        if (!outwait(self, obstacle, fy_now() + PATIENCE)) {
            backlog->timeouts++;
            break;
        }
        backlog->timeouts = 0;
    }
    fy_context_relieve(self);
}
