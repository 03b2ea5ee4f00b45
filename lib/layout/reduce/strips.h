/*
 * The host's inner loops, one set for each form.
 *
 * They work on strips: a fixed number of neighbouring elements, each of which goes into a lane with
 * a partial result of its own. A loop of fixed length is one that every compiler vectorises, and
 * the order of the arithmetic is then the same on every processor.
 */
#ifndef FY_STRIPS_H
#define FY_STRIPS_H

#include "layout/reduce/partial.h"

enum {
    FY_STRIP_BYTES = 128,   /* of each word of the lanes' partial results */
    FY_RUN_BYTES = 16 << 10 /* the most in a run */
};

/* A lane of FY_BEST is just a key, as narrow as the element. Others have 64-bit words. */
static inline int fy_strip_lanes(fy_reduce_form form)
{
    return FY_STRIP_BYTES / (form.method == FY_BEST ? form.size : (int)sizeof(uint64_t));
}

/* Sums of floats and doubles are so quick that packing a run with gaps would double their time. */
#define FY_TAKES_GAPS(method, reading, size) \
    ((method) == FY_REAL_SUM && (reading) == FY_AS_FLOAT && (size) >= 4)

/* Elements, or rows of them, along a reduced axis. */
typedef struct fy_run {
    const char *start;
    int64_t count, stride;
    int64_t index, step; /* of the first, and from each to the next */
} fy_run;

/*
 * `lanes` holds the strips that cover `width` columns. The last is moved back to end with them, so
 * each row must have at least one strip's worth of memory that can be read.
 */
typedef struct fy_strip_loops {
    /* Takes a run into one partial result. It is dense, unless FY_TAKES_GAPS(). */
    void (*add_run)(const fy_recipe *recipe, fy_partial *partial, const fy_run *run);
    /* Takes in a run of dense rows. */
    void (*add_rows)(const fy_recipe *recipe, char *lanes, int64_t width, const fy_run *rows);
    /* Writes the columns' results side by side, or a whole strip's if that is more. */
    void (*finish)(const fy_recipe *recipe, const char *lanes, int64_t width, char *out);
} fy_strip_loops;

/* On x86-64 these are one set of loops for all forms, AVX2 and AVX-512. All give the same bits. */
typedef enum fy_vector_level {
    FY_NO_VECTORS,
    FY_USUAL_VECTORS,
    FY_WIDEST_VECTORS
} fy_vector_level;

/* The best loops that this processor can run, up to a level. */
const fy_strip_loops *fy_strip_loops_at(const fy_recipe *recipe, fy_vector_level most);

void fy_lanes_start(fy_reduce_form form, char *lanes, int64_t width);

/* The partial result of one column. */
fy_partial fy_lanes_get(fy_reduce_form form, const char *lanes, int64_t width, int64_t column);

#endif
