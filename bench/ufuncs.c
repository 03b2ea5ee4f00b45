/* Ufuncs and a reducer of ufuncs.py. Most calls make a new result, as `a + b` does. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "bench/bench.h"

enum {
    SIDE = 8192,
    PERIOD = 251, /* of the inputs' values; a prime, so that rows differ */
    CHECKED = 300
};

typedef struct workload {
    const char *id, *title, *function;
    int64_t rows, columns;
    const char *second; /* "same", "row" or "transposed"; "" for a function of one array */
    double must, goal;
    bool on_host;
    bool given; /* the result is made once, and written again */
} workload;

typedef struct application {
    ferry_kernel *kernel;
    ferry_stream *stream;
    ferry_array *operands[2], *result;
    bool given;
    float value;
} application;

static float value_at(int which, int64_t position)
{
    return (float)((position * (which + 1)) % PERIOD);
}

static ferry_array *make_operand(const workload *work, int which)
{
    ferry_array *array = NULL;
    MUST(ferry_host_array(FERRY_SHAPE(work->rows, work->columns), ferry_float32, NULL, 0, &array));
    float *data = ferry_array_data(array);
    for (int64_t i = 0; i < work->rows * work->columns; i++)
        data[i] = value_at(which, i);
    if (!work->on_host)
        MUST(FERRY_REPLACE(array, ferry_to_device, array, NULL));
    if (work->rows == 1 || (which == 1 && strcmp(work->second, "row") == 0))
        MUST(FERRY_REPLACE(array, ferry_array_index, array, "0"));
    else if (which == 1 && strcmp(work->second, "transposed") == 0)
        MUST(FERRY_REPLACE(array, ferry_array_transpose, array, 0, NULL));
    return array;
}

static void call_ufunc(void *state)
{
    application *self = state;
    const ferry_value inputs[] = {FERRY_VALUE(self->operands[0]), FERRY_VALUE(self->operands[1])};
    if (!self->given)
        ferry_clear(&self->result);
    MUST(ferry_kernel_apply(self->kernel, self->operands[1] ? 2 : 1, inputs, self->stream, 1,
                            &self->result));
}

static void call_reducer(void *state)
{
    application *self = state;
    MUST(ferry_kernel_reduce(self->kernel, FERRY_VALUES(self->operands[0]), self->stream,
                             FERRY_INTO(self->value)));
}

static double expected_at(const workload *work, int64_t position)
{
    double sum = 0;
    if (!*work->second) {
        bool is_norm = strcmp(work->function, "norm") == 0;
        for (int64_t i = position * work->columns; i < (position + 1) * work->columns; i++)
            sum += value_at(0, i) * (is_norm ? value_at(0, i) : 1);
        return is_norm ? sqrt(sum) : sum;
    }
    int64_t line = position / work->columns, column = position % work->columns;
    int64_t other = strcmp(work->second, "same") == 0  ? position
                    : strcmp(work->second, "row") == 0 ? column
                                                       : column * work->columns + line;
    return value_at(0, position) + value_at(1, other);
}

static void check(const workload *work, const application *state)
{
    FERRY_AUTO ferry_array *host = NULL;
    if (state->result)
        MUST(ferry_array_copy(state->result, FERRY_ORDER_C, NULL, &host));
    if (host)
        MUST(FERRY_REPLACE(host, ferry_to_host, host, NULL));
    const float *values = host ? ferry_array_data(host) : &state->value;
    int64_t size = host ? ferry_array_size(host) : 1;
    uint64_t seed = 1;
    for (int i = 0; i < (host ? CHECKED : 1); i++) {
        int64_t position = i ? (int64_t)(next_random(&seed) % (uint64_t)size) : size - 1;
        double expected = expected_at(work, position);
        if (!(fabs(values[position] - expected) <= 1e-5 * expected))
            die("%s gave %g for %g at %lld", work->id, values[position], expected,
                (long long)position);
    }
}

static void bench_one(const workload *work, const char *path)
{
    application state = {
        .operands = {make_operand(work, 0), *work->second ? make_operand(work, 1) : NULL}};
    state.given = work->given;
    MUST(ferry_kernel_load(path, work->function, NULL, &state.kernel));
    MUST(ferry_stream_create(NULL, 0, &state.stream));
    bool reduces = strcmp(work->function, "total") == 0, waits = reduces || work->on_host;
    const contender ferry = {"ferry", reduces ? call_reducer : call_ufunc,
                             waits ? NULL : drain_device, &state, false};
    row result = row_start(work->id, 0, "%s", work->title);
    race(&result, &ferry, 1, work->on_host ? 0.3 : 0.06);
    check(work, &state);
    peers_race(&result,
               "\"work\": \"%s\", \"function\": \"%s\", \"rows\": %lld, \"columns\": %lld, "
               "\"second\": \"%s\", \"given\": %d",
               work->on_host ? "host" : "ufunc", work->function, (long long)work->rows,
               (long long)work->columns, work->second, work->given);
    row_compare(&result, work->on_host ? "NumPy" : "peer", work->must, work->goal);
    row_finish(&result);
    ferry_release(state.result);
    ferry_release(state.operands[0]);
    ferry_release(state.operands[1]);
    ferry_release(state.stream);
    ferry_release(state.kernel);
}

void bench_ufuncs(const char *kernels)
{
    /* clang-format off */
    static const workload workloads[] = {
        {"ufunc-reducer", "cuda.reduce of a user's sum, 64 Mi float32", "total", 1, 64 << 20, "",
         .must = 0.8, .goal = 1.1},
        {"ufunc-add", "vectorize: a + b of 64 Mi float32", "add", 1, 64 << 20, "same",
         .must = 0.95, .goal = 1},
        {"ufunc-row", "vectorize: matrix + row, 8192 x 8192", "add", SIDE, SIDE, "row",
         .must = 0.9, .goal = 1.2},
        {"ufunc-transposed", "vectorize: matrix + transposed matrix", "add", SIDE, SIDE,
         "transposed", .must = 0.95, .goal = 1.8},
        {"ufunc-small", "vectorize: a + b of 1,024", "add", 1, 1024, "same",
         .must = 1.2, .goal = 1.6},
        {"ufunc-small-given", "vectorize: a + b of 1,024, into a given result", "add", 1, 1024,
         "same", .goal = 1.2, .given = true},
        {"ufunc-host", "vectorize: a + b of 64 Mi, all in pageable memory", "add", 1, 64 << 20,
         "same", .must = 4, .goal = 7, .on_host = true},
        {"ufunc-norm", "guvectorize: the norm of each row of 4 Mi x 16", "norm", 4 << 20, 16, "",
         .must = 1, .goal = 1.5},
    };
    /* clang-format on */
    char path[PATH_MAX];
    path_beside(kernels, "ufuncs.ferry", path);
    for (const workload *work = workloads; work < workloads + COUNT(workloads); work++)
        if (selected(work->id))
            bench_one(work, path);
}
