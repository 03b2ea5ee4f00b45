/**
 * Streams, events and host functions.
 *
 * The stream rule. A call with no stream (NULL) is ordered after all earlier work on the default
 * stream and on every ordinary stream, and a copy or fill returns when it is complete. A call with
 * a stream is ordered after that stream's earlier work and does not wait for it, unless it touches
 * pageable host memory: then it returns when that memory is finished with.
 *
 * Queued work keeps the ferry objects that it uses, so they may be released at once. A stream or
 * event of another device than the call's is a ValueError.
 */
#ifndef FERRY_STREAM_H
#define FERRY_STREAM_H

#include <ferry/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Flags of ferry_stream_create(). */
enum {
    FERRY_STREAM_NON_BLOCKING = 1 /* not ordered against the default stream, or calls with none */
};

/** Flags of ferry_event_create(). */
enum {
    FERRY_EVENT_NO_TIMING = 1 /* cheaper, but of no use to ferry_event_elapsed_time() */
};

/** A new stream. Releasing it does not wait, and its work still runs. */
FERRY_API FERRY_CHECKED ferry_status ferry_stream_create(ferry_context *context, unsigned flags,
                                                         ferry_stream **out);

/** The default stream. It orders work as no stream does, but calls on it do not wait. */
FERRY_API FERRY_CHECKED ferry_status ferry_default_stream(ferry_context *context,
                                                          ferry_stream **out);

/** The same stream as the default one, under CUDA's explicit handle for it. */
FERRY_API FERRY_CHECKED ferry_status ferry_legacy_default_stream(ferry_context *context,
                                                                 ferry_stream **out);

/** An object that stands for a different ordinary stream in each thread that uses it. */
FERRY_API FERRY_CHECKED ferry_status ferry_per_thread_default_stream(ferry_context *context,
                                                                     ferry_stream **out);

/**
 * Borrows other code's CUstream or cudaStream_t, which must outlive the object. The handles 0, 1
 * and 2 give the three default streams. The CPU back end knows only ferry's own handles:
 * ValueError.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_external_stream(ferry_context *context, void *handle,
                                                           ferry_stream **out);

/** The CUstream, for other libraries. It is 0, 1 and 2 for the three default streams. */
FERRY_API void *ferry_stream_handle(const ferry_stream *self);

/** The stream's context. */
FERRY_API ferry_context *ferry_stream_context(const ferry_stream *self);

/** Waits for the work queued so far, and reports a kernel's fault. NULL is the default stream. */
FERRY_API FERRY_CHECKED ferry_status ferry_stream_synchronize(ferry_stream *stream);

/** Whether the work queued so far is complete. Does not wait. NULL is the default stream. */
FERRY_API FERRY_CHECKED ferry_status ferry_stream_query(ferry_stream *stream, bool *done);

/**
 * Makes later work on `self` wait for what `other`, of any device, has queued so far. The host does
 * not wait. Either may be NULL, for the default stream.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_stream_wait(ferry_stream *self, ferry_stream *other);

/** What a host function receives. `status` is FERRY_OK unless earlier work has faulted. */
typedef void ferry_host_function(ferry_stream *stream, ferry_status status, void *argument);

/**
 * Queues a call that runs exactly once on another thread, after earlier work on the stream and
 * before later work. It may release objects; any call that needs a device fails there with a
 * CudaDriverError. Host functions may share a thread, so one must not wait for another.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_stream_add_callback(ferry_stream *stream,
                                                               ferry_host_function *function,
                                                               void *argument);

/**
 * Queues a host function that does memmove(), and does not wait. It keeps ferry's pinned memory;
 * the caller keeps other memory valid until the stream has passed the copy. With no stream it
 * waits. TypeError for device memory; ValueError past the end of a block that ferry allocated.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_host_to_host(void *dst, const void *src, size_t size,
                                                        ferry_stream *stream);

/** The state of FERRY_AUTO_SYNCHRONIZE. */
typedef struct ferry_stream_scope {
    ferry_stream *stream;
    ferry_status *status;
} ferry_stream_scope;

/**
 * Ends a FERRY_AUTO_SYNCHRONIZE scope: waits for the stream and releases it. A failure is stored in
 * `*status`, unless that is NULL or already holds one.
 */
FERRY_API void ferry_stream_scope_end(ferry_stream_scope *scope);

#ifdef __GNUC__
/**
 * Numba's `with stream.auto_synchronize()`: waits for the stream when the enclosing block ends, by
 * whichever way (GCC and Clang). `status` is NULL, or points to a variable outside the block.
 */
#define FERRY_AUTO_SYNCHRONIZE(stream, status)                       \
    ferry_stream_scope FERRY_JOIN_(ferry_scope_, __LINE__)           \
        __attribute__((cleanup(ferry_stream_scope_end), unused)) = { \
            (ferry_stream *)ferry_retain(stream), (status)}
#endif

/** A new event. Until it is first recorded it counts as complete. */
FERRY_API FERRY_CHECKED ferry_status ferry_event_create(ferry_context *context, unsigned flags,
                                                        ferry_event **out);

/** Makes the event stand for the work queued so far. Does not wait. NULL is the default stream. */
FERRY_API FERRY_CHECKED ferry_status ferry_event_record(ferry_event *self, ferry_stream *stream);

/** Makes later work on a stream of any device wait for the latest record. Does not wait. */
FERRY_API FERRY_CHECKED ferry_status ferry_event_wait(ferry_event *self, ferry_stream *stream);

/** Waits for the latest record, and reports a kernel's fault. */
FERRY_API FERRY_CHECKED ferry_status ferry_event_synchronize(ferry_event *self);

/** Whether the latest record is complete. Does not wait. */
FERRY_API FERRY_CHECKED ferry_status ferry_event_query(ferry_event *self, bool *done);

/**
 * The milliseconds from `self` to `end`. Does not wait: CudaAPIError if either is unrecorded,
 * unfinished or without timing.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_event_elapsed_time(ferry_event *self, ferry_event *end,
                                                              float *milliseconds);

/** The CUevent, for other libraries. */
FERRY_API void *ferry_event_handle(const ferry_event *self);

#ifdef __cplusplus
}
#endif

#endif
