/* A call: the choice of an overload, temporaries for host arrays, and the launch. */
#include <ferry/copy.h>
#include <ferry/memory.h>
#include <ferry/stream.h>

#include "base/alloc.h"
#include "compat/numba/binding.h"
#include "driver/stream/settle.h"

/* Enough for 36 vectors, or three arrays with the most axes. Longer lists go on the heap. */
enum {
    STACK_PARAMETERS = 256
};

typedef struct call {
    const ferry_kernel *kernel;
    ferry_launch_config config;
    size_t count;
    const ferry_kernel_arg *args;
    ferry_arg *parameters;
    fy_overload *overload;
    fy_instance *instance;
    fy_binding binding;
    bool *misconfigured; /* may be NULL */
} call;

static bool try_overload(call *self, fy_overload *overload, fy_stand_in *stand_ins)
{
    self->overload = overload;
    return fy_bind(&self->binding, overload, self->count, self->args, self->parameters, stand_ins);
}

/* How far the arguments got before they were refused. A wrong type is the furthest miss. */
static int progress(const fy_binding *binding)
{
    if (binding->objection == FY_WRONG_COUNT)
        return 0;
    return 1 + 2 * (int)binding->path[binding->depth - 1] + (binding->objection != FY_WRONG_TYPE);
}

/* Binds the cheapest overload, and of equals the first; or explains the nearest miss. */
static ferry_status choose(call *self)
{
    const ferry_kernel *kernel = self->kernel;
    fy_overload *best = kernel->overloads;
    int64_t best_rank = INT64_MAX;
    for (size_t i = 0; i < kernel->noverloads; i++) {
        bool fits = try_overload(self, &kernel->overloads[i], NULL);
        if (fits && (self->binding.cost == 0 || kernel->noverloads == 1))
            return FERRY_OK;
        int64_t rank = fits ? self->binding.cost : INT64_MAX - 1 - progress(&self->binding);
        if (rank < best_rank) {
            best = self->overload;
            best_rank = rank;
        }
    }
    if (try_overload(self, best, NULL))
        return FERRY_OK;
    ferry_status status = fy_explain_refusal(kernel, best, &self->binding, self->count);
    return kernel->noverloads > 1 ? fy_explain_other_overloads(kernel, status) : status;
}

static ferry_status launch(call *self)
{
    if (self->instance->error_code)
        return fy_launch_debug(self->kernel, self->overload, self->instance, self->config,
                               self->parameters);
    const fy_convention convention = fy_convention_of(self->kernel, self->overload);
    return fy_launch_with_convention(self->instance->function, &self->config,
                                     (size_t)self->overload->nparameters, self->parameters,
                                     &convention);
}

/* Makes the temporary in the layout that the kernel was compiled for. */
static ferry_status prepare_stand_in(fy_stand_in *self, ferry_stream *stream)
{
    if (self->value->tag == FERRY_ITEM_VALUE)
        return ferry_upload(self->value->as.item.data, self->value->as.item.dtype, 0, NULL, stream,
                            &self->temporary);
    const ferry_array *array = self->value->as.array;
    unsigned needs = self->type->needs;
    if (needs & (FERRY_C_CONTIGUOUS | FERRY_F_CONTIGUOUS))
        FERRY_TRY(ferry_device_array(
            ferry_array_ndim(array), ferry_array_shape(array), ferry_array_dtype(array), NULL,
            needs & FERRY_F_CONTIGUOUS ? FERRY_ORDER_F : FERRY_ORDER_C, stream, &self->temporary));
    else
        FERRY_TRY(ferry_device_array_like(array, stream, &self->temporary));
    return self->upload ? ferry_copy_to_device(self->temporary, array, stream) : FERRY_OK;
}

/* Refuses, before any of it is recorded, a call that would be refused halfway. */
static ferry_status check_for_graphs(const call *self, const fy_stand_in *stand_ins, size_t count,
                                     bool *recorded)
{
    fy_work work;
    FERRY_TRY(fy_work_begin_replayable(&work, (ferry_context *)self->instance->context,
                                       self->config.stream));
    if (self->instance->error_code)
        FERRY_TRY(fy_work_refuse_graph(&work, "a debug kernel, which waits,"));
    for (const fy_stand_in *each = stand_ins; each < stand_ins + count; each++) {
        const ferry_array *array =
            each->value->tag == FERRY_ARRAY_VALUE ? each->value->as.array : NULL;
        if (ferry_memory_get_kind(ferry_array_memory(array)) == FERRY_MEMORY_PAGEABLE)
            FERRY_TRY(fy_work_refuse_graph(&work, "an argument in pageable memory"));
    }
    *recorded = work.recorder;
    return FERRY_OK;
}

