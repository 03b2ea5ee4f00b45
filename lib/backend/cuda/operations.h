/* The rows of the CUDA back end's tables, by the file that has them. */
#ifndef FY_CUDA_OPERATIONS_H
#define FY_CUDA_OPERATIONS_H

#include "backend/cuda/context.h"

/* device.c */
ferry_status fy_cuda_describe(int device, fy_device_info *out);
ferry_status fy_cuda_attribute(int device, const char *name, int *out);
ferry_status fy_cuda_can_access_peer(int device, int peer, bool *out);

/* context.c */
ferry_status fy_cuda_active_device(int *out);
ferry_status fy_cuda_open(int device, fy_native_context **out);
void fy_cuda_close(fy_native_context *native);
void fy_cuda_begin_burst(fy_native_context *native);
void fy_cuda_end_burst(void);
bool fy_cuda_is_lost(fy_native_context *native);
ferry_status fy_cuda_memory_info(fy_native_context *native, size_t *free_bytes,
                                 size_t *total_bytes);
ferry_status fy_cuda_enable_peer(fy_native_context *native, fy_native_context *peer);
ferry_status fy_cuda_profile(fy_native_context *native, bool on);

/* wait.c */
ferry_status fy_cuda_synchronize(fy_native_context *native, fy_asker asker);
ferry_status fy_cuda_synchronize_beside_captures(fy_native_context *native);
bool fy_cuda_seems_alone(void);

/* memory.c */
ferry_status fy_cuda_acquire(fy_native_context *native, fy_range *range);
void fy_cuda_relinquish(fy_native_context *native, const fy_range *range);
ferry_status fy_cuda_locate(fy_native_context *native, const void *pointer, fy_whereabouts *out);
ferry_status fy_cuda_export_range(fy_native_context *native, fy_address address, unsigned char *key,
                                  size_t *offset);
ferry_status fy_cuda_import_range(fy_native_context *native, const unsigned char *key,
                                  fy_range *out);

/* pool.c */
ferry_status fy_cuda_open_pool(fy_cuda_context *self);
void fy_cuda_close_pool(fy_cuda_context *self);
ferry_status fy_cuda_share_pool(fy_cuda_context *self, const fy_cuda_context *user);
ferry_status fy_cuda_acquire_pooled(fy_cuda_context *self, fy_range *range);
bool fy_cuda_has_pool(fy_native_context *native);
ferry_status fy_cuda_acquire_on(fy_queue *queue, fy_range *range);
ferry_status fy_cuda_relinquish_on(fy_queue *queue, const fy_range *range);
size_t fy_cuda_pool_size(fy_native_context *native);
void fy_cuda_pool_trim(fy_native_context *native, size_t size);

/* queue.c */
ferry_status fy_cuda_queue_open(fy_native_context *native, fy_queue_kind kind, void *handle,
                                fy_queue **out);
void fy_cuda_queue_close(fy_queue *queue);
void *fy_cuda_queue_handle(const fy_queue *queue);
ferry_status fy_cuda_queue_synchronize(fy_queue *queue, fy_asker asker);
ferry_status fy_cuda_queue_query(fy_queue *queue, fy_asker asker, bool *done);
bool fy_cuda_queue_is_captured(fy_queue *queue);
ferry_status fy_cuda_queue_wait(fy_queue *queue, fy_marker *marker);

/* host_call.c */
/* A dead context's waits return before its host functions have run. This waits for those that a
 * wait for `queue`, or with NULL for the context, would have covered. */
void fy_cuda_outwait_host_calls(const fy_cuda_context *native, const fy_cuda_queue *queue);
ferry_status fy_cuda_queue_call(fy_queue *queue, void (*function)(void *, ferry_status),
                                void *argument);

/* marker.c */
ferry_status fy_cuda_marker_open(fy_native_context *native, bool timing, fy_marker **out);
void fy_cuda_marker_close(fy_marker *marker);
void *fy_cuda_marker_handle(const fy_marker *marker);
ferry_status fy_cuda_marker_record(fy_marker *marker, fy_queue *queue);
ferry_status fy_cuda_marker_synchronize(fy_marker *marker);
ferry_status fy_cuda_marker_query(fy_marker *marker, fy_asker asker, bool *done);
ferry_status fy_cuda_marker_elapsed(fy_marker *start, fy_marker *end, float *milliseconds);

/* dense.c */
ferry_status fy_cuda_upload(fy_queue *queue, fy_address dst, const void *src, size_t size);
ferry_status fy_cuda_download(fy_queue *queue, void *dst, fy_address src, size_t size);
ferry_status fy_cuda_copy(fy_queue *queue, fy_address dst, fy_address src, size_t size);
ferry_status fy_cuda_copy_peer(fy_queue *queue, fy_native_context *dst_native, fy_address dst,
                               fy_native_context *src_native, fy_address src, size_t size);
ferry_status fy_cuda_set(fy_queue *queue, fy_address dst, unsigned char value, size_t size);

/* reduce/operation.c */
ferry_status fy_cuda_load_reductions(fy_cuda_context *native);
ferry_status fy_cuda_reduce(fy_queue *queue, const fy_reduce_job *job);

/* strided.c */
ferry_status fy_cuda_load_kernels(fy_cuda_context *native);
void fy_cuda_unload_kernels(fy_cuda_context *native);
ferry_status fy_cuda_copy_strided(fy_queue *queue, fy_address dst, fy_address src,
                                  const fy_plan *plan);
ferry_status fy_cuda_fill_strided(fy_queue *queue, fy_address dst, const void *pattern,
                                  size_t pattern_size, const fy_plan *plan);
ferry_status fy_cuda_convert(fy_queue *queue, fy_address dst, fy_scalar dst_type, fy_address src,
                             fy_scalar src_type, const fy_plan *plan);

/* Turns the result of a query, for which "not ready" is an answer, into `*done`. */
static inline CUresult fy_cuda_answer(CUresult result, bool *done)
{
    *done = result == CUDA_SUCCESS;
    return result == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : result;
}

#endif
