/* The public calls. All that can be refused is, before anything is queued. */
#include <ferry/stream.h>

#include "compat/numba/ufunc/application.h"
#include "driver/memory/allocate.h"

static void end_application(fy_application **variable)
{
    fy_application *self = *variable;
    if (!self)
        return;
    for (int i = 0; i < self->noperands; i++)
        ferry_release(self->operands[i].array);
    ferry_release(self->stream);
    free(self);
}

#define AUTO_APPLICATION __attribute__((cleanup(end_application)))

static ferry_status check_counts(const ferry_kernel *kernel, size_t count, size_t nresults)
{
    const fy_ufunc *ufunc = kernel->ufunc;
    if (!ufunc)
        return FY_FAIL(FERRY_TYPE_ERROR,
                       "%s is a kernel that needs a grid, not a ufunc or a reducer", kernel->name);
    bool optional = ufunc->sort == FY_REDUCER && ufunc->ninputs == 2;
    if (count != (size_t)ufunc->ninputs && !(optional && count == 1))
        return FY_FAIL(FERRY_TYPE_ERROR, "%s takes %s%d input%s, but got %zu", kernel->name,
                       optional ? "1 or " : "", ufunc->ninputs, ufunc->ninputs == 1 ? "" : "s",
                       count);
    size_t wanted = ferry_kernel_result_count(kernel);
    if (nresults != wanted)
        return FY_FAIL(FERRY_TYPE_ERROR, "%s has %zu result%s, but got variables for %zu",
                       kernel->name, wanted, wanted == 1 ? "" : "s", nresults);
    return FERRY_OK;
}

static ferry_status check_is_array(const fy_application *self, const char *what, int position,
                                   const ferry_array *array)
{
    if (fy_object_is(array, &fy_array_class))
        return FERRY_OK;
    return FY_FAIL(FERRY_TYPE_ERROR, "%s %d of %s is %s", what, position, self->kernel->name,
                   array ? "not an array" : "NULL");
}

/* `*out` is to be ended even after a failure. */
static ferry_status begin(const ferry_kernel *kernel, const ferry_value *inputs,
                          fy_application **out)
{
    FY_REQUIRE(inputs);
    /* Not cleared: it is large, and a call uses little of it. */
    fy_application *self = *out =
        fy_malloc(sizeof *self + (size_t)kernel->most_slots * sizeof *self->parameters);
    if (!self)
        return FERRY_MEMORY_ERROR;
    const fy_ufunc *ufunc = self->ufunc = kernel->ufunc;
    self->kernel = kernel;
    self->inputs = inputs;
    self->stream = NULL;
    self->ninputs = ufunc->sort == FY_REDUCER ? 1 : ufunc->ninputs;
    self->noperands = ufunc->sort == FY_REDUCER ? 1 : ufunc->noperands;
    memset(self->operands, 0, (size_t)self->noperands * sizeof *self->operands);
    for (int i = 0; i < self->ninputs; i++) {
        if (inputs[i].tag != FERRY_ARRAY_VALUE)
            continue;
        FERRY_TRY(check_is_array(self, "input", i, inputs[i].as.array));
        self->operands[i].array = ferry_retain(inputs[i].as.array);
    }
    return fy_ufunc_choose_loop(self);
}

/* It may ask the driver, so a call to which a graph makes no difference does without. */
static ferry_status look_for_graph(fy_application *self, const char *obstacle)
{
    fy_work work;
    FERRY_TRY(fy_work_begin_replayable(&work, self->context, self->stream));
    self->in_graph = work.recorder || work.captured;
    self->may_return_early |= self->in_graph;
    return obstacle ? fy_work_refuse_graph(&work, obstacle) : FERRY_OK;
}

/* Takes the stream. `obstacle` is what keeps the call out of a graph, beyond its operands. */
static ferry_status take_stream(fy_application *self, ferry_stream *stream, const char *obstacle)
{
    /* The copies name a stream even if the call does not, so that they only queue. */
    if (!(self->stream = ferry_retain(stream)))
        FERRY_TRY(ferry_default_stream(NULL, &self->stream));
    self->context = self->stream->context;
    self->may_return_early = stream;
    self->in_graph = false;
    fy_overload *overload = self->loop->general;
    if (overload->ncaptures)
        FERRY_TRY(fy_captures_pass(self->kernel, overload, self->parameters));
    fy_instance *instance = NULL;
    FERRY_TRY(fy_instance_get(self->kernel, overload, self->stream, &instance));
    if (instance->error_code)
        obstacle = "a function with index checks, which waits,";
    bool uses_host = false;
    for (int i = 0; i < self->noperands; i++) {
        const ferry_array *array = self->operands[i].array;
        uses_host |= array && !fy_array_is_on_device(array);
        if (array && fy_array_is_pageable(array))
            obstacle =
                i < self->ninputs ? "an input in pageable memory" : "a result in pageable memory";
    }
    return obstacle || uses_host ? look_for_graph(self, obstacle) : FERRY_OK;
}

