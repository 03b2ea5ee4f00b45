/* Kernels on the CPU: compiled, interpreted and in PoCL on one thread, and then on more threads. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bench/pocl.h"

enum {
    SAMPLES = 7,
    PRINCIPAL_KERNELS = 5,
    MAX_THREADS = 16
};

typedef struct workload {
    const char *name;
    const char *title;
    int ndim;
    int64_t n;     /* the length of each axis of the inputs */
    int64_t fewer; /* threads than elements, by this factor */
} workload;

static const workload workloads[] = {
    {"saxpy", "saxpy of 4 Mi", 1, 4 << 20, 1},
    {"stencil", "Five-point stencil on 2048 x 2048", 2, 2048, 1},
    {"product", "Tiled matrix product of 512 x 512", 2, 512, 1},
    {"escape", "Escape time on 1024 x 1024, in doubles", 2, 1024, 1},
    {"histogram", "Atomic histogram of 4 Mi", 1, 4 << 20, 1},
    {"block_sums", "Sums of 1 Mi by blocks, in shared memory", 1, 1 << 20, 1},
    {"options", "Option prices of 1 Mi, with the maths library", 1, 1 << 20, 1},
    {"bodies", "Forces among 4,096 bodies", 1, 4096, 1},
    {"rays", "Rays among 32 spheres, 512 x 512", 2, 512, 1},
    {"life", "Game of life on a torus of 1024 x 1024, by columns", 2, 1024, 1},
    {"sparse", "Sparse matrix of 256 Ki rows, times a vector", 1, 4 << 20, 16},
    {"darts", "Monte Carlo with 16 Mi random points", 1, 64 << 10, 1},
};

typedef struct trial {
    const workload *work;
    ferry_kernel *kernel;
    ferry_array *arrays[3];
    unsigned threads[2], block[2];
} trial;

static double processor_microseconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec * 1e6 + (double)used.tv_nsec / 1e3;
}

static double time_of(void (*call)(void *), void *state, double (*clock)(void))
{
    double start = clock();
    call(state);
    return clock() - start;
}

static void make_arrays(const workload *work, ferry_array *out[3])
{
    const int64_t shape[] = {work->n, work->n};
    uint64_t state = 1;
    for (int i = 0; i < 3; i++) {
        bool counts = i == 2 && strcmp(work->name, "histogram") == 0;
        MUST(ferry_zeros(work->ndim, shape, counts ? ferry_int32 : ferry_float32, &out[i]));
        float *values = ferry_array_data(out[i]);
        for (int64_t k = 0, size = i < 2 ? ferry_array_size(out[i]) : 0; k < size; k++)
            values[k] = (float)(next_random(&state) >> 40) * 0x1p-24F;
    }
}

static void run_trial(void *state)
{
    const trial *self = state;
    const ferry_launch_config config = {
        .grid = {self->threads[0] / self->block[0], self->threads[1] / self->block[1], 1},
        .block = {self->block[0], self->block[1], 1}};
    MUST(FERRY_CALL(self->kernel, config, self->arrays[0], self->arrays[1], self->arrays[2]));
    drain_device(NULL);
}

/* The way is read when a module is loaded. */
static trial start_trial(const char *path, const workload *work, ferry_array *const inputs[3],
                         const char *way)
{
    const bool flat = work->ndim == 1;
    trial self = {work,
                  .threads = {(unsigned)(work->n / work->fewer), flat ? 1 : (unsigned)work->n},
                  .block = {flat ? 256 : 16, flat ? 1 : 16}};
    FERRY_AUTO ferry_function *function = NULL;
    setenv("FERRY_CPU_KERNELS", way, 1);
    MUST(ferry_kernel_load(path, work->name, NULL, &self.kernel));
    MUST(ferry_kernel_get_function(self.kernel, 0, &function));
    unsetenv("FERRY_CPU_KERNELS");
    for (size_t i = 0; i < COUNT(self.arrays); i++)
        MUST(ferry_to_device(inputs[i], NULL, &self.arrays[i]));
    return self;
}

static void end_trial(trial *self)
{
    ferry_release(self->kernel);
    for (size_t i = 0; i < COUNT(self->arrays); i++)
        ferry_release(self->arrays[i]);
}

static void check_same_bits(const trial *compiled, const trial *interpreted)
{
    FERRY_AUTO ferry_function *function = NULL;
    const char *reason = NULL;
    bool equal = false;
    MUST(ferry_kernel_get_function(compiled->kernel, 0, &function));
    if (!ferry_function_is_compiled(function, &reason))
        die("%s was interpreted, because %s", compiled->work->name, reason);
    MUST(ferry_array_equal(compiled->arrays[2], interpreted->arrays[2], &equal));
    if (!equal)
        die("%s: the two ways give different results", compiled->work->name);
}

/* PoCL rounds in its own way, which at the edge of a sphere or of the Mandelbrot
 * set changes all. */
static void check_against_pocl(const trial *ours, const pocl_launch *theirs, ferry_array *scratch)
{
    const size_t size = ferry_array_nbytes(scratch);
    float *values = malloc(size);
    if (!values)
        die("out of memory");
    MUST(ferry_copy_to_host(ours->arrays[2], scratch, NULL));
    memcpy(values, ferry_array_data(scratch), size);
    pocl_read_result(theirs, scratch);
    const float *expected = ferry_array_data(scratch);
    const bool are_counts = ferry_array_dtype(scratch) == ferry_int32;
    size_t nonzero = 0, differing = are_counts && memcmp(values, expected, size) != 0;
    for (size_t i = 0; i < size / sizeof *values && !are_counts; i++) {
        nonzero += expected[i] != 0;
        differing += !(fabsf(values[i] - expected[i]) <= 1e-3F * (1 + fabsf(expected[i])));
    }
    free(values);
    if (differing > nonzero / 100)
        die("%s: %zu results differ from PoCL's", ours->work->name, differing);
}

