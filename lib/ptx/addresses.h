/*
 * Where the state spaces lie.
 *
 * Global and constant addresses are generic ones. Shared and local addresses count from 0, and have
 * windows in the generic space where no allocation can be. The parameters of functions are local
 * memory; those of the kernel lie above it, in the same window.
 */
#ifndef FY_PTX_ADDRESSES_H
#define FY_PTX_ADDRESSES_H

#include "ptx/form.h"

#define FY_PTX_SHARED_WINDOW UINT64_C(0xFFFE000000000000)
#define FY_PTX_LOCAL_WINDOW UINT64_C(0xFFFD000000000000)
#define FY_PTX_CODE_WINDOW UINT64_C(0xFFFC000000000000)
#define FY_PTX_WINDOW_SIZE (UINT64_C(1) << 32)
#define FY_PTX_KERNEL_PARAMETERS UINT64_C(0x40000000)

static inline uint64_t fy_ptx_window(fy_ptx_space space)
{
    if (space == FY_PTX_SHARED)
        return FY_PTX_SHARED_WINDOW;
    return space == FY_PTX_LOCAL || space == FY_PTX_PARAM ? FY_PTX_LOCAL_WINDOW : 0;
}

#endif
