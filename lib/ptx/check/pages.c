#include "ptx/check/pages.h"

#include "base/workers.h"

enum {
    CHAPTER_PAGES = 64,
    CHAPTER_BYTES = CHAPTER_PAGES * FY_PTX_PAGE_BYTES,
    PAGE_SIGNALS = FY_PTX_PAGE_BYTES / FY_PTX_SIGNAL_BYTES
};

static fy_ptx_page *find_chapter(fy_ptx_pages *self, uintptr_t start)
{
    pthread_mutex_lock(&self->lock);
    const fy_interval *found = fy_intervals_find(&self->chapters, start, 1);
    fy_ptx_page *chapter = found ? found->value : fy_calloc(CHAPTER_PAGES, sizeof *chapter);
    if (chapter && !found &&
        fy_intervals_add(&self->chapters, (fy_interval){start, CHAPTER_BYTES, chapter})) {
        free(chapter);
        chapter = NULL;
    }
    pthread_mutex_unlock(&self->lock);
    return chapter;
}

fy_ptx_page *fy_ptx_lock_page(fy_ptx_pages *self, fy_ptx_page_cache *cache, uintptr_t address)
{
    const uintptr_t number = address / CHAPTER_BYTES;
    /* Arrays of one size lie a power of two apart, and must not share a line. */
    const size_t line = (number * UINT64_C(0x9E3779B97F4A7C15) >> 40) % FY_PTX_CACHED_CHAPTERS;
    if (cache->starts[line] != number * CHAPTER_BYTES || !cache->chapters[line]) {
        cache->starts[line] = number * CHAPTER_BYTES;
        cache->chapters[line] = find_chapter(self, cache->starts[line]);
        if (!cache->chapters[line])
            return NULL;
    }
    fy_ptx_page *page = &cache->chapters[line][address % CHAPTER_BYTES / FY_PTX_PAGE_BYTES];
    for (unsigned turns = 0; atomic_exchange_explicit(&page->locked, true, memory_order_acquire);)
        fy_relax(&turns);
    return page;
}

void fy_ptx_unlock_page(fy_ptx_page *page)
{
    atomic_store_explicit(&page->locked, false, memory_order_release);
}

bool fy_ptx_narrow_cells(fy_ptx_page *self, unsigned size)
{
    const unsigned count = FY_PTX_PAGE_BYTES / size;
    for (unsigned i = 0; i < FY_PTX_USE_KINDS * 2; i++) {
        fy_ptx_stamp **stamps = &self->stamps[i / 2][i % 2];
        if (!*stamps)
            continue;
        fy_ptx_stamp *finer = fy_malloc(count * sizeof *finer);
        if (!finer)
            return false;
        for (unsigned cell = 0; cell < count; cell++)
            finer[cell] = (*stamps)[cell * size / self->cell_bytes];
        free(*stamps);
        *stamps = finer;
    }
    self->cell_bytes = (uint16_t)size;
    return true;
}

fy_ptx_stamp *fy_ptx_add_stamps(fy_ptx_page *self, fy_ptx_use_kind kind, unsigned slot)
{
    self->stamps[kind][slot] =
        fy_calloc(FY_PTX_PAGE_BYTES / self->cell_bytes, sizeof(fy_ptx_stamp));
    return self->stamps[kind][slot];
}

fy_ptx_signal *fy_ptx_signal_at(fy_ptx_page *self, unsigned offset)
{
    if (!self->signals)
        self->signals = fy_calloc(PAGE_SIGNALS, sizeof *self->signals);
    return self->signals ? &self->signals[offset / FY_PTX_SIGNAL_BYTES] : NULL;
}

void fy_ptx_page_clear(fy_ptx_page *self)
{
    if (!self->cell_bytes && !self->signals)
        return;
    for (unsigned i = 0; i < FY_PTX_USE_KINDS * 2; i++)
        free(self->stamps[i / 2][i % 2]);
    for (unsigned i = 0; self->signals && i < PAGE_SIGNALS; i++)
        fy_ptx_signal_clear(&self->signals[i]);
    free(self->signals);
    *self = (fy_ptx_page){0};
}

void fy_ptx_pages_drain(fy_ptx_pages *self,
                        void (*visit)(void *visitor, uintptr_t start, const fy_ptx_page *page),
                        void *visitor)
{
    for (const fy_interval *first; (first = fy_intervals_find(&self->chapters, 0, SIZE_MAX));) {
        fy_ptx_page *chapter = first->value;
        for (size_t i = 0; i < CHAPTER_PAGES; i++) {
            if (visit && chapter[i].cell_bytes)
                visit(visitor, first->start + i * FY_PTX_PAGE_BYTES, &chapter[i]);
            fy_ptx_page_clear(&chapter[i]);
        }
        free(chapter);
        fy_intervals_remove(&self->chapters, first->start);
    }
}
