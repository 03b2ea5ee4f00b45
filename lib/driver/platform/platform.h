/* The back end in use and its devices, chosen by the first call that needs them. */
#ifndef FY_PLATFORM_H
#define FY_PLATFORM_H

#include "driver/platform/context.h"

typedef struct fy_platform_state {
    const fy_backend *backend;
    int version;
    int device_count;
    ferry_device devices[FY_MAX_DEVICES];
} fy_platform_state;

/* Constant once fy_driver_enter() has succeeded. */
extern fy_platform_state fy_platform;

/* Starts the back end if need be. Refuses a call from a host function or a forked child. */
FERRY_CHECKED ferry_status fy_driver_enter(void);

/* True in a child forked after the back end started. Destructors then leave the driver alone. */
bool fy_driver_is_forked(void);

/* Whether there is a back end, and its memory and streams are CUDA's. */
static inline bool fy_platform_is_cuda(void)
{
    return ferry_is_available() && fy_platform.backend->is_cuda;
}

#endif
