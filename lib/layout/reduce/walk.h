/* The order in which the host goes through the elements of a reduction. */
#ifndef FY_REDUCE_WALK_H
#define FY_REDUCE_WALK_H

#include "base/arithmetic.h"
#include "layout/reduce/reduction.h"
#include "layout/reduce/strips.h"

enum {
    FY_LANE_BYTES = 16 << 10, /* the most of a tile's lanes, which stay in the nearest cache */
    FY_RUN_RESULTS = 64       /* the most in a tile that is walked by runs */
};

/* How a plan is walked. It depends on the plan alone, since it decides the results' last bits. */
typedef struct fy_reduce_walk {
    const fy_recipe *recipe;
    const fy_strip_loops *loops;
    bool by_rows;           /* a lane for each result; or else runs of elements for each in turn */
    bool packs_runs;        /* short runs are copied side by side, and taken as one */
    fy_reduce_axis columns; /* the kept axis along which a tile's results lie */
    int64_t tile_width;
    int64_t rows_at_once;  /* of those that are used where they lie */
    fy_reduce_axes tiles;  /* the kept axes, with that one counted in tiles */
    int tile_axis;         /* its place among them */
    fy_reduce_axes along;  /* the reduced axes, from the one that runs follow */
    fy_reduce_axes inside; /* those before it, which are too short for runs */
    uint64_t top_key;      /* from this key up, the best value is known; 0 without keys */
    bool in_order;         /* of equal elements, the walk meets the one that wins first */
} fy_reduce_walk;

void fy_reduce_walk_plan(fy_reduce_walk *self, const fy_reduction *plan);

/* A position on some axes. */
typedef struct fy_reduce_cursor {
    int64_t offset, number;
    int64_t indices[FERRY_MAX_NDIM];
} fy_reduce_cursor;

void fy_cursor_seek(fy_reduce_cursor *self, const fy_reduce_axes *list, int64_t position);

/* Moves on along the first axis, at most to its end. */
void fy_cursor_advance(fy_reduce_cursor *self, const fy_reduce_axes *list, int64_t count);

/* The bytes of a packed row, which is at least one strip. */
static inline int64_t fy_row_pitch(fy_reduce_form form, int64_t width)
{
    return FY_MAX(width, fy_strip_lanes(form)) * form.size;
}

/* Whether a recipe asks only if elements are true, and so often has its answer after a few. */
static inline bool fy_recipe_is_logical(const fy_recipe *recipe)
{
    return recipe->outcome == FY_GIVE_NONZERO ||
           (recipe->outcome == FY_GIVE_INDEX && recipe->source_type == FY_BOOL);
}

static inline bool fy_partial_is_top(const fy_reduce_walk *walk, const fy_partial *partial)
{
    return walk->top_key && partial->words[0] >= walk->top_key;
}

/* Whether no later element of the walk can change this: any() has met a true value, say. */
static inline bool fy_partial_is_final(const fy_reduce_walk *walk, const fy_partial *partial)
{
    return walk->in_order && fy_partial_is_top(walk, partial);
}

#endif
