/* The workloads that are copies, and their targets. */
#include <math.h>

#include "bench/copies.h"

#define MATRIX     \
    {              \
        8192, 8192 \
    }
#define RECORD "[('head', '<f4', (3,)), ('x', '<f4'), ('tail', '<f4', (4,))]"

/* clang-format off */

#define UPLOAD(place, bytes) "float32", {.where = ON_DEVICE}, {place, .shape = {(bytes) / 4}}
#define DOWNLOAD(place, bytes) "float32", {.where = place}, {ON_DEVICE, .shape = {(bytes) / 4}}
#define DEVICE_DST {.where = ON_DEVICE}
#define HOST_DST {.where = PAGEABLE}
#define NO_SLOWER_THAN_PEERS {{"peer", 1, 0}}

static const copy_workload gpu_workloads[] = {
    {"upload-256m", "Upload, pageable, 256 MiB", UPLOAD(PAGEABLE, 256 * MIB),
     {{"peer", 4, 0}, {"raw", 3, 0}, {"pinned", 0, 0.9}}},
    {"download-256m", "Download, pageable, 256 MiB", DOWNLOAD(PAGEABLE, 256 * MIB),
     {{"peer", 2.3, 0}, {"raw", 2, 0}, {"pinned", 0, 0.9}}},
    {"upload-16m", "Upload, pageable, 16 MiB", UPLOAD(PAGEABLE, 16 * MIB),
     {{"peer", 3.5, 0}, {"pinned", 0, 0.75}}},
    {"download-16m", "Download, pageable, 16 MiB", DOWNLOAD(PAGEABLE, 16 * MIB),
     {{"peer", 1.8, 0}, {"pinned", 0, 0.75}}},
    {"upload-1m", "Upload, pageable, 1 MiB", UPLOAD(PAGEABLE, MIB), {{"peer", 1, 2}}},
    {"download-1m", "Download, pageable, 1 MiB", DOWNLOAD(PAGEABLE, MIB), {{"peer", 1, 2}}},
    {"upload-4k", "Upload, pageable, 4 KiB", UPLOAD(PAGEABLE, 4 * KIB), {{"raw", 0.85, 1}}},
    {"download-4k", "Download, pageable, 4 KiB", DOWNLOAD(PAGEABLE, 4 * KIB), {{"raw", 0.85, 1}}},
    {"download-fresh", "Download into a fresh array, 256 MiB", DOWNLOAD(FRESH, 256 * MIB),
     {{"peer", 5, 10}}},
    {"upload-pinned", "Upload, pinned, 256 MiB", UPLOAD(PINNED, 256 * MIB), {{"raw", 0.97, 1}}},
    {"download-pinned", "Download, pinned, 256 MiB", DOWNLOAD(PINNED, 256 * MIB),
     {{"raw", 0.97, 1}}},

    {"download-step", "Download `d[:, ::2]`", "float32",
     HOST_DST, {ON_DEVICE, MATRIX, .index = ":, ::2"}, {{"peer", 2.3, 4}}},
    {"download-field", "Download one float32 field of 8 Mi 32-byte records", RECORD,
     HOST_DST, {ON_DEVICE, {8 << 20}, .field = "x"}, {{"peer", 2, 3.5}}},
    {"download-column", "Download `d[:, 5]`", "float32",
     HOST_DST, {ON_DEVICE, MATRIX, .index = ":, 5"}, {{"peer", 1.5, 2.5}}},
    {"upload-step", "Upload `h[:, ::2]`", "float32",
     DEVICE_DST, {PAGEABLE, MATRIX, .index = ":, ::2"}, {{"peer", 3, 8}}},
    {"upload-fortran", "Upload F-order host into C-order device", "float32",
     DEVICE_DST, {PAGEABLE, MATRIX, .axes = "10"}, {{"peer", 25, 45}}},
    {"upload-unaligned", "Upload, pageable, 16 MiB + 1 from an odd address", "uint8",
     {ON_DEVICE, .offset = 3}, {PAGEABLE, {16 * MIB + 1}, .offset = 1}, NO_SLOWER_THAN_PEERS},
    {"upload-short-rows", "Upload `h[:, :3]` of 4 Mi x 4 uint8", "uint8",
     DEVICE_DST, {PAGEABLE, {4 << 20, 4}, .index = ":, :3"}, NO_SLOWER_THAN_PEERS},
    {"download-odd", "Download `d[1:, 1:]` of 4096 x 4098", "float32",
     HOST_DST, {ON_DEVICE, {4096, 4098}, .index = "1:, 1:"}, NO_SLOWER_THAN_PEERS},

    {"device-dense", "Device to device, 256 MiB", "float32",
     DEVICE_DST, {ON_DEVICE, .shape = MATRIX}, {{"copy", 0.97, 1}}},
    {"device-transpose", "Transposed copy on the device", "float32",
     DEVICE_DST, {ON_DEVICE, MATRIX, .axes = "10"}, {{"copy", 0.9, 0.97}}},
    {"device-reverse", "Copy of `d[::-1, ::-1]` on the device", "float32",
     DEVICE_DST, {ON_DEVICE, MATRIX, .index = "::-1, ::-1"}, {{"copy", 0.9, 0.97}}},
    {"device-hwc", "HWC to CHW, 8192 x 8192 x 3 uint8", "uint8",
     DEVICE_DST, {ON_DEVICE, {8192, 8192, 3}, .axes = "201"}, {{"copy", 0.75, 0.95}}},
    {"device-nchw", "NCHW to NHWC, 64 x 64 x 128 x 128 float16", "float16",
     DEVICE_DST, {ON_DEVICE, {64, 64, 128, 128}, .axes = "0231"}, {{"copy", 0.75, 0.95}}},
    {"device-odd", "Transposed copy of 8191 x 8193", "float32",
     DEVICE_DST, {ON_DEVICE, {8191, 8193}, .axes = "10"}, NO_SLOWER_THAN_PEERS},
    {"device-unaligned", "Copy of `d[:, 1:-2]`, 16384 x 16384 uint8", "uint8",
     DEVICE_DST, {ON_DEVICE, {16384, 16384}, .index = ":, 1:-2"}, NO_SLOWER_THAN_PEERS},
    {"device-3-byte", "Transposed copy of 8192 x 8192 3-byte items", "S3",
     DEVICE_DST, {ON_DEVICE, MATRIX, .axes = "10"}, NO_SLOWER_THAN_PEERS},
    {"device-short-rows", "Copy of `d[:, :3]` of 16 Mi x 4", "float32",
     DEVICE_DST, {ON_DEVICE, {16 << 20, 4}, .index = ":, :3"}, NO_SLOWER_THAN_PEERS},
    {"device-scatter", "Copy into `d[:, ::2]`", "float32",
     {ON_DEVICE, MATRIX, .index = ":, ::2"}, {.where = ON_DEVICE}, {{"peer", 0.97, 0}}},
};

