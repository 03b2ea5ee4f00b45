/* Findings: their words, and whether they end the launch or are printed. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "ptx/check/watch.h"

/* How many more instructions a worker runs after the use of an undefined value. */
enum {
    STEPS_TO_FIND_A_RACE = 1 << 20
};

typedef enum kind {
    RACE = 1,
    UNDEFINED,
    STRAY,
    OUTSIDER
} kind;

typedef struct finding {
    fy_ptx_warp *warp;
    unsigned lane;
    kind kind;
    uint32_t other_site; /* of the second access or of an origin; or else the running one */
} finding;

static uint32_t running_site(const fy_ptx_warp *warp)
{
    return fy_ptx_site_of(warp->frame, warp->instruction);
}

/* One fault is found again by every thread, so this is asked before any text is made. */
static bool is_news(const finding *self)
{
    const fy_ptx_worker *worker = self->warp->block->worker;
    if (worker->failed)
        return false;
    if (!fy_ptx_goes_on(self->warp))
        return self->kind != UNDEFINED || !worker->watch->steps_left;
    const uint64_t key =
        ((uint64_t)running_site(self->warp) << 32 | self->other_site) * 8 + self->kind;
    uint64_t *line =
        &worker->watch
             ->printed[(key * UINT64_C(0x9E3779B97F4A7C15) >> 40) % FY_PTX_RECENT_FINDINGS];
    const bool is_new = *line != key;
    *line = key;
    return is_new;
}

/* Findings are the same if their kernel, kind and lines of source are, in either order. */
static void print(const finding *self, const char *cause)
{
    const fy_ptx_grid *grid = self->warp->block->grid;
    fy_text lines[] = {FY_FIXED_TEXT(), FY_FIXED_TEXT()};
    fy_ptx_add_site(&lines[0], grid, running_site(self->warp));
    fy_ptx_add_site(&lines[1], grid, self->other_site);
    const bool swapped = strcmp(lines[0].data, lines[1].data) > 0;
    char key[4096];
    (void)snprintf(key, sizeof key, "%d %.1000s %s %s", (int)self->kind, grid->entry->kernel.name,
                   lines[swapped].data, lines[!swapped].data);
    char message[FY_MESSAGE_SIZE];
    fy_ptx_describe_fault(self->warp, self->lane, cause, message);
    fy_print_finding(key, message);
}

static void report(const finding *self, const char *cause)
{
    fy_ptx_warp *warp = self->warp;
    fy_ptx_grid *grid = warp->block->grid;
    if (fy_ptx_goes_on(warp)) {
        print(self, cause);
    } else if (self->kind == UNDEFINED) {
        warp->block->worker->watch->steps_left = STEPS_TO_FIND_A_RACE;
        if (!atomic_exchange(&grid->watch->is_holding, true))
            fy_ptx_describe_fault(warp, self->lane, cause, grid->watch->held);
    } else if (fy_ptx_fault(warp, self->lane, "%s", cause) && self->kind == RACE) {
        grid->watch->has_race = true;
    }
}

static const char *name_use(fy_ptx_use_kind use)
{
    static const char *const names[] = {[FY_PTX_PLAIN_READ] = "a read",
                                        [FY_PTX_PLAIN_WRITE] = "a write",
                                        [FY_PTX_STRONG_READ] = "an atomic or volatile read",
                                        [FY_PTX_STRONG_WRITE] = "an atomic or volatile write"};
    return names[use];
}

static const char *advise(const fy_ptx_warp *warp, const fy_ptx_use *use,
                          fy_ptx_use_kind other_kind, const fy_ptx_stamp *other)
{
    if (use->kind >= FY_PTX_STRONG_READ && other_kind >= FY_PTX_STRONG_READ)
        return "the scope of one of them is only its own block";
    if (other->block != use->stamp.block)
        return "no grid sync, and no fence before an atomic, orders the two blocks";
    if (other->thread / FY_PTX_LANES != warp->index)
        return "no barrier, and no fence before an atomic, orders the two";
    return "they are in one warp, but no barrier or warp sync orders them";
}

void fy_ptx_report_race(fy_ptx_warp *warp, unsigned lane, const fy_ptx_use *use, uint64_t address,
                        fy_ptx_use_kind other_kind, const fy_ptx_stamp *other)
{
    const finding self = {warp, lane, RACE, other->site};
    if (!is_news(&self))
        return;
    const fy_ptx_grid *grid = warp->block->grid;
    fy_text cause = FY_FIXED_TEXT();
    fy_text_format(&cause, "a data race: %s ", name_use(use->kind));
    fy_ptx_add_place(&cause, grid, use->space, address);
    fy_text_format(&cause, " races with %s by ", name_use(other_kind));
    fy_ptx_add_thread(&cause, grid, other);
    fy_text_add(&cause, " (");
    fy_ptx_add_site(&cause, grid, other->site);
    fy_text_format(&cause, "); %s", advise(warp, use, other_kind, other));
    report(&self, cause.data);
}

void fy_ptx_report_undefined(fy_ptx_warp *warp, unsigned lane, const fy_ptx_origin *origin,
                             const char *what)
{
    const finding self = {warp, lane, UNDEFINED, origin->site};
    if (!is_news(&self))
        return;
    const fy_ptx_grid *grid = warp->block->grid;
    fy_text cause = FY_FIXED_TEXT();
    if (origin->space == FY_PTX_GENERIC) {
        fy_text_format(&cause,
                       "warp misuse: a value that was shuffled from lane %" PRIu64
                       ", which took no part (",
                       origin->address);
    } else {
        fy_text_add(&cause, "an uninitialised value, which was read ");
        fy_ptx_add_place(&cause, grid, origin->space, origin->address);
        fy_text_add(&cause, " (");
    }
    fy_ptx_add_site(&cause, grid, origin->site);
    fy_text_format(&cause, "), %s", what);
    report(&self, cause.data);
}

void fy_ptx_report_stray(fy_ptx_warp *warp, unsigned lane, const fy_ptx_access *access,
                         uint32_t home, uint64_t address)
{
    const finding self = {warp, lane, STRAY, running_site(warp)};
    if (!is_news(&self))
        return;
    const fy_ptx_grid *grid = warp->block->grid;
    const fy_ptx_bounds bounds = fy_ptx_bounds_of(grid, home);
    fy_text cause = FY_FIXED_TEXT();
    fy_text_format(&cause, "an overrun: a %s of %u byte%s ", access->writes ? "write" : "read",
                   access->size, access->size == 1 ? "" : "s");
    if (home) {
        fy_text_format(&cause, "at offset %" PRId64 " of ", (int64_t)(address - bounds.zero));
        fy_ptx_add_home(&cause, grid, home);
        fy_text_format(&cause, " is outside its %s%" PRIu64 " bytes",
                       home / FY_PTX_HOMES == FY_PTX_OF_WORD ? "allocation of " : "", bounds.size);
    } else {
        fy_text_format(&cause, "at address 0x%" PRIx64 " is outside the memory that it may %s",
                       address, access->writes ? "write" : "read");
    }
    report(&self, cause.data);
}

void fy_ptx_report_outsider(fy_ptx_warp *warp, unsigned lane, uint32_t members)
{
    const finding self = {warp, lane, OUTSIDER, running_site(warp)};
    if (!is_news(&self))
        return;
    fy_text cause = FY_FIXED_TEXT();
    fy_text_format(&cause, "warp misuse: lane %u is not in its own mask 0x%08x", lane, members);
    report(&self, cause.data);
}
