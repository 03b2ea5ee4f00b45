#include <inttypes.h>

#include "base/arithmetic.h"
#include "driver/launch/launch.h"

/* These are the same on every CUDA device. */
static const ferry_dim3 max_grid = {INT32_MAX, 65535, 65535};
static const ferry_dim3 max_block = {1024, 1024, 64};

#define DIM_FORMAT "(%" PRId64 ", %" PRId64 ", %" PRId64 ")"
#define DIM_VALUES(dim) (dim).x, (dim).y, (dim).z

ferry_launch_config ferry_grid(ferry_dim3 grid, ferry_dim3 block)
{
    return FERRY_GRID(grid, block);
}

ferry_launch_config ferry_forall(int64_t tasks)
{
    return FERRY_FORALL(tasks);
}

/* Inline, since passing the extents through memory would stall the processor. */
static inline ferry_status take_extent(const char *what, ferry_dim3 dim, ferry_dim3 limit,
                                       unsigned out[3])
{
    if (dim.x < 1 || dim.y < 1 || dim.z < 1)
        return FY_FAIL(FERRY_VALUE_ERROR, "the %s " DIM_FORMAT " has an extent below 1", what,
                       DIM_VALUES(dim));
    if (dim.x > limit.x || dim.y > limit.y || dim.z > limit.z)
        return FY_FAIL(FERRY_CUDA_API_ERROR,
                       "the %s " DIM_FORMAT " is beyond the limit " DIM_FORMAT, what,
                       DIM_VALUES(dim), DIM_VALUES(limit));
    out[0] = (unsigned)dim.x;
    out[1] = (unsigned)dim.y;
    out[2] = (unsigned)dim.z;
    return FERRY_OK;
}

static uint64_t volume(const unsigned extent[3])
{
    return (uint64_t)extent[0] * extent[1] * extent[2];
}

static ferry_status take_block(const ferry_function *function, const ferry_launch_config *config,
                               fy_launch *out)
{
    int max_threads = fy_function_attribute(function, FERRY_FUNCTION_MAX_THREADS);
    ferry_dim3 block = config->block;
    if (config->forall)
        block = FERRY_DIM(block.x != 0 ? block.x : max_threads);
    FERRY_TRY(take_extent("block", block, max_block, out->block));
    if (volume(out->block) > (uint64_t)max_threads)
        return FY_FAIL(FERRY_CUDA_API_ERROR,
                       "the block " DIM_FORMAT " has %" PRIu64 " threads; the limit for %s is %d",
                       DIM_VALUES(block), volume(out->block), function->entry->name, max_threads);

    int max_shared = fy_function_attribute(function, FERRY_FUNCTION_MAX_DYNAMIC_SHARED);
    if (config->shared > (size_t)max_shared)
        return FY_FAIL(FERRY_CUDA_API_ERROR,
                       "%zu bytes of dynamic shared memory are asked for; the limit for %s is %d",
                       config->shared, function->entry->name, max_shared);
    out->shared = (unsigned)config->shared;
    return FERRY_OK;
}

static ferry_status take_grid(const ferry_launch_config *config, fy_launch *out)
{
    if (!config->forall)
        return take_extent("grid", config->grid, max_grid, out->grid);
    int64_t tasks = config->grid.x;
    if (tasks < 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "forall cannot have %" PRId64 " tasks", tasks);
    if (tasks == 0)
        return FERRY_OK;
    return take_extent("grid", FERRY_DIM(fy_divide_up(tasks, out->block[0])), max_grid, out->grid);
}

static ferry_status check_residency(const ferry_function *function, const fy_launch *launch)
{
    int limit = 0;
    FERRY_TRY(ferry_max_cooperative_grid_blocks(function, (int)volume(launch->block),
                                                launch->shared, &limit));
    if (volume(launch->grid) <= (uint64_t)limit)
        return FERRY_OK;
    return FY_FAIL(FERRY_CUDA_API_ERROR,
                   "a cooperative grid of %" PRIu64
                   " blocks is too large; the limit for %s with this block is %d",
                   volume(launch->grid), function->entry->name, limit);
}

ferry_status fy_launch_configure(const ferry_function *function, const ferry_launch_config *config,
                                 fy_launch *out)
{
    FY_REQUIRE_FLAGS(config->flags, FERRY_COOPERATIVE);
    if (config->reserved)
        return FY_FAIL(FERRY_VALUE_ERROR, "the configuration's reserved member is not NULL");
    *out = (fy_launch){.cooperative = config->flags & FERRY_COOPERATIVE};
    FERRY_TRY(take_block(function, config, out));
    FERRY_TRY(take_grid(config, out));
    return out->cooperative ? check_residency(function, out) : FERRY_OK;
}
