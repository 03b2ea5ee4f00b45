/* What FERRY_CHECK=all costs over the plain interpreter, at two sizes ten times apart. The setting
 * is read once, so each trial is a process of its own: this program, with --check-trial. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "bench/bench.h"

enum {
    SAMPLES = 3,
    SIZES = 2
};

/* Kernels of cpu_kernels.py, with the rows and columns of their arrays at the smaller size. */
static const struct workload {
    const char *name;
    int64_t rows, columns; /* no columns: a vector */
} workloads[] = {{"saxpy", 256 << 10, 0},     {"stencil", 256, 1024}, {"product", 128, 128},
                 {"histogram", 256 << 10, 0}, {"escape", 64, 256},    {"block_sums", 128 << 10, 0}};

typedef struct outcome {
    double microseconds;
    double peak_mib, array_mib;
    double sum;
} outcome;

static double processor_microseconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec * 1e6 + (double)used.tv_nsec / 1e3;
}

static double peak_mib(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        die("cannot read /proc/self/status");
    double kib = 0;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, "VmHWM:", 6) == 0)
            kib = strtod(line + 6, NULL);
    fclose(status);
    return kib / 1024;
}

/* Random numbers from 0 to 1, or zeros. */
static ferry_array *make_array(const struct workload *work, int64_t rows, bool is_result)
{
    const bool counts = is_result && strcmp(work->name, "histogram") == 0;
    const int64_t shape[] = {rows, work->columns};
    uint64_t state = 1;
    FERRY_AUTO ferry_array *host = NULL;
    ferry_array *device = NULL;
    MUST(ferry_zeros(work->columns ? 2 : 1, shape, counts ? ferry_int32 : ferry_float32, &host));
    float *values = ferry_array_data(host);
    for (int64_t i = 0; i < ferry_array_size(host) && !is_result; i++)
        values[i] = (float)(next_random(&state) >> 40) * 0x1p-24F;
    MUST(ferry_to_device(host, NULL, &device));
    return device;
}

void run_check_trial(const char *kernels, const char *trial)
{
    const size_t number = strtoul(trial, NULL, 10) % (COUNT(workloads) * SIZES);
    const struct workload *work = &workloads[number / SIZES];
    const int64_t rows = work->rows * (number % SIZES ? 10 : 1);
    const char *slash = strrchr(kernels, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*scpu_kernels.ferry", slash ? (int)(slash + 1 - kernels) : 0,
             kernels);
    FERRY_AUTO ferry_kernel *kernel = NULL;
    FERRY_AUTO ferry_function *function = NULL;
    MUST(ferry_kernel_load(path, work->name, NULL, &kernel));
    MUST(ferry_kernel_get_function(kernel, 0, &function));
    FERRY_AUTO ferry_array *a = make_array(work, rows, false);
    FERRY_AUTO ferry_array *b = make_array(work, rows, false);
    FERRY_AUTO ferry_array *out = make_array(work, rows, true);
    const ferry_launch_config config =
        work->columns ? (ferry_launch_config){.grid = {work->columns / 16, rows / 16, 1},
                                              .block = {16, 16, 1}}
                      : FERRY_GRID(rows / 256, 256);
    const double start = processor_microseconds();
    MUST(FERRY_CALL(kernel, config, a, b, out));
    MUST(ferry_synchronize());
    outcome result = {processor_microseconds() - start, peak_mib(),
                      3.0 * (double)ferry_array_nbytes(a) / MIB, 0};
    FERRY_AUTO ferry_array *host = NULL;
    MUST(ferry_to_host(out, NULL, &host));
    const uint32_t *words = ferry_array_data(host);
    for (int64_t i = 0; i < ferry_array_size(host); i++)
        result.sum += words[i];
    if (fwrite(&result, sizeof result, 1, stdout) != 1)
        die("cannot write the outcome of a trial");
}

static outcome start_trial(const char *kernels, size_t number, const char *check)
{
    char trial[32];
    int ends[2];
    snprintf(trial, sizeof trial, "%zu", number);
    fflush(NULL);
    const pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0)
        die("cannot start a trial");
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        setenv("FERRY_BACKEND", "cpu", 1);
        setenv("FERRY_CPU_KERNELS", "interpret", 1);
        setenv("FERRY_CHECK", check, 1);
        execl("/proc/self/exe", "ferry-bench", "--kernels", kernels, "--check-trial", trial,
              (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    outcome result;
    int status = 0;
    close(ends[1]);
    const ssize_t size = read(ends[0], &result, sizeof result);
    close(ends[0]);
    if (waitpid(child, &status, 0) != child || status != 0 || size != sizeof result)
        die("a trial of %s has failed", workloads[number / SIZES].name);
    return result;
}

/* Returns the memory that the checks add, over that of the arrays. */
static double bench_size(const char *kernels, size_t number, double smaller_share)
{
    char id[40];
    const char *name = workloads[number / SIZES].name;
    snprintf(id, sizeof id, "check-%s-%s", name, number % SIZES ? "large" : "small");
    if (!selected(id))
        return 0;
    outcome plain, checked;
    double times[2][SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        plain = start_trial(kernels, number, "0");
        checked = start_trial(kernels, number, "all");
        times[0][i] = checked.microseconds;
        times[1][i] = plain.microseconds;
    }
    if (plain.sum != checked.sum)
        die("%s: the checks have changed the result", id);
    row result =
        row_start(id, 0, "%s on %.2f MiB with FERRY_CHECK=all: CPU time", name, plain.array_mib);
    const double added = checked.peak_mib - plain.peak_mib;
    row_enter(&result, "ferry", summarize(times[0], SAMPLES));
    row_enter(&result, "interpreter", summarize(times[1], SAMPLES));
    row_hold(&result, "the checks", added);
    row_at_most(&result, MUST_HOLD, "x the interpreter's time",
                1 / row_speedup(&result, "interpreter"), 10);
    if (smaller_share > 0)
        row_at_most(&result, MUST_HOLD, "x the smaller size's memory for each byte",
                    added / plain.array_mib / smaller_share, 1.5);
    row_finish(&result);
    return added / plain.array_mib;
}

void bench_checker(const char *kernels)
{
    for (size_t i = 0; i < COUNT(workloads); i++)
        bench_size(kernels, i * SIZES + 1, bench_size(kernels, i * SIZES, 0));
}
