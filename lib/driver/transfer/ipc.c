/* Handles by which other processes open device memory. */
#include <ferry/ipc.h>
#include <ferry/transfer.h>

#include <string.h>
#include <unistd.h>

#include "driver/context/resolve.h"
#include "driver/memory/block.h"
#include "driver/memory/pool.h"

#define SIGNATURE "ferry-1"

typedef struct handle {
    char signature[sizeof SIGNATURE];
    char device[48]; /* its UUID */
    unsigned char key[FY_IPC_KEY_SIZE];
    uint64_t offset, size;
    uint64_t process, instance; /* process ids repeat across containers */
    uint64_t checksum;
} handle;

_Static_assert(sizeof(handle) <= sizeof(ferry_ipc_handle), "a handle must fit its public form");

/* Tells this process from another of the same id, given that addresses are randomised. */
static uint64_t this_instance(void)
{
    static char anchor;
    return (uintptr_t)&anchor;
}

static uint64_t checksum(const handle *self)
{
    uint64_t hash = 0xcbf29ce484222325U; /* FNV-1a */
    for (size_t i = 0; i < offsetof(handle, checksum); i++)
        hash = (hash ^ ((const unsigned char *)self)[i]) * 0x100000001b3U;
    return hash;
}

ferry_status ferry_get_ipc_handle(const ferry_memory *memory, ferry_ipc_handle *out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(memory, &fy_memory_class);
    FY_REQUIRE(out);
    const fy_block *block = memory->block;
    if (block->kind != FERRY_MEMORY_DEVICE)
        return FY_FAIL(FERRY_VALUE_ERROR, "only memory that lives on a device can be shared");
    if (fy_pool_owns(block))
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "pool memory cannot be shared; allocate it with FERRY_SHAREABLE");
    FERRY_TRY(fy_driver_enter());

    const ferry_context *context = block->context;
    handle self = {.signature = SIGNATURE,
                   .size = memory->size,
                   .process = (uint64_t)getpid(),
                   .instance = this_instance()};
    memcpy(self.device, context->device->uuid, sizeof context->device->uuid);
    size_t offset = 0;
    if (memory->size > 0)
        FERRY_TRY(context->backend->export_range(context->native, fy_memory_address(memory),
                                                 self.key, &offset));
    self.offset = offset;
    self.checksum = checksum(&self);
    *out = (ferry_ipc_handle){0};
    memcpy(out->bytes, &self, sizeof self);
    return FERRY_OK;
}

static ferry_status open_directly(const handle *self, ferry_context *context, ferry_memory **out)
{
    fy_backlog *backlog = &context->backlogs[FY_SHAREABLE_BACKLOG];
    fy_pool_throttle(context, FERRY_MEMORY_DEVICE, backlog);
    fy_block *block = fy_block_new(&fy_imported_block, &(fy_range){0});
    if (!block)
        return FERRY_MEMORY_ERROR;
    ferry_status status = context->backend->import_range(context->native, self->key, &block->range);
    if (status != FERRY_OK) {
        fy_block_free(block, NULL);
        return status;
    }
    block->resource.backlog = backlog;
    block->resource.weight = block->range.size;
    FERRY_AUTO ferry_memory *whole =
        fy_block_publish(block, context, FERRY_MEMORY_DEVICE, block->range.size);
    return ferry_memory_view(whole, self->offset, self->offset + self->size, out);
}

static ferry_status open_copy(const handle *self, const ferry_device *source,
                              ferry_context *context, ferry_memory **out)
{
    FERRY_AUTO ferry_context *source_context = NULL;
    FERRY_AUTO ferry_memory *original = NULL;
    FERRY_AUTO ferry_memory *copy = NULL;
    FERRY_TRY(ferry_device_get_primary_context(source, &source_context));
    FERRY_TRY(open_directly(self, source_context, &original));
    FERRY_TRY(ferry_memalloc(context, self->size, &copy));
    FERRY_TRY(ferry_device_to_device(copy, original, self->size, NULL));
    *out = ferry_retain(copy);
    return FERRY_OK;
}

ferry_status ferry_ipc_handle_open(const ferry_ipc_handle *self, ferry_context *context,
                                   ferry_memory **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(self);
    FY_REQUIRE(out);
    handle opened;
    memcpy(&opened, self->bytes, sizeof opened);
    if (memcmp(opened.signature, SIGNATURE, sizeof SIGNATURE) != 0 ||
        opened.checksum != checksum(&opened) || opened.device[sizeof opened.device - 1] != '\0')
        return FY_FAIL(FERRY_VALUE_ERROR, "the handle is damaged, or is not one of ferry's");
    if (opened.process == (uint64_t)getpid() && opened.instance == this_instance())
        return FY_FAIL(FERRY_VALUE_ERROR, "a handle cannot be opened by the process that made it");

    FERRY_AUTO ferry_context *resolved = NULL;
    ferry_device *source;
    FERRY_TRY(fy_context_resolve(context, &resolved));
    FERRY_TRY(ferry_device_from_identity(opened.device, &source));
    if (opened.size == 0)
        return ferry_memalloc(resolved, 0, out);
    bool direct = source == resolved->device;
    if (!direct)
        FERRY_TRY(ferry_context_can_access_peer(resolved, source, &direct));
    return direct ? open_directly(&opened, resolved, out)
                  : open_copy(&opened, source, resolved, out);
}
