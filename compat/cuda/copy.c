/* Copies and fills. Their memory is checked when they are queued, and again when they run. */
#include "compat/cuda/graph.h"
#include "compat/cuda/regions.h"

typedef struct operand {
    CUdeviceptr address;
    bool pageable;
} operand;

typedef struct transfer {
    operand dst, src;
    size_t size;
    unsigned char value;      /* of a fill */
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

static CUresult run_copy(void *payload, CUresult fault)
{
    const transfer *self = payload;
    TRY(fault);
    unsigned char *dst = resolve(self->dst, self->size);
    const unsigned char *src = resolve(self->src, self->size);
    if (!dst || !src)
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    if (dst < src + self->size && src < dst + self->size)
        misuse("the operands of a copy overlap");
    memcpy(dst, src, self->size);
    return CUDA_SUCCESS;
}

static CUresult run_fill(void *payload, CUresult fault)
{
    const transfer *self = payload;
    TRY(fault);
    unsigned char *dst = resolve(self->dst, self->size);
    if (!dst)
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    memset(dst, self->value, self->size);
    return CUDA_SUCCESS;
}

/* A host range is wholly pageable, or within one region. */
static CUresult classify(operand *self, bool may_be_pageable, size_t size, bool writing,
                         bool *on_host)
{
    region found;
    self->pageable = !region_find(self->address, size, &found, &(CUdeviceptr){0});
    *on_host = self->pageable || found.kind >= PINNED;
    if (self->pageable)
        return may_be_pageable ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    bool allowed = region_bytes(self->address, size, &found) && !(writing && found.read_only);
    return allowed ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* An operand comes marked as pageable if it is allowed to be. */
static CUresult queue_copy(operand dst, operand src, size_t size, CUstream handle)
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
    bool staged = src.pageable && !to_host && size <= FY_MIB;
    transfer *self = allocate(sizeof *self + (staged ? size : 0));
    *self = (transfer){.dst = dst, .src = src, .size = size};
    if (staged) {
        memcpy(self->snapshot, resolve(src, size), size);
        self->src.address = (uintptr_t)self->snapshot;
    }
    task *copy = task_queue(stream, run_copy, self, NULL);
    /* Between two ranges of the host it waits even if both are page-locked, as on an H100. */
    bool waits = (to_host && from_host) || dst.pageable || (src.pageable && !staged);
    return waits ? task_wait(copy, stream->context) : CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dst, const void *src, size_t size, CUstream stream)
{
    ENTER(IN_CONTEXT);
    return queue_copy((operand){dst, false}, (operand){(uintptr_t)src, true}, size, stream);
}

CUresult cuMemcpyDtoHAsync(void *dst, CUdeviceptr src, size_t size, CUstream stream)
{
    ENTER(IN_CONTEXT);
    return queue_copy((operand){(uintptr_t)dst, true}, (operand){src, false}, size, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dst, CUdeviceptr src, size_t size, CUstream stream)
{
    ENTER(IN_CONTEXT);
    return queue_copy((operand){dst, false}, (operand){src, false}, size, stream);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr dst, CUcontext dst_context, CUdeviceptr src,
                           CUcontext src_context, size_t size, CUstream stream)
{
    ENTER(IN_CONTEXT);
    if (dst_context->references == 0 || src_context->references == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    return queue_copy((operand){dst, false}, (operand){src, false}, size, stream);
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *after,
                              size_t count, const CUDA_MEMCPY3D *copy, CUcontext context)
{
    ENTER(IN_CONTEXT);
    if (copy->WidthInBytes == 0 || copy->Height != 1 || copy->Depth != 1 ||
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
    transfer *self = allocate(sizeof *self);
    *self = (transfer){.dst = dst, .src = src, .size = copy->WidthInBytes};
    graph_add_node(graph, after, count, run_copy, self, out);
    return CUDA_SUCCESS;
}

static CUresult describe_fill(CUdeviceptr address, unsigned char value, size_t size, transfer **out)
{
    operand dst = {address, false};
    TRY(classify(&dst, false, size, true, &(bool){false}));
    *out = allocate(sizeof **out);
    **out = (transfer){.dst = dst, .size = size, .value = value};
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t size, CUstream handle)
{
    ENTER(IN_CONTEXT);
    CUstream stream = NULL;
    TRY(stream_find(handle, &stream));
    if (size == 0)
        return CUDA_SUCCESS;
    transfer *self = NULL;
    TRY(describe_fill(address, value, size, &self));
    task_queue(stream, run_fill, self, NULL);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddMemsetNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *after,
                              size_t count, const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext context)
{
    ENTER(IN_CONTEXT);
    if (fill->width == 0 || fill->height != 1 || fill->elementSize != 1 ||
        context != current_context())
        return CUDA_ERROR_INVALID_VALUE;
    transfer *self = NULL;
    TRY(describe_fill(fill->dst, (unsigned char)fill->value, fill->width, &self));
    graph_add_node(graph, after, count, run_fill, self, out);
    return CUDA_SUCCESS;
}
