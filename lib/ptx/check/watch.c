/* The lives of the watches. */
#include "ptx/check/watch.h"

#include <string.h>

void fy_ptx_give_up(fy_ptx_warp *warp)
{
    fy_ptx_fail_for_memory(warp->block->worker);
    warp->interrupted = true;
}

/* A pointer to the start of one allocation may as well be the end of another that adjoins it. */
static fy_ptx_argument find_argument(const fy_ptx_memory *memory, uint64_t pointer)
{
    fy_ptx_region region;
    fy_ptx_region before;
    if (pointer > INT64_MAX || !memory->find(memory->self, pointer, &region) ||
        (pointer == region.base && pointer && memory->find(memory->self, pointer - 1, &before)))
        return (fy_ptx_argument){0};
    return (fy_ptx_argument){pointer, region};
}

ferry_status fy_ptx_watch_grid(fy_ptx_grid *grid)
{
    const size_t words = grid->entry->kernel.parameter_bytes / sizeof(uint64_t);
    fy_ptx_grid_watch *self = fy_calloc(1, sizeof *self + (words + 1) * sizeof *self->arguments);
    if (!self)
        return FERRY_MEMORY_ERROR;
    pthread_mutex_init(&self->pages.lock, NULL);
    self->arguments = (fy_ptx_argument *)(self + 1);
    for (size_t i = 0; i < words; i++) {
        uint64_t word;
        memcpy(&word, grid->parameters + i * sizeof word, sizeof word);
        self->arguments[i] = find_argument(&grid->entry->program->memory, word);
    }
    grid->watch = self;
    return FERRY_OK;
}

void fy_ptx_unwatch_grid(fy_ptx_grid *grid)
{
    fy_ptx_grid_watch *self = grid->watch;
    /* Any other fault after the use of an undefined value is likely to be its consequence. */
    if (self->is_holding && !self->has_race) {
        grid->status = FERRY_CUDA_API_ERROR;
        memcpy(grid->message, self->held, sizeof self->held);
    }
    fy_ptx_hand_in_footprint(grid);
    pthread_mutex_destroy(&self->pages.lock);
    free(self);
}

void fy_ptx_watch_worker(fy_ptx_worker *worker)
{
    const size_t sites = worker->grid->entry->instruction_count;
    worker->watch = fy_calloc(1, sizeof *worker->watch + sites * sizeof(fy_ptx_site_facts));
    if (worker->watch)
        worker->watch->sites = (fy_ptx_site_facts *)(worker->watch + 1);
    else
        fy_ptx_fail_for_memory(worker);
}

void fy_ptx_unwatch_worker(fy_ptx_worker *worker)
{
    for (size_t i = 0; i < FY_COUNT(worker->watch->latest_join); i++)
        fy_ptx_clock_set(&worker->watch->latest_join[i], NULL);
    free(worker->watch);
}

/* The notes come first in one block, and are touched only where they are needed. */
static bool make_marks(fy_ptx_marks *self, size_t size)
{
    const size_t notes = size / FY_PTX_NOTE_BYTES + 1;
    self->notes = fy_calloc(1, notes * sizeof *self->notes + size);
    self->bytes = self->notes ? (unsigned char *)(self->notes + notes) : NULL;
    return self->notes;
}

static fy_ptx_block_watch *new_block_watch(const fy_ptx_block *block)
{
    const size_t shared_bytes = block->grid->shared_bytes;
    const size_t pages = (shared_bytes + FY_PTX_RESERVED_SHARED_BYTES) / FY_PTX_PAGE_BYTES + 1;
    fy_ptx_block_watch *self = fy_calloc(1, sizeof *self + block->warp_count * sizeof *self->warps +
                                                pages * sizeof *self->pages);
    if (!self || !make_marks(&self->shared, shared_bytes)) {
        free(self);
        return NULL;
    }
    self->pages = (fy_ptx_page *)(self->warps + block->warp_count);
    self->page_count = pages;
    return self;
}

