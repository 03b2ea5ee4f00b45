/* The driver that `ferry exec` gives to programs. It takes the CPU back end's settings. */
#include "backend/cpu/operations.h"
#include "compat/cuda/driver.h"
#include "compat/cuda/exec/unsupported.h"

static CUresult configure(void)
{
    static fy_device_info device;
    if (fy_cpu_start(&driver.device_count, &driver.version, &(bool){false}) != FERRY_OK ||
        fy_cpu_describe(0, &device) != FERRY_OK || fy_ptx_read_way(&driver.way) != FERRY_OK) {
        say("%s", ferry_last_error());
        return CUDA_ERROR_INVALID_VALUE;
    }
    adopt_cpu_attributes();
    driver.device_name = device.name;
    driver.memory = device.total_memory;
    driver.peers = true;
    driver.checks = fy_cpu.checks;
    if (fy_cpu.checking) {
        driver.late = true;
        driver.poisoned = SIZE_MAX;
        driver.poison = driver.shared_fill = UINT8_MAX;
    }
    return CUDA_SUCCESS;
}

static entry_point *offer(const char *name, entry_point *found)
{
    return found ? found : refusal_named(name);
}

const driver_flavour flavour = {
    .name = "ferry exec",
    .error_text = "reported by ferry exec, which prints any details on standard error",
    .configure = configure,
    .offer = offer,
};

int refuse_call(const char *name, atomic_flag *said)
{
    if (!atomic_flag_test_and_set(said))
        say("%s is not supported on the CPU", name);
    return CUDA_ERROR_NOT_SUPPORTED;
}
