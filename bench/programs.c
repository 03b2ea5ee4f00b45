/* Transfers as real programs make them: from many threads, on few cores, after a pause, and beside
 * a kernel. */
#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "bench/transfers.h"

enum {
    THREADS = 4,
    PAUSES = 3
};

static void *transfer_part(void *part)
{
    call_transfer(part);
    return NULL;
}

static void *transfer_raw_part(void *part)
{
    driver_enter();
    call_raw_transfer(part);
    return NULL;
}

static void run_threads(transfer *parts, void *(*body)(void *))
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, body, &parts[i]) != 0)
            die("cannot start a thread");
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void call_threads(void *parts)
{
    run_threads(parts, transfer_part);
}

static void call_raw_threads(void *parts)
{
    run_threads(parts, transfer_raw_part);
}

static void bench_threads(const char *id, bool up)
{
    transfer whole = transfer_of(up, 256 * MIB), parts[THREADS];
    row result = row_start(id, whole.size, "Four threads %s 64 MiB each", direction(up));
    for (size_t i = 0, size = whole.size / THREADS; i < THREADS; i++) {
        parts[i] = (transfer){.up = up, .size = size};
        MUST(ferry_memory_view(whole.device, i * size, (i + 1) * size, &parts[i].device));
        MUST(ferry_memory_view(whole.host, i * size, (i + 1) * size, &parts[i].host));
        MUST(ferry_stream_create(NULL, 0, &parts[i].stream));
    }
    call_threads(parts);
    check_bytes(id, up ? whole.device : whole.host, whole.size);

    contender contenders[] = {{"ferry", call_threads, drain_device, parts, false},
                              {"raw", call_raw_threads, NULL, parts, true}};
    race(&result, contenders, COUNT(contenders), 0.12);
    row_compare(&result, "raw", 1, 0);
    row_finish(&result);
    for (int i = 0; i < THREADS; i++) {
        ferry_release(parts[i].device);
        ferry_release(parts[i].host);
        ferry_release(parts[i].stream);
    }
}

/* As `taskset --all-tasks` does. */
static void confine_threads(const cpu_set_t *cpus)
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        die("cannot list the threads: %s", strerror(errno));
    for (const struct dirent *task; (task = readdir(tasks));)
        if (task->d_name[0] != '.')
            sched_setaffinity((pid_t)strtol(task->d_name, NULL, 10), sizeof *cpus, cpus);
    closedir(tasks);
}

static void bench_two_cores(const char *id, bool up, size_t size)
{
    cpu_set_t all, two;
    CPU_ZERO(&two);
    if (sched_getaffinity(0, sizeof all, &all) != 0)
        die("cannot read the affinity: %s", strerror(errno));
    for (int cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&two) < 2; cpu++)
        if (CPU_ISSET(cpu, &all))
            CPU_SET(cpu, &two);

    row result = row_start(id, size, "On two cores, %s %zu MiB", direction(up), size / MIB);
    transfer state = transfer_of(up, size);
    confine_threads(&two);
    race_transfer(&result, &state, 0.12);
    confine_threads(&all);
    row_compare(&result, "raw", 1, 0);
    row_finish(&result);
}

static double processor_milliseconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec * 1e3 + (double)used.tv_nsec / 1e6;
}

/* The plain call is timed without a pause, which is to its advantage. */
static void bench_idleness(void)
{
    transfer state = transfer_of(true, 16 * MIB);
    row result = row_start("program-idle", state.size, "Upload 16 MiB after a second of idleness");
    double times[PAUSES], busy[PAUSES];
    call_transfer(&state);
    for (int i = 0; i < PAUSES; i++) {
        double before = processor_milliseconds();
        sleep(1);
        busy[i] = processor_milliseconds() - before;
        double start = microseconds();
        call_transfer(&state);
        times[i] = microseconds() - start;
    }
    check_bytes(result.id, state.device, state.size);
    row_enter(&result, "ferry", summarize(times, PAUSES));
    race(&result, &(contender){"raw", call_raw_transfer, NULL, &state, true}, 1, 0.05);
    row_compare(&result, "raw", 1, 0);
    row_at_most(&result, MUST_HOLD, "ms of CPU in the idle second", summarize(busy, PAUSES).median,
                10);
    row_finish(&result);
}

static const char spin_ptx[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                               ".visible .entry spin(.param .u64 nanoseconds) {\n"
                               ".reg .pred %p; .reg .u64 %now, %end;\n"
                               "ld.param.u64 %end, [nanoseconds]; mov.u64 %now, %globaltimer;\n"
                               "add.u64 %end, %end, %now;\n"
                               "AGAIN: mov.u64 %now, %globaltimer;\n"
                               "setp.lt.u64 %p, %now, %end; @%p bra AGAIN; ret; }\n";

typedef struct overlap {
    transfer copy;
    ferry_function *spin;
    ferry_stream *stream;
} overlap;

static void call_spin(void *state)
{
    overlap *self = state;
    MUST(FERRY_LAUNCH(self->spin, FERRY_GRID(64, 256, .stream = self->stream), UINT64_C(8000000)));
}

static void call_both(void *state)
{
    overlap *self = state;
    call_spin(self);
    call_transfer(&self->copy);
}

static void bench_overlap(const char *id, bool up)
{
    FERRY_AUTO ferry_module *module = NULL;
    overlap state = {.copy = transfer_of(up, 256 * MIB)};
    row result =
        row_start(id, 0, "An 8 ms kernel, and on another stream a 256 MiB %s", direction(up));
    MUST(ferry_create_module_ptx(NULL, spin_ptx, &module));
    MUST(ferry_module_get_function(module, "spin", &state.spin));
    MUST(ferry_stream_create(NULL, 0, &state.stream));
    MUST(ferry_stream_create(NULL, 0, &state.copy.stream));

    contender contenders[] = {{"ferry", call_both, drain_device, &state, false},
                              {"kernel", call_spin, drain_device, &state, false},
                              {"transfer", call_transfer, drain_device, &state.copy, false}};
    race_closely(&result, contenders, COUNT(contenders));
    check_bytes(id, up ? state.copy.device : state.copy.host, state.copy.size);
    double kernel = row_speedup(&result, "kernel"), copy = row_speedup(&result, "transfer");
    row_at_least(&result, MUST_HOLD, "of the shorter one hidden",
                 (kernel + copy - 1) / fmin(kernel, copy), 0.8);
    row_finish(&result);
    ferry_release(state.spin);
    ferry_release(state.stream);
    ferry_release(state.copy.stream);
}

void bench_programs(void)
{
    char id[40];
    for (int up = 1; up >= 0; up--) {
        snprintf(id, sizeof id, "program-threads-%s", direction(up));
        if (selected(id))
            bench_threads(id, up);
        for (size_t mib = 16; mib <= 256; mib *= 16) {
            snprintf(id, sizeof id, "program-two-cores-%s-%zum", direction(up), mib);
            if (selected(id))
                bench_two_cores(id, up, mib * MIB);
        }
        snprintf(id, sizeof id, "program-overlap-%s", direction(up));
        if (selected(id))
            bench_overlap(id, up);
    }
    if (selected("program-idle"))
        bench_idleness();
}
