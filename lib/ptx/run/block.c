/* A block's storage, which a worker reuses from one block to the next, and its turns. */
#include <string.h>

#include "ptx/check/check.h"
#include "ptx/run/compiled.h"

static void number_threads(fy_ptx_block *block)
{
    const unsigned *size = block->grid->launch->block;
    unsigned position[3] = {0};
    for (unsigned thread = 0; thread < block->grid->block_threads; thread++) {
        for (unsigned axis = 0; axis < 3; axis++)
            block->warps[thread / FY_PTX_LANES].thread[axis][thread % FY_PTX_LANES] =
                (uint16_t)position[axis];
        for (unsigned axis = 0; axis < 3 && ++position[axis] == size[axis]; axis++)
            position[axis] = 0;
    }
}

fy_ptx_block *fy_ptx_block_new(fy_ptx_worker *worker)
{
    fy_ptx_grid *grid = worker->grid;
    unsigned warp_count = (unsigned)fy_divide_up(grid->block_threads, FY_PTX_LANES);
    size_t head = sizeof(fy_ptx_block) + warp_count * sizeof(fy_ptx_warp);
    fy_ptx_block *block = fy_calloc(1, head + FY_PTX_VECTOR_ALIGNMENT + grid->shared_bytes);
    if (!block)
        return NULL;
    block->worker = worker;
    block->grid = grid;
    block->shared = fy_ptx_align_for_vectors((unsigned char *)block + head);
    block->warp_count = warp_count;
    for (unsigned i = 0; i < warp_count; i++) {
        block->warps[i].block = block;
        block->warps[i].index = i;
    }
    number_threads(block);
    return block;
}

void fy_ptx_block_start(fy_ptx_block *block, uint64_t index)
{
    const fy_ptx_grid *grid = block->grid;
    /* Dividing is slow, and a worker's blocks mostly follow each other. */
    if (index == block->index + 1 && block->position[0] + 1 < grid->launch->grid[0]) {
        block->position[0]++;
    } else {
        uint64_t rest = index;
        for (unsigned axis = 0; axis < 3; axis++) {
            block->position[axis] = (unsigned)(rest % grid->launch->grid[axis]);
            rest /= grid->launch->grid[axis];
        }
    }
    block->index = index;
    memset(block->shared, grid->launch->shared_fill, grid->shared_bytes);
    FY_PTX_EACH_LANE (number, block->barriers_in_use)
        block->barriers[number] = (fy_ptx_barrier){0};
    block->barriers_in_use = 0;
    block->live_warps = block->warp_count;
    for (unsigned i = 0; i < block->warp_count; i++) {
        unsigned threads = FY_MIN(grid->block_threads - i * FY_PTX_LANES, (unsigned)FY_PTX_LANES);
        block->warps[i].live = UINT32_MAX >> (FY_PTX_LANES - threads);
        block->warps[i].started = false;
        block->warps[i].path_count = 0;
    }
    if (grid->watch)
        fy_ptx_watch_block(block);
}

void fy_ptx_block_free(fy_ptx_block *block)
{
    for (fy_ptx_warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        for (const fy_ptx_path *path = warp->paths; path < warp->paths + warp->path_count; path++)
            fy_ptx_leave_frames(warp, path->frame, NULL, path->lanes);
        free(warp->local);
    }
    if (block->watch)
        fy_ptx_unwatch_block(block);
    free(block);
}

unsigned fy_ptx_block_turn(fy_ptx_block *block)
{
    unsigned events = 0;
    while (block->live_warps && !(events & FY_PTX_YIELD) && !block->worker->failed) {
        block->events = 0;
        for (fy_ptx_warp *warp = block->warps;
             warp < block->warps + block->warp_count && !block->worker->failed; warp++) {
            if (!warp->started && block->worker->build)
                fy_ptx_start_compiled(warp);
            if (warp->live)
                fy_ptx_warp_turn(warp);
        }
        if (!block->events && !block->worker->failed)
            fy_ptx_report_deadlock(block);
        events |= block->events;
    }
    return events;
}
