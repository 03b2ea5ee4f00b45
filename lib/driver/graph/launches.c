#include "driver/graph/launches.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/lock.h"
#include "driver/graph/recording.h"

enum {
    VALUE_ALIGNMENT = 16
};

typedef struct parameter {
    size_t size;
    bool is_address;
} parameter;

/* It is followed by the pointers to its values, and by the values. */
typedef struct recorded_launch {
    const fy_entry *entry; /* its module is an operand of the graph */
    fy_launch launch;
    fy_convention convention;
    size_t count;
    parameter parameters[];
} recorded_launch;

static recorded_launch *launch_of(const fy_step *step)
{
    return (recorded_launch *)step->data;
}

static ferry_status queue_launch(const fy_step *step, const fy_backend *backend, fy_queue *queue)
{
    const recorded_launch *self = launch_of(step);
    return backend->modules->launch(queue, &self->entry->kernel, &self->launch);
}

static parameter parameter_of(const ferry_arg *arg)
{
    bool is_address = arg->tag == FERRY_MEMORY_ARG || arg->tag == FERRY_POINTER_ARG;
    return (parameter){is_address ? sizeof(fy_address) : arg->size, is_address};
}

static fy_step *copy_launch(const fy_launch_request *request)
{
    size_t count = request->count;
    size_t pointers = sizeof(recorded_launch) + count * sizeof(parameter);
    size_t offset = fy_round_up(pointers + count * sizeof(void *), VALUE_ALIGNMENT), size = offset;
    for (size_t i = 0; i < count; i++)
        size += fy_round_up(parameter_of(&request->args[i]).size, VALUE_ALIGNMENT);
    fy_step *step = fy_step_new(queue_launch, size);
    if (!step)
        return NULL;

    recorded_launch *self = launch_of(step);
    self->entry = request->function->entry;
    self->launch = *request->launch;
    self->launch.values = (void **)(step->data + pointers);
    self->count = count;
    if (request->convention)
        self->convention = *request->convention;
    step->owner = ferry_retain(self->convention.owner);
    for (size_t i = 0; i < count; i++) {
        self->parameters[i] = parameter_of(&request->args[i]);
        self->launch.values[i] =
            memcpy(step->data + offset, request->launch->values[i], self->parameters[i].size);
        offset += fy_round_up(self->parameters[i].size, VALUE_ALIGNMENT);
    }
    return step;
}

ferry_status fy_record_launch(const fy_work *work, const fy_launch_request *request)
{
    FY_LOCKED(&fy_recordings_lock);
    fy_lane *lane;
    FERRY_TRY(fy_lane_of(work->timeline, &lane));
    ferry_graph *graph = lane->recording->graph;
    FERRY_TRY(fy_reserve((void *)&graph->kernels, &graph->kernel_capacity, graph->kernel_count + 1,
                         sizeof(fy_step *)));
    fy_step *step = NULL;
    if (request->launch->grid[0] > 0) {
        step = copy_launch(request);
        FERRY_TRY(step ? fy_lane_add(lane, step) : FERRY_MEMORY_ERROR);
    }
    if (!request->convention || !request->convention->hidden)
        graph->kernels[graph->kernel_count++] = step;
    return FERRY_OK;
}

/* A plain kernel tells only the size of a parameter. The value tells its kind. */
static ferry_status convert_plainly(ferry_value value, size_t size, fy_passed_number *out)
{
    bool negative = value.tag == FERRY_INT_VALUE && value.as.integer < 0;
    ferry_kind kind = value.tag == FERRY_FLOAT_VALUE     ? FERRY_KIND_FLOAT
                      : value.tag == FERRY_COMPLEX_VALUE ? FERRY_KIND_COMPLEX
                      : negative                         ? FERRY_KIND_INT
                                                         : FERRY_KIND_UINT;
    const ferry_dtype *dtype = ferry_dtype_number(kind, size);
    out->count = 1;
    if (value.tag == FERRY_ITEM_VALUE && ferry_dtype_itemsize(value.as.item.dtype) == size)
        out->values[0] = value.as.item.data;
    else if (value.tag == FERRY_TEXT_VALUE && value.as.text.size == size)
        out->values[0] = value.as.text.data;
    else if (value.tag >= FERRY_BOOL_VALUE && value.tag <= FERRY_COMPLEX_VALUE && dtype)
        return ferry_value_convert(value, dtype, (void *)(out->values[0] = out->bytes));
    if (!out->values[0])
        return FY_FAIL(FERRY_TYPE_ERROR, "the value is not one of the parameter's %zu bytes", size);
    return FERRY_OK;
}

static ferry_status pass_number(const recorded_launch *self, size_t argument, ferry_value value,
                                fy_passed_number *out)
{
    if (self->convention.pass_number)
        return self->convention.pass_number(&self->convention, argument, value, out);
    if (argument >= self->count)
        return FY_FAIL(FERRY_INDEX_ERROR, "%s has no argument %zu; it takes %zu", self->entry->name,
                       argument, self->count);
    out->first = argument;
    ferry_status status =
        self->parameters[argument].is_address
            ? FY_FAIL(FERRY_TYPE_ERROR, "it is a pointer, and only numbers can be changed")
            : convert_plainly(value, self->parameters[argument].size, out);
    if (status != FERRY_OK)
        return FY_FAIL(status, "argument %zu of %s: %s", argument, self->entry->name, fy_cause());
    return FERRY_OK;
}

/* Tells the back end first, so that a failure changes nothing. */
static ferry_status change_values(ferry_graph *graph, const fy_step *step,
                                  const fy_passed_number *number)
{
    recorded_launch *self = launch_of(step);
    void **values = self->launch.values + number->first, *own[FY_COUNT(number->values)];
    for (size_t i = 0; i < number->count; i++) {
        own[i] = values[i];
        values[i] = (void *)number->values[i];
    }
    ferry_status status = FERRY_OK;
    if (graph->native)
        status = graph->context->backend->graphs->update(graph->native, step->index,
                                                         &self->entry->kernel, &self->launch);
    for (size_t i = 0; i < number->count; i++) {
        values[i] = own[i];
        if (status == FERRY_OK)
            memcpy(own[i], number->values[i], self->parameters[number->first + i].size);
    }
    return status;
}

ferry_status ferry_graph_set_argument(ferry_graph *self, size_t kernel, size_t argument,
                                      ferry_value value)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_graph_class);
    FERRY_TRY(fy_driver_enter());
    if (kernel >= self->kernel_count)
        return FY_FAIL(FERRY_INDEX_ERROR, "there is no kernel %zu; the graph launches %zu", kernel,
                       self->kernel_count);
    const fy_step *step = self->kernels[kernel];
    if (!step)
        return FERRY_OK;
    fy_passed_number number = {0};
    FERRY_TRY(pass_number(launch_of(step), argument, value, &number));
    FY_LOCKED(&self->lock);
    return change_values(self, step, &number);
}
