#include "base/arithmetic.h"
#include "driver/code/module.h"
#include "driver/platform/platform.h"

enum {
    WARP_SIZE = 32
};

ferry_status ferry_get_active_blocks_per_multiprocessor(const ferry_function *function,
                                                        int block_size, size_t shared, int *out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(function, &fy_function_class);
    FY_REQUIRE(out);
    if (block_size < 1)
        return FY_FAIL(FERRY_VALUE_ERROR, "the block size must be positive, not %d", block_size);
    FERRY_TRY(fy_driver_enter());

    int blocks = 0;
    if (block_size <= fy_function_attribute(function, FERRY_FUNCTION_MAX_THREADS) &&
        shared <= (size_t)fy_function_attribute(function, FERRY_FUNCTION_MAX_DYNAMIC_SHARED))
        FERRY_TRY(fy_module_operations(function->module)
                      ->occupancy(&function->entry->kernel, block_size, shared, &blocks));
    *out = blocks;
    return FERRY_OK;
}

ferry_status ferry_max_cooperative_grid_blocks(const ferry_function *function, int block_size,
                                               size_t shared, int *out)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(ferry_get_active_blocks_per_multiprocessor(function, block_size, shared, out));
    *out *= function->module->multiprocessors;
    return FERRY_OK;
}

ferry_status ferry_get_max_potential_block_size(const ferry_function *function, size_t shared,
                                                int block_size_limit, int *grid_size,
                                                int *block_size)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(function, &fy_function_class);
    FY_REQUIRE(grid_size);
    FY_REQUIRE(block_size);
    if (block_size_limit < 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "the limit must not be negative, and is %d",
                       block_size_limit);

    int size = fy_function_attribute(function, FERRY_FUNCTION_MAX_THREADS);
    if (block_size_limit > 0)
        size = FY_MIN(size, block_size_limit);
    int best_size = 0;
    int best_blocks = 0;
    for (; size > 0; size = (size - 1) / WARP_SIZE * WARP_SIZE) {
        int blocks = 0;
        FERRY_TRY(ferry_max_cooperative_grid_blocks(function, size, shared, &blocks));
        if (blocks * size > best_blocks * best_size) {
            best_size = size;
            best_blocks = blocks;
        }
    }
    if (best_size == 0)
        return FY_FAIL(
            FERRY_CUDA_API_ERROR,
            "no block of %s can have %zu bytes of dynamic shared memory; the limit is %d",
            function->entry->name, shared,
            fy_function_attribute(function, FERRY_FUNCTION_MAX_DYNAMIC_SHARED));
    *grid_size = best_blocks;
    *block_size = best_size;
    return FERRY_OK;
}
