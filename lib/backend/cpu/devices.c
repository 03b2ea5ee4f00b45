/* The devices that the CPU back end presents, and its settings from the environment. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/cpu/operations.h"
#include "backend/cpu/scheduler.h"
#include "base/arithmetic.h"

enum {
    CUDA_VERSION_UNDERSTOOD = 13000,
    CAPABILITY_MAJOR = 8,
    CAPABILITY_MINOR = 0
};

fy_cpu_settings fy_cpu;

/* The limits are those of a small GPU of that capability, so that what runs here runs on one. */
static const struct {
    const char *name;
    int value;
} attributes[] = {
    {"MAX_THREADS_PER_BLOCK", 1024},
    {"MAX_BLOCK_DIM_X", 1024},
    {"MAX_BLOCK_DIM_Y", 1024},
    {"MAX_BLOCK_DIM_Z", 64},
    {"MAX_GRID_DIM_X", INT32_MAX},
    {"MAX_GRID_DIM_Y", 65535},
    {"MAX_GRID_DIM_Z", 65535},
    {"MAX_SHARED_MEMORY_PER_BLOCK", 49152},
    {"MAX_SHARED_MEMORY_PER_BLOCK_OPTIN", 166912},
    {"MAX_SHARED_MEMORY_PER_MULTIPROCESSOR", 167936},
    {"RESERVED_SHARED_MEMORY_PER_BLOCK", 1024},
    {"TOTAL_CONSTANT_MEMORY", 65536},
    {"MAX_REGISTERS_PER_BLOCK", 65536},
    {"MAX_REGISTERS_PER_MULTIPROCESSOR", 65536},
    {"MAX_THREADS_PER_MULTIPROCESSOR", 2048},
    {"MAX_BLOCKS_PER_MULTIPROCESSOR", 32},
    {"MULTIPROCESSOR_COUNT", 16},
    {"WARP_SIZE", 32},
    {"MAX_PITCH", INT32_MAX},
    {"COMPUTE_CAPABILITY_MAJOR", CAPABILITY_MAJOR},
    {"COMPUTE_CAPABILITY_MINOR", CAPABILITY_MINOR},
    {"COMPUTE_MODE", 0},
    {"KERNEL_EXEC_TIMEOUT", 0},
    {"SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO", 1},
    {"INTEGRATED", 0},
    {"ECC_ENABLED", 0},
    {"TCC_DRIVER", 0},
    {"MULTI_GPU_BOARD", 0},
    {"PCI_DOMAIN_ID", 0},
    {"PCI_DEVICE_ID", 0},
    {"ASYNC_ENGINE_COUNT", 2},
    {"GPU_OVERLAP", 1},
    {"CONCURRENT_KERNELS", 1},
    {"COOPERATIVE_LAUNCH", 1},
    {"CAN_MAP_HOST_MEMORY", 1},
    {"CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM", 1},
    {"HOST_REGISTER_SUPPORTED", 1},
    {"READ_ONLY_HOST_REGISTER_SUPPORTED", 1},
    {"UNIFIED_ADDRESSING", 1},
    {"MANAGED_MEMORY", 1},
    {"CONCURRENT_MANAGED_ACCESS", 1},
    {"PAGEABLE_MEMORY_ACCESS", 0},
};

/* A whole number, perhaps with K, M or G after it. `*value` stays if the variable is unset. */
static ferry_status read_setting(const char *name, uint64_t lowest, uint64_t highest,
                                 uint64_t *value)
{
    static const char suffixes[] = "KMG";
    const char *text = getenv(name);
    if (!text || !*text)
        return FERRY_OK;
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    bool valid = isdigit((unsigned char)*text) && errno == 0;
    const char *suffix = *end ? strchr(suffixes, toupper((unsigned char)*end)) : NULL;
    if (suffix) {
        valid = valid && FY_MUL_FITS(number, FY_KIB << 10 * (suffix - suffixes), &number);
        end++;
    }
    if (!valid || *end || number < lowest || number > highest)
        return FY_FAIL(FERRY_VALUE_ERROR, "%s is \"%s\", but must be a number from %ju to %ju",
                       name, text, (uintmax_t)lowest, (uintmax_t)highest);
    *value = number;
    return FERRY_OK;
}

ferry_status fy_cpu_start(int *device_count, int *version, bool *absent)
{
    uint64_t count = 1;
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    fy_check_level checks = FY_CHECK_BOUNDS;
    *absent = false;
    FERRY_TRY(read_setting("FERRY_CPU_DEVICES", 1, FY_MAX_DEVICES, &count));
    FERRY_TRY(read_setting("FERRY_CPU_MEMORY", 1, PTRDIFF_MAX / 2, &memory));
    FERRY_TRY(fy_read_check_level(&checks));
    fy_cpu = (fy_cpu_settings){(int)count, memory, checks >= FY_CHECK_POISON, checks};
    fy_cpu_scheduler_start();
    *device_count = fy_cpu.device_count;
    *version = CUDA_VERSION_UNDERSTOOD;
    return FERRY_OK;
}

ferry_status fy_cpu_describe(int device, fy_device_info *out)
{
    *out = (fy_device_info){
        .name = "ferry CPU device",
        .uuid = "ferry-cpu",
        .major = CAPABILITY_MAJOR,
        .minor = CAPABILITY_MINOR,
        .total_memory = fy_cpu.memory,
    };
    out->uuid[sizeof out->uuid - 1] = (unsigned char)device;
    return FERRY_OK;
}

ferry_status fy_cpu_attribute(int device, const char *name, int *out)
{
    if (strcmp(name, "PCI_BUS_ID") == 0) {
        *out = device;
        return FERRY_OK;
    }
    for (size_t i = 0; i < FY_COUNT(attributes); i++) {
        if (strcmp(name, attributes[i].name) == 0) {
            *out = attributes[i].value;
            return FERRY_OK;
        }
    }
    return FY_FAIL(FERRY_ATTRIBUTE_ERROR, "a CPU device has no attribute %s", name);
}
