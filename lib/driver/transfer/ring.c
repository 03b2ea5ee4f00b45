#include "driver/transfer/ring.h"

#include "base/alloc.h"
#include "base/thread.h"
#include "driver/memory/memory.h"

typedef struct staging {
    fy_attachment attachment;
    ferry_context *context; /* not held */
    pthread_mutex_t lock;
    pthread_cond_t returned;
    fy_ring *idle;
    int count; /* of rings: idle, taken, or being made or freed */
    fy_tray trays[FY_TRAYS];
} staging;

static void destroy_ring(ferry_context *context, fy_ring *ring)
{
    const fy_backend *backend = context->backend;
    for (int i = 0; i < FY_RING_MARKERS && ring->markers[i]; i++)
        backend->marker_close(ring->markers[i]);
    for (int i = 0; i < FY_RING_QUEUES && ring->queues[i]; i++)
        backend->queue_close(ring->queues[i]);
    if (ring->twin.size > 0)
        backend->relinquish(context->native, &ring->twin);
    if (ring->pinned.size > 0)
        backend->relinquish(context->native, &ring->pinned);
    free(ring);
}

static ferry_status equip_ring(ferry_context *context, fy_ring *ring)
{
    const fy_backend *backend = context->backend;
    for (int i = 0; i < FY_RING_QUEUES; i++)
        FERRY_TRY(
            backend->queue_open(context->native, FY_QUEUE_NON_BLOCKING, NULL, &ring->queues[i]));
    for (int i = 0; i < FY_RING_MARKERS; i++)
        FERRY_TRY(backend->marker_open(context->native, false, &ring->markers[i]));
    fy_range pinned = {.origin = FY_ORIGIN_PINNED, .size = FY_RING_BYTES};
    FERRY_TRY(fy_memory_acquire(context, &pinned));
    ring->pinned = pinned;
    return FERRY_OK;
}

static ferry_status make_ring(ferry_context *context, fy_ring **out)
{
    fy_ring *ring = fy_calloc(1, sizeof *ring);
    if (!ring)
        return FERRY_MEMORY_ERROR;
    ferry_status status = equip_ring(context, ring);
    if (status == FERRY_OK)
        *out = ring;
    else
        destroy_ring(context, ring);
    return status;
}

static void forget_ring(staging *self)
{
    pthread_mutex_lock(&self->lock);
    self->count--;
    pthread_cond_signal(&self->returned);
    pthread_mutex_unlock(&self->lock);
}

static bool claim(fy_tray *tray)
{
    return !atomic_exchange_explicit(&tray->taken, true, memory_order_acquire);
}

void fy_tray_return(fy_tray *tray)
{
    atomic_store_explicit(&tray->taken, false, memory_order_release);
}

static void free_trays(staging *self)
{
    for (fy_tray *tray = self->trays; tray < self->trays + FY_TRAYS; tray++) {
        if (!claim(tray))
            continue;
        if (tray->pinned.size > 0)
            self->context->backend->relinquish(self->context->native, &tray->pinned);
        tray->pinned.size = 0;
        fy_tray_return(tray);
    }
}

static void trim_staging(fy_attachment *attachment)
{
    staging *self = (staging *)attachment;
    free_trays(self);
    pthread_mutex_lock(&self->lock);
    fy_ring *ring = self->idle;
    self->idle = NULL;
    pthread_mutex_unlock(&self->lock);
    while (ring) {
        fy_ring *next = ring->next;
        destroy_ring(self->context, ring);
        forget_ring(self);
        ring = next;
    }
}

static void close_staging(fy_attachment *attachment)
{
    staging *self = (staging *)attachment;
    for (int i = 0; i < FY_TRAYS; i++)
        fy_tray_return(&self->trays[i]);
    trim_staging(attachment);
    pthread_cond_destroy(&self->returned);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static staging *staging_of(ferry_context *context)
{
    fy_attachment *existing = atomic_load(&context->attachments[FY_STAGING_ATTACHMENT]);
    if (existing)
        return (staging *)existing;
    staging *self = fy_malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (staging){.attachment = {.trim = trim_staging, .close = close_staging},
                      .context = context,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .returned = PTHREAD_COND_INITIALIZER};
    if (atomic_compare_exchange_strong(&context->attachments[FY_STAGING_ATTACHMENT], &existing,
                                       &self->attachment))
        return self;
    free(self);
    return (staging *)existing;
}

static ferry_status wait_for_queues(ferry_context *context, fy_ring *ring)
{
    ring->unsettled = true;
    for (int i = 0; i < FY_RING_QUEUES; i++)
        FERRY_TRY(context->backend->queue_synchronize(ring->queues[i], FY_FOR_CLEANUP));
    ring->unsettled = false;
    return FERRY_OK;
}

static void make_idle(staging *self, fy_ring *ring)
{
    pthread_mutex_lock(&self->lock);
    ring->next = self->idle;
    self->idle = ring;
    pthread_cond_signal(&self->returned);
    pthread_mutex_unlock(&self->lock);
}

ferry_status fy_ring_take(ferry_context *context, fy_ring **out)
{
    staging *self = staging_of(context);
    if (!self)
        return FERRY_MEMORY_ERROR;
    pthread_mutex_lock(&self->lock);
    while (!self->idle && self->count == FY_RINGS)
        fy_condition_wait(&self->returned, &self->lock, FY_NEVER);
    fy_ring *ring = self->idle;
    if (ring)
        self->idle = ring->next;
    else
        self->count++;
    pthread_mutex_unlock(&self->lock);

    ferry_status status = FERRY_OK;
    if (!ring)
        status = make_ring(context, &ring);
    else if (ring->unsettled)
        status = wait_for_queues(context, ring);
    if (status == FERRY_OK)
        *out = ring;
    else if (ring)
        make_idle(self, ring);
    else
        forget_ring(self);
    return status;
}

ferry_status fy_ring_return(ferry_context *context, fy_ring *ring, const ferry_memory *far,
                            ferry_status status)
{
    if (status != FERRY_OK) {
        FY_QUIETLY();
        if (wait_for_queues(context, ring) != FERRY_OK)
            fy_memory_expose(far);
    }
    make_idle((staging *)atomic_load(&context->attachments[FY_STAGING_ATTACHMENT]), ring);
    return status;
}

/* Without a trim, which would wait for the user's streams while the ring is held. */
bool fy_ring_ensure_twin(ferry_context *context, fy_ring *ring)
{
    FY_QUIETLY();
    fy_range twin = {.origin = FY_ORIGIN_DEVICE, .size = FY_RING_BYTES};
    if (ring->twin.size == 0 && context->backend->acquire(context->native, &twin) == FERRY_OK)
        ring->twin = twin;
    return ring->twin.size > 0;
}

fy_tray *fy_tray_take(ferry_context *context)
{
    FY_QUIETLY();
    staging *self = staging_of(context);
    for (int i = 0; self && i < FY_TRAYS; i++) {
        fy_tray *tray = &self->trays[i];
        if (!claim(tray))
            continue;
        fy_range pinned = {.origin = FY_ORIGIN_PINNED, .size = FY_TRAY_BYTES};
        if (tray->pinned.size == 0 &&
            context->backend->acquire(context->native, &pinned) == FERRY_OK)
            tray->pinned = pinned;
        if (tray->pinned.size > 0)
            return tray;
        fy_tray_return(tray);
        break;
    }
    return NULL;
}
