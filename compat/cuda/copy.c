/* Copies and fills. Their memory is checked when they are queued, and again when they run. */
#include "compat/cuda/graph.h"
#include "compat/cuda/history.h"
#include "compat/cuda/regions.h"

typedef struct operand {
    CUdeviceptr address;
    bool pageable;
} operand;

typedef struct transfer {
    operand dst, src;
    size_t size;
    uint32_t value;           /* of a fill */
    size_t width;             /* of that value */
    unsigned char snapshot[]; /* of a small pageable source */
} transfer;

static unsigned char *resolve(operand self, size_t size)
{
    if (self.pageable)
        return (unsigned char *)(uintptr_t)self.address;
    region found;
    unsigned char *bytes = region_bytes(self.address, size, &found);
    return bytes && found.usable ? bytes : NULL;
}

static CUresult lost(const char *what)
{
    say("the memory of a %s has been freed, or its pool has yet to allocate it", what);
    return CUDA_ERROR_ILLEGAL_ADDRESS;
}

static CUresult run_copy(void *payload, CUresult fault)
{
    const transfer *self = payload;
    TRY(fault);
    unsigned char *dst = resolve(self->dst, self->size);
    const unsigned char *src = resolve(self->src, self->size);
    if (!dst || !src)
        return lost("copy");
    if (flavour.strict && dst < src + self->size && src < dst + self->size)
        complain("the operands of a copy overlap");
    memmove(dst, src, self->size);
    return history_note_transfer(self->dst.address, self->src.address, self->size);
}

static CUresult run_fill(void *payload, CUresult fault)
{
    const transfer *self = payload;
    TRY(fault);
    unsigned char *dst = resolve(self->dst, self->size);
    if (!dst)
        return lost("fill");
    memcpy(dst, &self->value, self->width);
    for (size_t done = self->width; done < self->size; done *= 2)
        memcpy(dst + done, dst, FY_MIN(done, self->size - done));
    return history_note_transfer(self->dst.address, 0, self->size);
}

/* A host range is wholly pageable, or within one region. */
static CUresult classify(operand *self, bool may_be_pageable, size_t size, bool writing,
                         bool *on_host)
{
    region found;
    self->pageable = !region_find(self->address, size, &found, &(CUdeviceptr){0});
    *on_host = self->pageable || found.kind >= PINNED;
    if (self->pageable)
        return may_be_pageable && self->address ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    bool allowed = region_bytes(self->address, size, &found) && !(writing && found.read_only);
    return allowed ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* An operand comes marked as pageable if it is allowed to be. A blocking copy still does not wait
 * if it stays on the device. */
static CUresult queue_copy(operand dst, operand src, size_t size, CUstream handle, bool blocking)
{
    CUstream stream = NULL;
    TRY(stream_find(handle, &stream));
    if (size == 0)
        return CUDA_SUCCESS;
    bool to_host = false;
    bool from_host = false;
    TRY(classify(&dst, dst.pageable, size, true, &to_host));
    TRY(classify(&src, src.pageable, size, false, &from_host));

    if (src.pageable || dst.pageable || (to_host && from_host))
        TRY(stream_find_uncaptured(handle, &stream));
    bool staged = src.pageable && !to_host && !blocking && size <= FY_MIB;
    transfer *self = malloc(sizeof *self + (staged ? size : 0));
    REQUIRE_MEMORY(self);
    *self = (transfer){.dst = dst, .src = src, .size = size};
    if (staged) {
        memcpy(self->snapshot, resolve(src, size), size);
        self->src.address = (uintptr_t)self->snapshot;
    }
    TRY(task_queue(stream, (work){.body = run_copy, .payload = self}, NULL));
    /* Between two ranges of the host it waits even if both are page-locked, as on an H100. */
    bool waits = (to_host && from_host) || dst.pageable || (src.pageable && !staged) ||
                 (blocking && (to_host || from_host));
    return waits ? task_wait(stream->last, stream->context) : CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dst, const void *src, size_t size, CUstream stream)
{
    ENTER(IN_CONTEXT);
    return queue_copy((operand){dst, false}, (operand){(uintptr_t)src, true}, size, stream, false);
}

CUresult cuMemcpyDtoHAsync(void *dst, CUdeviceptr src, size_t size, CUstream stream)
{
    ENTER(IN_CONTEXT);
    return queue_copy((operand){(uintptr_t)dst, true}, (operand){src, false}, size, stream, false);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dst, CUdeviceptr src, size_t size, CUstream stream)
{
    ENTER(IN_CONTEXT);
    return queue_copy((operand){dst, false}, (operand){src, false}, size, stream, false);
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t size, CUstream stream)
{
    ENTER(ON_OBJECT);
    return queue_copy((operand){dst, true}, (operand){src, true}, size, stream, false);
}

CUresult cuMemcpyHtoD(CUdeviceptr dst, const void *src, size_t size)
{
    ENTER(IN_CONTEXT);
    return queue_copy((operand){dst, false}, (operand){(uintptr_t)src, true}, size, NULL, true);
}

CUresult cuMemcpyDtoH(void *dst, CUdeviceptr src, size_t size)
{
    ENTER(IN_CONTEXT);
    return queue_copy((operand){(uintptr_t)dst, true}, (operand){src, false}, size, NULL, true);
}

CUresult cuMemcpyDtoD(CUdeviceptr dst, CUdeviceptr src, size_t size)
{
    ENTER(IN_CONTEXT);
    return queue_copy((operand){dst, false}, (operand){src, false}, size, NULL, true);
}

CUresult cuMemcpy(CUdeviceptr dst, CUdeviceptr src, size_t size)
{
    ENTER(IN_CONTEXT);
    return queue_copy((operand){dst, true}, (operand){src, true}, size, NULL, true);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr dst, CUcontext dst_context, CUdeviceptr src,
                           CUcontext src_context, size_t size, CUstream stream)
{
    ENTER(IN_CONTEXT);
    if (!handle_is(dst_context, CONTEXT) || !handle_is(src_context, CONTEXT) ||
        (flavour.strict && (dst_context->references == 0 || src_context->references == 0)))
        return CUDA_ERROR_INVALID_CONTEXT;
    return queue_copy((operand){dst, false}, (operand){src, false}, size, stream, false);
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *after,
                              size_t count, const CUDA_MEMCPY3D *copy, CUcontext context)
{
    ENTER(IN_CONTEXT);
    if (!copy || copy->WidthInBytes == 0 || copy->Height != 1 || copy->Depth != 1 ||
        context != current_context())
        return CUDA_ERROR_INVALID_VALUE;
    operand dst = {copy->dstMemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)copy->dstHost
                                                             : copy->dstDevice,
                   false};
    operand src = {copy->srcMemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)copy->srcHost
                                                             : copy->srcDevice,
                   false};
    TRY(classify(&dst, false, copy->WidthInBytes, true, &(bool){false}));
    TRY(classify(&src, false, copy->WidthInBytes, false, &(bool){false}));
    transfer *self = malloc(sizeof *self);
    REQUIRE_MEMORY(self);
    *self = (transfer){.dst = dst, .src = src, .size = copy->WidthInBytes};
    return graph_add_node(graph, after, count, (work){.body = run_copy, .payload = self}, out);
}

