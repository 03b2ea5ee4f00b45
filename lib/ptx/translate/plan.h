/*
 * What the translator has found out about one function. The library keeps it beside the compiled
 * code, to move a warp's registers to that code and back.
 *
 * Compiled code runs a warp just as the interpreter does: the lanes that are furthest behind go
 * first, and the others wait at the start of a basic block.
 */
#ifndef FY_PTX_PLAN_H
#define FY_PTX_PLAN_H

#include "ptx/prelude/context.h"
#include "ptx/program.h"

#define FY_PTX_NONE UINT32_MAX

typedef enum fy_ptx_shape_kind {
    FY_PTX_UNSEEN, /* only during the analysis */
    FY_PTX_RAMP,   /* see fy_ptx_ramp; if both steps are 0, it is uniform */
    FY_PTX_VARYING
} fy_ptx_shape_kind;

/* How a value differs between the lanes that may yet read it. */
typedef struct fy_ptx_shape {
    fy_ptx_shape_kind kind;
    bool step_is_unknown[2]; /* until the kernel runs; across, then down */
    int64_t step[2];         /* 0 where it is unknown */
} fy_ptx_shape;

static inline bool fy_ptx_has_step(const fy_ptx_shape *shape, unsigned axis)
{
    return shape->step_is_unknown[axis] || shape->step[axis];
}

static inline bool fy_ptx_has_unknown_step(const fy_ptx_shape *shape)
{
    return shape->step_is_unknown[0] || shape->step_is_unknown[1];
}

static inline bool fy_ptx_is_uniform(const fy_ptx_shape *shape)
{
    return shape->kind != FY_PTX_VARYING && !fy_ptx_has_step(shape, 0) &&
           !fy_ptx_has_step(shape, 1);
}

/* The arrays of a compiled frame's state, in their order in memory. */
typedef enum fy_ptx_store {
    FY_PTX_LONGS,   /* uint64_t[32] for a varying register of 64 bits */
    FY_PTX_WORDS,   /* uint32_t[32] for a narrower one */
    FY_PTX_SCALARS, /* uint64_t: a ramp's base and its unknown steps; a varying predicate's mask */
    FY_PTX_WAITING, /* uint32_t for each basic block: the lanes that wait there */
    FY_PTX_STORES_END
} fy_ptx_store;

typedef struct fy_ptx_register_plan {
    fy_ptx_shape shape;
    unsigned bits;   /* 1, 32 or 64 */
    bool is_blended; /* it is written while other lanes still need what it holds */
    uint32_t slot; /* in its array; FY_PTX_NONE if it never leaves the compiled code's variables */
} fy_ptx_register_plan;

typedef struct fy_ptx_basic_block {
    uint32_t first; /* instructions */
    uint32_t last;
    uint64_t *live;    /* the set of registers that lanes at its start may yet read */
    uint64_t *waiting; /* the set of later blocks where other lanes may wait while it runs */
} fy_ptx_basic_block;

/* What runs have shown that the translator should not count on. */
typedef struct fy_ptx_doubts {
    const bool *registers; /* by number */
    bool nans;
    bool windows; /* see fy_ptx_rule */
} fy_ptx_doubts;

struct fy_ptx_plan {
    const fy_ptx_function *function;
    unsigned row_width;   /* see fy_ptx_ramp */
    bool has_ragged_rows; /* the block's rows do not divide its warps, so %tid is varying */
    uint32_t first_doubt; /* where its registers start among those of the whole kernel */
    fy_ptx_doubts doubts; /* only while it is translated */
    fy_ptx_register_plan *registers;
    fy_ptx_basic_block *blocks; /* those that can be reached, by rank */
    uint32_t block_count;
    uint32_t *block_of; /* by instruction */
    uint64_t *sets;
    uint32_t slot_counts[FY_PTX_STORES_END];
    size_t offsets[FY_PTX_STORES_END + 1]; /* of each array in the state; then the state's size */
    fy_ptx_compiled_function *run;
};

static inline fy_ptx_store fy_ptx_store_of(const fy_ptx_register_plan *plan)
{
    if (plan->shape.kind != FY_PTX_VARYING || plan->bits == 1)
        return FY_PTX_SCALARS;
    return plan->bits == 64 ? FY_PTX_LONGS : FY_PTX_WORDS;
}

/* Sets of small numbers, a bit for each. */

static inline size_t fy_ptx_set_words(uint32_t limit)
{
    return ((size_t)limit + 63) / 64;
}