static ferry_status launch_through(call *self, fy_stand_in *stand_ins, size_t count)
{
    bool recorded;
    FERRY_TRY(check_for_graphs(self, stand_ins, count, &recorded));
    /* A graph counts a launch of no tasks too, so that the others keep their numbers. */
    if (self->config.forall && self->config.grid.x == 0 && !recorded)
        return FERRY_OK;
    bool waits = !self->config.stream && !recorded;

    /* The copies name a stream even if the call does not, or they would use an array's own. */
    FERRY_AUTO ferry_stream *stream = ferry_retain(self->config.stream);
    if (!stream)
        FERRY_TRY(ferry_default_stream(NULL, &stream));
    bool writes_back = false;
    for (fy_stand_in *each = stand_ins; each < stand_ins + count; each++) {
        FERRY_TRY(prepare_stand_in(each, stream));
        fy_flatten_array(each->type, each->temporary, each->parameters);
        writes_back |= each->write_back;
    }
    /* With no stream the caller may change a pinned source as soon as the call returns. */
    if (waits && !writes_back)
        FERRY_TRY(ferry_stream_synchronize(stream));
    FERRY_TRY(launch(self));
    for (fy_stand_in *each = stand_ins; each < stand_ins + count; each++)
        if (each->write_back)
            FERRY_TRY(
                ferry_copy_to_host(each->temporary, (ferry_array *)each->value->as.array, stream));
    return waits && writes_back ? ferry_stream_synchronize(stream) : FERRY_OK;
}

static ferry_status launch_with_stand_ins(call *self)
{
    /* A bad configuration is found before anything is uploaded. */
    FERRY_AUTO ferry_configured_function *checked = NULL;
    FERRY_TRY(ferry_function_configure(self->instance->function, self->config, &checked));

    size_t count = self->binding.nstand_ins;
    FY_AUTO_FREE fy_stand_in *stand_ins = fy_calloc(count, sizeof *stand_ins);
    if (!stand_ins)
        return FERRY_MEMORY_ERROR;
    try_overload(self, self->overload, stand_ins);
    ferry_status status = launch_through(self, stand_ins, count);
    /* No queued copy may touch the caller's pinned memory after the return. */
    if (status != FERRY_OK && !self->config.stream)
        fy_stream_settle(NULL);
    for (size_t i = 0; i < count; i++)
        ferry_release(stand_ins[i].temporary);
    return status;
}

static ferry_status run(call *self)
{
    FERRY_TRY(choose(self));
    if (self->overload->ncaptures)
        FERRY_TRY(fy_captures_pass(self->kernel, self->overload, self->parameters));
    FERRY_TRY(fy_instance_get(self->kernel, self->overload, self->config.stream, &self->instance));
    self->config.flags |= self->instance->flags;
    ferry_status status = self->binding.nstand_ins ? launch_with_stand_ins(self) : launch(self);
    if (status == FERRY_OK)
        return FERRY_OK;
    if (self->misconfigured) {
        FY_QUIETLY();
        fy_launch unused;
        *self->misconfigured =
            fy_launch_configure(self->instance->function, &self->config, &unused) != FERRY_OK;
    }
    return fy_explain_launch(self->kernel, self->overload, status);
}

ferry_status fy_kernel_call(const ferry_kernel *self, const ferry_launch_config *config,
                            size_t count, const ferry_kernel_arg *args, bool *misconfigured)
{
    FY_REQUIRE_OBJECT(self, &fy_kernel_class);
    if (self->ufunc)
        return FY_FAIL(FERRY_TYPE_ERROR,
                       "%s is a ufunc or a reducer, which takes no grid: use ferry_kernel_apply()",
                       self->name);
    if (count > 0)
        FY_REQUIRE(args);

    /* Member by member, because clearing the binding's path would be a large part of the cost. */
    ferry_arg on_stack[STACK_PARAMETERS];
    call state;
    state.kernel = self;
    state.config = *config;
    state.misconfigured = misconfigured;
    state.count = count;
    state.args = args;
    state.parameters = on_stack;
    if (self->most_slots <= STACK_PARAMETERS)
        return run(&state);

    FY_AUTO_FREE ferry_arg *on_heap = fy_calloc((size_t)self->most_slots, sizeof *on_heap);
    state.parameters = on_heap;
    return on_heap ? run(&state) : FERRY_MEMORY_ERROR;
}

ferry_status ferry_kernel_call(const ferry_kernel *self, ferry_launch_config config, size_t count,
                               const ferry_kernel_arg *args)
{
    FY_PUBLIC_CALL();
    return fy_kernel_call(self, &config, count, args, NULL);
}
