/* Debug kernels, which leave the first exception's code and position in their module's globals. */
#include <inttypes.h>

#include <ferry/memory.h>
#include <ferry/stream.h>
#include <ferry/transfer.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/lock.h"
#include "compat/numba/archive.h"
#include "compat/numba/kernel.h"
#include "driver/order/work.h"
#include "driver/stream/settle.h"

/*
 * numba-cuda-mlir's own codes tell only the class, and come with no position. ferry-export numbers
 * the raise statements from FIRST_MLIR_SITE, and makes them leave their position as Numba's do.
 */
static const char *const mlir_classes[] = {"",           "AssertionError", "IndexError",
                                           "ValueError", "RuntimeError",   "ZeroDivisionError"};

enum {
    FIRST_MLIR_SITE = 16
};

/* The texts are copies, so that they outlive the kernel. */
static _Thread_local struct {
    ferry_exception fields;
    char type[128], message[1024], function[128], file[512];
} latest;

const ferry_exception *ferry_last_exception(void)
{
    return latest.fields.code ? &latest.fields : NULL;
}

/* Numba puts the entry's name before each variable's. */
static ferry_status get_variable(const ferry_function *function, const char *prefix,
                                 const char *name, ferry_memory **out)
{
    FY_AUTO_TEXT fy_text whole = {0};
    fy_text_add(&whole, prefix);
    fy_text_add(&whole, name);
    FERRY_TRY(whole.status);
    FERRY_AUTO ferry_memory *variable = NULL;
    FERRY_TRY(
        ferry_module_get_global_symbol(ferry_function_module(function), whole.data, &variable));
    if (ferry_memory_size(variable) != sizeof(int32_t))
        return FY_FAIL(FERRY_VALUE_ERROR, "the debug variable %s has %zu bytes, not 4", name,
                       ferry_memory_size(variable));
    *out = ferry_retain(variable);
    return FERRY_OK;
}

/* Asks the code and not the module, whose answer could be a failure for another reason. */
static bool declares_error_code(fy_span code, const char *entry)
{
    static const char suffix[] = "__errcode__";
    size_t size = strlen(entry);
    for (fy_span rest = fy_span_find(code, suffix); rest.size; rest = fy_span_find(rest, suffix)) {
        if (code.size - rest.size > size) {
            fy_span previous = {rest.data - size - 1, 1};
            if (fy_span_take_word(&previous).size == 0 &&
                memcmp(rest.data - size, entry, size) == 0)
                return true;
        }
        fy_span_take(&rest, suffix);
    }
    return false;
}

ferry_status fy_find_error_code(const fy_overload *overload, fy_span code, fy_instance *instance)
{
    if (overload->abi == FY_NUMBA_ABI)
        return declares_error_code(code, overload->entry)
                   ? get_variable(instance->function, overload->entry, "__errcode__",
                                  &instance->error_code)
                   : FERRY_OK;
    /* Every kernel has the variable, but Python only waits to read it after a debug kernel. */
    fy_line line;
    bool debug = overload->lines ? fy_archive_take(&code, FY_DEBUG_LINE, &line)
                                 : fy_span_find(code, ".debug_info").size > 0;
    return debug ? get_variable(instance->function, "", FY_MLIR_ERROR_CODE, &instance->error_code)
                 : FERRY_OK;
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
    if (instance->abi == FY_MLIR_ABI && out->code < FIRST_MLIR_SITE) {
        out->tid = out->ctaid = (ferry_dim3){-1, -1, -1};
        return FERRY_OK;
    }
    const char *entry = ferry_function_name(instance->function);
    for (size_t i = 0; i < FY_COUNT(parts); i++) {
        FERRY_AUTO ferry_memory *variable = NULL;
        FERRY_TRY(get_variable(instance->function, entry, parts[i].suffix, &variable));
        uint32_t value = 0;
        FERRY_TRY(ferry_device_to_host(&value, variable, sizeof value, stream));
        *parts[i].field = value;
    }
    return FERRY_OK;
}

/* Reading into pageable memory waits for the launch's own stream, non-blocking or not. */
static ferry_status run(fy_instance *instance, ferry_launch_config config, size_t count,
                        const ferry_arg *parameters, ferry_exception *out)
{
    FY_LOCKED(&instance->turn);
    int32_t code = 0;
    FERRY_TRY(ferry_device_memset(instance->error_code, 0, sizeof code, config.stream));
    FERRY_TRY(ferry_launch_kernel(instance->function, config, count, parameters));
    ferry_status status =
        ferry_device_to_host(&code, instance->error_code, sizeof code, config.stream);
    if (status != FERRY_OK) {
        /* The kernel must not set the code during the next call's turn. */
        fy_stream_settle(config.stream);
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
    if (overload->abi == FY_MLIR_ABI && (size_t)raised.code < FY_COUNT(mlir_classes))
        raised.type = mlir_classes[raised.code];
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
    if (raised->tid.x < 0) {
        fy_text_add(&place, "an unknown thread");
    } else {
        add_position(&place, "tid", raised->tid);
        add_position(&place, " ctaid", raised->ctaid);
    }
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
    fy_work work;
    FERRY_TRY(fy_work_begin_replayable(&work, (ferry_context *)instance->context, config.stream));
    FERRY_TRY(fy_work_refuse_graph(&work, "a debug kernel, which waits,"));

    ferry_exception raised = {0};
    ferry_status status = run(instance, config, (size_t)overload->nparameters, parameters, &raised);
    if (status != FERRY_OK || raised.code == 0)
        return status;
    remember(overload, raised);
    return report(kernel, &latest.fields);
}
