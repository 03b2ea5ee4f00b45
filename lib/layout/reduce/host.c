/* Shares out the tiles of a reduction on the host, and merges its slices. */
#include <stdatomic.h>

#include "base/arithmetic.h"
#include "base/floats.h"
#include "base/workers.h"
#include "layout/reduce/tile.h"

enum {
    WANTED_TASKS = 64, /* enough for any number of threads that memory can feed */
    MOST_THREADS = 32,
    TASK_BYTES = 256 << 10,   /* the least that a thread takes at a time */
    THREAD_BYTES = 512 << 10, /* the least that is worth waking one for */
    SLICE_BYTES = 1024,       /* the least of each result; its partial result is dear to merge */
    PROBED_ELEMENTS = 1024
};

typedef struct job {
    const fy_reduction *plan;
    fy_reduce_walk walk;
    const char *src;
    char *dst;
    uint64_t *scratch; /* the words of each partial result, by slice and then by result */
    int64_t slices, tiles_per_task;
    _Atomic int64_t next_task;
    atomic_bool settled; /* the only result is known, whatever the slices not yet begun hold */
} job;

static int64_t bytes_of(const fy_reduction *plan)
{
    return plan->kept.size * plan->reduced.size * plan->recipe.form.size;
}

static void lay_out(job *self, const fy_reduction *plan)
{
    self->plan = plan;
    fy_reduce_walk_plan(&self->walk, plan);
    const int64_t tile_bytes = bytes_of(plan) / self->walk.tiles.size;
    int64_t slices = FY_MIN(WANTED_TASKS / self->walk.tiles.size, tile_bytes / TASK_BYTES);
    slices = FY_MIN(slices, FY_MIN(plan->reduced.size * plan->recipe.form.size / SLICE_BYTES,
                                   self->walk.along.size));
    self->slices = FY_MAX(1, FY_MIN(slices, fy_reduction_most_slices(plan)));
    self->tiles_per_task = fy_divide_up(TASK_BYTES, tile_bytes);
}

static uint64_t *words_of(const job *self, int64_t slice, int64_t result)
{
    return self->scratch +
           (slice * self->plan->kept.size + result) * fy_form_words(self->plan->recipe.form);
}

static void run_task(job *self, int64_t first_tile, int64_t slice)
{
    const fy_reduce_walk *walk = &self->walk;
    const int64_t length = fy_divide_up(walk->along.size, self->slices);
    fy_reduce_tile tile = {.start = FY_MIN(slice * length, walk->along.size),
                           .stop = FY_MIN((slice + 1) * length, walk->along.size)};
    fy_reduce_cursor cursor;
    fy_cursor_seek(&cursor, &walk->tiles, first_tile);
    for (int64_t left = FY_MIN(self->tiles_per_task, walk->tiles.size - first_tile); left > 0;
         left--) {
        const int64_t first_column = cursor.indices[walk->tile_axis] * walk->tile_width;
        tile.src = self->src + cursor.offset;
        tile.width = FY_MIN(walk->tile_width, walk->columns.extent - first_column);
        if (self->slices > 1)
            tile.words = words_of(self, slice, cursor.number);
        else
            tile.result = self->dst + cursor.number * walk->recipe->result_size;
        fy_reduce_tile_run(walk, &tile);
        fy_cursor_advance(&cursor, &walk->tiles, 1);
    }
}

/* Slices are taken in order. `settled` is read first, so it speaks only of earlier ones. */
static void take_tasks(job *self)
{
    const int64_t tasks = fy_divide_up(self->walk.tiles.size, self->tiles_per_task) * self->slices;
    for (int64_t task; !self->settled && (task = self->next_task++) < tasks;) {
        const int64_t slice = task % self->slices;
        run_task(self, task / self->slices * self->tiles_per_task, slice);
        if (self->slices > 1 && self->plan->kept.size == 1 &&
            fy_partial_is_final(&self->walk, &(fy_partial){{*words_of(self, slice, 0)}}))
            self->settled = true;
    }
}

static void work(void *self, int lane)
{
    (void)lane;
    FY_DEFAULT_FLOATS();
    take_tasks(self);
}

static void conclude(const job *self, const uint64_t *words, int64_t slices)
{
    const fy_recipe *recipe = &self->plan->recipe;
    const fy_slices all = {words, slices, self->plan->kept.size, fy_form_words(recipe->form)};
    self->walk.loops->conclude(recipe, &all, self->dst, 1);
}

/* any() and its kin often know their answer at once, and should then wake no thread. */
static bool is_settled_at_once(const job *self)
{
    if (!fy_recipe_is_logical(&self->plan->recipe) || self->plan->kept.size > 1)
        return false;
    fy_partial partial = {{0}};
    fy_reduce_tile_run(&self->walk,
                       &(fy_reduce_tile){self->src, 1, 0,
                                         FY_MIN(PROBED_ELEMENTS, self->walk.along.size), NULL,
                                         partial.words});
    if (!fy_partial_is_final(&self->walk, &partial))
        return false;
    conclude(self, partial.words, 1);
    return true;
}

/* Whether the results' bits are the same however the rows are sliced. That is not so of runs, in
 * which floats are compared as floats, and the order picks between 0.0 and -0.0. */
static bool rows_are_exact(fy_reduce_form form)
{
    return form.method == FY_WHOLE_SUM || form.method == FY_WHOLE_PRODUCT ||
           form.method == FY_BEST || fy_form_has_index(form);
}

static int64_t useful_tasks(void)
{
    const int threads = fy_workers_available();
    return threads > 1 ? 4 * threads : 1;
}

int64_t fy_loop_slices(const fy_reduction *plan)
{
    if (bytes_of(plan) < 2 * TASK_BYTES)
        return 1;
    job self;
    lay_out(&self, plan);
    return self.slices;
}

void fy_loop_reduce(void *dst, const void *src, void *scratch, const fy_reduction *plan)
{
    job self;
    lay_out(&self, plan);
    /* Each slice of rows has many partial results to merge, so the threads get no more than they
     * need. */
    if (self.slices > 1 && self.walk.by_rows && rows_are_exact(plan->recipe.form))
        self.slices = FY_MIN(self.slices, fy_divide_up(useful_tasks(), self.walk.tiles.size));
    self.src = (const char *)src + plan->offset;
    self.dst = dst;
    self.scratch = scratch;
    atomic_init(&self.next_task, 0);
    atomic_init(&self.settled, false);
    const int64_t threads = FY_MIN(bytes_of(plan) / THREAD_BYTES, MOST_THREADS);
    if (threads > 1 && is_settled_at_once(&self))
        return;
    FY_DEFAULT_FLOATS();
    if (threads > 1)
        fy_workers_run(FY_TRANSFER_CREW, (int)threads, work, &self);
    else
        take_tasks(&self);
    if (self.slices > 1)
        conclude(&self, self.scratch, FY_MIN(self.slices, self.next_task));
}