static CUresult describe_fill(CUdeviceptr address, uint32_t value, size_t width, size_t count,
                              work *out)
{
    operand dst = {address, false};
    size_t size = 0;
    REQUIRE(address % width == 0 && FY_MUL_FITS(width, count, &size));
    TRY(classify(&dst, false, size, true, &(bool){false}));
    transfer *self = malloc(sizeof *self);
    REQUIRE_MEMORY(self);
    *self = (transfer){.dst = dst, .size = size, .value = value, .width = width};
    *out = (work){.body = run_fill, .payload = self};
    return CUDA_SUCCESS;
}

/* A blocking fill waits only for memory that the host can see. */
static CUresult queue_fill(CUdeviceptr address, uint32_t value, size_t width, size_t count,
                           CUstream handle, bool blocking)
{
    CUstream stream = NULL;
    TRY(stream_find(handle, &stream));
    if (count == 0)
        return CUDA_SUCCESS;
    work fill;
    TRY(describe_fill(address, value, width, count, &fill));
    TRY(task_queue(stream, fill, NULL));
    region found;
    bool waits = blocking && region_bytes(address, 1, &found) && is_host_visible(&found);
    return waits ? task_wait(stream->last, stream->context) : CUDA_SUCCESS;
}

#define FILLS(blocking, queued, type)                                               \
    CUresult blocking(CUdeviceptr address, type value, size_t count)                \
    {                                                                               \
        ENTER(IN_CONTEXT);                                                          \
        return queue_fill(address, value, sizeof value, count, NULL, true);         \
    }                                                                               \
    CUresult queued(CUdeviceptr address, type value, size_t count, CUstream stream) \
    {                                                                               \
        ENTER(ON_OBJECT);                                                           \
        return queue_fill(address, value, sizeof value, count, stream, false);      \
    }

FILLS(cuMemsetD8, cuMemsetD8Async, unsigned char)
FILLS(cuMemsetD16, cuMemsetD16Async, unsigned short)
FILLS(cuMemsetD32, cuMemsetD32Async, unsigned)

CUresult cuGraphAddMemsetNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *after,
                              size_t count, const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext context)
{
    ENTER(IN_CONTEXT);
    REQUIRE(fill && fill->width > 0 && fill->height == 1 && context == current_context());
    REQUIRE(fill->elementSize == 1 || fill->elementSize == 2 || fill->elementSize == 4);
    work node;
    TRY(describe_fill(fill->dst, fill->value, fill->elementSize, fill->width, &node));
    return graph_add_node(graph, after, count, node, out);
}