static void reset(fy_ptx_block *block)
{
    fy_ptx_block_watch *self = block->watch;
    self->time = 1;
    for (size_t i = 0; i < self->page_count; i++)
        fy_ptx_page_clear(&self->pages[i]);
    for (unsigned i = 0; i < FY_PTX_BARRIERS; i++)
        fy_ptx_meeting_clear(&self->meetings[i]);
    for (unsigned i = 0; i < block->warp_count; i++)
        fy_ptx_forget(&self->warps[i].known, (uint32_t)block->index, i);
}

void fy_ptx_watch_block(fy_ptx_block *block)
{
    if (!block->watch && !(block->watch = new_block_watch(block))) {
        fy_ptx_fail_for_memory(block->worker);
        return;
    }
    reset(block);
    memset(block->watch->shared.bytes, FY_PTX_BLANK, block->grid->shared_bytes);
}

void fy_ptx_unwatch_block(fy_ptx_block *block)
{
    reset(block);
    for (unsigned i = 0; i < block->warp_count; i++)
        free(block->watch->warps[i].local.notes);
    free(block->watch->shared.notes);
    free(block->watch);
}

/* False for a function that the kernel's walk has not found, which takes a forged pointer. */
static bool find_first_site(const fy_ptx_entry_point *entry, const fy_ptx_function *function,
                            uint32_t *out)
{
    *out = 0;
    for (size_t i = 0; i < entry->functions.count; i++) {
        if (entry->functions.items[i] == function)
            return true;
        *out += (uint32_t)entry->functions.items[i]->code.count;
    }
    return false;
}

bool fy_ptx_watch_frame(fy_ptx_warp *warp, fy_ptx_frame *frame)
{
    const bool is_new = !frame->watch;
    if (is_new) {
        const size_t each = sizeof(fy_ptx_doubts) + sizeof(fy_ptx_shadow);
        frame->watch = fy_malloc(sizeof *frame->watch + frame->capacity * each);
        if (!frame->watch) {
            fy_ptx_give_up(warp);
            return false;
        }
        frame->watch->shadows = (fy_ptx_shadow *)(frame->watch->doubts + frame->capacity);
    }
    fy_ptx_frame_watch *self = frame->watch;
    if ((is_new || self->function != frame->function) &&
        !find_first_site(warp->block->grid->entry, frame->function, &self->first_site)) {
        fy_ptx_fault(warp, fy_ptx_first_lane(frame->lanes),
                     "a call to a function whose address was never taken");
        return false;
    }
    self->function = frame->function;
    memset(self->shadows, 0, frame->function->register_count * sizeof *self->shadows);
    return true;
}

/* Follows the warp's local memory, when that has grown. */
static bool grow_local(fy_ptx_warp_watch *self, size_t stride)
{
    fy_ptx_marks grown;
    if (!make_marks(&grown, stride * FY_PTX_LANES))
        return false;
    const size_t old = self->local_stride;
    for (size_t lane = 0; old && lane < FY_PTX_LANES; lane++) {
        memcpy(grown.bytes + lane * stride, self->local.bytes + lane * old, old);
        memcpy(grown.notes + lane * stride / FY_PTX_NOTE_BYTES,
               self->local.notes + lane * old / FY_PTX_NOTE_BYTES,
               old / FY_PTX_NOTE_BYTES * sizeof *grown.notes);
    }
    free(self->local.notes);
    self->local = grown;
    self->local_stride = stride;
    return true;
}

bool fy_ptx_watch_local(fy_ptx_warp *warp, uint32_t lanes, size_t start, size_t end)
{
    fy_ptx_warp_watch *self = fy_ptx_watch_of(warp);
    if (self->local_stride != warp->local_stride && !grow_local(self, warp->local_stride)) {
        fy_ptx_give_up(warp);
        return false;
    }
    FY_PTX_EACH_LANE (lane, start < end ? lanes : 0)
        memset(self->local.bytes + lane * self->local_stride + start, FY_PTX_BLANK, end - start);
    return true;
}
