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
    FY_STRIP_BYTES = 128,    /* of each word of the lanes' partial results */
    FY_RUN_BYTES = 16 << 10, /* the most in a run, except a dense one that is searched */
    FY_SHORT_ROW = 4096 /* bytes; a few such rows, and as many after them, fit the nearest cache */
};

/* A lane of FY_BEST is just a key, as narrow as the element. Others have 64-bit words. */
static inline int fy_strip_lanes(fy_reduce_form form)
{
    return FY_STRIP_BYTES / (form.method == FY_BEST ? form.size : (int)sizeof(uint64_t));
}

/* Sums of floats are so quick that packing a run with gaps would double their time. */
#define FY_SUMS_OVER_GAPS(method, reading, size) \
    ((method) == FY_COMPLEX_SUM ||               \
     ((method) == FY_REAL_SUM && (reading) == FY_AS_FLOAT && (size) >= 4))

/* Elements, or rows of them, along a reduced axis. */
typedef struct fy_run {
    const char *start;
    int64_t count, stride;
    int64_t index, step; /* of the first, and from each to the next */
} fy_run;

static inline int64_t fy_run_earliest(const fy_run *run)
{
    return run->step < 0 ? run->index + (run->count - 1) * run->step : run->index;
}

/* Whether add_run() takes the run where it lies. If not, the run has to be packed. */
static inline bool fy_run_suits(fy_reduce_form form, const fy_run *run)
{
    const int64_t stride = run->stride;
    if (stride == form.size || FY_SUMS_OVER_GAPS(form.method, form.reading, form.size))
        return true;
#ifdef __SANITIZE_THREAD__
    return false; /* the gaps would be read too, and another thread may be writing them */
#endif
    return form.method == FY_BEST && stride > form.size && stride <= FY_STRIP_BYTES / 4 &&
           (stride & (stride - 1)) == 0 && run->count * stride > 8 * FY_STRIP_BYTES;
}

/* Whether rows of `length` bytes are short, and form nearly one stretch of memory. */
static inline bool fy_rows_are_close(int64_t stride, int64_t length)
{
    return stride <= FY_SHORT_ROW && stride <= length + FY_STRIP_BYTES;
}

/* Partial results, by slice and then by result. */
typedef struct fy_slices {
    const uint64_t *words;
    int64_t count, results;
    int64_t pitch; /* words from each partial result to the next */
} fy_slices;

/*
 * `lanes` holds the strips that cover `width` columns. The last is moved back to end with them, so
 * each row must have at least one strip's worth of memory that can be read.
 */
typedef struct fy_strip_loops {
    /* Takes a run into one partial result. It is one that fy_run_suits(). */
    void (*add_run)(const fy_recipe *recipe, fy_partial *partial, const fy_run *run);
    /* Takes in a run of dense rows. */
    void (*add_rows)(const fy_recipe *recipe, char *lanes, int64_t width, const fy_run *rows);
    /* Writes the columns' results side by side, or a whole strip's if that is more. */
    void (*finish)(const fy_recipe *recipe, const char *lanes, int64_t width, char *out);
    /* Merges each result's slices in order, and writes the results `step` items apart. */
    void (*conclude)(const fy_recipe *recipe, const fy_slices *slices, char *out, int64_t step);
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

/* Writes the words of each column's partial result, `pitch` words after the last one's. */
void fy_lanes_save(fy_reduce_form form, const char *lanes, int64_t width, uint64_t *words,
                   int64_t pitch);

#endif
