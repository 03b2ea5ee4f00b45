#include "driver/order/resource.h"

#include "base/alloc.h"
#include "driver/order/timeline.h"

static ferry_status add_use(fy_resource *self, fy_timeline *timeline)
{
    for (size_t i = 0; i < self->use_count; i++) {
        fy_use *use = &self->uses[i];
        if (fy_timeline_is_finished(use->timeline)) {
            /* Streams come and go, so their entries are reused. */
            ferry_release(use->timeline);
            *use = (fy_use){.timeline = ferry_retain(timeline)};
            return FERRY_OK;
        }
    }
    FERRY_TRY(
        fy_reserve(&self->uses, &self->use_capacity, self->use_count + 1, sizeof *self->uses));
    self->uses[self->use_count++] = (fy_use){.timeline = ferry_retain(timeline)};
    return FERRY_OK;
}

ferry_status fy_resource_admit(fy_resource *self, fy_timeline *timeline)
{
    pthread_mutex_lock(&fy_ledger);
    ferry_status status = fy_resource_find_use(self, timeline) ? FERRY_OK : add_use(self, timeline);
    if (status == FERRY_OK)
        atomic_store_explicit(&self->admitted, timeline, memory_order_release);
    pthread_mutex_unlock(&fy_ledger);
    return status;
}

void fy_resource_reset(fy_resource *self)
{
    atomic_store_explicit(&self->admitted, NULL, memory_order_relaxed);
    while (self->use_count > 0)
        ferry_release(self->uses[--self->use_count].timeline);
    ferry_release(self->allocation.timeline);
    self->allocation = (fy_use){0};
    self->declared = false;
    atomic_store_explicit(&self->exposed, false, memory_order_relaxed);
}

void fy_resource_finish(fy_resource *self)
{
    fy_resource_reset(self);
    free(self->uses);
}

ferry_status fy_resource_wait(fy_resource *self)
{
    for (size_t i = 0;; i++) {
        pthread_mutex_lock(&fy_ledger);
        fy_use use = i < self->use_count ? self->uses[i] : (fy_use){0};
        FERRY_AUTO fy_timeline *timeline = ferry_retain(use.timeline);
        pthread_mutex_unlock(&fy_ledger);
        if (!timeline)
            return FERRY_OK;
        if (use.declared)
            (void)fy_timeline_take_late_ticket(timeline, &use.ticket);
        FERRY_TRY(fy_timeline_wait(timeline, use.ticket));
    }
}
