/* The special registers. */
#include <string.h>
#include <time.h>

#include "ptx/run/machine.h"

typedef enum special {
    THREAD,
    BLOCK_SIZE,
    BLOCK,
    GRID_SIZE,
    LANE,
    LANE_MASK, /* the component is the comparison with the lane's own number */
    WARP,
    SERIAL,
    TIME, /* the component is a shift */
    DYNAMIC_SHARED,
    TOTAL_SHARED,
    ENVIRONMENT,
    CONSTANT
} special;

static const struct {
    const char *name;
    special kind;
    unsigned component;
} specials[] = {
    {"%tid.x", THREAD, 0},
    {"%tid.y", THREAD, 1},
    {"%tid.z", THREAD, 2},
    {"%ntid.x", BLOCK_SIZE, 0},
    {"%ntid.y", BLOCK_SIZE, 1},
    {"%ntid.z", BLOCK_SIZE, 2},
    {"%ctaid.x", BLOCK, 0},
    {"%ctaid.y", BLOCK, 1},
    {"%ctaid.z", BLOCK, 2},
    {"%nctaid.x", GRID_SIZE, 0},
    {"%nctaid.y", GRID_SIZE, 1},
    {"%nctaid.z", GRID_SIZE, 2},
    {"%laneid", LANE, 0},
    {"%lanemask_eq", LANE_MASK, FY_PTX_EQUAL},
    {"%lanemask_lt", LANE_MASK, FY_PTX_LESS},
    {"%lanemask_le", LANE_MASK, FY_PTX_LESS | FY_PTX_EQUAL},
    {"%lanemask_gt", LANE_MASK, FY_PTX_GREATER},
    {"%lanemask_ge", LANE_MASK, FY_PTX_GREATER | FY_PTX_EQUAL},
    {"%warpid", WARP, 0},
    {"%nwarpid", CONSTANT, 64},
    {"%smid", CONSTANT, 0},
    {"%nsmid", CONSTANT, 1},
    {"%gridid", SERIAL, 0},
    {"%clock", TIME, 0},
    {"%clock_hi", TIME, 32},
    {"%clock64", TIME, 0},
    {"%globaltimer", TIME, 0},
    {"%globaltimer_lo", TIME, 0},
    {"%globaltimer_hi", TIME, 32},
    {"%dynamic_smem_size", DYNAMIC_SHARED, 0},
    {"%total_smem_size", TOTAL_SHARED, 0},
    {"%reserved_smem_offset_begin", CONSTANT, FY_PTX_RESERVED_SHARED},
    {"%reserved_smem_offset_0", CONSTANT, FY_PTX_RESERVED_SHARED},
    {"%reserved_smem_offset_1", CONSTANT, FY_PTX_RESERVED_SHARED},
    {"%reserved_smem_offset_end", CONSTANT, FY_PTX_RESERVED_SHARED + FY_PTX_RESERVED_SHARED_BYTES},
    {"%reserved_smem_offset_cap", CONSTANT, FY_PTX_RESERVED_SHARED_BYTES},
    {"%envreg0", CONSTANT, 0},
    {"%envreg1", ENVIRONMENT, 32},
    {"%envreg2", ENVIRONMENT, 0},
};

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

static uint64_t same_in_all_lanes(const fy_ptx_warp *warp, special kind, uint64_t component)
{
    const fy_ptx_grid *grid = warp->block->grid;
    switch (kind) {
    case BLOCK_SIZE:
        return grid->launch->block[component];
    case BLOCK:
        return warp->block->position[component];
    case GRID_SIZE:
        return grid->launch->grid[component];
    case WARP:
        return warp->index;
    case SERIAL:
        return grid->serial;
    case TIME:
        return nanoseconds() >> component;
    case DYNAMIC_SHARED:
        return grid->launch->dynamic_shared;
    case TOTAL_SHARED:
        return grid->shared_bytes;
    case ENVIRONMENT:
        return grid->launch->cooperative ? (uint32_t)(FY_PTX_WORKSPACE >> component) : 0;
    default:
        return component;
    }
}

void fy_ptx_read_special(const fy_ptx_warp *warp, const fy_ptx_operand *operand, uint64_t *out)
{
    special kind = operand->index;
    uint64_t component = operand->value;
    if (kind == THREAD) {
        for (unsigned lane = 0; lane < FY_PTX_LANES; lane++)
            out[lane] = warp->thread[component][lane];
    } else if (kind == LANE || kind == LANE_MASK) {
        for (unsigned lane = 0; lane < FY_PTX_LANES; lane++)
            out[lane] = kind == LANE ? lane : lane_mask(lane, component);
    } else {
        fy_ptx_broadcast(out, same_in_all_lanes(warp, kind, component), UINT32_MAX);
    }
}
