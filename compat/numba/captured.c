/*
 * Device arrays that a kernel captured from a global or a closure. The exporter gives its entry
 * further parameters for each, so a call passes them as it does arguments, after those.
 */
#include "base/alloc.h"
#include "compat/numba/archive.h"
#include "compat/numba/binding.h"

ferry_status fy_captures_read(fy_overload *self)
{
    fy_signature *types = &self->capture_types;
    size_t capacity = 0;
    fy_line line;
    for (fy_span lines = fy_overload_lines(self);
         fy_archive_take(&lines, FY_CAPTURED_LINE, &line);) {
        size_t index = self->ncaptures;
        FERRY_TRY(fy_signature_parse(types, line.texts[1]));
        if (types->ntypes != index + 1 || types->types[index].form != FY_ARRAY_FORM)
            return FY_FAIL(FERRY_VALUE_ERROR, "the export is damaged: %.*s is not one array",
                           FY_SPAN_EXCERPT(line.texts[0]));
        FERRY_TRY(fy_reserve(&self->captures, &capacity, index + 1, sizeof *self->captures));
        self->captures[self->ncaptures++] = (fy_capture){.name = line.texts[0]};
    }
    fy_signature_set_abi(types, self->abi);
    return FERRY_OK;
}

void fy_captures_free(fy_overload *self)
{
    for (size_t i = 0; i < self->ncaptures; i++)
        ferry_release(self->captures[i].array);
    free(self->captures);
    fy_signature_free(&self->capture_types);
}

ferry_status fy_captures_pass(const ferry_kernel *kernel, const fy_overload *overload,
                              ferry_arg *parameters)
{
    parameters += fy_count_parameters(overload->signature.types, overload->signature.ntypes);
    for (size_t i = 0; i < overload->ncaptures; i++) {
        const fy_capture *capture = &overload->captures[i];
        if (!capture->array)
            return FY_FAIL(FERRY_VALUE_ERROR,
                           "%s captured the device array %.*s: give it one with "
                           "ferry_kernel_bind_array()",
                           kernel->name, FY_SPAN_EXCERPT(capture->name));
        parameters +=
            fy_flatten_array(&overload->capture_types.types[i], capture->array, parameters);
    }
    return FERRY_OK;
}

static ferry_status check(const ferry_kernel *kernel, const char *name, fy_type *type,
                          const ferry_array *array)
{
    fy_text place = FY_FIXED_TEXT();
    fy_text_format(&place, "the captured array %s of %s", name, kernel->name);
    if (!ferry_is_cuda_ndarray(array))
        return FY_FAIL(FERRY_TYPE_ERROR, "%s must be an array on the device", place.data);
    if ((ferry_array_flags(array) & FERRY_READ_ONLY) && !type->read_only)
        return FY_FAIL(FERRY_VALUE_ERROR, "%s may be written, and this one is read-only",
                       place.data);

    const fy_overload alone = {.signature = {.types = type, .ntypes = 1, .narguments = 1}};
    const ferry_kernel_arg arg = ferry_in(array);
    ferry_arg parameters[FY_MOST_ARRAY_PARAMETERS];
    fy_binding binding;
    if (fy_bind(&binding, &alone, 1, &arg, parameters, NULL))
        return FERRY_OK;
    return fy_explain_objection(place.data, &binding);
}

static ferry_status refuse_name(const ferry_kernel *kernel, const char *name)
{
    const fy_overload *first = kernel->overloads;
    fy_text names = FY_FIXED_TEXT();
    for (size_t i = 0; i < first->ncaptures; i++)
        fy_text_format(&names, "%s%.*s", i ? ", " : "", FY_SPAN_EXCERPT(first->captures[i].name));
    return FY_FAIL(FERRY_KEY_ERROR, "%s captured no device array %s; it captured: %s", kernel->name,
                   name, names.length ? names.data : "none");
}

/* A script may rebind the name between two launches, so signatures can differ in its type. */
ferry_status ferry_kernel_bind_array(ferry_kernel *self, const char *name, const ferry_array *array)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_kernel_class);
    FY_REQUIRE(name);
    ferry_status latest = FERRY_KEY_ERROR;
    bool bound = false;
    for (fy_overload *each = self->overloads; each < self->overloads + self->noverloads; each++) {
        for (size_t i = 0; i < each->ncaptures; i++) {
            fy_capture *capture = &each->captures[i];
            if (!fy_span_is(capture->name, name))
                continue;
            latest = array ? check(self, name, &each->capture_types.types[i], array) : FERRY_OK;
            if (latest != FERRY_OK)
                continue;
            const ferry_array *previous = capture->array;
            capture->array = ferry_retain(array);
            ferry_release(previous);
            bound = true;
        }
    }
    if (bound)
        return FERRY_OK;
    return latest == FERRY_KEY_ERROR ? refuse_name(self, name) : latest;
}