static const copy_workload cpu_workloads[] = {
    {"cpu-transpose", "Transposed copy", "float32",
     DEVICE_DST, {ON_DEVICE, MATRIX, .axes = "10"}, {{"NumPy", 3, 0}}},
    {"cpu-step", "Copy of `d[:, ::2]`", "float32",
     DEVICE_DST, {ON_DEVICE, MATRIX, .index = ":, ::2"}, {{"NumPy", 0.9, 0}}},
    {"cpu-scatter", "Copy into `d[:, ::2]`", "float32",
     {ON_DEVICE, MATRIX, .index = ":, ::2"}, {.where = ON_DEVICE}, {{"NumPy", 0.9, 0}}},
    {"cpu-reverse", "Copy of `d[::-1, ::-1]`", "float32",
     DEVICE_DST, {ON_DEVICE, MATRIX, .index = "::-1, ::-1"}, {{"NumPy", 0.9, 0}}},
    {"cpu-inner", "Copy of `d[1:, 1:]`", "float32",
     DEVICE_DST, {ON_DEVICE, MATRIX, .index = "1:, 1:"}, {{"NumPy", 0.9, 0}}},
    {"cpu-field", "Copy of one float32 field of 8 Mi 32-byte records", RECORD,
     DEVICE_DST, {ON_DEVICE, {8 << 20}, .field = "x"}, {{"NumPy", 0.9, 0}}},
    {"cpu-hwc", "HWC to CHW, 4096 x 4096 x 3 uint8", "uint8",
     DEVICE_DST, {ON_DEVICE, {4096, 4096, 3}, .axes = "201"}, {{"NumPy", 0.9, 0}}},
    {"cpu-nchw", "NCHW to NHWC, 16 x 64 x 128 x 128 float16", "float16",
     DEVICE_DST, {ON_DEVICE, {16, 64, 128, 128}, .axes = "0231"}, {{"NumPy", 0.9, 0}}},
};

