/* One thread's piece of a reduction on the host: a slice of the elements of some results. */
#ifndef FY_REDUCE_TILE_H
#define FY_REDUCE_TILE_H

#include "layout/reduce/reduction.h"
#include "layout/reduce/strips.h"

/* How a plan is walked. It depends on the plan alone, and so therefore do the results' bits. */
typedef struct fy_reduce_walk {
    const fy_recipe *recipe;
    const fy_strip_loops *loops;
    bool by_rows;           /* a lane for each result; or else runs of elements for each in turn */
    bool packs_runs;        /* short runs are copied side by side, and taken as one */
    fy_reduce_axis columns; /* the kept axis along which a tile's results lie */
    int64_t tile_width;
    fy_reduce_axes tiles;  /* the kept axes, with that one counted in tiles */
    int tile_axis;         /* its place among them */
    fy_reduce_axes along;  /* the reduced axes, from the one that runs follow */
    fy_reduce_axes inside; /* those before it, which are too short for runs */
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

typedef struct fy_reduce_tile {
    const char *src; /* the lowest element of the first result */
    int64_t width;
    int64_t start, stop; /* positions of `along` */
    /* Where the first result goes; or if that is NULL, the words of its partial result. The others
     * follow by the columns' step. */
    char *result;
    uint64_t *words;
} fy_reduce_tile;

void fy_reduce_tile_run(const fy_reduce_walk *walk, const fy_reduce_tile *tile);

/* Whether a recipe asks only if elements are true, and so often has its answer after a few. */
static inline bool fy_recipe_is_logical(const fy_recipe *recipe)
{
    return recipe->outcome == FY_GIVE_NONZERO ||
           (recipe->outcome == FY_GIVE_INDEX && recipe->source_type == FY_BOOL);
}

/* Whether no later element of the walk can change this: any() has met a true value, say. */
bool fy_partial_is_final(const fy_reduce_walk *walk, fy_partial partial);

#endif
