/* The working memory of transfers, seen from outside: the shared pages of the process, which are
 * the pinned ones, and the device's free bytes. */
#include <stdlib.h>
#include <string.h>

#include "bench/bench.h"

enum {
    COLUMNS = 8192,
    ROWS = 8192, /* of float32: 256 MiB */
    TIMES = 10
};

/* The driver maps pinned memory as shared pages, which heaps and stacks are not. */
static double pinned_mib(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        die("cannot read /proc/self/status");
    double kib = 0;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, "RssShmem:", 9) == 0)
            kib = strtod(line + 9, NULL);
    fclose(status);
    return kib / 1024;
}

static double device_mib(void)
{
    size_t free_bytes, total_bytes;
    MUST(ferry_get_memory_info(NULL, &free_bytes, &total_bytes));
    return (double)(total_bytes - free_bytes) / MIB;
}

/* False if pinned_mib() cannot see it. */
static bool bench_pinned_allocation(void)
{
    size_t size = 129 * MIB + 1;
    row result = row_start("memory-pinned", 0, "A pinned allocation of 129 MiB + 1");
    MUST(ferry_trim(NULL));
    double before = pinned_mib();
    FERRY_AUTO ferry_memory *memory = NULL;
    MUST(ferry_memhostalloc(NULL, size, 0, &memory));
    memset(ferry_host_pointer(memory), 1, size);
    double extra = pinned_mib() - before - (double)size / MIB;
    if (extra < 0) {
        puts("\nmemory: not measured, since pinned memory is not counted as shared pages here");
        return false;
    }
    row_at_most(&result, MUST_HOLD, "MiB more than asked", extra, 2);
    row_finish(&result);
    return true;
}

typedef struct round_trip {
    ferry_array *host, *device;
} round_trip;

static void call_round_trip(void *state)
{
    round_trip *self = state;
    MUST(ferry_copy_to_device(self->device, self->host, NULL));
    MUST(ferry_copy_to_host(self->device, self->host, NULL));
}

/* An F-order host array goes into a C-order device array and back. Returns the time. */
static double bench_working_memory(const char *id, const ferry_memory *host, int64_t rows,
                                   double smaller_time)
{
    round_trip state;
    MUST(ferry_array_from_memory(host, 0, ferry_float32, FERRY_SHAPE(rows, COLUMNS), NULL,
                                 FERRY_ORDER_F, NULL, &state.host));
    MUST(ferry_device_array(FERRY_SHAPE(rows, COLUMNS), ferry_float32, NULL, 0, NULL,
                            &state.device));
    size_t bytes = ferry_array_nbytes(state.host);
    row result = row_start(id, 2 * bytes, "F order up into C order and back, %zu MiB", bytes / MIB);

    MUST(ferry_trim(NULL));
    double pinned = pinned_mib(), device = device_mib();
    MUST(ferry_copy_to_device(state.device, state.host, NULL));
    memset(ferry_host_pointer(host), 0, bytes);
    MUST(ferry_copy_to_host(state.device, state.host, NULL));
    check_copy(id, state.host, state.host);
    race(&result, &(contender){"ferry", call_round_trip, NULL, &state, false}, 1, 0.1);
    row_at_most(&result, MUST_HOLD, "MiB pinned", pinned_mib() - pinned, 64);
    row_at_most(&result, MUST_HOLD, "MiB of device scratch", device_mib() - device, 128);

    double time = result.entries[0].time.median;
    if (smaller_time > 0)
        row_at_most(&result, MUST_HOLD, "x the time of a tenth", time / smaller_time, 1.25 * TIMES);
    row_finish(&result);
    ferry_release(state.host);
    ferry_release(state.device);
    return time;
}

void bench_footprint(void)
{
    if (selected("memory") && bench_pinned_allocation()) {
        FERRY_AUTO ferry_memory *host =
            pageable_memory(sizeof(float) * COLUMNS * ROWS * TIMES, true);
        double time = bench_working_memory("memory-working", host, ROWS, 0);
        bench_working_memory("memory-working-tenfold", host, (int64_t)ROWS * TIMES, time);
    }
}
