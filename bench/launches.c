/* The cost of a launch on the GPU, and the speed of the interpreter without one. */
#include <pthread.h>

#include "bench/bench.h"

/* z[tid] = x[tid] + y[tid], as CUDA C would take its arguments. */
static const char add_pointers[] =
    ".version 7.0\n.target sm_70\n.address_size 64\n"
    ".visible .entry add(.param .u64 x, .param .u64 y, .param .u64 z) {\n"
    ".reg .b32 %i; .reg .f32 %a, %b; .reg .b64 %p;\n"
    "mov.u32 %i, %tid.x;\n"
    "ld.param.u64 %p, [x]; mad.wide.u32 %p, %i, 4, %p; ld.f32 %a, [%p];\n"
    "ld.param.u64 %p, [y]; mad.wide.u32 %p, %i, 4, %p; ld.f32 %b, [%p];\n"
    "add.f32 %a, %a, %b;\n"
    "ld.param.u64 %p, [z]; mad.wide.u32 %p, %i, 4, %p; st.f32 [%p], %a;\n"
    "ret; }\n";

enum {
    ARRAY_PARAMETERS = 7, /* meminfo, parent, size, item size, data, extent and stride */
    DATA_PARAMETER = 4,
    THREADS = 4,
    THREAD_LAUNCHES = 1000,
    SAXPY_THREADS = 1 << 20
};

typedef struct launch_state {
    ferry_kernel *kernel;
    ferry_function *function;
    ferry_array *arrays[3];
    ferry_stream *stream;
    int calls;
} launch_state;

/* The first array counts from 0, and the others are zeros. */
static launch_state prepare(int64_t size)
{
    launch_state state = {0};
    MUST(ferry_stream_create(NULL, 0, &state.stream));
    for (size_t i = 0; i < COUNT(state.arrays); i++) {
        FERRY_AUTO ferry_array *host = NULL;
        MUST(i == 0 ? ferry_arange(0, (double)size, 1, ferry_float32, &host)
                    : ferry_zeros(1, &size, ferry_float32, &host));
        MUST(ferry_to_device(host, NULL, &state.arrays[i]));
    }
    return state;
}

/* Checks that `array` is `factor` times the first array, and releases everything. */
static void conclude(const row *result, launch_state *state, const ferry_array *array, int factor)
{
    FERRY_AUTO ferry_array *expected = NULL;
    bool close;
    MUST(ferry_arange(0, (double)(ferry_array_size(array) * factor), factor, ferry_float32,
                      &expected));
    MUST(ferry_allclose(array, expected, 1e-4, 0, &close));
    if (!close)
        die("%s: the kernel's result is wrong", result->id);

    for (size_t i = 0; i < COUNT(state->arrays); i++)
        ferry_release(state->arrays[i]);
    ferry_release(state->kernel);
    ferry_release(state->function);
    ferry_release(state->stream);
}

static void call_kernel(void *state)
{
    launch_state *self = state;
    MUST(FERRY_CALL(self->kernel, FERRY_GRID(1, LAUNCH_THREADS, .stream = self->stream),
                    self->arrays[0], self->arrays[1], self->arrays[2]));
}

static void call_function(void *state)
{
    launch_state *self = state;
    MUST(FERRY_LAUNCH(self->function, FERRY_GRID(1, LAUNCH_THREADS, .stream = self->stream),
                      self->arrays[0], self->arrays[1], self->arrays[2]));
}

typedef struct raw_arguments {
    uint64_t values[3 * ARRAY_PARAMETERS];
    void *parameters[3 * ARRAY_PARAMETERS];
} raw_arguments;

/* The raw launch works on the destination buffer, so that only ferry's writes the result. */
static raw_kernel lay_out(raw_arguments *self, const launch_state *state, bool numba)
{
    uint64_t data = (uintptr_t)address_of(destination_buffer(ON_DEVICE));
    for (size_t i = 0; i < COUNT(self->values); i++) {
        self->values[i] = !numba || i % ARRAY_PARAMETERS == DATA_PARAMETER ? data : LAUNCH_THREADS;
        self->parameters[i] = &self->values[i];
    }
    return (raw_kernel){.function = ferry_function_handle(state->function),
                        .parameters = self->parameters};
}

