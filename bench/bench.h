/* What the parts of the benchmark share. It uses ferry through the public API alone. */
#ifndef BENCH_H
#define BENCH_H

#include <ferry.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* main.c */

/* Ends the benchmark if a ferry call fails. */
#define MUST(...) ((__VA_ARGS__) == FERRY_OK ? (void)0 : die("%s", ferry_last_error()))

_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool on_gpu(void);

/* Whether the command line asks for the row with this id. */
bool selected(const char *id);

/* The file of this name that lies beside `other`. `out` has room for PATH_MAX. */
void path_beside(const char *other, const char *name, char *out);

/* timing.c */

/* Microseconds for one call: the median of the samples, and their quartiles. */
typedef struct timing {
    double median, low, high;
} timing;

/* One way to do a row's work. */
typedef struct contender {
    const char *name;
    void (*call)(void *state);
    void (*drain)(void *state); /* if set, calls only queue their work and this waits for it */
    void *state;
    bool raw; /* it calls the driver, and so needs a current context */
} contender;

/* A `drain` for all of ferry's streams. */
void drain_device(void *unused);

double microseconds(void);

/* Sorts the samples. */
timing summarize(double *samples, size_t count);

/* report.c */

typedef enum level {
    MUST_HOLD,
    GOAL
} level;

enum {
    ROW_ENTRIES = 8
};

typedef struct row {
    char id[40];
    char title[100];
    size_t bytes;
    struct {
        char name[16];
        timing time; /* zeros if it refused the work, or got it wrong */
    } entries[ROW_ENTRIES];
    int entry_count;
    struct {
        level level;
        char what[64];
        double value, bound;
        bool at_most;
    } targets[ROW_ENTRIES];
    int target_count;
    struct {
        char name[16];
        double mib;
    } holdings[ROW_ENTRIES];
    int holding_count;
} row;

/* Times the contenders by turns, for about `seconds` each, and enters them in the row. */
void race(row *result, const contender *contenders, size_t count, double seconds);

/* The same with a turn for each sample, where they differ by less than a shared host drifts. */
void race_closely(row *result, const contender *contenders, size_t count);

void report_open(const char *json_path, const char *command);
void report_note(const char *name, const char *text);
void report_close(void);

/* The heading under which the manual shows the rows that follow. */
void report_topic(const char *title);

row row_start(const char *id, size_t bytes, const char *title, ...)
    __attribute__((format(printf, 3, 4)));
void row_enter(row *self, const char *name, timing time);

/* Each contender keeps its best of several turns, since a shared host can slow down for a while. */
void row_keep_best(row *best, const row *turn);

/* Notes how much memory a contender held. */
void row_hold(row *self, const char *name, double mib);

/* ferry's speed over that of an entry, or of the fastest "peer". 0 if there is none. */
double row_speedup(const row *self, const char *against);

void row_at_least(row *self, level kind, const char *what, double value, double bound);
void row_at_most(row *self, level kind, const char *what, double value, double bound);

/* Targets for row_speedup(). One that is 0 is left out, as are both if there is no such entry. */
void row_compare(row *self, const char *against, double must, double goal);

/* Prints the row and saves it. */
void row_finish(const row *self);

/* Only saves it: for the many rows that one printed row sums up. */
void row_save(const row *self);

/* peers.c */

/* Starts `python script` beside this process. Without it, rows have no peers. */
void peers_start(const char *python, const char *script);
void peers_stop(void);

/* Has the installed peers do the work that the members of a JSON object describe. */
void peers_race(row *result, const char *members, ...) __attribute__((format(printf, 2, 3)));

/* driver.c: the plain driver calls, which are the limits. */

void driver_open(void);
void driver_enter(void);
void driver_leave(void);

typedef struct raw_copy {
    void *dst;
    const void *src;
    size_t size;
} raw_copy;

/* These take a raw_copy. The first two wait, and the others queue on the driver's own stream. */
void raw_upload(void *copy);
void raw_download(void *copy);
void raw_copy_on_device(void *copy);
void raw_allocate(void *copy);

/* A stream-ordered pool that keeps what is freed. `replace` frees a block, unless it is NULL, and
 * allocates another, unless the size is 0. */
void raw_pool_open(void);
void raw_pool_replace(void **block, size_t size);
void raw_pool_close(void);

enum {
    LAUNCH_THREADS = 32 /* in the one block of a timed launch */
};

typedef struct raw_kernel {
    void *function;
    void **parameters;
    void *stream; /* NULL for the one that the other raw calls use */
} raw_kernel;

void raw_launch(void *kernel);
void raw_launch_without_stream(void *kernel);

/* Captures launches on a square grid of square blocks. */
void *raw_graph_create(const raw_kernel *kernels, size_t count, unsigned blocks, unsigned threads);
void raw_graph_launch(void *graph);
void raw_graph_destroy(void *graph);

void *raw_stream_create(void);
void raw_stream_destroy(void *handle);
void raw_drain(void *unused);

/* buffers.c */

typedef enum place {
    ON_DEVICE,
    PAGEABLE,
    PINNED,
    FRESH /* a new host array for each call */
} place;

#define BUFFER_BYTES (257 * MIB)

uint64_t next_random(uint64_t *state);

/* The byte at `offset` of every source buffer. */
unsigned char source_byte(size_t offset);

/* Touched memory, made as NumPy makes it. If it is a `source`, it holds the source bytes. */
ferry_memory *pageable_memory(size_t size, bool source);

/* The buffers that rows share. They are borrowed, and the destination has just been cleared. */
ferry_memory *source_buffer(place where);
ferry_memory *destination_buffer(place where);
void release_buffers(void);

/* On the host if it has one there, and otherwise on the device. */
void *address_of(const ferry_memory *memory);

/* Ends the benchmark unless `dst` holds the elements of `src`, a view of a source buffer. It looks
 * at the first, the last and many thousands of random ones. */
void check_copy(const char *id, const ferry_array *dst, const ferry_array *src);

/* The same for the first `size` bytes of a buffer. */
void check_bytes(const char *id, const ferry_memory *dst, size_t size);

/* The groups of rows. */
void bench_copies(void);
void bench_permutations(void);
void bench_calls(void);
void bench_launches(const char *kernels); /* the path of kernels.ferry */
void bench_graph(const char *kernels);
void bench_casts(void);
void bench_host_loops(void);
void bench_few_threads(void);
void bench_files(void);
void bench_cpu_kernels(const char *kernels); /* the same; its own files lie beside that */
void bench_reductions(void);
void bench_checker(const char *kernels);
void run_check_trial(const char *kernels, const char *trial); /* in a child of bench_checker() */
void bench_programs(void);
void bench_footprint(void);
void bench_sweep(void);
void bench_traces(void);
void bench_ufuncs(const char *kernels);

#endif
