/* Wall-clock medians after a warm-up, with the device drained before the clock is read. */
#include <stdlib.h>
#include <time.h>

#include "bench/bench.h"

enum {
    ROUNDS = 3, /* contenders take turns, so that a change in the machine's speed hits them all */
    ROUND_SAMPLES = 64,
    CLOSE_ROUNDS = 101, /* of one sample each */
    SAMPLE_MICROSECONDS = 300,
    QUEUED_SAMPLE_MICROSECONDS = 2000, /* long enough to hide the one wait */
    MAX_BATCH = 4096
};

typedef struct lane {
    int batch; /* calls in a sample */
    size_t count;
    double samples[ROUNDS * ROUND_SAMPLES];
} lane;

void drain_device(void *unused)
{
    (void)unused;
    MUST(ferry_synchronize());
}

double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

timing summarize(double *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, compare);
    return (timing){(samples[(count - 1) / 2] + samples[count / 2]) / 2, samples[count / 4],
                    samples[count - 1 - count / 4]};
}

static double sample(const contender *who, int batch)
{
    double start = microseconds();
    for (int i = 0; i < batch; i++)
        who->call(who->state);
    if (who->drain)
        who->drain(who->state);
    return (microseconds() - start) / batch;
}

/* Warms up, and finds how many calls make a sample. */
static int choose_batch(const contender *who)
{
    double wanted = who->drain ? QUEUED_SAMPLE_MICROSECONDS : SAMPLE_MICROSECONDS;
    if (sample(who, 1) > 50e3)
        return 1;
    int batch = 1;
    while (batch < MAX_BATCH && sample(who, batch) * batch < wanted)
        batch *= 2;
    return batch;
}

/* Work that takes far longer than a round is timed only once. */
static void run_round(const contender *who, lane *results, double seconds)
{
    if (results->count == 1 && results->samples[0] > 10e6 * seconds && results->samples[0] > 150e3)
        return;
    if (who->raw)
        driver_enter();
    if (!results->batch)
        results->batch = choose_batch(who);
    double end = microseconds() + seconds * 1e6;
    for (int i = 0; i < ROUND_SAMPLES && (i == 0 || microseconds() < end); i++)
        results->samples[results->count++] = sample(who, results->batch);
    if (who->raw)
        driver_leave();
}

static void take_turns(row *result, const contender *contenders, size_t count, int rounds,
                       double seconds_a_round)
{
    lane lanes[ROW_ENTRIES] = {0};
    for (int round = 0; round < rounds; round++)
        for (size_t i = 0; i < count; i++)
            run_round(&contenders[i], &lanes[i], seconds_a_round);
    for (size_t i = 0; i < count; i++)
        row_enter(result, contenders[i].name, summarize(lanes[i].samples, lanes[i].count));
}

void race(row *result, const contender *contenders, size_t count, double seconds)
{
    take_turns(result, contenders, count, ROUNDS, seconds / ROUNDS);
}

void race_closely(row *result, const contender *contenders, size_t count)
{
    take_turns(result, contenders, count, CLOSE_ROUNDS, 0);
}
