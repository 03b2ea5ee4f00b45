#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ferry.h>

#include "tools/commands.h"

static void print_attribute(const ferry_device *device, const char *label, const char *name)
{
    int value = 0;
    if (ferry_device_attribute(device, name, &value) == FERRY_OK)
        printf("  %-22s%d\n", label, value);
}

static void print_switch(const ferry_device *device, const char *label, const char *name)
{
    int value = 0;
    if (ferry_device_attribute(device, name, &value) == FERRY_OK)
        printf("  %-22s%s\n", label, value ? "on" : "off");
}

/* Another process may hold the device exclusively, which is worth a line but is no failure. */
static void print_memory(const ferry_device *device)
{
    FERRY_AUTO ferry_context *context = NULL;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    if (ferry_device_get_primary_context(device, &context) == FERRY_OK &&
        ferry_get_memory_info(context, &free_bytes, &total_bytes) == FERRY_OK)
        printf("  %-22s%zu MiB free of %zu\n", "memory", free_bytes >> 20, total_bytes >> 20);
    else
        printf("  %-22s%s\n", "memory", ferry_last_error());
}

static ferry_status print_device(int id)
{
    ferry_device *device = NULL;
    int major = 0;
    int minor = 0;
    FERRY_TRY(ferry_get_device(id, &device));
    FERRY_TRY(ferry_device_compute_capability(device, &major, &minor));

    printf("\ndevice %d: %s\n", id, ferry_device_name(device));
    printf("  %-22s%d.%d\n", "compute capability", major, minor);
    printf("  %-22s%s\n", "UUID", ferry_device_uuid(device));
    print_attribute(device, "PCI bus id", "PCI_BUS_ID");
    print_attribute(device, "PCI device id", "PCI_DEVICE_ID");
    print_attribute(device, "multiprocessors", "MULTIPROCESSOR_COUNT");
    print_attribute(device, "FP32/FP64 speed ratio", "SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO");
    print_switch(device, "watchdog", "KERNEL_EXEC_TIMEOUT");
    print_memory(device);
    return FERRY_OK;
}

static void print_cpu_kernels(void)
{
    const char *forced = getenv("FERRY_CPU_KERNELS");
    const char *check = getenv("FERRY_CHECK");
    const char *details = NULL;
    if (check && strcmp(check, "all") == 0)
        puts("kernels: interpreted, since FERRY_CHECK=all");
    else if (!ferry_cpu_has_compiler(&details))
        printf("kernels: interpreted, since %s\n", details);
    else if (forced && *forced)
        printf("kernels: FERRY_CPU_KERNELS=%s; %s\n", forced, details);
    else
        printf("kernels: compiled once that pays; %s\n", details);
}

static ferry_status print_devices(void)
{
    int major = 0;
    int minor = 0;
    int count = 0;
    FERRY_TRY(ferry_driver_get_version(&major, &minor));
    FERRY_TRY(ferry_get_device_count(&count));
    printf("CUDA version: %d.%d\nthreads: %d\ndevices: %d\n", major, minor, ferry_get_num_threads(),
           count);
    for (int id = 0; id < count; id++)
        FERRY_TRY(print_device(id));
    return FERRY_OK;
}

int command_info(int argc, char **argv)
{
    if (argc > 1) {
        fprintf(stderr, "ferry info: unexpected argument '%s'\nusage: ferry info\n", argv[1]);
        return EXIT_USAGE;
    }
    printf("ferry %s\nback end: %s\nreason: %s\n", ferry_version(), ferry_backend_name(),
           ferry_backend_reason());
    if (!ferry_is_available())
        return EXIT_FAILURE;
    if (strcmp(ferry_backend_name(), "cpu") == 0)
        print_cpu_kernels();
    if (print_devices() != FERRY_OK) {
        fprintf(stderr, "%s\n", ferry_last_error());
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