/* Returns ferry's speed over PoCL's, or 0 without PoCL. */
static double bench_one_thread(const char *id, const char *path, const workload *work,
                               bool has_pocl)
{
    row result = row_start(id, 0, "%s: CPU time on one thread", work->title);
    ferry_array *inputs[3];
    make_arrays(work, inputs);
    trial compiled = start_trial(path, work, inputs, "compile");
    trial interpreted = start_trial(path, work, inputs, "interpret");
    pocl_launch peer = {.threads = {compiled.threads[0], compiled.threads[1]},
                        .block = {compiled.block[0], compiled.block[1]}};
    double slow = time_of(run_trial, &interpreted, processor_microseconds);
    run_trial(&compiled);
    check_same_bits(&compiled, &interpreted);
    if (has_pocl) {
        pocl_prepare(&peer, work->name, inputs, (int)work->n);
        pocl_run(&peer);
        check_against_pocl(&compiled, &peer, inputs[2]);
    }

    double ours[SAMPLES], theirs[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        ours[i] = time_of(run_trial, &compiled, processor_microseconds);
        theirs[i] = has_pocl ? time_of(pocl_run, &peer, processor_microseconds) : 0;
    }
    row_enter(&result, "ferry", summarize(ours, SAMPLES));
    row_enter(&result, "interpreter", summarize(&slow, 1));
    if (has_pocl) {
        row_enter(&result, "PoCL", summarize(theirs, SAMPLES));
        pocl_release(&peer);
    }
    row_compare(&result, "interpreter", 1, 0);
    row_compare(&result, "PoCL", 0, 1);
    row_finish(&result);
    end_trial(&compiled);
    end_trial(&interpreted);
    for (size_t i = 0; i < COUNT(inputs); i++)
        ferry_release(inputs[i]);
    return row_speedup(&result, "PoCL");
}

static void bench_threads(const char *id, const char *path, const workload *work, int available)
{
    row result = row_start(id, 0, "%s: wall-clock time by threads", work->title);
    ferry_array *inputs[3];
    make_arrays(work, inputs);
    trial compiled = start_trial(path, work, inputs, "compile");
    for (int threads = 1; threads <= MAX_THREADS && threads <= available; threads *= 2) {
        char name[16];
        snprintf(name, sizeof name, "%d", threads);
        MUST(ferry_set_num_threads(threads));
        race(&result, &(contender){name, run_trial, NULL, &compiled, false}, 1, 0.1);
    }
    row_finish(&result);
    end_trial(&compiled);
    for (size_t i = 0; i < COUNT(inputs); i++)
        ferry_release(inputs[i]);
}

/* Only if every one of them has been timed beside PoCL. */
static void report_mean(const char *id, const double *speedups, size_t count)
{
    double product = 1;
    for (size_t i = 0; i < count; i++)
        product *= speedups[i];
    if (product == 0)
        return;
    row result = row_start(id, 0, "The geometric mean of the first %zu kernels", count);
    row_at_least(&result, MUST_HOLD, "x PoCL", pow(product, 1.0 / (double)count), 0.4);
    row_at_least(&result, GOAL, "x PoCL", pow(product, 1.0 / (double)count), 1);
    row_finish(&result);
}

/* Whether PoCL is there. The first call says so if it is not. */
static bool open_peer(const char *kernels)
{
    static bool has_tried, has_pocl;
    char path[PATH_MAX];
    path_beside(kernels, "cpu_kernels.cl", path);
    if (!has_tried && !(has_pocl = pocl_open(path)))
        puts("\nskipped: PoCL, which is not installed (Debian's pocl-opencl-icd)");
    has_tried = true;
    return has_pocl;
}

void bench_cpu_kernels(const char *kernels)
{
    char path[PATH_MAX], id[40];
    const char *details = NULL;
    const int available = ferry_get_num_threads();
    double speedups[COUNT(workloads)] = {0};
    if (!ferry_cpu_has_compiler(&details)) {
        printf("\nskipped: the cpu-kernel and cpu-threads rows, since %s\n", details);
        return;
    }
    path_beside(kernels, "cpu_kernels.ferry", path);
    MUST(ferry_set_num_threads(1));
    for (size_t i = 0; i < COUNT(workloads); i++) {
        snprintf(id, sizeof id, "cpu-kernel-%s", workloads[i].name);
        if (selected(id))
            speedups[i] = bench_one_thread(id, path, &workloads[i], open_peer(kernels));
    }
    report_mean("cpu-kernel-mean-of-five", speedups, PRINCIPAL_KERNELS);
    report_mean("cpu-kernel-mean-of-all", speedups, COUNT(workloads));
    for (size_t i = 0; i < COUNT(workloads); i++) {
        snprintf(id, sizeof id, "cpu-threads-%s", workloads[i].name);
        if (selected(id))
            bench_threads(id, path, &workloads[i], available);
    }
    MUST(ferry_set_num_threads(0));
}
