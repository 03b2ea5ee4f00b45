/* A 1 GiB .npy file, in the current folder: loaded from the page cache, and saved. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/bench.h"

enum {
    SAVE_ROUNDS = 3,
    SAVE_MICROSECONDS = 2500000 /* after which no round starts */
};

#define FILE_BYTES (1024 * MIB)

static const char kept_path[] = "ferry-bench-kept.npy", scratch_path[] = "ferry-bench-scratch.npy";

static void remove_files(void)
{
    unlink(kept_path);
    unlink(scratch_path);
}

/* Both hold uint64. A prime step meets every part of a piece, and starts at the last element. */
static void check_array(const char *id, const ferry_array *found, const ferry_array *expected)
{
    FERRY_AUTO ferry_array *some_found = NULL;
    FERRY_AUTO ferry_array *some_expected = NULL;
    bool equal;
    MUST(ferry_array_index(found, "::-4099", &some_found));
    MUST(ferry_array_index(expected, "::-4099", &some_expected));
    MUST(ferry_array_equal(some_found, some_expected, &equal));
    if (!equal)
        die("%s has the wrong result", id);
}

static void check_file(const char *id, const char *path, const ferry_array *expected)
{
    FERRY_AUTO ferry_array *mapped = NULL;
    MUST(ferry_npy_map(path, 0, &mapped));
    check_array(id, mapped, expected);
}

static void call_load(void *state)
{
    ferry_array **loaded = state;
    ferry_clear(loaded);
    MUST(on_gpu() ? ferry_npy_load_to_device(kept_path, NULL, loaded)
                  : ferry_npy_load(kept_path, loaded));
}

static void bench_load(const ferry_array *host, const ferry_array *device)
{
    row result = row_start("file-load", FILE_BYTES, "A cached 1 GiB .npy file to the %s",
                           on_gpu() ? "device" : "host");
    FERRY_AUTO ferry_array *loaded = NULL;
    raw_copy copy = {address_of(ferry_array_memory(device)), ferry_array_data(host), FILE_BYTES};
    const contender contenders[] = {{"ferry", call_load, NULL, &loaded, false},
                                    {"pinned", raw_upload, NULL, &copy, true}};
    race(&result, contenders, on_gpu() ? 2 : 1, 0.25);
    check_array(result.id, loaded, host);
    peers_race(&result, "\"work\": \"load\", \"path\": \"%s\"", kept_path);
    row_compare(&result, "pinned", 0.5, 0.85);
    row_finish(&result);
}

/* The limits: the bytes are on the host already, and are written and then flushed. */
static void time_write(const char *bytes, double *written, double *flushed)
{
    double start = microseconds();
    int file = open(scratch_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0 || write(file, bytes, FILE_BYTES) != (ssize_t)FILE_BYTES)
        die("cannot write %s: %s", scratch_path, strerror(errno));
    *written = microseconds() - start;
    if (fsync(file) != 0 || close(file) != 0)
        die("cannot flush %s: %s", scratch_path, strerror(errno));
    *flushed = microseconds() - start;
    unlink(scratch_path);
}

static double time_save(const char *path, const ferry_array *device, const ferry_array *host)
{
    double start = microseconds();
    MUST(ferry_npy_save(path, device));
    double time = microseconds() - start;
    check_file("file-save", path, host);
    unlink(scratch_path);
    return time;
}

/* ferry flushes only a file that replaces another, and the peers flush none. */
static void bench_saves(const ferry_array *host, const ferry_array *device)
{
    row over =
        row_start("file-save", FILE_BYTES, "1 GiB from the device over a .npy file, flushed");
    row fresh = row_start("file-save-new", FILE_BYTES, "1 GiB from the device to a new .npy file");
    double written[SAVE_ROUNDS], flushed[SAVE_ROUNDS], replaced[SAVE_ROUNDS], made[SAVE_ROUNDS];
    double end = microseconds() + SAVE_MICROSECONDS;
    size_t rounds = 0;
    for (; rounds < SAVE_ROUNDS && microseconds() < end; rounds++) {
        time_write(ferry_array_data(host), &written[rounds], &flushed[rounds]);
        replaced[rounds] = time_save(kept_path, device, host);
        made[rounds] = time_save(scratch_path, device, host);
    }
    row_enter(&over, "ferry", summarize(replaced, rounds));
    row_enter(&over, "fsync", summarize(flushed, rounds));
    row_compare(&over, "fsync", 0.85, 1);
    row_finish(&over);

    row_enter(&fresh, "ferry", summarize(made, rounds));
    row_enter(&fresh, "write", summarize(written, rounds));
    peers_race(&fresh, "\"work\": \"save\", \"path\": \"%s\", \"to\": \"%s\"", kept_path,
               scratch_path);
    row_compare(&fresh, "write", 0.85, 1);
    row_finish(&fresh);
}

void bench_files(void)
{
    bool loads = selected("file-load"), saves = on_gpu() && selected("file-save-new");
    if (!loads && !saves)
        return;
    FERRY_AUTO ferry_array *host = NULL;
    FERRY_AUTO ferry_array *device = NULL;
    MUST(ferry_pinned_array(FERRY_SHAPE(FILE_BYTES / 8), ferry_uint64, NULL, 0, &host));
    uint64_t *words = ferry_array_data(host);
    for (size_t i = 0; i < FILE_BYTES / 8; i++)
        words[i] = (i + 1) * UINT64_C(0x9e3779b97f4a7c15);
    MUST(ferry_to_device(host, NULL, &device));

    remove_files();
    atexit(remove_files);
    MUST(ferry_npy_save(kept_path, device));
    if (loads)
        bench_load(host, device);
    if (saves)
        bench_saves(host, device);
    remove_files();
}
