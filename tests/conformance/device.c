#include "tests/conformance/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ferry.h>

enum {
    NUMBA_ARRAY_PARAMETERS = 7
};

static ferry_status load(const job *self, ferry_module **out)
{
    if (!self->linked_ptx)
        return ferry_create_module_ptx(NULL, self->ptx, out);
    FERRY_AUTO ferry_linker *linker = NULL;
    FERRY_TRY(ferry_linker_create(NULL, 0, 0, &linker));
    FERRY_TRY(ferry_linker_add_ptx(linker, self->ptx, NULL));
    FERRY_TRY(ferry_linker_add_ptx(linker, self->linked_ptx, NULL));
    return ferry_linker_complete(linker, out);
}

static ferry_status upload(const buffer *host, ferry_memory **out)
{
    FERRY_TRY(ferry_memalloc(NULL, host->count * host->itemsize, out));
    return ferry_host_to_device(*out, host->data, host->count * host->itemsize, NULL);
}

/* Gives the number of parameters that the buffer takes. */
static size_t pass(const job *self, const buffer *host, const ferry_memory *memory, ferry_arg *args)
{
    if (!self->numba_arrays) {
        args[0] = ferry_arg_memory(memory, 0);
        return 1;
    }
    args[0] = args[1] = ferry_arg_pointer(NULL);
    args[2] = args[5] = ferry_arg_integer(host->count, 8);
    args[3] = args[6] = ferry_arg_integer(host->itemsize, 8);
    args[4] = ferry_arg_memory(memory, 0);
    return NUMBA_ARRAY_PARAMETERS;
}

static ferry_status run(const job *self, const char **failure)
{
    FERRY_AUTO ferry_module *module = NULL;
    FERRY_AUTO ferry_function *function = NULL;
    FERRY_AUTO ferry_memory *out = NULL;
    FERRY_AUTO ferry_memory *in = NULL;
    FERRY_TRY(load(self, &module));
    FERRY_TRY(ferry_module_get_function(module, self->entry, &function));
    FERRY_TRY(upload(&self->out, &out));
    FERRY_TRY(upload(&self->in, &in));

    ferry_arg args[2 * NUMBA_ARRAY_PARAMETERS];
    size_t count = pass(self, &self->out, out, args);
    count += pass(self, &self->in, in, args + count);
    const ferry_launch_config config = {
        .grid = {self->grid[0], self->grid[1], self->grid[2]},
        .block = {self->block[0], self->block[1], self->block[2]},
        .shared = self->shared_bytes,
        .flags = self->cooperative ? FERRY_COOPERATIVE : 0,
    };
    FERRY_TRY(ferry_launch_kernel(function, config, count, args));
    FERRY_TRY(ferry_device_to_host(self->out.data, out, ferry_memory_size(out), NULL));

    /* Forcing falls back on the interpreter, which would pass these tests for the compiler. */
    static char complaint[1200];
    const char *way = getenv("FERRY_CPU_KERNELS");
    const char *reason = NULL;
    if (way && strcmp(way, "compile") == 0 && !ferry_function_is_compiled(function, &reason)) {
        snprintf(complaint, sizeof complaint, "it was interpreted, because %s", reason);
        *failure = complaint;
    }
    return FERRY_OK;
}

const char *job_run(const job *self)
{
    const char *failure = NULL;
    return run(self, &failure) == FERRY_OK ? failure : ferry_last_error();
}
