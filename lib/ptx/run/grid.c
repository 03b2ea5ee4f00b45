/* Launching: spreads the blocks over the workers,
 * and keeps those that wait for each other going. */
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "base/floats.h"
#include "base/workers.h"
#include "ptx/check/check.h"
#include "ptx/run/compiled.h"

/* A GPU runs many blocks at once, and kernels with barriers of their own rely on that even in an
 * ordinary launch. So a worker whose blocks keep spinning starts more, within these bounds. */
enum {
    SPINS_BEFORE_ADMITTING = 16,
    MAX_EXTRA_BLOCKS = 256,
    MAX_EXTRA_THREADS = 1 << 16
};

/* A compiled block may take less time than the workers do to pass a counter around. So each claims
 * several at once, but few enough to leave the work evenly shared. */
enum {
    MAX_CLAIM = 64,
    CLAIMS_FOR_EACH_WORKER = 32
};

typedef struct scheduler {
    fy_ptx_worker worker;
    fy_ptx_block *resident;
    fy_ptx_block *spare;
    uint64_t resident_count;
    uint64_t next_block; /* of those that it has claimed */
    uint64_t claimed_end;
    unsigned spins;
    unsigned extra_blocks;
    unsigned idle_sweeps; /* in a row, with nothing but polls of an unchanged grid barrier */
    uint64_t seen_changes;
} scheduler;

static bool has_failed(const scheduler *self)
{
    return atomic_load_explicit(&self->worker.grid->failed, memory_order_relaxed);
}

static bool admit(scheduler *self)
{
    fy_ptx_grid *grid = self->worker.grid;
    if (self->next_block == self->claimed_end) {
        const uint64_t count = self->worker.build ? grid->blocks_to_claim : 1;
        self->next_block =
            atomic_fetch_add_explicit(&grid->next_block, count, memory_order_relaxed);
        self->claimed_end = self->next_block + count;
    }
    const uint64_t index = self->next_block++;
    if (index >= grid->block_count)
        return false;
    fy_ptx_block *block = self->spare ? self->spare : fy_ptx_block_new(&self->worker);
    if (!block) {
        fy_ptx_fail_for_memory(&self->worker);
        return false;
    }
    self->spare = block->next;
    block->next = self->resident;
    self->resident = block;
    self->resident_count++;
    fy_ptx_block_start(block, index);
    return true;
}

static void retire(scheduler *self, fy_ptx_block **link)
{
    fy_ptx_grid *grid = self->worker.grid;
    fy_ptx_block *block = *link;
    *link = block->next;
    block->next = self->spare;
    self->spare = block;
    self->resident_count--;
    self->spins = 0;
    if (self->extra_blocks) {
        self->extra_blocks--;
        atomic_fetch_sub(&grid->extra_blocks, 1);
    }
    if (grid->launch->cooperative) {
        pthread_mutex_lock(&grid->lock);
        grid->finished_blocks++;
        pthread_mutex_unlock(&grid->lock);
    }
}

/* Gives the newest `count` blocks a turn each, and returns their events. */
static unsigned sweep(scheduler *self, uint64_t count)
{
    unsigned events = 0;
    for (fy_ptx_block **link = &self->resident; *link && count-- && !has_failed(self);) {
        events |= fy_ptx_block_turn(*link);
        if ((*link)->live_warps)
            link = &(*link)->next;
        else
            retire(self, link);
    }
    return events;
}

static void admit_extra(scheduler *self)
{
    fy_ptx_grid *grid = self->worker.grid;
    unsigned limit = FY_MIN(MAX_EXTRA_BLOCKS, MAX_EXTRA_THREADS / grid->block_threads);
    if (atomic_fetch_add(&grid->extra_blocks, 1) < limit && admit(self))
        self->extra_blocks++;
    else
        atomic_fetch_sub(&grid->extra_blocks, 1);
}

static void run_ordinary(scheduler *self)
{
    while (!has_failed(self) && (self->resident || admit(self))) {
        if (sweep(self, UINT64_MAX) & FY_PTX_SPUN && ++self->spins % SPINS_BEFORE_ADMITTING == 0) {
            admit_extra(self);
            sched_yield();
        }
    }
}

/* Blames a path of the block that has just given way. */
static void blame_yielder(fy_ptx_block *block, const char *cause)
{
    for (fy_ptx_warp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        const fy_ptx_path *path = fy_ptx_first_path(warp, FY_PTX_YIELDED);
        if (path)
            fy_ptx_blame(warp, path, cause);
    }
}

/* The grid is stuck once every block has ended or has found the same state of the
 * barrier wanting. */
static void note_stall(scheduler *self, bool first_time)
{
    fy_ptx_grid *grid = self->worker.grid;
    pthread_mutex_lock(&grid->lock);
    bool current = atomic_load(&grid->workspace_changes) == self->seen_changes;
    if (current && grid->stalled_since != self->seen_changes) {
        grid->stalled_since = self->seen_changes;
        grid->stalled_blocks = 0;
    }
    if (current && first_time)
        grid->stalled_blocks += self->resident_count;
    uint64_t finished = grid->finished_blocks;
    bool stuck = current && grid->stalled_blocks + finished == grid->block_count;
    pthread_mutex_unlock(&grid->lock);
    if (!stuck)
        return;
    char cause[160];
    (void)snprintf(
        cause, sizeof cause,
        "a grid barrier can never complete: %llu of the %llu blocks have ended, and the rest wait",
        (unsigned long long)finished, (unsigned long long)grid->block_count);
    blame_yielder(self->resident, cause);
}

