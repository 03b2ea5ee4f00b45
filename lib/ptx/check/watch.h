/* The state of a watched launch, and what the parts of the checker ask of each other. */
#ifndef FY_PTX_WATCH_H
#define FY_PTX_WATCH_H

#include "base/text.h"
#include "ptx/check/check.h"
#include "ptx/check/pages.h"
#include "ptx/check/shadow.h"

/* What an instruction means to the checker. */
typedef enum fy_ptx_action {
    FY_PTX_UNCLASSIFIED,
    FY_PTX_IGNORED,
    FY_PTX_COMPUTES,
    FY_PTX_ACCESSES,
    FY_PTX_COPIES,
    FY_PTX_FENCES,
    FY_PTX_GATHERS,
    FY_PTX_USES_HEAP,
    FY_PTX_CALLS,
    FY_PTX_DECIDES /* anything else: its operands must be defined, and its results are */
} fy_ptx_action;

/* How undefined bits reach a result. */
typedef enum fy_ptx_spread {
    FY_PTX_TO_ALL_BITS,
    FY_PTX_IN_PLACE,  /* each to the same bit */
    FY_PTX_AS_MOVED,  /* each bit of the result follows from at most one of each source */
    FY_PTX_BY_HALVES, /* to all bits of the same half of a pair */
    FY_PTX_IN_PARTS
} fy_ptx_spread;

/* A predicate that must hold, or must not, for a loaded value to be used. */
typedef struct fy_ptx_condition {
    uint16_t distance; /* from the load to an instruction that reads the predicate */
    uint8_t operand;   /* of that instruction */
    bool holds;
    bool is_presumed_false; /* if the predicate cannot be known when the load runs */
} fy_ptx_condition;

enum {
    FY_PTX_MAX_CONDITIONS = 4
};

/* An instruction of the launch. Its number counts through the entry point's functions. */
typedef struct fy_ptx_site_facts {
    uint8_t action;
    uint8_t spread;
    uint8_t data_sources;    /* the sources after these say how the bits are to be moved */
    uint8_t pointer_sources; /* a bit for each source whose home the result may keep */
    uint8_t use_kind;
    bool only_copies, subtracts;
    bool masks; /* it may be the first step in assigning a bit field */
    bool narrow, swaps, releases, acquires;
    bool is_barrier_object;
    uint8_t condition_count;
    fy_ptx_condition conditions[FY_PTX_MAX_CONDITIONS];
} fy_ptx_site_facts;

/* An allocation that a word of the parameters points into. */
typedef struct fy_ptx_argument {
    uint64_t pointer;
    fy_ptx_region region; /* empty if there is none */
} fy_ptx_argument;

struct fy_ptx_grid_watch {
    fy_ptx_pages pages;
    fy_ptx_argument *arguments;
    atomic_bool has_fenced;
    atomic_bool has_race; /* as its fault */
    /* A use of an undefined value waits here, since a race that shows later may be its cause. */
    atomic_bool is_holding;
    char held[FY_MESSAGE_SIZE];
};

enum {
    FY_PTX_RECENT_FINDINGS = 64
};

struct fy_ptx_worker_watch {
    fy_ptx_site_facts *sites;
    fy_ptx_page_cache pages;
    fy_ptx_clock *latest_join[3]; /* two clocks and their join */
    uint32_t steps_left;          /* until the held finding ends the launch, or 0 */
    struct {
        uint64_t base;
        unsigned char *bytes;
    } marks[FY_PTX_CACHED_REGIONS];
    unsigned next_marks;
    uint64_t printed[FY_PTX_RECENT_FINDINGS];
};

/* What the warps have brought to a barrier. */
typedef struct fy_ptx_meeting {
    fy_ptx_clock *known;
    fy_ptx_signal flushed;
    uint32_t stored[FY_PTX_STORE_CLASSES];
} fy_ptx_meeting;

void fy_ptx_meeting_clear(fy_ptx_meeting *self);

typedef struct fy_ptx_warp_watch {
    fy_ptx_knowledge known;
    fy_ptx_marks local;
    size_t local_stride;
    uint32_t undefined_offers; /* lanes */
    fy_ptx_value offers[FY_PTX_LANES];
} fy_ptx_warp_watch;

struct fy_ptx_block_watch {
    uint32_t time;
    fy_ptx_marks shared;
    fy_ptx_page *pages; /* of shared memory, and then of the reserved part */
    size_t page_count;
    fy_ptx_meeting meetings[FY_PTX_BARRIERS];
    fy_ptx_warp_watch warps[];
};

static inline fy_ptx_warp_watch *fy_ptx_watch_of(const fy_ptx_warp *warp)
{
    return &warp->block->watch->warps[warp->index];
}

