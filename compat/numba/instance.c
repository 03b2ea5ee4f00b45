/* Linking an overload's code for a context, and finding it again. */
#include <stdio.h>

#include <ferry/device.h>
#include <ferry/linker.h>
#include <ferry/stream.h>

#include "base/alloc.h"
#include "compat/numba/archive.h"
#include "compat/numba/grid_sync.h"
#include "compat/numba/kernel.h"
#include "compat/numba/observed.h"
#include "driver/code/module.h"

static fy_span code_of(const ferry_kernel *kernel, const fy_overload *overload)
{
    return kernel->image ? (fy_span){kernel->image, kernel->image_size}
                         : fy_overload_lines(overload);
}

/* Numba gives a debug kernel and each function that it calls as modules, one after another. */
static bool take_bare_module(fy_span *rest, fy_span *out)
{
    static const char directive[] = "\n.version ";
    fy_span next = *rest;
    if (!fy_span_take(&next, directive + 1)) {
        next = fy_span_find(next, directive);
        fy_span_take(&next, directive);
    }
    *out = fy_span_cut(rest, rest->size - fy_span_find(next, directive).size);
    return out->size > 0;
}

static bool take_module(const ferry_kernel *kernel, fy_span *rest, fy_span *out)
{
    if (kernel->image)
        return take_bare_module(rest, out);
    fy_line line;
    if (!fy_archive_take(rest, FY_PTX_LINE, &line))
        return false;
    *out = line.texts[0];
    return true;
}

static int setting(fy_span lines, fy_keyword keyword, int otherwise)
{
    fy_line line;
    return fy_archive_take(&lines, keyword, &line) ? line.numbers[0] : otherwise;
}

ferry_status fy_kernel_link(const ferry_kernel *self, const fy_overload *overload,
                            ferry_context *context, ferry_module **out)
{
    fy_span rest = code_of(self, overload);
    if (memchr(rest.data, 0, rest.size)) /* machine code */
        return ferry_create_module_image(context, rest.data, rest.size, out);

    bool grid_sync = fy_imports_grid_sync(rest);
    int max_registers = self->image ? 0 : setting(rest, FY_MAX_REGISTERS_LINE, 0);
    fy_span ptx;
    if (!take_module(self, &rest, &ptx))
        return FY_FAIL(FERRY_VALUE_ERROR, "there is no code to load");
    if (rest.size == 0 && !grid_sync && max_registers == 0)
        return ferry_create_module_image(context, ptx.data, ptx.size, out);

    FERRY_AUTO ferry_linker *linker = NULL;
    FERRY_TRY(ferry_linker_create(context, max_registers, 0, &linker));
    do
        FERRY_TRY(ferry_linker_add_data(linker, ptx.data, ptx.size, FERRY_CODE_PTX, self->name));
    while (take_module(self, &rest, &ptx));
    if (grid_sync)
        FERRY_TRY(ferry_linker_add_ptx(linker, fy_grid_sync_ptx, "grid sync"));
    return ferry_linker_complete(linker, out);
}

static void name_parameter(const void *namer, int parameter, char *text, size_t size)
{
    const fy_overload *overload = namer;
    const int position = fy_overload_argument_holding(overload, parameter);
    const fy_span name = fy_overload_argument_name(overload, position);
    if (position >= overload->signature.narguments)
        (void)snprintf(text, size, "the captured array %.*s", FY_SPAN_EXCERPT(name));
    else if (name.size)
        (void)snprintf(text, size, "argument %d (%.*s)", position, FY_SPAN_EXCERPT(name));
    else
        (void)snprintf(text, size, "argument %d", position);
}

static ferry_status prepare(const ferry_kernel *kernel, const fy_overload *overload,
                            ferry_module *module, fy_instance *self)
{
    int ndevices = 0;
    FERRY_TRY(ferry_get_device_count(&ndevices));
    self->only_device = ndevices == 1;
    FERRY_TRY(ferry_module_get_function(module, overload->entry, &self->function));
    int nparameters = ferry_function_parameter_count(self->function);
    if (nparameters >= 0 && nparameters != overload->nparameters)
        return FY_FAIL(FERRY_TYPE_ERROR,
                       "the code of %s has %d parameters, but the signature (%s) makes %d",
                       kernel->name, nparameters, overload->description, overload->nparameters);
    const struct fy_module_operations *operations = fy_module_operations(module);
    if (operations->name_parameters)
        FERRY_TRY(
            operations->name_parameters(&self->function->entry->kernel, name_parameter, overload));

    fy_span code = code_of(kernel, overload);
    fy_span lines = fy_overload_lines(overload);
    int carveout = setting(lines, FY_CARVEOUT_LINE, -1);
    if (carveout >= 0)
        FERRY_TRY(ferry_function_set_shared_memory_carveout(self->function, carveout));
    fy_line line;
    if (fy_archive_take(&lines, FY_COOPERATIVE_LINE, &line) || fy_imports_grid_sync(code))
        self->flags = FERRY_COOPERATIVE;
    self->abi = overload->abi;
    FERRY_TRY(fy_show_overload(overload));
    return fy_find_error_code(overload, code, self);
}

void fy_instances_free(fy_instance *first)
{
    while (first) {
        fy_instance *next = first->next;
        pthread_mutex_destroy(&first->turn);
        ferry_release(first->error_code);
        ferry_release(first->function);
        free(first);
        first = next;
    }
}

static fy_instance *find(fy_instance *first, const ferry_context *context)
{
    while (first && first->context != context)
        first = first->next;
    return first;
}

ferry_status fy_instance_add(const ferry_kernel *kernel, fy_overload *overload,
                             ferry_module *module)
{
    fy_instance *self = fy_malloc(sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    *self =
        (fy_instance){.context = ferry_module_context(module), .turn = PTHREAD_MUTEX_INITIALIZER};
    ferry_status status = prepare(kernel, overload, module, self);

    /* If another thread was quicker, its instance stands: a module's globals must be one set. */
    fy_instance *first = atomic_load(&overload->instances);
    while (status == FERRY_OK && !find(first, self->context)) {
        self->next = first;
        if (atomic_compare_exchange_weak(&overload->instances, &first, self))
            return FERRY_OK;
    }
    self->next = NULL;
    fy_instances_free(self);
    return status;
}

static ferry_status get_in(const ferry_kernel *kernel, fy_overload *overload,
                           ferry_context *context, fy_instance **out)
{
    while (!(*out = find(atomic_load(&overload->instances), context))) {
        FERRY_AUTO ferry_module *module = NULL;
        FERRY_TRY(fy_kernel_link(kernel, overload, context, &module));
        FERRY_TRY(fy_instance_add(kernel, overload, module));
    }
    return FERRY_OK;
}

ferry_status fy_instance_get(const ferry_kernel *kernel, fy_overload *overload,
                             const ferry_stream *stream, fy_instance **out)
{
    if (stream) {
        ferry_context *context = ferry_stream_context(stream);
        if (!context)
            return FY_FAIL(FERRY_TYPE_ERROR, "the configuration's stream is not a stream");
        return get_in(kernel, overload, context, out);
    }
    /* Asking for the current context would be a large part of what a call adds to a launch. */
    *out = atomic_load(&overload->instances);
    if (*out && (*out)->only_device)
        return FERRY_OK;
    FERRY_AUTO ferry_context *current = NULL;
    FERRY_TRY(ferry_current_context(&current));
    return get_in(kernel, overload, current, out);
}
