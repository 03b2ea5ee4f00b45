/* The entry points that fy_strided_names lists. */
#include "backend/cuda/kernels/dense_cast.cuh"
#include "backend/cuda/kernels/tile.cuh"
#include "backend/cuda/kernels/walk.cuh"
#include "backend/cuda/kernels/walked_cast.cuh"

#define KERNEL(name, Parameters, body)                             \
    extern "C" __global__ void __launch_bounds__(FY_BLOCK_THREADS) \
        name(const __grid_constant__ Parameters parameters)        \
    {                                                              \
        body(parameters);                                          \
    }

#define FAMILY(name, Parameters, body)           \
    KERNEL(name##_1, Parameters, body<uint8_t>)  \
    KERNEL(name##_2, Parameters, body<uint16_t>) \
    KERNEL(name##_4, Parameters, body<uint32_t>) \
    KERNEL(name##_8, Parameters, body<uint2>)    \
    KERNEL(name##_16, Parameters, body<uint4>)

FAMILY(ferry_walk, fy_walk, copy_box)
FAMILY(ferry_tile, fy_tiling, copy_tile)
FAMILY(ferry_fill, fy_fill, fill_box)
KERNEL(ferry_fill_ragged, fy_fill, fill_ragged_box)
KERNEL(ferry_cast_walk, fy_walked_cast, cast_box)
KERNEL(ferry_cast_tile, fy_tiled_cast, cast_tile)
KERNEL(ferry_cast_dense, fy_dense_cast, cast_dense)
