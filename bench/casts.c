/* Casts on the device, beside a copy that reads and writes as many bytes. */
#include <math.h>

#include "bench/cast.h"

static row race_on_device(const cast_workload *work, bool one_of_many)
{
    const schedule plan = one_of_many ? (schedule){2, 7, 10} : (schedule){1, MAX_SAMPLES, 16};
    ferry_memory *to = destination_buffer(ON_DEVICE), *from = source_buffer(ON_DEVICE);
    cast state = cast_of(work, to, from);
    MUST(ferry_stream_create(NULL, 0, &state.stream));

    size_t bytes = (ferry_array_nbytes(state.dst) + ferry_array_nbytes(state.src)) / 2;
    row result = row_start(work->id, bytes, "%s", work->title);
    row_enter(&result, "ferry",
              time_briefly(&(contender){"", call_cast, drain_device, &state, false}, plan));
    FERRY_AUTO ferry_array *on_host = cast_source(work, source_buffer(PAGEABLE));
    check_cast(work->id, state.dst, on_host);

    raw_copy copy = {address_of(to), address_of(from), bytes};
    row_enter(&result, "copy",
              time_briefly(&(contender){"", raw_copy_on_device, raw_drain, &copy, true}, plan));
    race_peers_at_cast(&result,
                       one_of_many ? "\"work\": \"cast\", \"one_of_many\": true"
                                   : "\"work\": \"cast\", \"one_of_many\": false",
                       work, &state, plan);
    cast_close(&state);
    return result;
}

static void bench_pairs(const char *id)
{
    static const struct {
        const char *name;
        int64_t size;
    } types[] = {{"bool", 1},    {"int8", 1},      {"int16", 2},      {"int32", 4},
                 {"int64", 8},   {"uint8", 1},     {"uint16", 2},     {"uint32", 4},
                 {"uint64", 8},  {"float16", 2},   {"bfloat16", 2},   {"float32", 4},
                 {"float64", 8}, {"complex64", 8}, {"complex128", 16}};
    double of_copy[COUNT(types) * COUNT(types)], of_peer = INFINITY;
    size_t count = 0;
    for (size_t from = 0; from < COUNT(types); from++) {
        for (size_t to = 0; to < COUNT(types); to++) {
            if (from == to)
                continue;
            char part[40];
            snprintf(part, sizeof part, "cast/%s/%s", types[from].name, types[to].name);
            int64_t items = (int64_t)(256 * MIB) / (types[from].size + types[to].size) & -4096;
            row one = race_on_device(
                &(cast_workload){part, part, types[from].name, types[to].name, .shape = {items}},
                true);
            row_save(&one);
            of_copy[count++] = row_speedup(&one, "copy");
            if (row_speedup(&one, "peer") > 0)
                of_peer = fmin(of_peer, row_speedup(&one, "peer"));
        }
    }
    row result = row_start(
        id, 0, "Dense casts between all %zu pairs of dtypes, 256 MiB read and written", count);
    if (isfinite(of_peer))
        row_at_least(&result, MUST_HOLD, "x peer, worst", of_peer, 0.95);
    row_at_least(&result, GOAL, "x copy, median", summarize(of_copy, count).median, 0.97);
    row_at_least(&result, GOAL, "x copy, worst", of_copy[0], 0.9);
    row_finish(&result);
}

void bench_casts(void)
{
    /* clang-format off */
    static const cast_workload workloads[] = {
        {"cast-half", "Cast 64 Mi float32 to float16", "float32", "float16", {64 << 20},
         .must = 0.9, .goal = 0.97},
        {"cast-double", "Cast 32 Mi float64 to float32", "float64", "float32", {32 << 20},
         .must = 0.9, .goal = 0.97},
        {"cast-long", "Cast 32 Mi int64 to int32", "int64", "int32", {32 << 20},
         .must = 0.9, .goal = 0.97},
        {"cast-bytes", "Cast 64 Mi uint8 to float32", "uint8", "float32", {64 << 20},
         .must = 0.85, .goal = 0.97},
        {"cast-images", "64 x 512 x 512 x 3 uint8 NHWC to float32 NCHW", "uint8", "float32",
         {64, 512, 512, 3}, .axes = "0312", .must = 0.7, .goal = 0.9},
        {"cast-transposed", "Transposed 8000 x 8000 float32 to float16", "float32", "float16",
         {8000, 8000}, .axes = "10", .must = 0.7, .goal = 0.9},
    };
    /* clang-format on */
    for (const cast_workload *work = workloads; work < workloads + COUNT(workloads); work++) {
        if (!selected(work->id))
            continue;
        row result = race_on_device(work, false);
        row_compare(&result, "copy", work->must, work->goal);
        row_finish(&result);
    }
    if (selected("cast-pairs"))
        bench_pairs("cast-pairs");
}