static inline bool fy_ptx_set_has(const uint64_t *set, uint32_t member)
{
    return set[member / 64] >> member % 64 & 1;
}

static inline void fy_ptx_set_add(uint64_t *set, uint32_t member)
{
    set[member / 64] |= UINT64_C(1) << member % 64;
}

/* The least member that is at least `from`, or FY_PTX_NONE. */
static inline uint32_t fy_ptx_set_next(const uint64_t *set, uint32_t limit, uint32_t from)
{
    for (; from < limit; from = (from | 63) + 1)
        if (set[from / 64] >> from % 64)
            return from + (uint32_t)__builtin_ctzll(set[from / 64] >> from % 64);
    return FY_PTX_NONE;
}

/* Tells whether `set` has grown. */
static inline bool fy_ptx_set_include(uint64_t *set, const uint64_t *other, uint32_t limit)
{
    uint64_t added = 0;
    for (size_t i = 0; i < fy_ptx_set_words(limit); i++) {
        added |= other[i] & ~set[i];
        set[i] |= other[i];
    }
    return added;
}

#define FY_PTX_EACH_MEMBER(member, set, limit)                                    \
    for (uint32_t member = fy_ptx_set_next(set, limit, 0); member != FY_PTX_NONE; \
         member = fy_ptx_set_next(set, limit, member + 1))

static inline bool fy_ptx_is_register(const fy_ptx_operand *operand)
{
    return operand->kind == FY_PTX_REGISTER || operand->kind == FY_PTX_NEGATED;
}

/* The flow of control (flow.c). */

/* The instruction's role in compiled code. FY_PTX_ORDINARY always means that it is pure. */
fy_ptx_role fy_ptx_role_in(const fy_ptx_plan *plan, const fy_ptx_instruction *instruction);

static inline bool fy_ptx_is_handed_over(fy_ptx_role role)
{
    return role == FY_PTX_INTERPRETED || role == FY_PTX_SYNCHRONIZES || role == FY_PTX_SWITCHES ||
           role == FY_PTX_TRAPS || role == FY_PTX_LEAVES;
}

/* Block number `which` of those that lanes go to from `block`, jumps first; or FY_PTX_NONE. */
uint32_t fy_ptx_successor(const fy_ptx_plan *plan, uint32_t block, uint32_t which);

/* Fills `set` with the registers that are live after the block. */
void fy_ptx_find_live_after(const fy_ptx_plan *plan, uint32_t block, uint64_t *set);

/* Finds the basic blocks, and the registers that are live in each. */
FERRY_CHECKED ferry_status fy_ptx_find_flow(fy_ptx_plan *plan);

/* The shapes of the results of pure instructions (rules.c). */

/* One result of a pure instruction. All of them read their sources before any is written. */
typedef struct fy_ptx_assignment {
    const fy_ptx_instruction *instruction;
    uint32_t result;
    const char *meaning;
    bool is_second;
    fy_ptx_operand sources[4];
} fy_ptx_assignment;

unsigned fy_ptx_assignments_of(const fy_ptx_plan *plan, const fy_ptx_instruction *instruction,
                               fy_ptx_assignment out[4]);

typedef struct fy_ptx_rule {
    fy_ptx_shape shape;
    /* If `window` is not 0, the shape is a guess. It holds if that source, with `bias` added, is
     * the same in all running lanes above its lowest `window` bits. */
    unsigned window;
    unsigned guessed_source;
    uint64_t bias;
} fy_ptx_rule;

fy_ptx_shape fy_ptx_shape_of(const fy_ptx_plan *plan, const fy_ptx_operand *operand);
fy_ptx_rule fy_ptx_rule_for(const fy_ptx_plan *plan, const fy_ptx_assignment *assignment);

/* The step of a ramp's result is how that changes when each source moves by its own step from this
 * value, which is far from where signed or unsigned words wrap. */
#define FY_PTX_PROBE (UINT64_C(1) << 30)

/* Of what a load gives: it is uniform or varying. */
fy_ptx_shape fy_ptx_shape_of_load(const fy_ptx_plan *plan, const fy_ptx_instruction *instruction);

/* Gives each register its shape, and each block its `waiting` (shapes.c). */
FERRY_CHECKED ferry_status fy_ptx_find_shapes(fy_ptx_plan *plan);

/* The analyses go over the code until nothing changes. Only contrived code needs this many rounds,
 * and it is left to the interpreter. */
enum {
    FY_PTX_MAX_ROUNDS = 100
};

#endif
