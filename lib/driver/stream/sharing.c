#include "driver/stream/sharing.h"

#include "driver/context/resolve.h"

static ferry_status note_pending(fy_timeline *timeline, uint64_t ticket, void *pending)
{
    *(bool *)pending |= !fy_timeline_is_idle(timeline) && !fy_timeline_has_passed(timeline, ticket);
    return FERRY_OK;
}

bool fy_memory_is_in_use(const ferry_memory *self)
{
    fy_resource *resource = fy_memory_resource(self);
    bool pending = false;
    return resource && (fy_resource_visit_uses(resource, note_pending, &pending) || pending);
}

ferry_status fy_stream_follow_uses(ferry_stream *stream, const ferry_memory *memory)
{
    fy_resource *resource = fy_memory_resource(memory);
    if (!resource)
        return FERRY_OK;
    FERRY_AUTO ferry_context *context = NULL;
    fy_work work;
    FERRY_TRY(fy_stream_begin(stream, &context, &work));
    return fy_work_follow_uses(&work, resource);
}

void fy_memory_set_producer(ferry_memory *self, ferry_stream *producer)
{
    self->block->resource.producer = ferry_retain(producer);
}