/* clang-format on */

void bench_copies(void)
{
    const copy_workload *workloads = on_gpu() ? gpu_workloads : cpu_workloads;
    size_t count = on_gpu() ? COUNT(gpu_workloads) : COUNT(cpu_workloads);
    for (const copy_workload *workload = workloads; workload < workloads + count; workload++) {
        if (!selected(workload->id))
            continue;
        row result = race_copy(workload, false);
        for (size_t i = 0; i < COUNT(workload->targets) && workload->targets[i].against; i++) {
            const target *wanted = &workload->targets[i];
            row_compare(&result, wanted->against, wanted->must, wanted->goal);
        }
        row_finish(&result);
    }
}

enum {
    PERMUTATIONS = 200
};

/* The extents share out the logarithm of a random size. Nothing makes them even or aligned. */
static void draw_shape(uint64_t *state, int rank, double item, int64_t *shape)
{
    for (double bytes = 0; bytes < 64 * MIB || bytes > 256 * MIB;) {
        double elements = (double)((64 + next_random(state) % 193) * MIB) / item;
        double weights[MAX_RANK], total = 0;
        for (int i = 0; i < rank; i++)
            total += weights[i] = (double)(250 + next_random(state) % 1000);
        bytes = item;
        for (int i = 0; i < rank; i++) {
            shape[i] = llround(fmax(2, pow(elements, weights[i] / total)));
            bytes *= (double)shape[i];
        }
    }
}

/* Any order but the identity. */
static void draw_axes(uint64_t *state, int rank, char *axes)
{
    for (bool moved = false; !moved;) {
        for (int i = 0; i < rank; i++) {
            int other = (int)(next_random(state) % (uint64_t)(i + 1));
            axes[i] = axes[other];
            axes[other] = (char)('0' + i);
            moved = moved || other != i;
        }
    }
}

static row race_permutation(uint64_t *state, int number)
{
    static const char *const dtypes[] = {"uint8", "float16", "float32", "float64", "complex128"};
    char id[32], title[100], axes[MAX_RANK + 1] = "";
    int rank = 2 + (int)(next_random(state) % (MAX_RANK - 1));
    int width = (int)(next_random(state) % COUNT(dtypes));
    copy_workload workload = {id, title, dtypes[width], .src.axes = axes};
    draw_shape(state, rank, 1 << width, workload.src.shape);
    draw_axes(state, rank, axes);

    snprintf(id, sizeof id, "permutation/%d", number);
    size_t length = (size_t)snprintf(title, sizeof title, "axes %s of %s", axes, workload.dtype);
    for (int i = 0; i < rank; i++)
        length += (size_t)snprintf(title + length, sizeof title - length, "%s%lld",
                                   i ? " x " : ", ", (long long)workload.src.shape[i]);
    return race_copy(&workload, true);
}

void bench_permutations(void)
{
    if (!selected("device-permutations"))
        return;
    double of_copy[PERMUTATIONS], of_peer[PERMUTATIONS];
    uint64_t state = 1;
    for (int i = 0; i < PERMUTATIONS; i++) {
        row one = race_permutation(&state, i);
        of_copy[i] = row_speedup(&one, "copy");
        of_peer[i] = row_speedup(&one, "peer");
        row_save(&one);
    }

    row result = row_start(
        "device-permutations", 0,
        "%d random permutations: rank 2 to 8, items of 1 to 16 bytes, 64 to 256 MiB", PERMUTATIONS);
    double median = summarize(of_copy, PERMUTATIONS).median;
    row_at_least(&result, MUST_HOLD, "x copy, median", median, 0.7);
    row_at_least(&result, GOAL, "x copy, median", median, 0.9);
    if (summarize(of_peer, PERMUTATIONS).median > 0)
        row_at_least(&result, MUST_HOLD, "x peer, worst", of_peer[0], 0.95);
    row_finish(&result);
}
