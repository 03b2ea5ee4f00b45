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

#endif
