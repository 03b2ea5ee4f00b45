#include "driver/launch/launch.h"

#include "base/alloc.h"

enum {
    /* Enough for twenty of Numba's three-dimensional arrays. More arguments go on the heap. */
    STACK_SLOTS = 256,
    MAX_PARAMETERS = 32764 /* of one byte each */
};

struct ferry_configured_function {
    fy_object object;
    ferry_function *function;
    ferry_stream *stream;
    fy_launch launch;
};

static ferry_status enqueue(const fy_launch_request *request, const fy_arguments *arguments)
{
    const ferry_function *function = request->function;
    fy_work work;
    FERRY_TRY(fy_work_begin_replayable(&work, function->module->context, request->stream));
    if (request->launch->grid[0] == 0 && !work.recorder)
        return FERRY_OK;
    FERRY_TRY(fy_work_admit(&work, arguments->resources, arguments->resource_count));
    if (work.recorder)
        return work.recorder->add_launch(&work, request);
    FERRY_TRY(work.backend->modules->launch(work.queue, &function->entry->kernel, request->launch));
    return fy_work_queued(&work, arguments->resources, arguments->resource_count);
}

static ferry_status launch_with(fy_arguments *room, const fy_launch_request *request)
{
    request->launch->values = room->values;
    ferry_status status = fy_arguments_bind(room, request->function, request->count, request->args);
    if (status == FERRY_OK)
        status = enqueue(request, room);
    for (size_t i = 0; i < room->found_count; i++)
        ferry_release(room->found[i]);
    request->launch->values = NULL;
    return status;
}

static ferry_status launch_from_heap(const fy_launch_request *request)
{
    size_t count = request->count;
    FY_AUTO_FREE void *values = fy_calloc(count, sizeof(void *));
    FY_AUTO_FREE void *addresses = fy_calloc(count, sizeof(fy_address));
    FY_AUTO_FREE void *resources = fy_calloc(count + 1, sizeof(fy_resource *));
    FY_AUTO_FREE void *found = fy_calloc(count, sizeof(ferry_memory *));
    if (!values || !addresses || !resources || !found)
        return FERRY_MEMORY_ERROR;
    fy_arguments room = {(void **)values,        addresses, (fy_resource **)resources,
                         (ferry_memory **)found, 0,         0};
    return launch_with(&room, request);
}

static ferry_status check_count(const ferry_function *function, size_t count)
{
    int expected = function->entry->kernel.parameter_count;
    if (expected >= 0 && count != (size_t)expected)
        return FY_FAIL(FERRY_TYPE_ERROR, "%s takes %d argument%s, but got %zu",
                       function->entry->name, expected, expected == 1 ? "" : "s", count);
    if (count > MAX_PARAMETERS)
        return FY_FAIL(FERRY_TYPE_ERROR, "no kernel takes %zu arguments", count);
    return FERRY_OK;
}

static ferry_status launch_checked(const fy_launch_request *request)
{
    const ferry_arg *args = request->args;
    FERRY_TRY(check_count(request->function, request->count));
    if (request->count > 0)
        FY_REQUIRE(args);
    if (request->count > STACK_SLOTS)
        return launch_from_heap(request);

    void *values[STACK_SLOTS];
    fy_address addresses[STACK_SLOTS];
    fy_resource *resources[STACK_SLOTS + 1];
    ferry_memory *found[STACK_SLOTS];
    fy_arguments room = {values, addresses, resources, found, 0, 0};
    return launch_with(&room, request);
}

ferry_status fy_launch_with_convention(const ferry_function *function,
                                       const ferry_launch_config *config, size_t count,
                                       const ferry_arg *args, const fy_convention *convention)
{
    fy_launch launch;
    FERRY_TRY(fy_launch_configure(function, config, &launch));
    return launch_checked(
        &(fy_launch_request){function, &launch, config->stream, count, args, convention});
}

ferry_status ferry_launch_kernel(const ferry_function *function, ferry_launch_config config,
                                 size_t count, const ferry_arg *args)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(function, &fy_function_class);
    return fy_launch_with_convention(function, &config, count, args, NULL);
}

static void destroy(void *object)
{
    ferry_configured_function *self = object;
    ferry_release(self->function);
    ferry_release(self->stream);
    free(self);
}

static const fy_class configured_class = {"a configured function", destroy};

ferry_status ferry_function_configure(const ferry_function *self, ferry_launch_config config,
                                      ferry_configured_function **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_function_class);
    FY_REQUIRE(out);
    fy_launch launch;
    fy_work work;
    FERRY_TRY(fy_launch_configure(self, &config, &launch));
    FERRY_TRY(fy_work_begin_replayable(&work, self->module->context, config.stream));

    ferry_configured_function *configured = fy_object_new(&configured_class, sizeof *configured);
    if (!configured)
        return FERRY_MEMORY_ERROR;
    configured->function = ferry_retain(self);
    configured->stream = ferry_retain(config.stream);
    configured->launch = launch;
    *out = configured;
    return FERRY_OK;
}

ferry_status ferry_launch_configured(const ferry_configured_function *self, size_t count,
                                     const ferry_arg *args)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &configured_class);
    fy_launch launch = self->launch;
    return launch_checked(
        &(fy_launch_request){self->function, &launch, self->stream, count, args, NULL});
}
