/* Pageable transfers with one thread and with two, which should nowhere lose to the driver. */
#include <math.h>

#include "bench/transfers.h"

static void sweep(const char *id, bool up)
{
    row result =
        row_start(id, 0, "Pageable %ss of 128 KiB to 32 MiB, with few threads", direction(up));
    transfer state = transfer_of(up, 0);
    for (int threads = 1; threads <= 2; threads++) {
        MUST(ferry_set_num_threads(threads));
        double worst = INFINITY;
        for (state.size = 128 * KIB; state.size <= 32 * MIB; state.size *= 4) {
            char part[40];
            snprintf(part, sizeof part, "%s/%d/%zu", id, threads, state.size);
            row one = row_start(part, state.size, "%zu bytes, %d threads", state.size, threads);
            race_transfer(&one, &state, 0.02);
            row_save(&one);
            worst = fmin(worst, row_speedup(&one, "raw"));
        }
        row_at_least(&result, MUST_HOLD,
                     threads == 1 ? "x raw with one, worst" : "x raw with two, worst", worst, 0.85);
    }
    MUST(ferry_set_num_threads(0));
    row_finish(&result);
}

void bench_few_threads(void)
{
    if (selected("few-threads-upload"))
        sweep("few-threads-upload", true);
    if (selected("few-threads-download"))
        sweep("few-threads-download", false);
}
