/* The back end in use and its devices, chosen by the first call that needs them. */
#ifndef FY_STARTUP_H
#define FY_STARTUP_H

#include "driver/platform/context.h"

typedef struct fy_platform {
    const fy_backend *backend;
    int version;
    int device_count;
    ferry_device devices[FY_MAX_DEVICES];
} fy_platform;

/* Constant once fy_driver_enter() has succeeded. */
extern fy_platform fy_host;

#endif
