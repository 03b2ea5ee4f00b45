/*
 * The accesses that later ones may race with. Memory is cut into pages, and a page into cells as
 * wide as the narrowest access that it has had. A cell keeps two stamps of each kind of access: the
 * two whose threads are furthest apart, since a barrier that orders both orders all between them.
 */
#ifndef FY_PTX_PAGES_H
#define FY_PTX_PAGES_H

#include "base/intervals.h"
#include "ptx/check/order.h"

enum {
    FY_PTX_PAGE_BYTES = 512,
    FY_PTX_SIGNAL_BYTES = 4,
    FY_PTX_CACHED_CHAPTERS = 2048
};

typedef enum fy_ptx_use_kind {
    FY_PTX_PLAIN_READ,
    FY_PTX_PLAIN_WRITE,
    FY_PTX_STRONG_READ,
    FY_PTX_STRONG_WRITE,
    FY_PTX_USE_KINDS
} fy_ptx_use_kind;

/* All zeros is a page that nothing has touched. Its arrays are made when first needed. */
typedef struct fy_ptx_page {
    fy_ptx_stamp *stamps[FY_PTX_USE_KINDS][2]; /* by cell. The second is unused if the first is */
    fy_ptx_signal *signals;
    uint16_t cell_bytes;
    atomic_bool locked; /* in global memory */
} fy_ptx_page;

/* The pages of global memory, by the kernel's addresses. A chapter is a run of pages. */
typedef struct fy_ptx_pages {
    pthread_mutex_t lock;
    fy_intervals chapters;
} fy_ptx_pages;

/* A worker's latest chapters. */
typedef struct fy_ptx_page_cache {
    uintptr_t starts[FY_PTX_CACHED_CHAPTERS];
    fy_ptx_page *chapters[FY_PTX_CACHED_CHAPTERS];
} fy_ptx_page_cache;

/* Those below that return NULL or false have run out of memory. */

fy_ptx_page *fy_ptx_lock_page(fy_ptx_pages *self, fy_ptx_page_cache *cache, uintptr_t address);
void fy_ptx_unlock_page(fy_ptx_page *page);

/* Cuts the cells to `size` bytes, a power of two. */
bool fy_ptx_narrow_cells(fy_ptx_page *self, unsigned size);

fy_ptx_stamp *fy_ptx_add_stamps(fy_ptx_page *self, fy_ptx_use_kind kind, unsigned slot);
fy_ptx_signal *fy_ptx_signal_at(fy_ptx_page *self, unsigned offset);
void fy_ptx_page_clear(fy_ptx_page *self);

/* Shows each page that has been touched to `visit`, in order, and frees them all. */
void fy_ptx_pages_drain(fy_ptx_pages *self,
                        void (*visit)(void *visitor, uintptr_t start, const fy_ptx_page *page),
                        void *visitor);

/* One instruction's accesses (races.c). */
typedef struct fy_ptx_use {
    fy_ptx_use_kind kind;
    bool observes;      /* an atomic that returns what was there */
    unsigned size;      /* a power of two */
    fy_ptx_stamp stamp; /* but for its thread */
    fy_ptx_space space;
} fy_ptx_use;

/* Reports what one lane's access races with, and records it. `changed` has a bit for each byte to
 * which a plain write gives another value. */
void fy_ptx_record_use(fy_ptx_warp *warp, unsigned lane, const fy_ptx_use *use, fy_ptx_page *page,
                       unsigned offset, uint64_t address, uint32_t changed);

#endif
