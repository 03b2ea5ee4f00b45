/* Debug kernels, which leave the first exception's code and position in their module's globals. */
#include <inttypes.h>
#include <stdio.h>

#include <ferry/memory.h>
#include <ferry/stream.h>
#include <ferry/transfer.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "compat/numba/archive.h"
#include "compat/numba/kernel.h"

/* The texts are copies, so that they outlive the kernel. */
static _Thread_local struct {
    ferry_exception fields;
    char type[128], message[1024], function[128], file[512];
} latest;

const ferry_exception *ferry_last_exception(void)
{
    return latest.fields.code ? &latest.fields : NULL;
}

ferry_status fy_debug_variable(const ferry_function *function, const char *suffix,
                               ferry_memory **out)
{
    const char *entry = ferry_function_name(function);
    size_t size = strlen(entry) + strlen(suffix) + 1;
    FY_AUTO_FREE char *name = fy_malloc(size);
    if (!name)
        return FERRY_MEMORY_ERROR;
    snprintf(name, size, "%s%s", entry, suffix);
    FERRY_AUTO ferry_memory *variable = NULL;
    FERRY_TRY(ferry_module_get_global_symbol(ferry_function_module(function), name, &variable));
    if (ferry_memory_size(variable) != sizeof(int32_t))
        return FY_FAIL(FERRY_VALUE_ERROR, "the debug variable %s has %zu bytes, not 4", suffix,
                       ferry_memory_size(variable));
    *out = ferry_retain(variable);
    return FERRY_OK;
}

static ferry_status read_position(const fy_instance *instance, ferry_stream *stream,
                                  ferry_exception *out)
{
    const struct {
        const char *suffix;
        int64_t *field;
    } parts[] = {
        {"__tidx__", &out->tid.x},     {"__tidy__", &out->tid.y},     {"__tidz__", &out->tid.z},
        {"__ctaidx__", &out->ctaid.x}, {"__ctaidy__", &out->ctaid.y}, {"__ctaidz__", &out->ctaid.z},
    };
    for (size_t i = 0; i < FY_COUNT(parts); i++) {
        FERRY_AUTO ferry_memory *variable = NULL;
        FERRY_TRY(fy_debug_variable(instance->function, parts[i].suffix, &variable));
        uint32_t value = 0;
        FERRY_TRY(ferry_device_to_host(&value, variable, sizeof value, stream));
        *parts[i].field = value;
    }
    return FERRY_OK;
}

/* Reading into pageable memory waits for the launch's own stream, non-blocking or not. */
static ferry_status run(const fy_instance *instance, ferry_launch_config config, size_t count,
                        const ferry_arg *parameters, ferry_exception *out)
{
    int32_t code = 0;
    FERRY_TRY(ferry_device_memset(instance->error_code, 0, sizeof code, config.stream));
    FERRY_TRY(ferry_launch_kernel(instance->function, config, count, parameters));
    ferry_status status =
        ferry_device_to_host(&code, instance->error_code, sizeof code, config.stream);
    if (status != FERRY_OK) {
        /* The kernel must not set the code during the next call's turn. */
        FY_QUIETLY();
        ferry_status waited = ferry_stream_synchronize(config.stream);
        (void)waited;
        return status;
    }
    out->code = code;
    return code ? read_position(instance, config.stream, out) : FERRY_OK;
}

/* Long text is cut between UTF-8 characters. */
static const char *keep(char *buffer, size_t capacity, fy_span text)
{
    size_t size = FY_MIN(text.size, capacity - 1);
    while (size > 0 && size < text.size && (text.data[size] & 0xC0) == 0x80)
        size--;
    memcpy(buffer, text.data, size);
    buffer[size] = 0;
    return buffer;
}

static void remember(const fy_overload *overload, ferry_exception raised)
{
    raised.type = raised.message = raised.function = raised.file = "";
    fy_line site;
    for (fy_span lines = fy_overload_lines(overload);
         fy_archive_take(&lines, FY_RAISE_LINE, &site);) {
        if (site.numbers[0] != raised.code)
            continue;
        raised.type = keep(latest.type, sizeof latest.type, site.texts[0]);
        raised.message = keep(latest.message, sizeof latest.message, site.texts[1]);
        raised.function = keep(latest.function, sizeof latest.function, site.texts[2]);
        raised.file = keep(latest.file, sizeof latest.file, site.texts[3]);
        raised.line = site.numbers[1];
    }
    latest.fields = raised;
}

static void add_position(fy_text *phrase, const char *name, ferry_dim3 position)
{
    fy_text_format(phrase, "%s=(%" PRId64 ", %" PRId64 ", %" PRId64 ")", name, position.x,
                   position.y, position.z);
}

static ferry_status report(const ferry_kernel *kernel, const ferry_exception *raised)
{
    fy_text place = FY_FIXED_TEXT();
    if (raised->line)
        fy_text_format(&place, "in function '%s', file %s, line %d, ", raised->function,
                       raised->file, raised->line);
    else
        fy_text_format(&place, "at ");
    add_position(&place, "tid", raised->tid);
    add_position(&place, " ctaid", raised->ctaid);
    if (!*raised->type)
        return FY_FAIL(FERRY_KERNEL_RUNTIME_ERROR,
                       "%s raised exception %d %s; only ferry-export keeps its class and message",
                       kernel->name, raised->code, place.data);
    return FY_FAIL(FERRY_KERNEL_RUNTIME_ERROR, "%s raised %s %s%s%s", kernel->name, raised->type,
                   place.data, *raised->message ? ": " : "", raised->message);
}

ferry_status fy_launch_debug(const ferry_kernel *kernel, const fy_overload *overload,
                             fy_instance *instance, ferry_launch_config config,
                             const ferry_arg *parameters)
{
    /* A host function or a forked child is refused here, before it can wait for ever for a turn. */
    bool idle = false;
    FERRY_TRY(ferry_stream_query(config.stream, &idle));

    ferry_exception raised = {0};
    pthread_mutex_lock(&instance->turn);
    ferry_status status = run(instance, config, (size_t)overload->nparameters, parameters, &raised);
    pthread_mutex_unlock(&instance->turn);
    if (status != FERRY_OK || raised.code == 0)
        return status;
    remember(overload, raised);
    return report(kernel, &latest.fields);
}
