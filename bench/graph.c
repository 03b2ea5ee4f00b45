/* A time-stepping loop as a graph, beside the same launches and the driver's own graph. */
#include "bench/bench.h"

enum {
    SIDE = 128,
    BLOCK = 16,
    STEPS = 100,
    ARRAY_PARAMETERS = 9 /* meminfo, parent, size, item size, data, two extents and two strides */
};

typedef struct plate {
    ferry_kernel *stencil;
    ferry_stream *stream;
    ferry_array *heat[2];
    ferry_graph *graph;
} plate;

/* It is cold, but for its first row. */
static void reset(plate *self)
{
    for (size_t i = 0; i < COUNT(self->heat); i++) {
        MUST(ferry_array_fill(self->heat[i], FERRY_VALUE(0), NULL));
        MUST(ferry_array_setslice(self->heat[i], FERRY_TEXT_KEY("0"), FERRY_VALUE(1), NULL));
    }
}

static plate plate_open(const char *kernels)
{
    plate self = {0};
    MUST(ferry_kernel_load(kernels, "stencil", NULL, &self.stencil));
    MUST(ferry_stream_create(NULL, 0, &self.stream));
    for (size_t i = 0; i < COUNT(self.heat); i++)
        MUST(ferry_device_zeros(FERRY_SHAPE(SIDE, SIDE), ferry_float32, NULL, &self.heat[i]));
    return self;
}

static void plate_close(plate *self)
{
    ferry_release(self->graph);
    ferry_release(self->heat[0]);
    ferry_release(self->heat[1]);
    ferry_release(self->stream);
    ferry_release(self->stencil);
}

static void launch_steps(void *state)
{
    const plate *self = state;
    ferry_launch_config config = FERRY_GRID(FERRY_DIM(SIDE / BLOCK, SIDE / BLOCK),
                                            FERRY_DIM(BLOCK, BLOCK), .stream = self->stream);
    for (int step = 0; step < STEPS; step++)
        MUST(FERRY_CALL(self->stencil, config, self->heat[step % 2], self->heat[1 - step % 2]));
}

static void replay_steps(void *state)
{
    const plate *self = state;
    MUST(ferry_graph_launch(self->graph, self->stream));
}

/* The driver's graph of the same launches, on the same arrays. */
static void *capture_steps(const plate *self)
{
    FERRY_AUTO ferry_function *function = NULL;
    MUST(ferry_kernel_get_function(self->stencil, 0, &function));
    uint64_t values[2][ARRAY_PARAMETERS];
    void *parameters[2][2 * ARRAY_PARAMETERS];
    for (size_t i = 0; i < 2; i++) {
        uint64_t data = (uintptr_t)ferry_array_device_pointer(self->heat[i]);
        const uint64_t array[] = {0, 0, (uint64_t)SIDE * SIDE, 4, data, SIDE, SIDE, 4UL * SIDE, 4};
        for (size_t k = 0; k < ARRAY_PARAMETERS; k++) {
            values[i][k] = array[k];
            parameters[i][k] = parameters[1 - i][ARRAY_PARAMETERS + k] = &values[i][k];
        }
    }
    raw_kernel steps[STEPS];
    for (size_t step = 0; step < STEPS; step++)
        steps[step] = (raw_kernel){ferry_function_handle(function), parameters[step % 2], NULL};
    return raw_graph_create(steps, STEPS, SIDE / BLOCK, BLOCK);
}

static ferry_array *result_of(plate *self, void (*run)(void *state))
{
    ferry_array *heat;
    reset(self);
    run(self);
    MUST(ferry_to_host(self->heat[0], NULL, &heat));
    return heat;
}

void bench_graph(const char *kernels)
{
    if (!on_gpu() || !selected("graph"))
        return;
    row result = row_start("graph", 0, "100 stencil steps on 128 x 128, as a graph");
    plate self = plate_open(kernels);
    MUST(ferry_graph_begin(self.stream));
    launch_steps(&self);
    MUST(ferry_graph_end(self.stream, &self.graph));

    FERRY_AUTO ferry_array *launched = result_of(&self, launch_steps);
    FERRY_AUTO ferry_array *replayed = result_of(&self, replay_steps);
    bool same;
    MUST(ferry_allclose(replayed, launched, 0, 0, &same));
    if (!same)
        die("graph: the replay's result is wrong");

    void *raw = capture_steps(&self);
    contender contenders[] = {{"ferry", replay_steps, drain_device, &self, false},
                              {"launches", launch_steps, drain_device, &self, false},
                              {"raw", raw_graph_launch, raw_drain, raw, true}};
    race(&result, contenders, COUNT(contenders), 0.2);
    raw_graph_destroy(raw);
    plate_close(&self);
    row_compare(&result, "raw", 0.95, 1);
    row_finish(&result);
}
