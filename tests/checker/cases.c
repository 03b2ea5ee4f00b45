#include "tests/checker/cases.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DYNAMIC_SHARED = 128
};

static void parse(char *line, corpus_case *out)
{
    int used = 0;
    *out = (corpus_case){0};
    (void)sscanf(line, "%15s %31s %63s %n", out->language, out->kind, out->name, &used);
    out->blocks = (int)strtol(line + used, &line, 10);
    out->threads = (int)strtol(line, &line, 10);
    out->sum = strtoll(line, &line, 10);
    (void)sscanf(line, " %127[^\n]", out->words);
}

bool case_read(const char *folder, int index, corpus_case *out)
{
    char text[PATH_MAX];
    (void)snprintf(text, sizeof text, "%s/cases.txt", folder);
    FILE *file = fopen(text, "r");
    if (!file)
        return false;
    while (index >= 0 && fgets(text, sizeof text, file))
        if (text[0] != '#' && index-- == 0)
            parse(text, out);
    (void)fclose(file);
    return index < 0;
}

/* On a GPU it lies outside the pool, so that other tools see an allocation of just this size. */
static ferry_status make_array(int32_t *values, ferry_array **out)
{
    const int64_t length = CASE_ELEMENTS;
    const char *backend = ferry_backend_name();
    const unsigned flags = backend && strcmp(backend, "cuda") == 0 ? FERRY_SHAREABLE : 0;
    FERRY_TRY(ferry_device_array(1, &length, ferry_int32, NULL, flags, NULL, out));
    if (!values)
        return FERRY_OK;
    FERRY_AUTO ferry_array *host = NULL;
    FERRY_TRY(ferry_array_wrap(values, ferry_int32, 1, &length, NULL, 0, &host));
    return ferry_copy_to_device(*out, host, NULL);
}

static ferry_status launch(const char *folder, const corpus_case *self, int32_t bad, ferry_array *x,
                           ferry_array *state, ferry_array *fresh, ferry_array *out)
{
    const int64_t gap =
        ((intptr_t)ferry_array_device_pointer(out) - (intptr_t)ferry_array_device_pointer(x)) /
        (intptr_t)sizeof(int32_t);
    const ferry_launch_config config = {
        .grid = {self->blocks, 1, 1}, .block = {self->threads, 1, 1}, .shared = DYNAMIC_SHARED};
    char path[PATH_MAX];
    if (strcmp(self->language, "numba") == 0) {
        FERRY_AUTO ferry_kernel *kernel = NULL;
        (void)snprintf(path, sizeof path, "%s/numba_kernels.ferry", folder);
        FERRY_TRY(ferry_kernel_load(path, self->name, NULL, &kernel));
        return FERRY_CALL(kernel, config, bad, gap, x, state, fresh, out);
    }
    FERRY_AUTO ferry_module *module = NULL;
    FERRY_AUTO ferry_function *function = NULL;
    (void)snprintf(path, sizeof path, "%s/kernels.ptx", folder);
    FERRY_TRY(ferry_create_module_file(NULL, path, &module));
    FERRY_TRY(ferry_module_get_function(module, self->name, &function));
    return FERRY_LAUNCH(function, config, bad, gap, x, state, fresh, out);
}

ferry_status case_run(const char *folder, const corpus_case *self, bool bad, long long *sum)
{
    FERRY_AUTO ferry_array *x = NULL;
    FERRY_AUTO ferry_array *state = NULL;
    FERRY_AUTO ferry_array *fresh = NULL;
    FERRY_AUTO ferry_array *out = NULL;
    int32_t values[CASE_ELEMENTS] = {0};
    FERRY_TRY(make_array(values, &state));
    FERRY_TRY(make_array(values, &out));
    FERRY_TRY(make_array(NULL, &fresh));
    for (int i = 0; i < CASE_ELEMENTS; i++)
        values[i] = i;
    FERRY_TRY(make_array(values, &x));
    FERRY_TRY(launch(folder, self, bad, x, state, fresh, out));
    FERRY_TRY(ferry_synchronize());
    FERRY_TRY(ferry_download(out, values, sizeof values, NULL));
    *sum = 0;
    for (int i = 0; i < CASE_ELEMENTS; i++)
        *sum += values[i];
    return FERRY_OK;
}
