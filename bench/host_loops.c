/* Copies and casts between host arrays, beside NumPy. */
#include <math.h>

#include "bench/cast.h"

/* In `shape`, -1 stands for the extents that grow with the size. */
/* clang-format off */
static const cast_workload host_workloads[] = {
    {"dense",      "Copy",                        "float32", "float32", .shape = {-1}},
    {"step",       "Copy of h[:, ::3]",           "float32", "float32", {-1, -1}, .index = ":, ::3"},
    {"double",     "float64 to float32",          "float64", "float32", .shape = {-1}},
    {"reverse",    "Copy of h[::-1, ::-1]",       "float32", "float32", {-1, -1}, .index = "::-1, ::-1"},
    {"transpose",  "Transposed copy",             "float64", "float64", {-1, -1}, .axes = "10"},
    {"hwc",        "HWC to CHW",                  "uint8",   "uint8",   {-1, -1, 3}, .axes = "201"},
    {"bytes",      "uint8 to float32",            "uint8",   "float32", .shape = {-1}},
    {"truncate",   "float32 to uint8",            "float32", "uint8",   .shape = {-1}},
    {"long",       "int64 to int32",              "int64",   "int32",   .shape = {-1}},
    {"half",       "float32 to float16",          "float32", "float16", .shape = {-1}},
    {"image",      "uint8 HWC to float32 CHW",    "uint8",   "float32", {-1, -1, 3}, .axes = "201"},
    {"wide-image", "uint8 HWC to float64 CHW",    "uint8",   "float64", {-1, -1, 3}, .axes = "201"},
    {"step-cast",  "h[:, ::2] to float64",        "int32",   "float64", {-1, -1}, .index = ":, ::2"},
};
/* clang-format on */

enum {
    WARM_UPS = 60, /* at a small size. A core that has waited for the peers needs milliseconds. */
    ROUNDS = 3,    /* at all sizes but the largest */
    AT_LARGEST_SIZE = 3 /* only the first few workloads are, since each takes a second there */
};

#define LARGEST (1024 * MIB)

static size_t item_size(const char *type)
{
    FERRY_AUTO ferry_dtype *dtype = NULL;
    MUST(ferry_dtype_parse(type, &dtype));
    return ferry_dtype_itemsize(dtype);
}

/* With as many items as fit `bytes` in the wider type. */
static cast_workload sized(cast_workload work, size_t bytes)
{
    double items = (double)bytes / fmax((double)item_size(work.from), (double)item_size(work.to));
    int growing = 0;
    for (int i = 0; i < CAST_RANK; i++) {
        growing += work.shape[i] < 0;
        items /= work.shape[i] > 0 ? (double)work.shape[i] : 1;
    }
    for (int i = 0; i < growing; i++)
        work.shape[i] = (int64_t)(growing == 1 ? items : sqrt(items));
    return work;
}

/* Bytes from 0x40 to 0x43 make ordinary numbers of every type,
 * where random ones would make NaNs. */
static ferry_memory *ordinary_numbers(void)
{
    ferry_memory *memory = pageable_memory(LARGEST, false);
    uint64_t *words = ferry_host_pointer(memory), state = 0;
    for (size_t i = 0; i < LARGEST / sizeof *words; i++)
        words[i] = 0x4040404040404040 | (next_random(&state) & 0x0303030303030303);
    return memory;
}

/* Gives ferry's speed over NumPy's with one thread and with two. */
static void race_on_host(const cast_workload *model, size_t bytes, const ferry_memory *to,
                         const ferry_memory *from, double speedups[2])
{
    const cast_workload work = sized(*model, bytes);
    const schedule plan = bytes <= MIB ? (schedule){WARM_UPS, MAX_SAMPLES, (int)(2 * MIB / bytes)}
                          : bytes <= 16 * MIB ? (schedule){2, 7, 1}
                                              : (schedule){0, bytes < LARGEST ? 3 : 1, 1};
    char id[40], members[64];
    snprintf(id, sizeof id, "host/%s/%zu", work.id, bytes);
    row result = row_start(id, bytes, "%s", work.title);
    cast state = cast_of(&work, to, from);
    snprintf(members, sizeof members, "\"work\": \"host\", \"buffer_bytes\": %zu", LARGEST);
    for (int left = bytes < LARGEST ? ROUNDS : 1; left > 0; left--) {
        row turn = {0};
        for (int threads = 1; threads <= 2; threads++) {
            MUST(ferry_set_num_threads(threads));
            row_enter(&turn, threads == 1 ? "ferry" : "two threads",
                      time_briefly(&(contender){"", call_cast, NULL, &state, false}, plan));
        }
        race_peers_at_cast(&turn, members, &work, &state, plan);
        row_keep_best(&result, &turn);
    }
    MUST(ferry_set_num_threads(0));
    check_cast(id, state.dst, state.src);
    row_save(&result);
    speedups[0] = row_speedup(&result, "NumPy");
    speedups[1] = speedups[0] * result.entries[0].time.median / result.entries[1].time.median;
    cast_close(&state);
}

void bench_host_loops(void)
{
    static const size_t sizes[] = {64 * KIB, MIB, 16 * MIB, 64 * MIB, LARGEST};
    if (!selected("host-loops"))
        return;
    FERRY_AUTO ferry_memory *to = pageable_memory(LARGEST, false), *from = ordinary_numbers();
    double speedups[2][COUNT(sizes) * COUNT(host_workloads)];
    size_t count = 0;
    for (const size_t *size = sizes; size < sizes + COUNT(sizes); size++) {
        for (size_t i = 0; i < (*size < LARGEST ? COUNT(host_workloads) : AT_LARGEST_SIZE);
             i++, count++) {
            double both[2];
            race_on_host(&host_workloads[i], *size, to, from, both);
            speedups[0][count] = both[0];
            speedups[1][count] = both[1];
        }
    }

    row result =
        row_start("host-loops", 0, "%zu copies and casts on the host, 64 KiB to 1 GiB", count);
    static const char *const names[2][2] = {
        {"x NumPy on one thread, worst", "x NumPy on one thread, median"},
        {"x NumPy on two, worst", "x NumPy on two, median"}};
    for (int i = 0; i < 2; i++) {
        double median = summarize(speedups[i], count).median;
        if (median > 0) {
            row_at_least(&result, MUST_HOLD, names[i][0], speedups[i][0], 0.9);
            row_at_least(&result, GOAL, names[i][1], median, 1.5);
        }
    }
    row_finish(&result);
}
