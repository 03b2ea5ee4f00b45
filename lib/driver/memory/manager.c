#include "driver/memory/manager.h"

#include <sched.h>

#include "driver/memory/block.h"

enum {
    FRESH,
    INITIALIZING,
    READY
};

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

ferry_memory_manager fy_manager_current(void)
{
    pthread_mutex_lock(&chosen_lock);
    ferry_memory_manager manager = chosen;
    pthread_mutex_unlock(&chosen_lock);
    return manager;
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
         !atomic_compare_exchange_strong(&context->manager_state, &seen, INITIALIZING);
         seen = FRESH) {
        if (seen == READY)
            return FERRY_OK;
        sched_yield();
    }
    ferry_status status = FERRY_OK;
    if (context->manager.initialize) {
        FY_USER_CALLBACK();
        under_way |= device;
        status = context->manager.initialize(context->manager.state, context->device);
        under_way &= ~device;
    }
    context->manager_state = status == FERRY_OK ? READY : FRESH;
    return reported(status, "initialize");
}

static ferry_status call_memalloc(ferry_context *context, size_t size, void **pointer)
{
    FY_USER_CALLBACK();
    ferry_status status =
        context->manager.memalloc(context->manager.state, context->device, size, pointer);
    return status == FERRY_OK && !*pointer ? FERRY_MEMORY_ERROR : status;
}

static void call_memfree(ferry_context *context, void *pointer, size_t size)
{
    FY_USER_CALLBACK();
    context->manager.memfree(context->manager.state, context->device, pointer, size);
}

static void dispose(fy_resource *resource, ferry_context *context)
{
    fy_block *block = fy_block_of(resource);
    fy_range range = block->range;
    fy_block_free(block, context);
    call_memfree(context, fy_address_pointer(range.address), range.size);
}

static const fy_block_class managed_by_user = {{dispose, false}, .recycled = true};

ferry_status fy_manager_allocate(ferry_context *context, size_t size, ferry_memory **out)
{
    FERRY_TRY(initialize(context));
    fy_resources_sweep(context);
    void *pointer = NULL;
    ferry_status status = call_memalloc(context, size, &pointer);
    if (status == FERRY_MEMORY_ERROR) {
        fy_block_make_room(context);
        status = call_memalloc(context, size, &pointer);
    }
    FERRY_TRY(reported(status, "memalloc"));

    fy_range range = {.origin = FY_ORIGIN_FOREIGN, .size = size, .address = (uintptr_t)pointer};
    status = fy_block_create(context, &managed_by_user, FERRY_MEMORY_DEVICE, &range, out);
    if (status != FERRY_OK)
        call_memfree(context, pointer, size);
    return status;
}

ferry_status fy_manager_memory_info(ferry_context *context, size_t *free_bytes, size_t *total_bytes)
{
    FERRY_TRY(initialize(context));
    ferry_status status;
    {
        FY_USER_CALLBACK();
        status = context->manager.get_memory_info(context->manager.state, context->device,
                                                  free_bytes, total_bytes);
    }
    return reported(status, "get_memory_info");
}

static void notify(ferry_context *context, void (*function)(void *, const ferry_device *))
{
    FY_USER_CALLBACK();
    if (function && context->manager_state == READY)
        function(context->manager.state, context->device);
}

void fy_manager_trim(ferry_context *context)
{
    notify(context, context->manager.trim);
}

void fy_manager_reset(ferry_context *context)
{
    notify(context, context->manager.reset);
}
