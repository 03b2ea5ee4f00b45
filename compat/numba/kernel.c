#include "compat/numba/kernel.h"

#include <stdlib.h>

#include "compat/numba/archive.h"
#include "compat/numba/ufunc/ufunc.h"

static void destroy(void *object)
{
    ferry_kernel *self = object;
    for (size_t i = 0; i < self->noverloads; i++) {
        fy_overload *overload = &self->overloads[i];
        fy_instances_free(atomic_load(&overload->instances));
        fy_signature_free(&overload->signature);
        fy_captures_free(overload);
        free(overload->description);
        free(overload->entry);
        free(overload->lines);
    }
    fy_ufunc_free(self->ufunc);
    free(self->overloads);
    free(self->image);
    free(self->name);
    free(self);
}

const fy_class fy_kernel_class = {"a kernel", destroy};

fy_span fy_overload_argument_name(const fy_overload *self, int position)
{
    if (position >= self->signature.narguments)
        return self->captures[position - self->signature.narguments].name;
    fy_line line;
    for (fy_span lines = fy_overload_lines(self); fy_archive_take(&lines, FY_ARGUMENT_LINE, &line);)
        if (position-- == 0)
            return line.texts[0];
    return fy_span_of("");
}

int fy_overload_argument_holding(const fy_overload *self, int parameter)
{
    const fy_signature *lists[] = {&self->signature, &self->capture_types};
    int position = -1;
    for (int list = 0; list < 2; list++) {
        const fy_type *type = lists[list]->types;
        for (int i = 0; i < lists[list]->narguments && parameter >= 0; i++, type += type->extent) {
            parameter -= fy_count_parameters(type, (size_t)type->extent);
            position++;
        }
    }
    return position;
}

const char *ferry_kernel_name(const ferry_kernel *self)
{
    return fy_object_is(self, &fy_kernel_class) ? self->name : NULL;
}

/* A ufunc may have several overloads for each signature that the user knows. */
static size_t count_signatures(const ferry_kernel *self)
{
    return self->ufunc ? self->ufunc->nloops : self->noverloads;
}

const char *ferry_kernel_signature(const ferry_kernel *self, size_t index)
{
    if (!fy_object_is(self, &fy_kernel_class) || index >= count_signatures(self))
        return NULL;
    return self->ufunc ? self->ufunc->loops[index].description : self->overloads[index].description;
}

ferry_status ferry_kernel_get_function(const ferry_kernel *self, size_t index, ferry_function **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_kernel_class);
    FY_REQUIRE(out);
    if (index >= count_signatures(self))
        return FY_FAIL(FERRY_INDEX_ERROR, "%s has no signature %zu; it has %zu", self->name, index,
                       count_signatures(self));
    fy_instance *instance = NULL;
    fy_overload *overload =
        self->ufunc ? self->ufunc->loops[index].general : &self->overloads[index];
    FERRY_TRY(fy_instance_get(self, overload, NULL, &instance));
    *out = ferry_retain(instance->function);
    return FERRY_OK;
}

ferry_kernel_arg ferry_kernel_arg_value(ferry_value value, size_t size)
{
    return (ferry_kernel_arg){
        .tag = FERRY_VALUE_KERNEL_ARG, .size = (unsigned)size, .as.value = value};
}

ferry_kernel_arg ferry_in(const ferry_array *array)
{
    return (ferry_kernel_arg){.tag = FERRY_IN_KERNEL_ARG, .as.value = ferry_value_array(array)};
}

ferry_kernel_arg ferry_out(ferry_array *array)
{
    return (ferry_kernel_arg){.tag = FERRY_OUT_KERNEL_ARG, .as.value = ferry_value_array(array)};
}

ferry_kernel_arg ferry_inout(ferry_array *array)
{
    return ferry_kernel_arg_value(ferry_value_array(array), 0);
}

ferry_kernel_arg ferry_kernel_arg_tuple(size_t count, const ferry_kernel_arg *members)
{
    return (ferry_kernel_arg){.tag = FERRY_TUPLE_KERNEL_ARG, .as.tuple = {count, members}};
}

ferry_kernel_arg ferry_kernel_arg_memory(const ferry_memory *memory)
{
    return (ferry_kernel_arg){.tag = FERRY_MEMORY_KERNEL_ARG, .as.memory = memory};
}
