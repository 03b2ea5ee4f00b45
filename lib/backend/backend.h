/*
 * The one table of operations that every back end fills. Shared code validates; a back end only
 * acts.
 *
 * Any thread may call any operation, and its current CUDA context is left as found. An operation
 * that fails has set the message. Sizes are never 0. Operations on a queue only queue their work,
 * except that a copy returns only when pageable memory is finished with or the queue has been
 * waited for: callers do the latter.
 */
#ifndef FY_BACKEND_H
#define FY_BACKEND_H

#include <ferry/memory.h>

#include "layout/dtype/scalar.h"
#include "layout/plan/plan.h"
#include "layout/reduce/reduction.h"

/* Each back end casts these to types of its own. */
typedef struct fy_native_context fy_native_context; /* an open device */
typedef struct fy_queue fy_queue;                   /* a stream */
typedef struct fy_marker fy_marker;                 /* an event */

typedef uint64_t fy_address; /* on the device */

enum {
    FY_MAX_DEVICES = 64,
    FY_MAX_PATTERN = 16, /* bytes in the pattern of a fill */
    FY_IPC_KEY_SIZE = 64,
    FY_LARGE_BLOCK = 1 << 20 /* pools keep smaller ones apart */
};

/*
 * On whose behalf a wait or a query is made. The CPU back end reports a kernel's fault only to a
 * wait of the user's. Under FERRY_CHECK it holds work back, and a query for clean-up does not start
 * that work.
 */
typedef enum fy_asker {
    FY_FOR_USER,
    FY_FOR_CLEANUP
} fy_asker;

typedef struct fy_device_info {
    char name[128];
    unsigned char uuid[16];
    int major, minor;
    size_t total_memory;
} fy_device_info;

typedef enum fy_queue_kind {
    FY_QUEUE_ORDINARY,
    FY_QUEUE_NON_BLOCKING,
    FY_QUEUE_LEGACY,     /* opened once for each context */
    FY_QUEUE_PER_THREAD, /* given work only by the thread that opened it */
    FY_QUEUE_EXTERNAL    /* borrows `handle` */
} fy_queue_kind;

/* How a range came to be known to the device. */
typedef enum fy_origin {
    FY_ORIGIN_DEVICE,     /* takes FERRY_SHAREABLE */
    FY_ORIGIN_POOLED,     /* device memory from the back end's own pool */
    FY_ORIGIN_PINNED,     /* always mapped and portable; takes FERRY_HOST_WRITE_COMBINED */
    FY_ORIGIN_MANAGED,    /* takes FERRY_ATTACH_HOST */
    FY_ORIGIN_REGISTERED, /* `host` is given; always mapped and portable; takes FERRY_HOST_READ_ONLY
                           */
    FY_ORIGIN_FOREIGN,    /* `address` is given, and any will do */
    FY_ORIGIN_IMPORTED    /* another process's */
} fy_origin;

typedef struct fy_range {
    fy_origin origin;
    unsigned flags;
    size_t size;
    fy_address address;
    char *host;   /* NULL if the host cannot touch it */
    void *detail; /* the back end's own */
} fy_range;

/* What the device knows about an address. */
typedef struct fy_whereabouts {
    ferry_memory_kind kind; /* PAGEABLE if nothing, in which case the rest is 0; never PINNED */
    int device;
    fy_address start; /* of the allocation or registration that holds it, in the address's space */
    size_t size;
    char *host; /* the address itself as the host sees it, or NULL */
} fy_whereabouts;

/* A reduction, as plain data. It may be copied, and run any number of times. */
typedef struct fy_reduce_job {
    fy_address dst, src;
    fy_address scratch; /* whose contents matter neither before nor after; 0 if there is 1 slice */
    int64_t slices;     /* that it has room for: fy_reduction_most_slices() */
    fy_reduction plan;
} fy_reduce_job;

