/** A user's allocator of device memory, in place of ferry's pool: Numba's EMM plugin. */
#ifndef FERRY_ALLOCATOR_H
#define FERRY_ALLOCATOR_H

#include <ferry/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The version of ferry_memory_manager that this header declares. */
#define FERRY_MEMORY_MANAGER_VERSION 1

/**
 * The functions of an allocator. Only `memalloc` and `memfree` are required. They are called from
 * any thread with no lock held, and receive `state` and the device in question. ferry keeps pinned
 * and managed memory to itself, as Numba's HostOnlyCUDAMemoryManager does. A function that fails
 * can say why with ferry_set_error().
 */
typedef struct ferry_memory_manager {
    int interface_version; /* FERRY_MEMORY_MANAGER_VERSION */
    void *state;
    /* Once for each context that opens, before its first allocation. */
    ferry_status (*initialize)(void *state, const ferry_device *device);
    /* `size` is never 0. The memory must be usable on any stream on return. */
    ferry_status (*memalloc)(void *state, const ferry_device *device, size_t size, void **pointer);
    /* Comes once the block's last queued use is over. */
    void (*memfree)(void *state, const ferry_device *device, void *pointer, size_t size);
    ferry_status (*get_memory_info)(void *state, const ferry_device *device, size_t *free_bytes,
                                    size_t *total_bytes);
    /* Asks for cached memory to be returned: at ferry_trim(), and after a MemoryError. */
    void (*trim)(void *state, const ferry_device *device);
    /* When a context closes, after its last `memfree`. */
    void (*reset)(void *state, const ferry_device *device);
} ferry_memory_manager;

/**
 * Copies `manager`, for the contexts that open from now on; ferry_close() lets open ones go. NULL
 * restores ferry's pool. RuntimeError for an unknown version; TypeError without a required
 * function.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_set_memory_manager(const ferry_memory_manager *manager);

#ifdef __cplusplus
}
#endif

#endif