static void race_launches(row *result, launch_state *state, bool numba)
{
    raw_arguments arguments;
    raw_kernel raw = lay_out(&arguments, state, numba);
    contender contenders[] = {
        {"ferry", numba ? call_kernel : call_function, drain_device, state, false},
        {"raw", raw_launch, raw_drain, &raw, true}};
    race_closely(result, contenders, COUNT(contenders));
    conclude(result, state, state->arrays[2], 1);
    row_compare(result, "raw", 0.9, 0.98);
}

static void bench_numba_launch(const char *kernels)
{
    row result = row_start("launch-arrays", 0, "Launch with three arrays, checked");
    launch_state state = prepare(LAUNCH_THREADS);
    MUST(ferry_kernel_load(kernels, "add", NULL, &state.kernel));
    MUST(ferry_kernel_get_function(state.kernel, 0, &state.function));
    race_launches(&result, &state, true);
    peers_race(&result, "\"work\": \"launch\"");
    row_finish(&result);
}

static void bench_default_launch(const char *kernels)
{
    row result = row_start("launch-default", 0, "The same with no stream");
    launch_state state = prepare(LAUNCH_THREADS);
    MUST(ferry_kernel_load(kernels, "add", NULL, &state.kernel));
    MUST(ferry_kernel_get_function(state.kernel, 0, &state.function));
    launch_state plain = state;
    plain.stream = NULL;
    raw_arguments arguments;
    raw_kernel raw = lay_out(&arguments, &state, true);
    contender contenders[] = {{"ferry", call_kernel, drain_device, &plain, false},
                              {"stream", call_kernel, drain_device, &state, false},
                              {"raw", raw_launch_without_stream, raw_drain, &raw, true}};
    race_closely(&result, contenders, COUNT(contenders));
    conclude(&result, &state, state.arrays[2], 1);
    row_compare(&result, "stream", 0.97, 0);
    row_compare(&result, "raw", 0, 0.98);
    row_finish(&result);
}

typedef struct checked_step {
    launch_state state;
    raw_kernel raw;
    raw_copy copy;
    float value;
} checked_step;

static void launch_and_read(void *step)
{
    checked_step *self = step;
    call_kernel(&self->state);
    MUST(ferry_array_get(self->state.arrays[2], FERRY_AT(5), NULL, FERRY_INTO(self->value)));
}

static void raw_launch_and_read(void *step)
{
    checked_step *self = step;
    raw_launch_without_stream(&self->raw);
    raw_download(&self->copy);
}

/* As a loop does that runs until a flag on the device says to stop. */
static void bench_launch_and_read(const char *kernels)
{
    row result = row_start("launch-read", 0, "A launch with no stream, then one element read");
    checked_step step = {.state = prepare(LAUNCH_THREADS)};
    ferry_clear(&step.state.stream);
    MUST(ferry_kernel_load(kernels, "add", NULL, &step.state.kernel));
    MUST(ferry_kernel_get_function(step.state.kernel, 0, &step.state.function));
    raw_arguments arguments;
    float plain;
    step.raw = lay_out(&arguments, &step.state, true);
    step.copy = (raw_copy){&plain, address_of(destination_buffer(ON_DEVICE)), sizeof plain};
    contender contenders[] = {{"ferry", launch_and_read, NULL, &step, false},
                              {"raw", raw_launch_and_read, NULL, &step, true}};
    race_closely(&result, contenders, COUNT(contenders));
    if (step.value != 5)
        die("%s: read %g, not 5", result.id, step.value);
    conclude(&result, &step.state, step.state.arrays[2], 1);
    row_compare(&result, "raw", 0, 1);
    row_finish(&result);
}

typedef struct launcher {
    launch_state state;
    raw_kernel raw;
    bool by_driver;
    pthread_t thread;
} launcher;

