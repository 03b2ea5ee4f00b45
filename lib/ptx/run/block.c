/* A block's storage, which a worker reuses from one block to the next, and its turns. */
#include <string.h>

#include "ptx/run/machine.h"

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
    size_t head = fy_round_up(sizeof(fy_ptx_block) + warp_count * sizeof(fy_ptx_warp), 16);
    fy_ptx_block *block = fy_calloc(1, head + grid->shared_bytes);
    if (!block)
        return NULL;
    block->worker = worker;
    block->grid = grid;
    block->shared = (unsigned char *)block + head;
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
    for (unsigned axis = 0; axis < 3; axis++) {
        block->position[axis] = (unsigned)(index % grid->launch->grid[axis]);
        index /= grid->launch->grid[axis];
    }
    memset(block->shared, grid->launch->shared_fill, grid->shared_bytes);
    memset(block->barriers, 0, sizeof block->barriers);
    block->live_warps = block->warp_count;
    for (unsigned i = 0; i < block->warp_count; i++) {
        unsigned threads = FY_MIN(grid->block_threads - i * FY_PTX_LANES, (unsigned)FY_PTX_LANES);
        block->warps[i].live = UINT32_MAX >> (FY_PTX_LANES - threads);
        block->warps[i].started = false;
        block->warps[i].path_count = 0;
    }
}

void fy_ptx_block_free(fy_ptx_block *block)
{
    for (fy_ptx_warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        for (const fy_ptx_path *path = warp->paths; path < warp->paths + warp->path_count; path++)
            fy_ptx_leave_frames(warp, path->frame, NULL, path->lanes);
        free(warp->local);
    }
    free(block);
}

unsigned fy_ptx_block_turn(fy_ptx_block *block)
{
    unsigned events = 0;
    while (block->live_warps && !(events & FY_PTX_YIELD) && !block->worker->failed) {
        block->events = 0;
        for (unsigned i = 0; i < block->warp_count && !block->worker->failed; i++)
            if (block->warps[i].live)
                fy_ptx_warp_turn(&block->warps[i]);
        if (!block->events && !block->worker->failed)
            fy_ptx_report_deadlock(block);
        events |= block->events;
    }
    return events;
}