static bool uses_device_array(const fy_application *self)
{
    for (int i = 0; i < self->noperands; i++)
        if (self->operands[i].array && fy_array_is_on_device(self->operands[i].array))
            return true;
    return false;
}

/* A new result is bound to the caller's stream, as any new device array is. */
static ferry_status make_result(const fy_application *self, bool on_device, ferry_stream *stream,
                                const ferry_dtype *dtype, const fy_layout *layout,
                                ferry_array **out)
{
    if (on_device) {
        fy_work work;
        ferry_memory *memory;
        size_t size = (size_t)fy_shape_size(layout->ndim, layout->shape) * dtype->itemsize;
        FERRY_TRY(fy_work_begin_replayable(&work, self->context, self->stream));
        FERRY_TRY(fy_memory_allocate_result(&work, size, &memory));
        return fy_array_adopt(&(fy_storage){.dtype = dtype, .memory = memory, .stream = stream},
                              layout, out);
    }
    return fy_array_allocate(&(fy_placement){.kind = FERRY_MEMORY_PAGEABLE}, dtype, layout, out);
}

static ferry_status make_element(const fy_application *self, ferry_memory_kind kind,
                                 const ferry_dtype *dtype, ferry_array **out)
{
    return fy_array_allocate(&(fy_placement){kind, 0, self->stream, NULL}, dtype, &(fy_layout){0},
                             out);
}

/* A pinned input is copied to the device, which needs no wait, if it fits there. */
static ferry_status copy_input(const fy_application *self, const ferry_array *source,
                               ferry_array **out)
{
    if (!fy_array_is_pageable(source)) {
        const fy_placement on_device = {FERRY_MEMORY_DEVICE, 0, self->stream, NULL};
        ferry_status status = fy_array_copy_core(&on_device, source, out);
        if (status != FERRY_MEMORY_ERROR || fy_array_is_on_device(source) || self->in_graph)
            return status;
    }
    const fy_placement on_host = {FERRY_MEMORY_PAGEABLE, 0, self->stream, NULL};
    return fy_array_copy_core(&on_host, source, out);
}

/* Gives an input memory of its own, if it needs any: a number for an array,
 * or one to be clobbered. */
static ferry_status secure_input(fy_application *self, int input)
{
    ferry_array **array = &self->operands[input].array;
    const fy_slot *slot = &self->loop->slots[input];
    if (!*array) {
        if (slot->number)
            return FERRY_OK;
        FERRY_TRY(make_element(self, FERRY_MEMORY_DEVICE, slot->dtype, array));
        return ferry_array_fill(*array, self->inputs[input], self->stream);
    }
    for (int result = self->ninputs; result < self->noperands; result++) {
        if (!self->operands[result].given || !fy_ufunc_clobbers(self, result, input))
            continue;
        FERRY_AUTO ferry_array *source = *array;
        *array = NULL;
        return copy_input(self, source, array);
    }
    return FERRY_OK;
}

static ferry_status apply_ufunc(fy_application *self, ferry_stream *stream, ferry_array **results)
{
    const int first = self->ninputs, count = self->noperands - first;
    fy_ufunc_operand *own = self->operands + first;
    const fy_slot *slots = self->loop->slots + first;
    bool makes = false;
    for (int i = 0; i < count; i++) {
        makes |= !results[i];
        if (!results[i])
            continue;
        FERRY_TRY(check_is_array(self, "result", i, results[i]));
        FERRY_TRY(fy_ufunc_check_result(self, i, results[i], slots[i].dtype));
        own[i] = (fy_ufunc_operand){.array = ferry_retain(results[i]), .given = true};
    }
    fy_layout outer, layout;
    FERRY_TRY(fy_ufunc_broadcast(self, &outer));
    bool on_device = uses_device_array(self);
    FERRY_TRY(
        take_stream(self, stream, makes && !on_device ? "a new result in pageable memory" : NULL));
    fy_ufunc_plan(self, &outer);
    for (int i = 0; i < count; i++) {
        if (own[i].given)
            continue;
        FERRY_TRY(fy_ufunc_lay_out_result(self, first + i, &layout));
        FERRY_TRY(make_result(self, on_device, stream, slots[i].dtype, &layout, &own[i].array));
    }
    if (!fy_axes_are_empty(fy_layout_axes(&outer))) {
        for (int i = 0; i < first; i++)
            FERRY_TRY(secure_input(self, i));
        fy_ufunc_plan(self, &outer);
        fy_ufunc_divide(self);
        FERRY_TRY(fy_ufunc_run_pieces(self, fy_ufunc_launch, NULL));
    }
    for (int i = 0; i < count; i++)
        if (!own[i].given)
            results[i] = ferry_retain(own[i].array);
    return FERRY_OK;
}