static void *launch_many(void *argument)
{
    launcher *self = argument;
    if (self->by_driver)
        driver_enter();
    for (int i = 0; i < THREAD_LAUNCHES; i++) {
        if (self->by_driver)
            raw_launch(&self->raw);
        else
            call_kernel(&self->state);
    }
    return NULL;
}

static double time_threads(launcher *launchers, bool by_driver)
{
    double start = microseconds();
    for (launcher *each = launchers; each < launchers + THREADS; each++) {
        each->by_driver = by_driver;
        if (pthread_create(&each->thread, NULL, launch_many, each) != 0)
            die("cannot start a thread");
    }
    for (launcher *each = launchers; each < launchers + THREADS; each++)
        pthread_join(each->thread, NULL);
    drain_device(NULL);
    return (microseconds() - start) / (THREADS * THREAD_LAUNCHES);
}

static void bench_threads(const char *kernels)
{
    row result = row_start("launch-threads", 0, "The same from four threads, on their own streams");
    FERRY_AUTO ferry_kernel *kernel = NULL;
    MUST(ferry_kernel_load(kernels, "add", NULL, &kernel));
    launcher launchers[THREADS];
    raw_arguments arguments;
    for (launcher *each = launchers; each < launchers + THREADS; each++) {
        each->state = prepare(LAUNCH_THREADS);
        each->state.kernel = ferry_retain(kernel);
        MUST(ferry_kernel_get_function(kernel, 0, &each->state.function));
        each->raw = lay_out(&arguments, &each->state, true);
        each->raw.stream = raw_stream_create();
    }
    double samples[2][15];
    for (size_t i = 0; i < 2 * COUNT(samples[0]); i++)
        samples[i % 2][i / 2] = time_threads(launchers, i % 2);
    row_enter(&result, "ferry", summarize(samples[0], COUNT(samples[0])));
    row_enter(&result, "raw", summarize(samples[1], COUNT(samples[1])));
    for (launcher *each = launchers; each < launchers + THREADS; each++) {
        conclude(&result, &each->state, each->state.arrays[2], 1);
        raw_stream_destroy(each->raw.stream);
    }
    row_compare(&result, "raw", 0.9, 0.98);
    row_finish(&result);
}

static void bench_plain_launch(void)
{
    row result = row_start("launch-pointers", 0, "Launch with three pointers, checked");
    launch_state state = prepare(LAUNCH_THREADS);
    FERRY_AUTO ferry_module *module = NULL;
    MUST(ferry_create_module_ptx(NULL, add_pointers, &module));
    MUST(ferry_module_get_function(module, "add", &state.function));
    race_launches(&result, &state, false);
    row_finish(&result);
}

static void call_saxpy(void *state)
{
    launch_state *self = state;
    MUST(FERRY_CALL(self->kernel, FERRY_GRID(SAXPY_THREADS / 256, 256, .stream = self->stream),
                    2.0F, self->arrays[0], self->arrays[1]));
    self->calls++;
}

static void bench_saxpy(const char *kernels)
{
    row result = row_start("cpu-saxpy", 0, "A saxpy kernel, for each 2^20 threads");
    launch_state state = prepare(SAXPY_THREADS);
    MUST(ferry_kernel_load(kernels, "saxpy", NULL, &state.kernel));
    race(&result, &(contender){"ferry", call_saxpy, drain_device, &state, false}, 1, 0.6);
    conclude(&result, &state, state.arrays[1], 2 * state.calls);
    peers_race(&result, "\"work\": \"saxpy\"");
    row_compare(&result, "simulator", 500, 0);
    row_finish(&result);
}

void bench_launches(const char *kernels)
{
    if (on_gpu() && selected("launch-arrays"))
        bench_numba_launch(kernels);
    if (on_gpu() && selected("launch-default"))
        bench_default_launch(kernels);
    if (on_gpu() && selected("launch-threads"))
        bench_threads(kernels);
    if (on_gpu() && selected("launch-pointers"))
        bench_plain_launch();
    if (on_gpu() && selected("launch-read"))
        bench_launch_and_read(kernels);
    if (!on_gpu() && selected("cpu-saxpy"))
        bench_saxpy(kernels);
}