static void run_cooperative(scheduler *self)
{
    while (!has_failed(self) && admit(self))
        sweep(self, 1);
    while (!has_failed(self) && self->resident) {
        uint64_t changes = atomic_load(&self->worker.grid->workspace_changes);
        unsigned events = sweep(self, UINT64_MAX);
        bool idle = !(events & FY_PTX_WORKED) && changes == self->seen_changes;
        self->idle_sweeps = idle ? FY_MIN(self->idle_sweeps + 1, 3U) : 0;
        self->seen_changes = changes;
        if (self->idle_sweeps >= 2)
            note_stall(self, self->idle_sweeps == 2);
        if (idle || (events & FY_PTX_SPUN && ++self->spins % SPINS_BEFORE_ADMITTING == 0))
            sched_yield();
    }
}

static void free_blocks(fy_ptx_block *block)
{
    while (block) {
        fy_ptx_block *next = block->next;
        fy_ptx_block_free(block);
        block = next;
    }
}

static void work(void *grid, int lane)
{
    (void)lane;
    FY_DEFAULT_FLOATS();

    scheduler self = {.worker.grid = grid};
    fy_ptx_catch_up(&self.worker);
    if (self.worker.grid->watch)
        fy_ptx_watch_worker(&self.worker);
    if (self.worker.grid->launch->cooperative)
        run_cooperative(&self);
    else
        run_ordinary(&self);

    fy_ptx_report_debt(&self.worker);
    free(self.worker.context);
    free_blocks(self.resident);
    free_blocks(self.spare);
    for (fy_ptx_frame *frame = self.worker.spare_frames, *next; frame; frame = next) {
        next = frame->caller;
        fy_ptx_frame_free(frame);
    }
    if (self.worker.watch)
        fy_ptx_unwatch_worker(&self.worker);
}

static bool is_within(const unsigned sizes[3], unsigned x, unsigned y, unsigned z)
{
    return sizes[0] && sizes[1] && sizes[2] && sizes[0] <= x && sizes[1] <= y && sizes[2] <= z;
}

ferry_status fy_ptx_check_launch(const fy_ptx_kernel *kernel, const fy_ptx_launch *launch)
{
    const fy_ptx_entry_point *entry = (const fy_ptx_entry_point *)kernel;
    const unsigned *grid = launch->grid;
    const unsigned *block = launch->block;
    const unsigned *required = kernel->required_block;
    if (!is_within(grid, INT32_MAX, UINT16_MAX, UINT16_MAX))
        return FY_FAIL(FERRY_CUDA_API_ERROR, "a grid of (%u, %u, %u) blocks is out of range",
                       grid[0], grid[1], grid[2]);
    if (!is_within(block, 1024, 1024, 64) || block[0] * block[1] * block[2] > kernel->max_threads)
        return FY_FAIL(
            FERRY_CUDA_API_ERROR,
            "a block of (%u, %u, %u) threads is out of range; kernel '%s' takes at most %u",
            block[0], block[1], block[2], kernel->name, kernel->max_threads);
    if (required[0] && memcmp(block, required, sizeof launch->block) != 0)
        return FY_FAIL(FERRY_CUDA_API_ERROR, "kernel '%s' needs blocks of (%u, %u, %u) threads",
                       kernel->name, required[0], required[1], required[2]);
    if (!fy_range_fits(entry->dynamic_offset, launch->dynamic_shared, FY_PTX_MAX_SHARED))
        return FY_FAIL(FERRY_CUDA_API_ERROR,
                       "%zu static and %zu dynamic bytes of shared memory are over the limit of %d",
                       kernel->shared_bytes, launch->dynamic_shared, FY_PTX_MAX_SHARED);
    return FERRY_OK;
}

ferry_status fy_ptx_run(const fy_ptx_kernel *kernel, const fy_ptx_launch *launch)
{
    static _Atomic uint64_t launches;
    FERRY_TRY(fy_ptx_check_launch(kernel, launch));
    /* Aligned as a kernel may assume. */
    FY_AUTO_FREE unsigned char *parameters = fy_malloc(kernel->parameter_bytes + 16);
    if (!parameters)
        return FERRY_MEMORY_ERROR;
    if (kernel->parameter_bytes)
        memcpy(parameters, launch->parameters, kernel->parameter_bytes);

    const fy_ptx_entry_point *entry = (const fy_ptx_entry_point *)kernel;
    char message[FY_MESSAGE_SIZE];
    fy_ptx_grid grid = {
        .entry = entry,
        .launch = launch,
        .parameters = parameters,
        .serial = atomic_fetch_add(&launches, 1) + 1,
        .block_count = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2],
        .block_threads = launch->block[0] * launch->block[1] * launch->block[2],
        .shared_bytes = launch->dynamic_shared ? entry->dynamic_offset + launch->dynamic_shared
                                               : kernel->shared_bytes,
        .workspace.size = sizeof grid.workspace,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .message = message,
    };
    FERRY_TRY(launch->checks >= FY_CHECK_ALL ? fy_ptx_watch_grid(&grid)
                                             : fy_ptx_choose_variant(entry, launch, &grid.variant));
    uint64_t workers = (uint64_t)fy_workers_available();
    grid.blocks_to_claim =
        FY_MIN(grid.block_count / workers / CLAIMS_FOR_EACH_WORKER + 1, MAX_CLAIM);
    fy_workers_run(FY_KERNEL_CREW, (int)FY_MIN(workers, grid.block_count), work, &grid);
    pthread_mutex_destroy(&grid.lock);
    if (grid.watch)
        fy_ptx_unwatch_grid(&grid);
    fy_ptx_note_launch(entry, launch, grid.used_build);
    return grid.status == FERRY_OK ? FERRY_OK : FY_FAIL(grid.status, "%s", message);
}
