#include "driver/graph/operands.h"

#include <search.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/lock.h"
#include "driver/graph/recording.h"
#include "driver/memory/allocate.h"

enum {
    SEARCH_DEPTH = 256 /* how many of the latest temporaries are searched for a free one */
};

typedef struct operand {
    const fy_resource *resource;

    /* For a temporary: memory that was allocated on a recording stream. */
    ferry_memory *memory;
    fy_node in_temporaries;
    int lane;      /* that allocated it */
    bool strayed;  /* to another lane */
    size_t reused; /* that lane's own frontier when it was last handed out again */
} operand;

static int compare(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const operand *)left)->resource;
    uintptr_t b = (uintptr_t)((const operand *)right)->resource;
    return (a > b) - (a < b);
}

static ferry_status find_or_add(fy_recording *recording, fy_resource *resource, operand **out)
{
    operand *const *known = tfind(&(operand){.resource = resource}, &recording->operands, compare);
    if (known) {
        *out = *known;
        return FERRY_OK;
    }
    ferry_graph *graph = recording->graph;
    FERRY_TRY(fy_reserve((void *)&graph->operands, &graph->operand_capacity,
                         graph->operand_count + 1, sizeof(fy_resource *)));
    operand *self = fy_calloc(1, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->resource = resource;
    if (!tsearch(self, &recording->operands, compare)) {
        free(self);
        return FY_FAIL(FERRY_MEMORY_ERROR, "out of host memory for a graph's operand");
    }
    ferry_retain(resource->object);
    graph->operands[graph->operand_count++] = resource;
    *out = self;
    return FERRY_OK;
}

ferry_status fy_recording_keep(const fy_work *work, fy_resource *const *resources, size_t count)
{
    FY_LOCKED(&fy_recordings_lock);
    fy_lane *lane;
    FERRY_TRY(fy_lane_of(work->timeline, &lane));
    for (size_t i = 0; i < count; i++) {
        if (!resources[i])
            continue;
        operand *kept;
        FERRY_TRY(find_or_add(lane->recording, resources[i], &kept));
        if (kept->memory && kept->lane != lane->index) {
            /* As outside a graph, another stream waits for the point of the allocation. */
            size_t *step = &lane->frontier.steps[kept->lane];
            *step = FY_MAX(*step, kept->reused);
            kept->strayed = true;
        }
    }
    return FERRY_OK;
}

/* Whether only the graph holds it, and only this lane's steps have used it. */
static bool is_free(const operand *self, const fy_lane *lane)
{
    return self->memory->object.references == 1 && self->lane == lane->index && !self->strayed &&
           !self->resource->exposed && !self->resource->first_uses[0].timeline;
}

static ferry_status reuse_temporary(const fy_work *work, size_t size, ferry_memory **out)
{
    FY_LOCKED(&fy_recordings_lock);
    fy_lane *lane;
    FERRY_TRY(fy_lane_of(work->timeline, &lane));
    fy_list *temporaries = &lane->recording->temporaries;
    fy_node *node = temporaries->last;
    for (int depth = 0; node && depth < SEARCH_DEPTH; depth++, node = node->previous) {
        operand *each = FY_ITEM(node, operand, in_temporaries);
        if (each->memory->size == size && is_free(each, lane)) {
            each->reused = lane->frontier.steps[lane->index];
            fy_list_remove(temporaries, node);
            fy_list_append(temporaries, node);
            *out = ferry_retain(each->memory);
            break;
        }
    }
    return FERRY_OK;
}

static ferry_status add_temporary(const fy_work *work, ferry_memory *memory)
{
    FY_LOCKED(&fy_recordings_lock);
    fy_lane *lane;
    operand *self;
    FERRY_TRY(fy_lane_of(work->timeline, &lane));
    FERRY_TRY(find_or_add(lane->recording, fy_memory_resource(memory), &self));
    self->memory = memory;
    self->lane = lane->index;
    fy_list_append(&lane->recording->temporaries, &self->in_temporaries);
    return FERRY_OK;
}

ferry_status fy_recording_allocate(const fy_work *work, size_t size, ferry_memory **out)
{
    FERRY_AUTO ferry_memory *memory = NULL;
    FERRY_TRY(reuse_temporary(work, size, &memory));
    if (!memory) {
        FERRY_TRY(fy_memory_allocate(work->context, FERRY_MEMORY_DEVICE, 0, size, NULL, &memory));
        FERRY_TRY(add_temporary(work, memory));
    }
    *out = ferry_retain(memory);
    return FERRY_OK;
}
