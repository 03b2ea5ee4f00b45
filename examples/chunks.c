/*
 * 64 MiB are filled on one stream and fetched on another: first by hand, in chunks through two
 * pinned slots, and then with the one call that does the same with several threads.
 */
#include <assert.h>
#include <ferry.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define SIZE ((size_t)64 << 20)
#define CHUNK ((size_t)4 << 20)

typedef ferry_status fetcher(void *dst, const ferry_memory *src, size_t size, ferry_stream *stream);

/* Each slot has a stream, so that one is filled while the other is emptied. */
static ferry_status fetch_in_chunks(void *dst, const ferry_memory *src, size_t size,
                                    ferry_stream *stream)
{
    FERRY_AUTO ferry_memory *slots = NULL;
    FERRY_AUTO ferry_stream *second = NULL;
    FERRY_TRY(ferry_memhostalloc(NULL, 2 * CHUNK, 0, &slots));
    FERRY_TRY(ferry_stream_create(NULL, 0, &second));
    FERRY_TRY(ferry_stream_wait(second, stream));
    for (size_t i = 0; i < size / CHUNK; i++) {
        ferry_stream *turn = i % 2 ? second : stream;
        char *slot = (char *)ferry_host_pointer(slots) + i % 2 * CHUNK;
        FERRY_AUTO ferry_memory *chunk = NULL;
        FERRY_TRY(ferry_memory_view(src, i * CHUNK, (i + 1) * CHUNK, &chunk));
        FERRY_TRY(ferry_device_to_host(slot, chunk, CHUNK, turn));
        FERRY_TRY(ferry_host_to_host((char *)dst + i * CHUNK, slot, CHUNK, turn));
    }
    FERRY_TRY(ferry_stream_wait(stream, second));
    return ferry_stream_synchronize(stream);
}

static double now(void)
{
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static ferry_status fill_and_fetch(const char *name, fetcher *fetch)
{
    static unsigned char host[SIZE];
    FERRY_AUTO ferry_stream *filling = NULL, *fetching = NULL;
    FERRY_AUTO ferry_memory *device = NULL;
    FERRY_TRY(ferry_stream_create(NULL, 0, &filling));
    FERRY_TRY(ferry_stream_create(NULL, 0, &fetching));
    FERRY_TRY(ferry_memalloc_async(NULL, SIZE, 0, filling, &device));

    double seconds = 0;
    for (int round = 0; round < 2; round++) { /* the first one pins memory and starts threads */
        memset(host, 0, SIZE);
        FERRY_TRY(ferry_device_memset(device, 0, SIZE, NULL));
        double start = now();
        FERRY_TRY(ferry_device_memset(device, 0x5A, SIZE, filling));
        FERRY_TRY(ferry_stream_wait(fetching, filling));
        FERRY_TRY(fetch(host, device, SIZE, fetching));
        seconds = now() - start;
        assert(host[0] == 0x5A && memcmp(host, host + 1, SIZE - 1) == 0);
    }
    printf("%s: %.1f GB/s\n", name, SIZE / seconds / 1e9);
    return FERRY_OK;
}

static ferry_status run(void)
{
    FERRY_TRY(fill_and_fetch("two pinned slots", fetch_in_chunks));
    return fill_and_fetch("ferry_device_to_host", ferry_device_to_host);
}

int main(void)
{
    return ferry_report(run());
}
