/* Pageable transfers of every size, to show that no threshold inside ferry is a cliff. */
#include <math.h>
#include <string.h>

#include "bench/transfers.h"

#define LARGEST (4096 * MIB)

transfer transfer_of(bool up, size_t size)
{
    return (transfer){up, up ? destination_buffer(ON_DEVICE) : source_buffer(ON_DEVICE),
                      up ? source_buffer(PAGEABLE) : destination_buffer(PAGEABLE), size, NULL};
}

void call_transfer(void *state)
{
    transfer *self = state;
    void *host = ferry_host_pointer(self->host);
    MUST(self->up ? ferry_host_to_device(self->device, host, self->size, self->stream)
                  : ferry_device_to_host(host, self->device, self->size, self->stream));
}

void call_raw_transfer(void *state)
{
    transfer *self = state;
    void *host = ferry_host_pointer(self->host), *device = ferry_device_pointer(self->device);
    if (self->up)
        raw_upload(&(raw_copy){device, host, self->size});
    else
        raw_download(&(raw_copy){host, device, self->size});
}

void race_transfer(row *result, transfer *self, double seconds)
{
    contender contenders[] = {{"ferry", call_transfer, NULL, self, false},
                              {"raw", call_raw_transfer, NULL, self, true}};
    call_transfer(self);
    if (self->size <= BUFFER_BYTES || !self->up)
        check_bytes(result->id, self->up ? self->device : self->host, self->size);
    race(result, contenders, COUNT(contenders), seconds);
}

/* Powers of two, and the sizes half-way between them where ferry changes its method. */
static size_t next_size(size_t size)
{
    if (size & (size - 1))
        return size / 3 * 4;
    return size >= 16 * KIB && size < 64 * MIB ? size / 2 * 3 : size * 2;
}

static void sweep(transfer *self)
{
    double of_raw = INFINITY, of_previous = INFINITY, previous_rate = 0;
    char id[32];
    for (self->size = 4; self->size <= LARGEST; self->size = next_size(self->size)) {
        snprintf(id, sizeof id, "sweep-%s/%zu", direction(self->up), self->size);
        row one = row_start(id, self->size, "%zu bytes", self->size);
        race_transfer(&one, self, 0.02);
        row_save(&one);

        double rate = (double)self->size / one.entries[0].time.median;
        of_raw = fmin(of_raw, row_speedup(&one, "raw"));
        of_previous = previous_rate > 0 ? fmin(of_previous, rate / previous_rate) : of_previous;
        previous_rate = rate;
    }

    snprintf(id, sizeof id, "sweep-%s", direction(self->up));
    row result = row_start(id, 0, "Pageable %ss of 4 bytes to 4 GiB", direction(self->up));
    row_at_least(&result, MUST_HOLD, "x raw, worst", of_raw, 0.85);
    row_at_least(&result, MUST_HOLD, "x the rate of the size before, worst", of_previous, 0.75);
    row_finish(&result);
}

void bench_sweep(void)
{
    bool up = selected("sweep-upload"), down = selected("sweep-download");
    if (!up && !down)
        return;
    FERRY_AUTO ferry_memory *host = pageable_memory(LARGEST, true);
    FERRY_AUTO ferry_memory *device = NULL;
    MUST(ferry_memalloc(NULL, LARGEST, &device));

    /* The downloads check the largest uploads too, by bringing their bytes back. */
    transfer state = {true, device, host, LARGEST, NULL};
    if (up)
        sweep(&state);
    else
        call_transfer(&state);
    memset(ferry_host_pointer(host), 0, LARGEST);
    state.up = false;
    if (down) {
        sweep(&state);
    } else {
        state.size = LARGEST;
        call_transfer(&state);
        check_bytes("sweep-upload", host, LARGEST);
    }
}
