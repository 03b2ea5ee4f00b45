/* How much of the card a sequence of allocations takes. Each step frees a slot and allocates it
 * again, in stream order. */
#include <math.h>
#include <stdlib.h>

#include "bench/bench.h"

enum {
    SLOTS = 16,
    MOST_STEPS = 10000
};

typedef struct trace {
    const char *id, *title;
    int steps, slots;
    double (*mib)(int step, double share); /* `share` is uniform from 0 to 1 */
    uint64_t nanoseconds;                  /* of the kernel that uses each block, if any */
} trace;

static struct {
    int slot;
    size_t size;
} steps[MOST_STEPS];

static const char spin_ptx[] =
    ".version 7.0\n.target sm_75\n.address_size 64\n"
    ".visible .entry spin(.param .u64 out, .param .u64 nanoseconds) {\n"
    ".reg .b64 %p, %end, %now; .reg .pred %early;\n"
    "ld.param.u64 %p, [out]; ld.param.u64 %end, [nanoseconds];\n"
    "mov.u64 %now, %globaltimer; add.u64 %end, %end, %now;\n"
    "AGAIN: mov.u64 %now, %globaltimer; setp.lt.u64 %early, %now, %end; @%early bra AGAIN;\n"
    "st.u8 [%p], 1; ret; }\n";

static ferry_function *spin;

static double jittering(int step, double share)
{
    (void)step;
    return 33 + share;
}

static double growing(int step, double share)
{
    (void)share;
    return step + 1;
}

static double large(int step, double share)
{
    (void)step;
    return 64 + 960 * share;
}

static double any_size(int step, double share)
{
    (void)step;
    return pow(256 * 1024, share) / 1024;
}

/* Returns the most MiB that are live. */
static double draw_steps(const trace *self)
{
    uint64_t random = 1;
    size_t sizes[SLOTS] = {0}, live = 0, most = 0;
    for (int i = 0; i < self->steps; i++) {
        int slot = steps[i].slot = (int)(next_random(&random) >> 32) & (self->slots - 1);
        steps[i].size = (size_t)(MIB * self->mib(i, (double)(next_random(&random) >> 11) / 0x1p53));
        live += steps[i].size - sizes[slot];
        sizes[slot] = steps[i].size;
        most = live > most ? live : most;
    }
    return (double)most / MIB;
}

static double taken_mib(void)
{
    size_t free_bytes, total_bytes;
    MUST(ferry_get_memory_info(NULL, &free_bytes, &total_bytes));
    return (double)(total_bytes - free_bytes) / MIB;
}

/* Each of these starts with an empty pool, and returns microseconds. With `peak` it also reads the
 * card after each step, which spoils the time. */

static double run_ferry(const trace *self, double *peak)
{
    ferry_memory *slots[SLOTS] = {0};
    FERRY_AUTO ferry_stream *stream = NULL;
    MUST(ferry_stream_create(NULL, 0, &stream));
    double start = microseconds();
    for (int i = 0; i < self->steps; i++) {
        ferry_memory **slot = &slots[steps[i].slot];
        ferry_release(*slot);
        MUST(ferry_memalloc_async(NULL, steps[i].size, 0, stream, slot));
        if (self->nanoseconds)
            MUST(FERRY_LAUNCH(spin, FERRY_GRID(1, 1, .stream = stream), *slot, self->nanoseconds));
        if (peak)
            *peak = fmax(*peak, taken_mib());
    }
    MUST(ferry_stream_synchronize(stream));
    double time = microseconds() - start;
    for (int i = 0; i < SLOTS; i++)
        ferry_release(slots[i]);
    MUST(ferry_trim(NULL));
    return time;
}

static double run_driver(const trace *self, double *peak)
{
    void *slots[SLOTS] = {0};
    uint64_t nanoseconds = self->nanoseconds;
    driver_enter();
    raw_pool_open();
    double start = microseconds();
    for (int i = 0; i < self->steps; i++) {
        void **slot = &slots[steps[i].slot];
        raw_pool_replace(slot, steps[i].size);
        if (nanoseconds)
            raw_launch(
                &(raw_kernel){ferry_function_handle(spin), (void *[]){slot, &nanoseconds}, NULL});
        if (peak)
            *peak = fmax(*peak, taken_mib());
    }
    raw_drain(NULL);
    double time = microseconds() - start;
    for (int i = 0; i < SLOTS; i++)
        raw_pool_replace(&slots[i], 0);
    raw_pool_close();
    driver_leave();
    return time;
}

static void race_pools(row *result, const trace *self)
{
    static const char *const names[] = {"ferry", "raw"};
    double (*const runs[])(const trace *, double *) = {run_ferry, run_driver};
    double samples[2][9];
    size_t rounds = self->nanoseconds ? 1 : COUNT(samples[0]);
    for (size_t i = 0; i < 2; i++) {
        double before = taken_mib(), peak = before;
        runs[i](self, &peak);
        row_hold(result, names[i], peak - before);
    }
    for (size_t round = 0; round < rounds; round++)
        for (size_t i = 0; i < 2; i++)
            samples[i][round] = runs[i](self, NULL);
    for (size_t i = 0; i < 2; i++)
        row_enter(result, names[i], summarize(samples[i], rounds));
}

/* The peers answer with the MiB that their pools held, in place of a time. */
static void ask_peers(row *result, const trace *self)
{
    char *list = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&list, &length);
    if (!text)
        die("out of memory");
    for (int i = 0; i < self->steps; i++)
        fprintf(text, "%s[%d, %zu]", i ? ", " : "", steps[i].slot, steps[i].size);
    fclose(text);
    row held = row_start(self->id, 0, "held");
    peers_race(&held, "\"work\": \"trace\", \"busy\": %d, \"steps\": [%s]", self->nanoseconds > 0,
               list);
    for (int i = 0; i < held.entry_count; i++)
        row_hold(result, held.entries[i].name, held.entries[i].time.median);
    free(list);
}

void bench_traces(void)
{
    static const trace traces[] = {
        {"trace-busy", "One slot of 33 to 34 MiB, 400 times, each used by a 1 ms kernel", 400, 1,
         jittering, 1000000},
        {"trace-grow", "One slot that grows from 1 to 400 MiB", 400, 1, growing, 0},
        {"trace-large", "4 slots of 64 to 1,024 MiB, 400 times", 400, 4, large, 0},
        {"trace-random", "16 slots of 1 KiB to 256 MiB, 10,000 times", MOST_STEPS, SLOTS, any_size,
         0}};
    for (const trace *each = traces; each < traces + COUNT(traces); each++) {
        if (!selected(each->id))
            continue;
        FERRY_AUTO ferry_module *module = NULL;
        MUST(ferry_create_module_ptx(NULL, spin_ptx, &module));
        MUST(ferry_module_get_function(module, "spin", &spin));
        release_buffers(); /* or their pieces of the pool would serve the trace for nothing */
        MUST(ferry_trim(NULL));

        row result = row_start(each->id, 0, "%s", each->title);
        double live = draw_steps(each);
        row_hold(&result, "live", live);
        race_pools(&result, each);
        ask_peers(&result, each);
        double held = result.holdings[1].mib;
        row_at_most(&result, MUST_HOLD, "MiB held", held, round(1.3 * live + 64));
        row_at_most(&result, GOAL, "MiB held", held, round(1.1 * live + 32));
        row_at_most(&result, MUST_HOLD, "x the time of raw", 1 / row_speedup(&result, "raw"), 1.2);
        row_finish(&result);
        ferry_clear(&spin);
    }
}
