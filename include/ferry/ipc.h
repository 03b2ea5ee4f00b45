/** Device memory shared between the processes of one machine. */
#ifndef FERRY_IPC_H
#define FERRY_IPC_H

#include <ferry/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Plain bytes, to send by any means. A handle is good for as long as its memory is held. */
typedef struct ferry_ipc_handle {
    unsigned char bytes[192];
} ferry_ipc_handle;

/**
 * A handle for memory, or a view of it, that was allocated with FERRY_SHAREABLE, by a memory
 * manager or by other code. ValueError for pool memory and host memory. Does not wait. The caller
 * keeps the memory until every other process has released it, and orders the processes' work.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_get_ipc_handle(const ferry_memory *memory,
                                                          ferry_ipc_handle *out);

/**
 * Opens another process's memory; the last release closes it. If its device is neither the
 * context's nor a peer of it, the result is a private copy, and the call waits for that. ValueError
 * for a damaged handle, or this process's own; RuntimeError if its device is not visible here.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_ipc_handle_open(const ferry_ipc_handle *self,
                                                           ferry_context *context,
                                                           ferry_memory **out);

#ifdef __cplusplus
}
#endif

#endif
