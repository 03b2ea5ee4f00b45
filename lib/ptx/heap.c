/* malloc and free for kernels. The heap is one allocation, as on a GPU; what is known about its
 * blocks is kept on the host, where a stray store cannot reach it. */
#include "ptx/heap.h"

#include <pthread.h>

#include "base/alloc.h"
#include "base/arithmetic.h"

enum {
    GRAIN = 16,
    GRAINS = FY_PTX_HEAP_BYTES / GRAIN
};

struct fy_ptx_heap {
    pthread_mutex_t lock;
    size_t rover;             /* where the latest search ended; never inside a block */
    uint32_t lengths[GRAINS]; /* in grains, of the block that starts at each; 0 if none does */
};

fy_ptx_heap *fy_ptx_heap_new(void)
{
    fy_ptx_heap *heap = fy_calloc(1, sizeof *heap);
    if (heap)
        pthread_mutex_init(&heap->lock, NULL);
    return heap;
}

void fy_ptx_heap_free(fy_ptx_heap *heap)
{
    if (heap)
        pthread_mutex_destroy(&heap->lock);
    free(heap);
}

/* The first gap of `length` grains from `start` on, or GRAINS. */
static size_t find_gap(const fy_ptx_heap *heap, size_t start, size_t length)
{
    for (size_t at = start; at < GRAINS;) {
        if (heap->lengths[at])
            start = at += heap->lengths[at];
        else if (++at - start == length)
            return start;
    }
    return GRAINS;
}

bool fy_ptx_heap_take(fy_ptx_heap *heap, uint64_t size, uint64_t *offset)
{
    if (size > FY_PTX_HEAP_BYTES)
        return false;
    size_t length = FY_MAX(fy_round_up(size, GRAIN) / GRAIN, 1);
    pthread_mutex_lock(&heap->lock);
    size_t start = find_gap(heap, heap->rover, length);
    if (start == GRAINS)
        start = find_gap(heap, 0, length);
    if (start < GRAINS) {
        heap->lengths[start] = (uint32_t)length;
        heap->rover = start + length;
    }
    pthread_mutex_unlock(&heap->lock);
    *offset = start * GRAIN;
    return start < GRAINS;
}

bool fy_ptx_heap_give_back(fy_ptx_heap *heap, uint64_t offset)
{
    if (offset % GRAIN || offset >= FY_PTX_HEAP_BYTES)
        return false;
    pthread_mutex_lock(&heap->lock);
    bool taken = heap->lengths[offset / GRAIN];
    heap->lengths[offset / GRAIN] = 0;
    pthread_mutex_unlock(&heap->lock);
    return taken;
}
