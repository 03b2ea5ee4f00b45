/* The rows that time one call on the GPU, other than a copy or a launch. */
#include "bench/bench.h"

typedef struct call_state {
    ferry_array *array, *result;
    ferry_stream *stream;
    uint32_t element;
} call_state;

static ferry_array *matrix_in(const ferry_memory *memory, const ferry_dtype *dtype)
{
    ferry_array *matrix;
    MUST(
        ferry_array_from_memory(memory, 0, dtype, FERRY_SHAPE(8192, 8192), NULL, 0, NULL, &matrix));
    return matrix;
}

static void call_fill(void *state)
{
    call_state *self = state;
    MUST(ferry_array_fill(self->result, FERRY_VALUE(1.5F), self->stream));
}

static void bench_fill(row *result, call_state *state)
{
    state->array = matrix_in(destination_buffer(ON_DEVICE), ferry_float32);
    MUST(ferry_array_index(state->array, ":, ::2", &state->result));
    race(result, &(contender){"ferry", call_fill, drain_device, state, false}, 1, 0.12);

    uint64_t random = 0;
    for (int i = 0; i < 1000; i++) {
        uint64_t at = next_random(&random);
        float value;
        MUST(ferry_array_get(state->array, FERRY_AT((int64_t)(at >> 51), (int64_t)(at % 8192)),
                             NULL, FERRY_INTO(value)));
        if (value != (at % 2 ? 0 : 1.5F))
            die("%s: an element is %g", result->id, value);
    }
    peers_race(result, "\"work\": \"fill\"");
    row_compare(result, "peer", 0.97, 1);
}

static void call_get(void *state)
{
    call_state *self = state;
    MUST(ferry_array_get(self->array, FERRY_AT(3, 5), NULL, FERRY_INTO(self->element)));
}

static void bench_element(row *result, call_state *state)
{
    state->array = matrix_in(source_buffer(ON_DEVICE), ferry_uint32);
    uint32_t plain = 0;
    raw_copy copy = {&plain, (uint32_t *)address_of(source_buffer(ON_DEVICE)) + (3 * 8192 + 5),
                     sizeof plain};
    contender contenders[] = {{"ferry", call_get, NULL, state, false},
                              {"raw", raw_download, NULL, &copy, true}};
    race(result, contenders, COUNT(contenders), 0.12);
    if (state->element != plain)
        die("%s: read %u, not %u", result->id, state->element, plain);
    peers_race(result, "\"work\": \"element\"");
    row_compare(result, "raw", 0.85, 1);
}

static void call_view(void *state)
{
    call_state *self = state;
    ferry_release(self->result);
    MUST(ferry_array_getitem(self->array, FERRY_KEY(FERRY_RANGE(1, 100), FERRY_RANGE(2, 50)),
                             &self->result));
}

static void bench_view(row *result, call_state *state)
{
    state->array = matrix_in(source_buffer(ON_DEVICE), ferry_float32);
    race(result, &(contender){"ferry", call_view, NULL, state, false}, 1, 0.05);
    if (ferry_array_size(state->result) != INT64_C(99) * 48)
        die("%s: the view has the wrong size", result->id);
    peers_race(result, "\"work\": \"view\"");
    row_compare(result, "peer", 15, 50);
}

static void call_allocate(void *state)
{
    call_state *self = state;
    ferry_release(self->result);
    MUST(ferry_device_array(FERRY_SHAPE(MIB / 4), ferry_float32, NULL, 0, NULL, &self->result));
}

static void bench_allocate(row *result, call_state *state)
{
    raw_copy block = {.size = MIB};
    contender contenders[] = {{"ferry", call_allocate, NULL, state, false},
                              {"raw", raw_allocate, raw_drain, &block, true}};
    race(result, contenders, COUNT(contenders), 0.05);
    if (ferry_memory_size(ferry_array_memory(state->result)) < MIB)
        die("%s: the array has too little memory", result->id);
    peers_race(result, "\"work\": \"allocate\"");
    row_compare(result, "peer", 8, 20);
}

static void call_round_trip(void *state)
{
    call_state *self = state;
    FERRY_AUTO ferry_array *on_device = NULL;
    ferry_release(self->result);
    MUST(ferry_to_device(self->array, NULL, &on_device));
    MUST(ferry_to_host(on_device, NULL, &self->result));
}

static void bench_image(row *result, call_state *state)
{
    MUST(ferry_array_from_memory(source_buffer(PAGEABLE), 0, ferry_uint8, FERRY_SHAPE(256, 256, 3),
                                 NULL, 0, NULL, &state->array));
    race(result, &(contender){"ferry", call_round_trip, NULL, state, false}, 1, 0.12);
    check_copy(result->id, state->result, state->array);
    peers_race(result, "\"work\": \"image\"");
    row_compare(result, "peer", 1.2, 2);
}

void bench_calls(void)
{
    static const struct {
        const char *id, *title;
        void (*run)(row *result, call_state *state);
    } calls[] = {
        {"device-fill", "Fill `d[:, ::2]`", bench_fill},
        {"call-element", "Read one element", bench_element},
        {"call-view", "Make and release a view", bench_view},
        {"call-allocate", "Allocate and release a 1 MiB array", bench_allocate},
        {"call-image", "256 x 256 x 3 image, up and back into fresh arrays", bench_image},
    };
    for (size_t i = 0; i < COUNT(calls); i++) {
        if (!selected(calls[i].id))
            continue;
        call_state state = {0};
        MUST(ferry_stream_create(NULL, 0, &state.stream));
        row result = row_start(calls[i].id, 0, "%s", calls[i].title);
        calls[i].run(&result, &state);
        row_finish(&result);
        ferry_release(state.array);
        ferry_release(state.result);
        ferry_release(state.stream);
    }
}
