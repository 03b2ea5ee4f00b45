/** Device arrays shared between the processes of one machine. */
#ifndef FERRY_ARRAY_IPC_H
#define FERRY_ARRAY_IPC_H

#include <ferry/array.h>
#include <ferry/ipc.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Plain bytes, to send by any means: the memory's handle, and the array's dtype and layout. */
typedef struct ferry_ipc_array_handle {
    unsigned char bytes[4096];
} ferry_ipc_array_handle;

/**
 * A handle for an array, or any view of it, that was made with FERRY_SHAREABLE. Its terms and
 * errors are those of ferry_get_ipc_handle(). ValueError also if the name of a record's dtype is
 * over 3,000 bytes long; send such an array's parts, and use ferry_open_ipc_array().
 */
FERRY_API FERRY_CHECKED ferry_status ferry_array_get_ipc_handle(const ferry_array *self,
                                                                ferry_ipc_array_handle *out);

/** Opens another process's array as ferry_ipc_handle_open() does; the last release closes it. */
FERRY_API FERRY_CHECKED ferry_status ferry_ipc_array_handle_open(const ferry_ipc_array_handle *self,
                                                                 ferry_context *context,
                                                                 ferry_array **out);

/** Opens memory in the current context, and lays an array over it, checked against its size. */
FERRY_API FERRY_CHECKED ferry_status ferry_open_ipc_array(const ferry_ipc_handle *handle, int ndim,
                                                          const int64_t *shape,
                                                          const ferry_dtype *dtype,
                                                          const int64_t *strides, size_t offset,
                                                          ferry_array **out);

#ifdef __cplusplus
}
#endif

#endif
