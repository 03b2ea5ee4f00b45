/* Reductions: on a GPU beside CuPy, PyTorch and one read of the memory; otherwise beside NumPy. */
#include "bench/reductions.h"

enum {
    SIDE = 8192,
    SEEDED = 100,
    HOST_TURNS = 3
};

typedef struct run {
    reduction what;
    ferry_array *source;
    ferry_stream *stream;
} run;

static void call_for_array(void *state)
{
    run *self = state;
    ferry_release(reduction_result(&self->what, self->source, self->stream));
}

static void call_for_value(void *state)
{
    run *self = state;
    double value;
    MUST(ferry_array_reduce(self->source, self->what.operation, NULL, FERRY_INTO(value)));
}

/* Compares the last results with those of the host's loops, which share no loop with the kernels.
 * Returns the bytes of all of them. */
static size_t check(const char *id, const run *self)
{
    FERRY_AUTO ferry_array *got = reduction_result(&self->what, self->source, NULL);
    const size_t bytes = ferry_array_nbytes(got);
    /* The host's own results are checked on a copy that has another order. */
    FERRY_AUTO ferry_array *host = reduction_source(&self->what, false);
    if (!on_gpu())
        MUST(FERRY_REPLACE(host, ferry_array_copy, host, FERRY_ORDER_F, NULL));
    FERRY_AUTO ferry_array *expected = reduction_result(&self->what, host, NULL);
    ferry_key corner[REDUCTION_RANK];
    for (int i = 0; i < REDUCTION_RANK; i++)
        corner[i] = (ferry_key)FERRY_RANGE(-9, FERRY_NONE);
    MUST(FERRY_REPLACE(got, ferry_array_getitem, got, ferry_array_ndim(got), corner));
    MUST(FERRY_REPLACE(expected, ferry_array_getitem, expected, ferry_array_ndim(got), corner));
    bool same;
    MUST(ferry_array_equal(got, expected, &same));
    if (!same && self->what.operation != FERRY_REDUCE_ARGMIN &&
        self->what.operation != FERRY_REDUCE_ARGMAX)
        MUST(ferry_allclose(got, expected,
                            ferry_dtype_itemsize(self->what.dtype) == 2 ? 1e-2 : 1e-6, 0, &same));
    if (!same)
        die("%s is wrong: {%s}", id, reduction_request(&self->what));
    return bytes;
}

/* The microseconds in which a dense copy moves a byte, in or out. */
static double time_of_a_byte(void)
{
    static double time;
    if (time == 0) {
        raw_copy copy = {address_of(destination_buffer(ON_DEVICE)),
                         address_of(source_buffer(ON_DEVICE)), 256 * MIB};
        row limit = {0};
        race(&limit, &(contender){"copy", raw_copy_on_device, raw_drain, &copy, true}, 1, 0.05);
        time = limit.entries[0].time.median / (2.0 * (double)copy.size);
    }
    return time;
}

static void race_reduction(row *result, reduction what, bool for_value, double seconds)
{
    FERRY_AUTO ferry_array *source = reduction_source(&what, on_gpu());
    FERRY_AUTO ferry_stream *stream = NULL;
    if (on_gpu())
        MUST(ferry_stream_create(NULL, 0, &stream));
    run state = {what, source, stream};
    result->bytes = ferry_array_nbytes(source) + check(result->id, &state);
    for (int left = on_gpu() ? 1 : HOST_TURNS; left > 0; left--) {
        row turn = {0};
        race(&turn,
             &(contender){"ferry", for_value ? call_for_value : call_for_array,
                          stream && !for_value ? drain_device : NULL, &state, false},
             1, seconds);
        if (on_gpu()) {
            double read = time_of_a_byte() * (double)result->bytes;
            row_enter(&turn, "one read", (timing){read, read, read});
        }
        peers_race(&turn, "%s, \"for_value\": %d, \"seconds\": %g", reduction_request(&what),
                   for_value, seconds);
        row_keep_best(result, &turn);
    }
}

/* Has the peers compile what they will need, on many cores. The last waits until they have. */
static void announce(const reduction *what, bool last)
{
    peers_race(&(row){0}, "%s, \"prepare\": \"%s\"", reduction_request(what),
               last ? "last" : "next");
}

