/* Which parts of a program's heap its kernels have taken. Any thread may ask. */
#ifndef FY_PTX_HEAP_H
#define FY_PTX_HEAP_H

#include <ferry/core.h>

/* A GPU's default. */
enum {
    FY_PTX_HEAP_BYTES = 8 << 20
};

typedef struct fy_ptx_heap fy_ptx_heap;

fy_ptx_heap *fy_ptx_heap_new(void);
void fy_ptx_heap_free(fy_ptx_heap *heap);

/* False if there is no room. */
bool fy_ptx_heap_take(fy_ptx_heap *heap, uint64_t size, uint64_t *offset);

/* False if no block starts there. */
bool fy_ptx_heap_give_back(fy_ptx_heap *heap, uint64_t offset);

#endif