static inline fy_ptx_knowledge *fy_ptx_known_by(const fy_ptx_warp *warp)
{
    return &fy_ptx_watch_of(warp)->known;
}

static inline uint32_t fy_ptx_site_of(const fy_ptx_frame *frame,
                                      const fy_ptx_instruction *instruction)
{
    return frame->watch->first_site + (uint32_t)(instruction - frame->function->code.items);
}

static inline bool fy_ptx_goes_on(const fy_ptx_warp *warp)
{
    return warp->block->grid->launch->checks == FY_CHECK_ALL_AND_GO_ON;
}

/* Ends the launch for lack of memory. */
void fy_ptx_give_up(fy_ptx_warp *warp) __attribute__((cold));

/* sites.c */
fy_ptx_site_facts fy_ptx_classify(const fy_ptx_entry_point *entry, const fy_ptx_function *function,
                                  const fy_ptx_instruction *instruction);

/* Whether a plain load's value may go into a compare-and-swap soon after, or decide whether one is
 * tried (swaps.c). */
bool fy_ptx_leads_to_a_swap(const fy_ptx_entry_point *entry, const fy_ptx_function *function,
                            const fy_ptx_instruction *load);

/* Gives a plain load's facts the conditions on which its value is used (speculation.c). */
void fy_ptx_find_conditions(const fy_ptx_function *function, const fy_ptx_instruction *load,
                            fy_ptx_site_facts *facts);

/* Before the running load has written its results: the lanes that meet those conditions. */
uint32_t fy_ptx_lanes_that_keep(const fy_ptx_warp *warp, const fy_ptx_site_facts *facts);

/* Before the running instruction computes: gives its results their shadows (values.c). */
void fy_ptx_follow_values(fy_ptx_warp *warp, const fy_ptx_site_facts *facts,
                          const fy_ptx_operand *operands, uint32_t mask);

/* Reports the lanes in which a register is undefined; `what` the value is used for. */
void fy_ptx_require_defined(fy_ptx_warp *warp, uint32_t index, uint32_t mask, const char *what);

/* These check the running instruction, and run it (accesses.c, collectives.c). */
void fy_ptx_check_access(fy_ptx_warp *warp, const fy_ptx_site_facts *facts,
                         const fy_ptx_operand *operands, uint32_t mask);
void fy_ptx_check_copy(fy_ptx_warp *warp, const fy_ptx_operand *operands, uint32_t mask);
void fy_ptx_check_gathering(fy_ptx_warp *warp, const fy_ptx_operand *operands, uint32_t mask);

/* Words for reports (places.c). */

/* "at offset 12 of the shared array 'tile'", for an address of that space. */
void fy_ptx_add_place(fy_text *text, const fy_ptx_grid *grid, fy_ptx_space space, uint64_t address);

/* "argument 1 (out)", "the shared array 'tile'" */
void fy_ptx_add_home(fy_text *text, const fy_ptx_grid *grid, uint32_t home);

/* "leaf at a.py:5, from a.py:12", or else the line of the PTX. */
void fy_ptx_add_site(fy_text *text, const fy_ptx_grid *grid, uint32_t site);

void fy_ptx_add_thread(fy_text *text, const fy_ptx_grid *grid, const fy_ptx_stamp *stamp);

/* Where a home lies in its space. */
typedef struct fy_ptx_bounds {
    fy_ptx_space space; /* generic if any address may be the home's */
    uint64_t start, size;
    uint64_t zero; /* from which offsets count */
} fy_ptx_bounds;

fy_ptx_bounds fy_ptx_bounds_of(const fy_ptx_grid *grid, uint32_t home);

/* Findings (reports.c). Each is about the running instruction. */

#define FY_PTX_REPORT __attribute__((cold)) void

FY_PTX_REPORT fy_ptx_report_race(fy_ptx_warp *warp, unsigned lane, const fy_ptx_use *use,
                                 uint64_t address, fy_ptx_use_kind other_kind,
                                 const fy_ptx_stamp *other);
FY_PTX_REPORT fy_ptx_report_undefined(fy_ptx_warp *warp, unsigned lane, const fy_ptx_origin *origin,
                                      const char *what);
/* `home` is the array that the access has left, or none if it is outside all memory. */
FY_PTX_REPORT fy_ptx_report_stray(fy_ptx_warp *warp, unsigned lane, const fy_ptx_access *access,
                                  uint32_t home, uint64_t address);
FY_PTX_REPORT fy_ptx_report_outsider(fy_ptx_warp *warp, unsigned lane, uint32_t members);

/* Tells the launch's owner what it has touched, and frees the pages (footprint.c). */
void fy_ptx_hand_in_footprint(fy_ptx_grid *grid);

#endif
