/* Runs a kernel of the corpus on its seeded input. */
#include "tests/conformance/corpus.h"
#include "tests/conformance/device.h"
#include "tests/conformance/files.h"
#include "tests/conformance/recording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    INPUT_COUNT = 512,
    MAX_PRINTED = 1024
};

static void write_input(input_kind kind, unsigned index, uint64_t *state, void *element,
                        size_t size)
{
    uint64_t bits = next_random(state);
    /* Exact, and so the same on every host: evenly spread over -4 to 4. */
    const float single = (float)((int32_t)(bits >> 40) - (1 << 23)) * 0x1p-21F;
    const double pair[] = {(double)((int64_t)(bits >> 11) - (INT64_C(1) << 52)) * 0x1p-50,
                           (double)((int32_t)(bits & 0xffff) - (1 << 15)) * 0x1p-13};
    if (kind == FLOAT_EDGES || kind == DOUBLE_EDGES) {
        const operand_type *type = operand_type_named(kind == FLOAT_EDGES ? "f32" : "f64");
        bits = index < 2 * PRINCIPAL_EDGES && index % 2 ? operand_edge(type, index / 2)
                                                        : operand_random(type, state);
    }
    if (kind == FLOATS)
        memcpy(element, &single, size);
    else if (kind == DOUBLES || kind == COMPLEXES)
        memcpy(element, pair, size);
    else
        memcpy(element, &bits, size);
}

static buffer new_input(input_kind kind)
{
    static const uint8_t sizes[] = {
        [BYTES] = 1,   [WORDS] = 4,      [LONGS] = 8,       [FLOATS] = 4,
        [DOUBLES] = 8, [COMPLEXES] = 16, [FLOAT_EDGES] = 4, [DOUBLE_EDGES] = 8};
    const size_t size = sizes[kind];
    char *data = needed(calloc(INPUT_COUNT, size));
    uint64_t state = kind;
    for (unsigned i = 0; i < INPUT_COUNT; i++)
        write_input(kind, i, &state, data + i * size, size);
    return (buffer){data, INPUT_COUNT, size};
}

static char *read_module(const char *folder, const char *prefix, const char *name)
{
    char *path = formatted("%s/corpus/ptx/%s%s.ptx", folder, prefix, name);
    char *ptx = read_whole_file(path, NULL);
    free(path);
    return ptx;
}

static void run_capturing_output(const job *launch, corpus_outcome *outcome)
{
    FILE *capture = tmpfile();
    fflush(stdout);
    const int saved = dup(STDOUT_FILENO);
    if (!capture || saved < 0 || dup2(fileno(capture), STDOUT_FILENO) < 0)
        give_up("cannot redirect the standard output");
    outcome->failure = job_run(launch);
    fflush(stdout);
    if (dup2(saved, STDOUT_FILENO) < 0 || fseek(capture, 0, SEEK_SET) != 0)
        give_up("cannot restore the standard output");
    close(saved);
    for (int i = 0, character; i < MAX_PRINTED && (character = fgetc(capture)) != EOF; i++)
        outcome->values[outcome->count++] = (uint64_t)character;
    fclose(capture);
}

static job new_job(const char *folder, const corpus_kernel *kernel, int build)
{
    const char *name = kernel->builds[build];
    const size_t itemsize = (size_t)operand_type_named(kernel->output_type)->register_bits / 8;
    job launch = {
        .ptx = name ? read_module(folder, "", name) : read_module(folder, "numba-", kernel->entry),
        .linked_ptx = kernel->linked ? read_module(folder, "", kernel->linked) : NULL,
        .entry = kernel->entry,
        .grid = {4, 1, 1},
        .block = {128, 1, 1},
        .shared_bytes = kernel->shared_bytes,
        .cooperative = kernel->cooperative,
        .numba_arrays = !name,
        .out = {needed(calloc(kernel->output_count, itemsize)), kernel->output_count, itemsize},
        .in = new_input(kernel->input),
    };
    for (int axis = 0; axis < 3; axis++) {
        launch.grid[axis] = kernel->grid[axis] ? kernel->grid[axis] : launch.grid[axis];
        launch.block[axis] = kernel->block[axis] ? kernel->block[axis] : launch.block[axis];
    }
    return launch;
}

int corpus_build_count(const corpus_kernel *kernel)
{
    int count = 1;
    while (count < MAX_BUILDS && kernel->builds[count])
        count++;
    return count;
}

corpus_outcome corpus_run(const char *folder, const corpus_kernel *kernel, int build)
{
    const job launch = new_job(folder, kernel, build);
    corpus_outcome outcome = {
        .key = recording_key((uint32_t)build, kernel->entry, strlen(kernel->entry)),
        .count = launch.out.count,
        .values = needed(calloc(launch.out.count + MAX_PRINTED, sizeof(uint64_t))),
    };
    outcome.key = recording_key(outcome.key, launch.in.data, launch.in.count * launch.in.itemsize);
    if (kernel->prints)
        run_capturing_output(&launch, &outcome);
    else
        outcome.failure = job_run(&launch);
    for (size_t i = 0; i < launch.out.count; i++)
        memcpy(&outcome.values[i], (char *)launch.out.data + i * launch.out.itemsize,
               launch.out.itemsize);
    free((char *)launch.ptx);
    free((char *)launch.linked_ptx);
    free(launch.out.data);
    free(launch.in.data);
    return outcome;
}
