#include "driver/memory/manager.h"

#include <sched.h>

#include <ferry/allocator.h>

#include "base/alloc.h"
#include "base/thread.h"
#include "driver/memory/block.h"
#include "driver/memory/pool.h"
#include "driver/order/reclaim.h"

enum {
    FRESH,
    INITIALIZING,
    READY
};

typedef struct attached_manager {
    fy_attachment attachment;
    ferry_context *context; /* not held */
    ferry_memory_manager calls;
    atomic_int progress;
} attached_manager;

static attached_manager *manager_of(const ferry_context *context)
{
    return (attached_manager *)context->attachments[FY_MANAGER_ATTACHMENT];
}

static ferry_memory_manager chosen;
static pthread_mutex_t chosen_lock = PTHREAD_MUTEX_INITIALIZER;

ferry_status ferry_set_memory_manager(const ferry_memory_manager *manager)
{
    FY_PUBLIC_CALL();
    if (manager && manager->interface_version != FERRY_MEMORY_MANAGER_VERSION)
        return FY_FAIL(FERRY_RUNTIME_ERROR,
                       "the manager has interface version %d, but %d is required",
                       manager->interface_version, FERRY_MEMORY_MANAGER_VERSION);
    if (manager) {
        FY_REQUIRE(manager->memalloc);
        FY_REQUIRE(manager->memfree);
    }
    pthread_mutex_lock(&chosen_lock);
    chosen = manager ? *manager : (ferry_memory_manager){0};
    pthread_mutex_unlock(&chosen_lock);
    return FERRY_OK;
}

static ferry_status reported(ferry_status status, const char *function)
{
    if (status == FERRY_OK)
        return FERRY_OK;
    return FY_FAIL(status, "the memory manager's %s failed with %s%s%s", function,
                   ferry_status_name(status), fy_message_is_fresh ? ": " : "",
                   fy_message_is_fresh ? ferry_last_error() : "");
}

static ferry_status initialize(ferry_context *context)
{
    static _Thread_local uint64_t under_way; /* a bit for each device */
    uint64_t device = (uint64_t)1 << context->device->id;
    if (under_way & device)
        return FY_FAIL(FERRY_RUNTIME_ERROR,
                       "the memory manager is needed by a call from its own initialize");
    for (int seen = FRESH;
         !atomic_compare_exchange_strong(&manager_of(context)->progress, &seen, INITIALIZING);
         seen = FRESH) {
        if (seen == READY)
            return FERRY_OK;
        sched_yield();
    }
    ferry_status status = FERRY_OK;
    if (manager_of(context)->calls.initialize) {
        FY_UNCANCELLABLE();
        FY_USER_CALLBACK();
        under_way |= device;
        status = manager_of(context)->calls.initialize(manager_of(context)->calls.state,
                                                       context->device);
        under_way &= ~device;
    }
    manager_of(context)->progress = status == FERRY_OK ? READY : FRESH;
    return reported(status, "initialize");
}

static ferry_status call_memalloc(ferry_context *context, size_t size, void **pointer)
{
    FY_USER_CALLBACK();
    ferry_status status = manager_of(context)->calls.memalloc(manager_of(context)->calls.state,
                                                              context->device, size, pointer);
    return status == FERRY_OK && !*pointer ? FERRY_MEMORY_ERROR : status;
}

static void call_memfree(ferry_context *context, void *pointer, size_t size)
{
    FY_USER_CALLBACK();
    manager_of(context)->calls.memfree(manager_of(context)->calls.state, context->device, pointer,
                                       size);
}

static void dispose(fy_resource *resource, ferry_context *context)
{
    fy_block *block = fy_block_of(resource);
    fy_range range = block->range;
    fy_block_discard(block, context);
    call_memfree(context, fy_address_pointer(range.address), range.size);
}

static const fy_block_class managed_by_user = {{.dispose = dispose}, fy_block_release_counted};

ferry_status fy_manager_allocate(ferry_context *context, size_t size, ferry_memory **out)
{
    FERRY_TRY(initialize(context));
    fy_backlog *backlog = &context->backlogs[FY_DEVICE_BACKLOG];
    fy_pool_throttle(context, FERRY_MEMORY_DEVICE, backlog);
    void *pointer = NULL;
    ferry_status status = call_memalloc(context, size, &pointer);
    if (status == FERRY_MEMORY_ERROR) {
        fy_context_make_room(context);
        status = call_memalloc(context, size, &pointer);
    }
    FERRY_TRY(reported(status, "memalloc"));

    fy_range range = {.origin = FY_ORIGIN_FOREIGN, .size = size, .address = (uintptr_t)pointer};
    status = fy_block_create_counted(context, &managed_by_user, backlog, FERRY_MEMORY_DEVICE,
                                     &range, out);
    if (status != FERRY_OK)
        call_memfree(context, pointer, size);
    return status;
}

ferry_status fy_memory_info(ferry_context *context, size_t *free_bytes, size_t *total_bytes)
{
    if (!fy_has_manager(context) || !manager_of(context)->calls.get_memory_info)
        return context->backend->memory_info(context->native, free_bytes, total_bytes);
    FERRY_TRY(initialize(context));
    ferry_status status;
    {
        FY_USER_CALLBACK();
        status = manager_of(context)->calls.get_memory_info(
            manager_of(context)->calls.state, context->device, free_bytes, total_bytes);
    }
    return reported(status, "get_memory_info");
}

static void notify(ferry_context *context, void (*function)(void *, const ferry_device *))
{
    FY_USER_CALLBACK();
    if (function && manager_of(context)->progress == READY)
        function(manager_of(context)->calls.state, context->device);
}

static void trim(fy_attachment *attachment)
{
    const attached_manager *self = (attached_manager *)attachment;
    notify(self->context, self->calls.trim);
}

static void close_manager(fy_attachment *attachment)
{
    attached_manager *self = (attached_manager *)attachment;
    notify(self->context, self->calls.reset);
    free(self);
}

ferry_status fy_manager_attach(ferry_context *context)
{
    pthread_mutex_lock(&chosen_lock);
    ferry_memory_manager calls = chosen;
    pthread_mutex_unlock(&chosen_lock);
    if (!calls.memalloc)
        return FERRY_OK;
    attached_manager *self = fy_malloc(sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    *self = (attached_manager){{.trim = trim, .close = close_manager}, context, calls, FRESH};
    context->attachments[FY_MANAGER_ATTACHMENT] = &self->attachment;
    return FERRY_OK;
}
