/* Host functions in a stream. */
#include <ferry/stream.h>

#include <string.h>

#include "base/alloc.h"
#include "driver/context/resolve.h"
#include "driver/memory/memory.h"

typedef struct host_call {
    ferry_stream *stream; /* held; NULL in a graph, which has its own */
    ferry_host_function *function;
    void *argument;
} host_call;

typedef struct host_copy {
    void *dst;
    const void *src;
    size_t size;
} host_copy;

static void call_user(const void *data, ferry_stream *stream, ferry_status status)
{
    const host_call *call = data;
    FY_USER_CALLBACK();
    fy_in_host_function = true;
    call->function(stream, status, call->argument);
    ferry_release(call->stream);
    fy_in_host_function = false;
}

static void run_call(void *argument, ferry_status status)
{
    host_call call = *(host_call *)argument;
    free(argument);
    call_user(&call, call.stream, status);
}

ferry_status ferry_stream_add_callback(ferry_stream *stream, ferry_host_function *function,
                                       void *argument)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(function);
    FERRY_AUTO ferry_context *context = NULL;
    fy_work work;
    FERRY_TRY(fy_stream_begin_recordable(stream, &context, &work));
    if (work.recorder)
        return work.recorder->add_call(&work, call_user, &(host_call){NULL, function, argument},
                                       sizeof(host_call));
    host_call *call = fy_malloc(sizeof *call);
    if (!call)
        return FERRY_MEMORY_ERROR;
    *call = (host_call){ferry_retain(stream), function, argument};
    ferry_status status = context->backend->queue_call(work.queue, run_call, call);
    if (status != FERRY_OK) {
        ferry_release(stream);
        free(call);
        return status;
    }
    /* It will run now, so a failure would have the caller free its argument a second time. */
    FY_QUIETLY();
    ferry_status ignored = fy_work_queued(&work, NULL, 0);
    (void)ignored; /* the next call meets the same fault */
    return FERRY_OK;
}

static void copy_bytes(const void *data, ferry_stream *stream, ferry_status status)
{
    (void)stream;
    const host_copy *copy = data;
    if (status == FERRY_OK)
        memmove(copy->dst, copy->src, copy->size);
}

static void run_copy(void *argument, ferry_status status)
{
    copy_bytes(argument, NULL, status);
    free(argument);
}

typedef ferry_status work_step(const fy_work *work, fy_resource *const *resources, size_t count);

/* Takes a step for each of ferry's blocks in a range, which may span several. */
static ferry_status for_each_block(const fy_work *work, work_step *step, const char *start,
                                   size_t size, bool written)
{
    for (const char *end = start + size; start < end;) {
        FERRY_AUTO ferry_memory *memory = fy_memory_find_host(start, (size_t)(end - start));
        if (!memory)
            break;
        if (written && fy_memory_is_read_only(memory))
            return FY_FAIL(FERRY_VALUE_ERROR, "the destination is pinned read-only");
        fy_resource *resource = fy_memory_resource(memory);
        FERRY_TRY(step(work, &resource, 1));
        start = fy_memory_host(memory) + memory->size;
    }
    return FERRY_OK;
}

static bool is_all_pinned(const char *start, size_t size)
{
    for (const char *end = start + size; start < end;) {
        FERRY_AUTO ferry_memory *memory = fy_memory_find_host(start, (size_t)(end - start));
        if (!memory || fy_memory_host(memory) > start)
            return false;
        start = fy_memory_host(memory) + memory->size;
    }
    return true;
}

static ferry_status check_operand(const ferry_context *context, const void *pointer,
                                  const char *name, size_t size)
{
    FERRY_TRY(fy_check_host_range(pointer, name, size));
    fy_whereabouts where;
    FERRY_TRY(context->backend->locate(context->native, pointer, &where));
    if (where.kind == FERRY_MEMORY_DEVICE)
        return FY_FAIL(FERRY_TYPE_ERROR, "%s, at %p, is in device memory", name, pointer);
    return FERRY_OK;
}

ferry_status ferry_host_to_host(void *dst, const void *src, size_t size, ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FERRY_AUTO ferry_context *context = NULL;
    fy_work work;
    FERRY_TRY(fy_stream_begin_recordable(stream, &context, &work));
    if (size == 0)
        return FERRY_OK;
    if (size > PTRDIFF_MAX)
        return FY_FAIL(FERRY_VALUE_ERROR, "%zu bytes do not fit in the address space", size);
    FERRY_TRY(check_operand(context, dst, "dst", size));
    FERRY_TRY(check_operand(context, src, "src", size));
    if (work.recorder && !(is_all_pinned(dst, size) && is_all_pinned(src, size)))
        return fy_work_refuse_graph(&work, "a copy to or from pageable memory");
    FERRY_TRY(for_each_block(&work, fy_work_admit, dst, size, true));
    FERRY_TRY(for_each_block(&work, fy_work_admit, src, size, false));
    if (work.recorder)
        return work.recorder->add_call(&work, copy_bytes, &(host_copy){dst, src, size},
                                       sizeof(host_copy));
    if (!stream) {
        FERRY_TRY(fy_work_wait(&work));
        memmove(dst, src, size);
        return FERRY_OK;
    }

    host_copy *copy = fy_malloc(sizeof *copy);
    if (!copy)
        return FERRY_MEMORY_ERROR;
    *copy = (host_copy){dst, src, size};
    ferry_status status = context->backend->queue_call(work.queue, run_copy, copy);
    if (status != FERRY_OK) {
        free(copy);
        return status;
    }
    FERRY_TRY(for_each_block(&work, fy_work_queued, dst, size, false));
    FERRY_TRY(for_each_block(&work, fy_work_queued, src, size, false));
    return fy_work_queued(&work, NULL, 0);
}
