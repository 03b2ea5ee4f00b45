#include "driver/order/resource.h"

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/thread.h"

enum {
    PROBES = 4 /* a timeline's entry is among this many neighbours, in one of the tables */
};

static fy_use *probe(fy_use_table *table, const fy_timeline *timeline, size_t step)
{
    return &table->uses[(timeline->serial + step) & (table->size - 1)];
}

fy_use *fy_resource_find_further_use(fy_resource *self, const fy_timeline *timeline)
{
    if (self->first_uses[1].timeline == timeline)
        return &self->first_uses[1];
    for (fy_use_table *table = self->more_uses; table; table = table->next)
        for (size_t step = 0; step < PROBES; step++)
            if (probe(table, timeline, step)->timeline == timeline)
                return probe(table, timeline, step);
    return NULL;
}

static fy_use *use_at(fy_resource *self, size_t index)
{
    if (index < FY_COUNT(self->first_uses))
        return &self->first_uses[index];
    index -= FY_COUNT(self->first_uses);
    fy_use_table *table = self->more_uses;
    for (; table && index >= table->size; table = table->next)
        index -= table->size;
    return table ? &table->uses[index] : NULL;
}

fy_use *fy_resource_next_use(fy_resource *self, size_t *index)
{
    fy_use *use;
    while ((use = use_at(self, (*index)++)) && !use->timeline)
        continue;
    return use;
}

/* Streams come and go, so their entries are reused. A borrowed one's declaration lasts. */
static bool is_free(const fy_use *use)
{
    const fy_timeline *timeline = use->timeline;
    return !timeline || (fy_timeline_is_finished(timeline) &&
                         !(use->declared && timeline->kind == FY_QUEUE_EXTERNAL));
}

static fy_use *find_free_use(fy_resource *self, const fy_timeline *timeline)
{
    for (size_t i = 0; i < FY_COUNT(self->first_uses); i++)
        if (is_free(&self->first_uses[i]))
            return &self->first_uses[i];
    _Atomic(fy_use_table *) *link = &self->more_uses;
    size_t size = 2 * PROBES;
    for (fy_use_table *table; (table = *link); link = &table->next, size *= 4)
        for (size_t step = 0; step < PROBES; step++)
            if (is_free(probe(table, timeline, step)))
                return probe(table, timeline, step);

    fy_use_table *table = fy_calloc(1, sizeof *table + size * sizeof *table->uses);
    if (!table)
        return NULL;
    table->size = size;
    *link = table;
    return probe(table, timeline, 0);
}

ferry_status fy_resource_admit(fy_resource *self, fy_timeline *timeline)
{
    pthread_mutex_lock(&fy_ledger);
    fy_use *use = fy_resource_find_use(self, timeline);
    if (!use && (use = find_free_use(self, timeline))) {
        atomic_store_explicit(&use->ticket, 0, memory_order_relaxed);
        use->declared = false;
        ferry_release(atomic_exchange(&use->timeline, ferry_retain(timeline)));
    }
    pthread_mutex_unlock(&fy_ledger);
    return use ? FERRY_OK : FERRY_MEMORY_ERROR;
}

void fy_resource_declare(fy_resource *self, fy_timeline *timeline)
{
    pthread_mutex_lock(&fy_ledger);
    fy_resource_find_use(self, timeline)->declared = true;
    self->declared = true;
    timeline->declared = true;
    pthread_mutex_unlock(&fy_ledger);
}

/* The next use's timeline, as a new reference; or NULL. */
static fy_timeline *copy_next_use(fy_resource *self, size_t *index, uint64_t *ticket,
                                  bool *declared)
{
    pthread_mutex_lock(&fy_ledger);
    const fy_use *use = fy_resource_next_use(self, index);
    fy_timeline *timeline = use ? ferry_retain(use->timeline) : NULL;
    *ticket = use ? use->ticket : 0;
    *declared = use && use->declared;
    pthread_mutex_unlock(&fy_ledger);
    return timeline;
}

ferry_status fy_resource_visit_uses(fy_resource *self,
                                    ferry_status (*visit)(fy_timeline *, uint64_t, void *),
                                    void *state)
{
    for (size_t index = 0;;) {
        uint64_t ticket, late;
        bool declared;
        FERRY_AUTO fy_timeline *timeline = copy_next_use(self, &index, &ticket, &declared);
        if (!timeline)
            return FERRY_OK;
        if (declared && fy_timeline_take_late_ticket(timeline, &late))
            ticket = late;
        if (!fy_timeline_has_passed(timeline, ticket))
            FERRY_TRY(visit(timeline, ticket, state));
    }
}

static ferry_status wait_for_use(fy_timeline *timeline, uint64_t ticket, void *unused)
{
    (void)unused;
    return fy_timeline_wait(timeline, ticket, FY_NEVER);
}

ferry_status fy_resource_wait(fy_resource *self)
{
    return fy_resource_visit_uses(self, wait_for_use, NULL);
}

void fy_resource_renew(fy_resource *self)
{
    if (self->declared)
        FY_EACH_USE (use, self)
            use->declared = false;
    self->declared = self->slight = false;
    atomic_store_explicit(&self->exposed, false, memory_order_relaxed);
    if (self->allocated_on)
        ferry_clear(&self->allocated_on);
}

void fy_resource_reset(fy_resource *self)
{
    fy_resource_renew(self);
    if (!self->first_uses[0].timeline)
        return;
    FY_EACH_USE (use, self) {
        ferry_release(use->timeline);
        atomic_store_explicit(&use->timeline, NULL, memory_order_relaxed);
    }
    for (fy_use_table *table = self->more_uses, *next; table; table = next) {
        next = table->next;
        free(table);
    }
    atomic_store_explicit(&self->more_uses, NULL, memory_order_relaxed);
}