static void bench_float32(void)
{
    static const struct {
        const char *id, *title;
        ferry_reduction operation;
        int64_t rows, columns;
        int axis; /* -1 for both */
        double must, goal;
    } rows[] = {
        {"reduce-value", "Sum of 64 Mi float32, with the value on the host", FERRY_REDUCE_SUM, SIDE,
         SIDE, -1, 0.97, 1.1},
        {"reduce-value-small", "Sum of 1,024 float32, with the value on the host", FERRY_REDUCE_SUM,
         1, 1024, -1, 1.2, 1.7},
        {"reduce-axis-0", "Sum of 8192 x 8192 float32 over axis 0", FERRY_REDUCE_SUM, SIDE, SIDE, 0,
         0.9, 0},
        {"reduce-axis-1", "Sum of 8192 x 8192 float32 over axis 1", FERRY_REDUCE_SUM, SIDE, SIDE, 1,
         0.9, 0},
        {"reduce-narrow", "Sum of 16 Mi x 4 float32 over axis 0", FERRY_REDUCE_SUM, 16 << 20, 4, 0,
         0.9, 0},
        {"reduce-argmax", "argmax of 64 Mi float32", FERRY_REDUCE_ARGMAX, SIDE, SIDE, -1, 0.9, 0}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        if (!selected(rows[i].id))
            continue;
        const bool for_value = rows[i].goal > 0;
        row result = row_start(rows[i].id, 0, "%s", rows[i].title);
        race_reduction(&result,
                       (reduction){.operation = rows[i].operation,
                                   .dtype = ferry_float32,
                                   .ndim = 2,
                                   .shape = {rows[i].rows, rows[i].columns},
                                   .strides = {4 * rows[i].columns, 4},
                                   .naxes = rows[i].axis >= 0,
                                   .axes = {rows[i].axis}},
                       for_value, 0.05);
        row_compare(&result, "peer", rows[i].must, rows[i].goal);
        row_compare(&result, "one read", 0, for_value ? 0 : 0.95);
        row_compare(&result, "NumPy", 1, 0);
        row_finish(&result);
    }
}

static void bench_seeded(const reduction *cases)
{
    const char *rival = on_gpu() ? "peer" : "NumPy";
    double of_rival[SEEDED], of_read[SEEDED];
    size_t rivalled = 0;
    for (size_t i = 0; i < SEEDED; i++) {
        char id[32];
        snprintf(id, sizeof id, "reduce-seeded/%zu", i);
        row one = row_start(id, 0, "%s of %s, %d of %d axes", reduction_name(&cases[i]),
                            ferry_dtype_name(cases[i].dtype),
                            cases[i].naxes ? cases[i].naxes : cases[i].ndim, cases[i].ndim);
        race_reduction(&one, cases[i], false, 0.003);
        row_save(&one);
        of_read[i] = row_speedup(&one, "one read");
        of_rival[rivalled] = row_speedup(&one, rival);
        rivalled += of_rival[rivalled] > 0;
    }

    row result = row_start("reduce-seeded", 0, "%d seeded reductions, %zu of which a peer can do",
                           SEEDED, rivalled);
    if (rivalled > 0) {
        row_at_least(&result, MUST_HOLD, on_gpu() ? "x peer, median" : "x NumPy, median",
                     summarize(of_rival, rivalled).median, 1);
        row_at_least(&result, MUST_HOLD, on_gpu() ? "x peer, worst" : "x NumPy, worst", of_rival[0],
                     on_gpu() ? 0.7 : 1);
    }
    if (on_gpu())
        row_at_least(&result, GOAL, "x one read, median", summarize(of_read, SEEDED).median, 0.85);
    row_finish(&result);
}

void bench_reductions(void)
{
    bench_float32();
    if (selected("reduce-seeded")) {
        reduction cases[SEEDED];
        uint64_t seed = 1;
        for (size_t i = 0; i < SEEDED; i++) {
            cases[i] = random_reduction(&seed, on_gpu() ? 256 * MIB : 4 * MIB);
            announce(&cases[i], i == SEEDED - 1);
        }
        bench_seeded(cases);
    }
    release_reduction_buffers();
}