/* Checks the vector and converts the initial value, of which a ufunc's own reducer has none. */
static ferry_status prepare_reducer(fy_application *self, size_t count)
{
    const char *name = self->kernel->name;
    fy_ufunc_operand *vector = self->operands;
    if (!vector->array || vector->array->ndim != 1)
        return FY_FAIL(FERRY_TYPE_ERROR, "%s reduces a vector, not shape %s", name,
                       vector->array ? FY_SHAPE_OF(fy_array_axes(vector->array)) : "()");
    if (self->ufunc->ninputs == 1 && ferry_array_size(vector->array) == 0)
        return FY_FAIL(FERRY_TYPE_ERROR, "%s has no initial value, and the vector is empty", name);
    ferry_status status =
        count == 2 ? ferry_value_convert(self->inputs[1], self->loop->slots->dtype, vector->number)
                   : FERRY_OK;
    return status == FERRY_OK ? status
                              : FY_FAIL(status, "the initial value of %s: %s", name, fy_cause());
}

static ferry_status fold_into(fy_application *self, const ferry_array *target)
{
    fy_layout outer;
    fy_layout_set(&outer, fy_array_axes(self->operands->array));
    fy_ufunc_plan(self, &outer);
    return fy_reducer_fold(self, self->ufunc->ninputs == 2 ? self->operands->number : NULL,
                           &target->storage);
}

static ferry_status apply_reducer(fy_application *self, ferry_stream *stream, ferry_array **result)
{
    const ferry_dtype *dtype = self->loop->slots->dtype;
    const ferry_array *given = *result;
    if (given) {
        FERRY_TRY(check_is_array(self, "result", 0, given));
        FERRY_TRY(fy_ufunc_check_result(self, 0, given, dtype));
        if (ferry_array_size(given) == 0)
            return FY_FAIL(FERRY_VALUE_ERROR,
                           "the result of %s has no first element: its shape is %s",
                           self->kernel->name, FY_SHAPE_OF(fy_array_axes(given)));
    }
    bool on_device = uses_device_array(self);
    bool pageable = given ? fy_array_is_pageable(given) : !on_device;
    FERRY_TRY(take_stream(self, stream, pageable ? "a result in pageable memory" : NULL));
    if (given && !fy_array_is_on_device(given))
        FERRY_TRY(look_for_graph(self, NULL));
    FERRY_AUTO ferry_array *target = ferry_retain(given);
    if (!target)
        FERRY_TRY(make_result(self, on_device, stream, dtype, &(fy_layout){0}, &target));
    if (fy_array_is_on_device(target) && target->storage.dtype->scalar == dtype->scalar &&
        (fy_array_flags(target) & FERRY_ALIGNED)) {
        FERRY_TRY(fold_into(self, target));
    } else {
        FERRY_AUTO ferry_array *element = NULL;
        FERRY_TRY(make_element(self, FERRY_MEMORY_DEVICE, dtype, &element));
        FERRY_TRY(fold_into(self, element));
        FERRY_TRY(fy_array_fill(target, (fy_axes){0}, 0, ferry_value_array(element), self->stream));
        if (!self->may_return_early && !fy_array_is_on_device(target))
            FERRY_TRY(ferry_stream_synchronize(self->stream));
    }
    if (!given)
        *result = ferry_retain(target);
    return FERRY_OK;
}

size_t ferry_kernel_result_count(const ferry_kernel *self)
{
    const fy_ufunc *ufunc = fy_object_is(self, &fy_kernel_class) ? self->ufunc : NULL;
    return ufunc ? (size_t)(ufunc->noperands - ufunc->ninputs) : 0;
}

ferry_status ferry_kernel_apply(const ferry_kernel *self, size_t count, const ferry_value *inputs,
                                ferry_stream *stream, size_t nresults, ferry_array **results)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_kernel_class);
    FY_OPTIONAL_STREAM(stream);
    FERRY_TRY(check_counts(self, count, nresults));
    FY_REQUIRE(results);
    AUTO_APPLICATION fy_application *call = NULL;
    FERRY_TRY(begin(self, inputs, &call));
    if (self->ufunc->sort != FY_REDUCER)
        return apply_ufunc(call, stream, results);
    FERRY_TRY(prepare_reducer(call, count));
    return apply_reducer(call, stream, results);
}

ferry_status ferry_kernel_reduce(const ferry_kernel *self, size_t count, const ferry_value *inputs,
                                 ferry_stream *stream, const ferry_dtype *dtype, size_t size,
                                 void *out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_kernel_class);
    FY_OPTIONAL_STREAM(stream);
    if (!self->ufunc || self->ufunc->sort != FY_REDUCER)
        return FY_FAIL(FERRY_TYPE_ERROR, "%s is not a reducer", self->name);
    FERRY_TRY(check_counts(self, count, 1));
    AUTO_APPLICATION fy_application *call = NULL;
    FERRY_TRY(begin(self, inputs, &call));
    FERRY_TRY(prepare_reducer(call, count));
    FERRY_TRY(take_stream(call, stream, "a call that waits for a value"));
    /* The last kernel writes straight to the host, which saves a download. */
    FERRY_AUTO ferry_array *element = NULL;
    FERRY_TRY(make_element(call, FERRY_MEMORY_MAPPED, call->loop->slots->dtype, &element));
    FERRY_TRY(fold_into(call, element));
    return ferry_array_get(element, 0, NULL, call->stream, dtype, size, out);
}