typedef struct fy_backend {
    const char *name;
    bool is_cuda; /* its addresses and handles mean something to other CUDA libraries */

    /* Devices. `start` fails with a CudaSupportError, and sets `absent` if that is for want of a
     * driver or a device, not because one is broken. It may be called again after a failure. */
    ferry_status (*start)(int *device_count, int *version /* 1000 major + 10 minor */,
                          bool *absent);
    ferry_status (*describe)(int device, fy_device_info *out);
    ferry_status (*attribute)(int device, const char *name, int *out);
    ferry_status (*can_access_peer)(int device, int peer, bool *out);
    /* The device whose primary context other code has made current, or -1. Must be cheap. */
    ferry_status (*active_device)(int *out);

    /* Contexts. A fault that kills the context is remembered, and returned by later operations. */
    ferry_status (*open)(int device, fy_native_context **out);
    void (*close)(fy_native_context *native); /* idle, with its queues closed and its ranges gone */
    ferry_status (*synchronize)(fy_native_context *native, fy_asker asker);
    /* Optional, where `synchronize` would ruin a neighbour's graph capture: a wait that does not,
     * but that holds up other threads' calls; and whether the caller shows no sign of a neighbour.
     */
    ferry_status (*synchronize_beside_captures)(fy_native_context *native);
    bool (*seems_alone)(void);
    /* Optional. Between these two, this thread's operations in the context are quicker. No user's
     * code may run there, and they do not nest. */
    void (*begin_burst)(fy_native_context *native);
    void (*end_burst)(void);
    bool (*is_lost)(fy_native_context *native); /* to a fault, and all its work with it */
    ferry_status (*memory_info)(fy_native_context *native, size_t *free_bytes, size_t *total_bytes);
    ferry_status (*enable_peer)(fy_native_context *native,
                                fy_native_context *peer); /* twice is fine */
    ferry_status (*profile)(fy_native_context *native, bool on);

    /* Memory. `acquire` completes a range whose origin, flags and size are set, or gives a
     * MemoryError. `relinquish` may wait for the whole device, unless the range is pooled or
     * foreign. */
    ferry_status (*acquire)(fy_native_context *native, fy_range *range);
    void (*relinquish)(fy_native_context *native, const fy_range *range);
    /* Optional. The range is handed out with `size` usable bytes (0: taken back): now, or, if a
     * queue is given, at this point of it. */
    ferry_status (*issue)(fy_native_context *native, const fy_range *range, size_t size,
                          fy_queue *queue);
    ferry_status (*locate)(fy_native_context *native, const void *pointer, fy_whereabouts *out);
    /* A key to the allocation that holds `address`, and the address's offset in it. */
    ferry_status (*export_range)(fy_native_context *native, fy_address address, unsigned char *key,
                                 size_t *offset);
    ferry_status (*import_range)(fy_native_context *native, const unsigned char *key,
                                 fy_range *out);

    /* The back end's own pool, which a device may lack. A range that is acquired on a queue is
     * usable from that point of it, and may be one that was relinquished earlier on it. */
    bool (*has_pool)(fy_native_context *native);
    ferry_status (*acquire_on)(fy_queue *queue, fy_range *range);
    ferry_status (*relinquish_on)(fy_queue *queue, const fy_range *range);
    /* Optional, for a pool that keeps what is relinquished: the bytes that it holds, and a request
     * to return free memory to the system until it holds `size`. Neither waits. */
    size_t (*pool_size)(fy_native_context *native);
    void (*pool_trim)(fy_native_context *native, size_t size);

    /* Queues. Closing one does not wait, and its work still runs. */
    ferry_status (*queue_open)(fy_native_context *native, fy_queue_kind kind, void *handle,
                               fy_queue **out);
    void (*queue_close)(fy_queue *queue);
    void *(*queue_handle)(const fy_queue *queue);
    ferry_status (*queue_synchronize)(fy_queue *queue, fy_asker asker);
    ferry_status (*queue_query)(fy_queue *queue, fy_asker asker, bool *done);
    /* Optional. Whether other code is capturing a CUDA graph that the queue is part of. Work then
     * goes into that graph, and a wait, a query or a marker would ruin it. */
    bool (*queue_is_captured)(fy_queue *queue);
    ferry_status (*queue_wait)(fy_queue *queue, fy_marker *marker); /* of any context */
    /* Once queued, `function` is called exactly once, after a fault too. */
    ferry_status (*queue_call)(fy_queue *queue,
                               void (*function)(void *argument, ferry_status status),
                               void *argument);

    /* Markers. One may be recorded again, or closed, while it is pending. */
    ferry_status (*marker_open)(fy_native_context *native, bool timing, fy_marker **out);
    void (*marker_close)(fy_marker *marker);
    void *(*marker_handle)(const fy_marker *marker);
    ferry_status (*marker_record)(fy_marker *marker, fy_queue *queue);
    ferry_status (*marker_synchronize)(fy_marker *marker);
    ferry_status (*marker_query)(fy_marker *marker, fy_asker asker, bool *done);
    ferry_status (*marker_elapsed)(fy_marker *start, fy_marker *end, float *milliseconds);

    /* Dense work. Operands never overlap, and a host range is wholly pageable or in
     * one pinned one. */
    ferry_status (*upload)(fy_queue *queue, fy_address dst, const void *src, size_t size);
    ferry_status (*download)(fy_queue *queue, void *dst, fy_address src, size_t size);
    ferry_status (*copy)(fy_queue *queue, fy_address dst, fy_address src, size_t size);
    ferry_status (*copy_peer)(fy_queue *queue, fy_native_context *dst_native, fy_address dst,
                              fy_native_context *src_native, fy_address src, size_t size);
    ferry_status (*set)(fy_queue *queue, fy_address dst, unsigned char value, size_t size);

    /* Strided work, on any memory that has a device address. No byte is both read and written, and
     * the plan and pattern are copied. A pattern has 1 to FY_MAX_PATTERN bytes. */
    ferry_status (*copy_strided)(fy_queue *queue, fy_address dst, fy_address src,
                                 const fy_plan *plan);
    ferry_status (*fill_strided)(fy_queue *queue, fy_address dst, const void *pattern,
                                 size_t pattern_size, const fy_plan *plan);
    ferry_status (*convert)(fy_queue *queue, fy_address dst, fy_scalar dst_type, fy_address src,
                            fy_scalar src_type, const fy_plan *plan);
    ferry_status (*reduce)(fy_queue *queue, const fy_reduce_job *job);

    /* Modules and launches: backend/modules.h. */
    const struct fy_module_operations *modules;

    /* Optional: backend/graphs.h. */
    const struct fy_graph_operations *graphs;
} fy_backend;

extern const fy_backend fy_cpu_backend;
extern const fy_backend fy_cuda_backend;

#endif
