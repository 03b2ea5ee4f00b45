/* The CPU back end's entries in the table; backend/backend.h says what each does. */
#ifndef FY_CPU_OPERATIONS_H
#define FY_CPU_OPERATIONS_H

#include "backend/cpu/cpu.h"

/* devices.c */
ferry_status fy_cpu_start(int *device_count, int *version, bool *absent);
ferry_status fy_cpu_describe(int device, fy_device_info *out);
ferry_status fy_cpu_attribute(int device, const char *name, int *out);

/* memory.c */
ferry_status fy_cpu_memory_info(fy_native_context *native, size_t *free_bytes, size_t *total_bytes);
ferry_status fy_cpu_acquire(fy_native_context *native, fy_range *range);
void fy_cpu_relinquish(fy_native_context *native, const fy_range *range);
ferry_status fy_cpu_acquire_on(fy_queue *queue, fy_range *range);
ferry_status fy_cpu_relinquish_on(fy_queue *queue, const fy_range *range);
ferry_status fy_cpu_issue(fy_native_context *native, const fy_range *range, size_t size,
                          fy_queue *queue);
ferry_status fy_cpu_locate(fy_native_context *native, const void *pointer, fy_whereabouts *out);
ferry_status fy_cpu_export(fy_native_context *native, fy_address address, unsigned char *key,
                           size_t *offset);
ferry_status fy_cpu_import(fy_native_context *native, const unsigned char *key, fy_range *out);

/* queues.c */
ferry_status fy_cpu_synchronize(fy_native_context *native, fy_asker asker);
ferry_status fy_cpu_queue_open(fy_native_context *native, fy_queue_kind kind, void *handle,
                               fy_queue **out);
void fy_cpu_queue_close(fy_queue *queue);
void *fy_cpu_queue_handle(const fy_queue *queue);
ferry_status fy_cpu_queue_synchronize(fy_queue *queue, fy_asker asker);
ferry_status fy_cpu_queue_query(fy_queue *queue, fy_asker asker, bool *done);

/* markers.c */
ferry_status fy_cpu_marker_open(fy_native_context *native, bool timing, fy_marker **out);
void fy_cpu_marker_close(fy_marker *marker);
void *fy_cpu_marker_handle(const fy_marker *marker);
ferry_status fy_cpu_marker_record(fy_marker *marker, fy_queue *queue);
ferry_status fy_cpu_marker_synchronize(fy_marker *marker);
ferry_status fy_cpu_marker_query(fy_marker *marker, fy_asker asker, bool *done);
ferry_status fy_cpu_marker_elapsed(fy_marker *start, fy_marker *end, float *milliseconds);
ferry_status fy_cpu_queue_wait(fy_queue *queue, fy_marker *marker);

/* reduce.c */
ferry_status fy_cpu_reduce(fy_queue *queue, const fy_reduce_job *job);

/* tasks.c */
ferry_status fy_cpu_queue_call(fy_queue *queue,
                               void (*function)(void *argument, ferry_status status),
                               void *argument);
ferry_status fy_cpu_upload(fy_queue *queue, fy_address dst, const void *src, size_t size);
ferry_status fy_cpu_download(fy_queue *queue, void *dst, fy_address src, size_t size);
ferry_status fy_cpu_copy(fy_queue *queue, fy_address dst, fy_address src, size_t size);
ferry_status fy_cpu_copy_peer(fy_queue *queue, fy_native_context *dst_native, fy_address dst,
                              fy_native_context *src_native, fy_address src, size_t size);
ferry_status fy_cpu_set(fy_queue *queue, fy_address dst, unsigned char value, size_t size);
ferry_status fy_cpu_copy_strided(fy_queue *queue, fy_address dst, fy_address src,
                                 const fy_plan *plan);
ferry_status fy_cpu_fill_strided(fy_queue *queue, fy_address dst, const void *pattern,
                                 size_t pattern_size, const fy_plan *plan);
ferry_status fy_cpu_convert(fy_queue *queue, fy_address dst, fy_scalar dst_type, fy_address src,
                            fy_scalar src_type, const fy_plan *plan);

#endif
