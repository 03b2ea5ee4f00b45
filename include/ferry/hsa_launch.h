/**
 * HSA's launches, which count work-items and wait when they have no stream. Include <ferry/hsa.h>.
 *
 *     FERRY_HSA_CALL(kernel, FERRY_GRID(1024, 64), x, y)     kernel.configure(1024, 64)(x, y)
 *     FERRY_HSA_CALL(kernel, FERRY_FORALL(n), x, y)          kernel.forall(n)(x, y)
 *     FERRY_HSA_CALL_GROUPS(kernel, FERRY_GRID(16, 64), x)   kernel[16, 64](x)
 */
#ifndef FERRY_HSA_LAUNCH_H
#define FERRY_HSA_LAUNCH_H

#include <ferry/numba.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * ferry_kernel_call(), where `config.grid` counts work-items and `config.block` is the work-group.
 * With no stream it calls ferry_hsa_implicit_sync() first, and waits for the kernel, however long.
 *
 * Exactly that many work-items run, and groups are whole: HsaKernelLaunchError unless the group
 * divides the grid. A forall takes the largest group that does, up to `block.x` or else 64.
 * HsaDriverError for a group or grid beyond the agent's limits, and HsaKernelLaunchError for one
 * beyond the kernel's, whose registers may not suffice. A fault in the kernel is a CudaAPIError.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_kernel_call(const ferry_kernel *self,
                                                           ferry_launch_config config, size_t count,
                                                           const ferry_kernel_arg *args);

/** The same, where `config.grid` counts work-groups. A forall still counts work-items. */
FERRY_API FERRY_CHECKED ferry_status ferry_hsa_kernel_call_groups(const ferry_kernel *self,
                                                                  ferry_launch_config config,
                                                                  size_t count,
                                                                  const ferry_kernel_arg *args);

#ifdef __cplusplus
}
#else

/** FERRY_HSA_CALL(kernel, config, ...): ferry_hsa_kernel_call() with arguments as FERRY_CALL's. */
#define FERRY_HSA_CALL(kernel, ...)                              \
    ferry_hsa_kernel_call((kernel), FERRY_FIRST_(__VA_ARGS__, ), \
                          FERRY_REST_(ferry_kernel_arg, FERRY_KERNEL_ARG, __VA_ARGS__))

/** The same for ferry_hsa_kernel_call_groups(). */
#define FERRY_HSA_CALL_GROUPS(kernel, ...)                              \
    ferry_hsa_kernel_call_groups((kernel), FERRY_FIRST_(__VA_ARGS__, ), \
                                 FERRY_REST_(ferry_kernel_arg, FERRY_KERNEL_ARG, __VA_ARGS__))

#endif

#endif
