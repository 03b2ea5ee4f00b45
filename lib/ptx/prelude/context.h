/* What the library and a compiled kernel know of each other. Both are built from this text. */
#ifndef FY_PTX_CONTEXT_H
#define FY_PTX_CONTEXT_H

#include "ptx/form.h"

enum {
    FY_PTX_LANES = 32
};

#define FY_PTX_EACH_LANE(lane, mask)                                   \
    for (uint32_t lane##_rest = (mask), lane = 0;                      \
         lane##_rest && (lane = fy_ptx_first_lane(lane##_rest), true); \
         lane##_rest &= lane##_rest - 1)

static inline unsigned fy_ptx_first_lane(uint32_t mask)
{
    return (unsigned)__builtin_ctz(mask);
}

/* A warp's share of time, since it last gave way to others. */
typedef struct fy_ptx_share {
    int patience;    /* a loop gives way when this has run out */
    uint32_t looped; /* the lanes that have gone round a loop */
    bool polled;
    bool polled_grid;
} fy_ptx_share;

/* Giving way is slow, so only a loop that seems to wait for another thread does so soon. */
enum {
    FY_PTX_PATIENCE = 1 << 16,
    FY_PTX_COST_OF_POLLING = FY_PTX_PATIENCE / 16
};

static inline void fy_ptx_count_poll(fy_ptx_share *share)
{
    share->polled = true;
    share->patience =
        share->patience > FY_PTX_COST_OF_POLLING ? share->patience - FY_PTX_COST_OF_POLLING : 0;
}

/*
 * A value that changes evenly over a warp. The lanes form rows as wide as the block, if that is
 * narrower than a warp. Each lane has `across` more than its left neighbour, and `down` more than
 * the lane above it.
 */
typedef struct fy_ptx_ramp {
    uint64_t base;
    uint64_t across;
    uint64_t down;
} fy_ptx_ramp;

static inline uint64_t fy_ptx_ramp_at(fy_ptx_ramp ramp, unsigned row_width, unsigned lane)
{
    return ramp.base + ramp.across * (lane & (row_width - 1)) +
           ramp.down * (lane >> __builtin_ctz(row_width));
}

/* The least and the greatest of what the lanes have more than `base`. False if a step is so large
 * that sums of them might overflow. */
static inline bool fy_ptx_ramp_extent(fy_ptx_ramp ramp, unsigned row_width, int64_t *least,
                                      int64_t *greatest)
{
    const uint64_t largest_step = UINT64_C(1) << 29;
    const int64_t across = (int64_t)(ramp.across * (row_width - 1));
    const int64_t down = (int64_t)(ramp.down * ((FY_PTX_LANES >> __builtin_ctz(row_width)) - 1));
    if (((ramp.across + largest_step) | (ramp.down + largest_step)) >= 2 * largest_step)
        return false;
    *least = (across < 0 ? across : 0) + (down < 0 ? down : 0);
    *greatest = across + down - *least;
    return true;
}

/* Addresses that may be used without asking the library. All zeros is none. */
typedef struct fy_ptx_view {
    uint64_t base;
    uint64_t size;
    unsigned char *bytes;
} fy_ptx_view;

/* One load, store or atomic. */
typedef struct fy_ptx_site {
    fy_ptx_space space;
    unsigned size;
    bool writes;
    uint64_t offset;       /* for a lane's own address, which is otherwise complete */
    uint64_t address_mask; /* an address of 32 bits wraps */
} fy_ptx_site;

typedef struct fy_ptx_context fy_ptx_context;

/*
 * The library's part in an access. The lanes'
 * values lie one after another in `values`. If any lane's address is bad, these touch no memory and
 * give false or NULL; the interpreter then runs the instruction, and reports the fault.
 */
typedef struct fy_ptx_services {
    /* The steps of a ramp are apart from its base, so that they all go in registers. */
    bool (*access_ramp)(fy_ptx_context *context, uint32_t site, void *values, uint64_t base,
                        uint64_t across, uint64_t down);
    bool (*access_each)(fy_ptx_context *context, uint32_t site, void *values,
                        const uint64_t *addresses);
    bool (*locate_each)(fy_ptx_context *context, uint32_t site, unsigned char **cells,
                        const uint64_t *addresses);
    unsigned char *(*locate_one)(fy_ptx_context *context, uint32_t site, uint64_t address);
    /* See fy_ptx_stays_in_window(). The first lane of the mask if that holds for the lanes of the
     * mask, and otherwise -1. */
    int (*find_lead)(const fy_ptx_context *context, unsigned bits, uint64_t base, uint64_t across,
                     uint64_t down);
    void (*round_toward)(fy_ptx_rounding rounding);
} fy_ptx_services;

/* One worker's, for one build of a kernel. */
struct fy_ptx_context {
    uint32_t mask; /* the lanes that are running */
    uint32_t live; /* the lanes of the warp that have not ended */
    uint32_t warp;
    uint32_t local_base;
    uint64_t executed; /* instructions, since the library last took the count */
    fy_ptx_share *share;
    uint16_t (*thread)[FY_PTX_LANES];
    uint32_t block_size[3];
    const unsigned *block;
    uint32_t grid_size[3];
    const unsigned char *parameters;
    const uint64_t *globals; /* the addresses of the variables that the kernel names */
    fy_ptx_services services;
    const fy_ptx_site *sites;
    fy_ptx_warp *owner; /* these two are for the services */
    unsigned row_width;
    fy_ptx_view shared;
    fy_ptx_view views[]; /* by site: the allocation that it used last */
};

/* Why compiled code has returned. */
enum {
    FY_PTX_ENDED,            /* the lanes have reached the end of the kernel */
    FY_PTX_HANDED_OVER,      /* the interpreter is to run this one instruction */
    FY_PTX_HANDED_OVER_BARE, /* the same, and it uses no register */
    FY_PTX_AT_BARRIER,       /* the same, and it is barrier 0 for all the block's threads */
    /* For the rest, the interpreter goes on from the instruction. */
    FY_PTX_REFUSED,  /* a service has refused an access */
    FY_PTX_MET_NAN,  /* double-precision arithmetic has given a NaN, whose bits may be wrong */
    FY_PTX_MISJUDGED /* plus a register's number: the translator's guess about it was wrong */
};

typedef struct fy_ptx_stop {
    uint32_t instruction;
    uint32_t cause;
} fy_ptx_stop;

/* A compiled function. It starts with the lanes that wait at basic block `block`. */
typedef fy_ptx_stop fy_ptx_compiled_function(fy_ptx_context *context, void *state, uint32_t block);

#endif
