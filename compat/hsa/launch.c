#include <inttypes.h>

#include "base/arithmetic.h"
#include "compat/hsa/agent.h"
#include "compat/numba/kernel.h"

enum {
    FORALL_GROUP = 64
};

static ferry_status check_limit(const ferry_device *device, const char *attribute, int64_t value,
                                const char *what)
{
    int limit = 0;
    FERRY_TRY(ferry_device_attribute(device, attribute, &limit));
    if (value <= limit)
        return FERRY_OK;
    return FY_FAIL(FERRY_HSA_DRIVER_ERROR, "%" PRId64 " %s exceed the agent's limit of %d", value,
                   what, limit);
}

static ferry_status check_group(const ferry_device *device, ferry_dim3 group)
{
    FERRY_TRY(check_limit(device, "MAX_BLOCK_DIM_X", group.x, "work-items along a group's x"));
    FERRY_TRY(check_limit(device, "MAX_BLOCK_DIM_Y", group.y, "work-items along a group's y"));
    FERRY_TRY(check_limit(device, "MAX_BLOCK_DIM_Z", group.z, "work-items along a group's z"));
    if (group.x < 1 || group.y < 1 || group.z < 1)
        return FERRY_OK;
    return check_limit(device, "MAX_THREADS_PER_BLOCK", group.x * group.y * group.z,
                       "work-items in a group");
}

/* A refused launch is looked at again, to give it HSA's class of error. */
static ferry_status reclassify(ferry_launch_config config)
{
    ferry_device *device = fy_hsa_stream_device(config.stream);
    if (!device)
        FERRY_TRY(ferry_get_current_device(&device));
    FERRY_TRY(check_group(device, config.block));
    FERRY_TRY(check_limit(device, "MAX_GRID_DIM_X", config.grid.x, "groups along x"));
    FERRY_TRY(check_limit(device, "MAX_GRID_DIM_Y", config.grid.y, "groups along y"));
    FERRY_TRY(check_limit(device, "MAX_GRID_DIM_Z", config.grid.z, "groups along z"));
    return FERRY_HSA_KERNEL_LAUNCH_ERROR;
}

/* CUDA would round a forall up, but kernels written for HSA need not check their index. What is
 * empty or negative stays a forall, and gets the ordinary treatment. */
static ferry_launch_config exact_forall(ferry_launch_config config)
{
    int64_t items = config.grid.x;
    if (items < 1 || config.block.x < 0)
        return config;
    int64_t group = FY_MIN(items, config.block.x ? config.block.x : FORALL_GROUP);
    /* No device takes such a group, and it is left to be refused. */
    while (group <= UINT16_MAX && items % group != 0)
        group--;
    config.forall = false;
    config.grid = FERRY_DIM(items / group);
    config.block = FERRY_DIM(group);
    return config;
}

ferry_status ferry_hsa_kernel_call_groups(const ferry_kernel *self, ferry_launch_config config,
                                          size_t count, const ferry_kernel_arg *args)
{
    FY_PUBLIC_CALL();
    if (config.forall)
        config = exact_forall(config);
    if (!config.stream)
        FERRY_TRY(ferry_hsa_implicit_sync());
    bool misconfigured = false;
    ferry_status status = fy_kernel_call(self, &config, count, args, &misconfigured);
    if (status == FERRY_CUDA_API_ERROR && misconfigured)
        return reclassify(config);
    return status != FERRY_OK || config.stream ? status : ferry_stream_synchronize(NULL);
}

/* An extent below 1 is left for the launch to refuse. */
static ferry_status count_groups(int64_t *items, int64_t group, char axis)
{
    if (*items < 1 || group < 1)
        return FERRY_OK;
    if (*items % group != 0)
        return FY_FAIL(FERRY_HSA_KERNEL_LAUNCH_ERROR,
                       "%" PRId64 " work-items along %c are no whole number of groups of %" PRId64,
                       *items, axis, group);
    *items /= group;
    return FERRY_OK;
}

ferry_status ferry_hsa_kernel_call(const ferry_kernel *self, ferry_launch_config config,
                                   size_t count, const ferry_kernel_arg *args)
{
    FY_PUBLIC_CALL();
    if (!config.forall) {
        FERRY_TRY(count_groups(&config.grid.x, config.block.x, 'x'));
        FERRY_TRY(count_groups(&config.grid.y, config.block.y, 'y'));
        FERRY_TRY(count_groups(&config.grid.z, config.block.z, 'z'));
    }
    return ferry_hsa_kernel_call_groups(self, config, count, args);
}
