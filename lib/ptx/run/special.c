/* The special registers. */
#include <string.h>
#include <time.h>

#include "ptx/run/machine.h"

static const struct {
    const char *name;
    fy_ptx_special kind;
    unsigned component;
} specials[] = {
    {"%tid.x", FY_PTX_THREAD_INDEX, 0},
    {"%tid.y", FY_PTX_THREAD_INDEX, 1},
    {"%tid.z", FY_PTX_THREAD_INDEX, 2},
    {"%ntid.x", FY_PTX_BLOCK_SIZE, 0},
    {"%ntid.y", FY_PTX_BLOCK_SIZE, 1},
    {"%ntid.z", FY_PTX_BLOCK_SIZE, 2},
    {"%ctaid.x", FY_PTX_BLOCK_INDEX, 0},
    {"%ctaid.y", FY_PTX_BLOCK_INDEX, 1},
    {"%ctaid.z", FY_PTX_BLOCK_INDEX, 2},
    {"%nctaid.x", FY_PTX_GRID_SIZE, 0},
    {"%nctaid.y", FY_PTX_GRID_SIZE, 1},
    {"%nctaid.z", FY_PTX_GRID_SIZE, 2},
    {"%laneid", FY_PTX_LANE_INDEX, 0},
    {"%lanemask_eq", FY_PTX_LANE_MASK, FY_PTX_EQUAL},
    {"%lanemask_lt", FY_PTX_LANE_MASK, FY_PTX_LESS},
    {"%lanemask_le", FY_PTX_LANE_MASK, FY_PTX_LESS | FY_PTX_EQUAL},
    {"%lanemask_gt", FY_PTX_LANE_MASK, FY_PTX_GREATER},
    {"%lanemask_ge", FY_PTX_LANE_MASK, FY_PTX_GREATER | FY_PTX_EQUAL},
    {"%warpid", FY_PTX_WARP_INDEX, 0},
    {"%nwarpid", FY_PTX_CONSTANT, 64},
    {"%smid", FY_PTX_CONSTANT, 0},
    {"%nsmid", FY_PTX_CONSTANT, 1},
    {"%gridid", FY_PTX_SERIAL, 0},
    {"%clock", FY_PTX_TIME, 0},
    {"%clock_hi", FY_PTX_TIME, 32},
    {"%clock64", FY_PTX_TIME, 0},
    {"%globaltimer", FY_PTX_TIME, 0},
    {"%globaltimer_lo", FY_PTX_TIME, 0},
    {"%globaltimer_hi", FY_PTX_TIME, 32},
    {"%dynamic_smem_size", FY_PTX_DYNAMIC_SHARED, 0},
    {"%total_smem_size", FY_PTX_TOTAL_SHARED, 0},
    {"%reserved_smem_offset_begin", FY_PTX_CONSTANT, FY_PTX_RESERVED_SHARED},
    {"%reserved_smem_offset_0", FY_PTX_CONSTANT, FY_PTX_RESERVED_SHARED},
    {"%reserved_smem_offset_1", FY_PTX_CONSTANT, FY_PTX_RESERVED_SHARED},
    {"%reserved_smem_offset_end", FY_PTX_CONSTANT,
     FY_PTX_RESERVED_SHARED + FY_PTX_RESERVED_SHARED_BYTES},
    {"%reserved_smem_offset_cap", FY_PTX_CONSTANT, FY_PTX_RESERVED_SHARED_BYTES},
    {"%envreg0", FY_PTX_CONSTANT, 0},
    {"%envreg1", FY_PTX_ENVIRONMENT, 32},
    {"%envreg2", FY_PTX_ENVIRONMENT, 0},
};

const fy_ptx_operand fy_ptx_lane_number = {.kind = FY_PTX_SPECIAL, .index = FY_PTX_LANE_INDEX};

bool fy_ptx_find_special(const char *name, size_t length, fy_ptx_operand *out)
{
    for (size_t i = 0; i < FY_COUNT(specials); i++) {
        if (strlen(specials[i].name) == length && memcmp(specials[i].name, name, length) == 0) {
            *out = (fy_ptx_operand){
                .kind = FY_PTX_SPECIAL, .index = specials[i].kind, .value = specials[i].component};
            return true;
        }
    }
    return false;
}

bool fy_ptx_is_refused_special(const char *name, size_t length)
{
    static const char *const starts[] = {
        "%envreg", "%pm",     "%aggr_smem_size", "%current_graph_exec",
        "%tid.w",  "%ntid.w", "%ctaid.w",        "%nctaid.w"};
    for (size_t i = 0; i < FY_COUNT(starts); i++)
        if (length >= strlen(starts[i]) && memcmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static uint64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static uint64_t lane_mask(unsigned lane, uint64_t comparison)
{
    uint32_t own = 1U << lane;
    return (comparison & FY_PTX_LESS ? own - 1 : 0) | (comparison & FY_PTX_EQUAL ? own : 0) |
           (comparison & FY_PTX_GREATER ? ~(own | (own - 1)) : 0);
}

static uint64_t same_in_all_lanes(const fy_ptx_warp *warp, fy_ptx_special kind, uint64_t component)
{
    const fy_ptx_grid *grid = warp->block->grid;
    switch (kind) {
    case FY_PTX_BLOCK_SIZE:
        return grid->launch->block[component];
    case FY_PTX_BLOCK_INDEX:
        return warp->block->position[component];
    case FY_PTX_GRID_SIZE:
        return grid->launch->grid[component];
    case FY_PTX_WARP_INDEX:
        return warp->index;
    case FY_PTX_SERIAL:
        return grid->serial;
    case FY_PTX_TIME:
        return nanoseconds() >> component;
    case FY_PTX_DYNAMIC_SHARED:
        return grid->launch->dynamic_shared;
    case FY_PTX_TOTAL_SHARED:
        return grid->shared_bytes;
    case FY_PTX_ENVIRONMENT:
        return grid->launch->cooperative ? (uint32_t)(FY_PTX_WORKSPACE >> component) : 0;
    default:
        return component;
    }
}

void fy_ptx_read_special(const fy_ptx_warp *warp, const fy_ptx_operand *operand, uint64_t *out)
{
    fy_ptx_special kind = operand->index;
    uint64_t component = operand->value;
    if (kind == FY_PTX_THREAD_INDEX) {
        for (unsigned lane = 0; lane < FY_PTX_LANES; lane++)
            out[lane] = warp->thread[component][lane];
    } else if (kind == FY_PTX_LANE_INDEX || kind == FY_PTX_LANE_MASK) {
        for (unsigned lane = 0; lane < FY_PTX_LANES; lane++)
            out[lane] = kind == FY_PTX_LANE_INDEX ? lane : lane_mask(lane, component);
    } else {
        fy_ptx_broadcast(out, same_in_all_lanes(warp, kind, component), UINT32_MAX);
    }
}
