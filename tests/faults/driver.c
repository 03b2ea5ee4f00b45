/* Scenarios of the driver layer. */
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tests/faults/sweep.h"

SCENARIO(starting_up, .cold = true)
{
    int major = 0;
    int minor = 0;
    int count = 0;
    ferry_device *device = NULL;
    STEP(ferry_select_backend(swept_backend()));
    STEP(ferry_driver_get_version(&major, &minor));
    STEP(ferry_get_device_count(&count));
    STEP(ferry_get_current_device(&device));
    STEP(ferry_device_from_identity(ferry_device_uuid(device), &device));
    STEP(ferry_device_compute_capability(device, &major, &minor));
    STEP(ferry_device_attribute(device, "WARP_SIZE", &count));
    EXPECT(count == 32);
    STEP(ferry_profile_start());
    STEP(ferry_profile_stop());
    STEP(ferry_synchronize());
    return FERRY_OK;
}

SCENARIO(two_devices)
{
    ferry_device *device = NULL;
    FERRY_AUTO ferry_context *first = NULL;
    FERRY_AUTO ferry_context *second = NULL;
    FERRY_AUTO ferry_memory *near = NULL;
    FERRY_AUTO ferry_memory *far = NULL;
    bool can = false;
    char byte = 0;
    STEP(ferry_current_context(&first));
    STEP(ferry_get_device(1, &device));
    STEP(ferry_device_get_primary_context(device, &second));
    STEP(ferry_context_push(second));
    STEP(ferry_context_pop(second));
    STEP(ferry_select_device(1));
    STEP(ferry_memalloc(first, 64, &near));
    STEP(ferry_memalloc(NULL, 64, &far));
    STEP(ferry_device_memset(near, 7, 64, NULL));
    STEP(ferry_device_to_device(far, near, 64, NULL));
    STEP(ferry_device_to_host(&byte, far, 1, NULL));
    STEP(ferry_context_can_access_peer(first, device, &can));
    STEP(ferry_context_enable_peer_access(first, second, 0));
    STEP(ferry_context_synchronize(second));
    EXPECT(can && byte == 7);
    return FERRY_OK;
}

static void count_call(ferry_stream *stream, ferry_status status, void *calls)
{
    (void)stream;
    (void)status;
    ++*(_Atomic int *)calls;
}

SCENARIO(streams_and_events)
{
    FERRY_AUTO ferry_stream *stream = NULL;
    FERRY_AUTO ferry_stream *other = NULL;
    FERRY_AUTO ferry_event *event = NULL;
    static _Atomic int calls;
    static char copied[4];
    bool done = false;
    float milliseconds = -1;
    STEP(ferry_stream_create(NULL, 0, &stream));
    STEP(ferry_stream_create(NULL, FERRY_STREAM_NON_BLOCKING, &other));
    STEP(ferry_event_create(NULL, 0, &event));
    STEP(ferry_stream_add_callback(stream, count_call, (void *)&calls));
    STEP(ferry_host_to_host(copied, "abc", 4, stream));
    STEP(ferry_event_record(event, stream));
    STEP(ferry_event_wait(event, other));
    STEP(ferry_stream_wait(NULL, other));
    STEP(ferry_event_synchronize(event));
    STEP(ferry_event_query(event, &done));
    STEP(ferry_event_elapsed_time(event, event, &milliseconds));
    EXPECT(done && milliseconds == 0 && calls == 1 && strcmp(copied, "abc") == 0);
    STEP(ferry_stream_synchronize(other));
    STEP(ferry_stream_query(other, &done));
    return FERRY_OK;
}

SCENARIO(borrowed_streams)
{
    FERRY_AUTO ferry_stream *own = NULL;
    FERRY_AUTO ferry_stream *external = NULL;
    FERRY_AUTO ferry_stream *plain = NULL;
    FERRY_AUTO ferry_stream *legacy = NULL;
    FERRY_AUTO ferry_stream *per_thread = NULL;
    FERRY_AUTO ferry_memory *memory = NULL;
    char bytes[3] = {0};
    STEP(ferry_stream_create(NULL, 0, &own));
    STEP(ferry_external_stream(NULL, ferry_stream_handle(own), &external));
    STEP(ferry_default_stream(NULL, &plain));
    STEP(ferry_legacy_default_stream(NULL, &legacy));
    STEP(ferry_per_thread_default_stream(NULL, &per_thread));
    STEP(ferry_memalloc_async(NULL, 3, 0, external, &memory));
    STEP(ferry_device_memset(memory, 3, 3, external));
    STEP(ferry_device_memset(memory, 2, 2, legacy));
    STEP(ferry_device_memset(memory, 1, 1, per_thread));
    STEP(ferry_device_to_host(bytes, memory, 3, plain));
    EXPECT(memcmp(bytes, "\1\2\3", 3) == 0);
    return FERRY_OK;
}

static void count_finalizer(void *calls)
{
    ++*(int *)calls;
}

/* Each block is too large to stay in the cache, and is released while the stream still uses it. */
SCENARIO(temporaries_in_stream_order)
{
    FERRY_AUTO ferry_stream *stream = NULL;
    FERRY_AUTO ferry_memory *memory = NULL;
    static _Atomic int calls;
    char byte = 0;
    STEP(ferry_stream_create(NULL, 0, &stream));
    STEP(ferry_stream_add_callback(stream, count_call, (void *)&calls));
    for (int i = 1; i <= 3; i++) {
        ferry_clear(&memory);
        STEP(ferry_memalloc_async(NULL, (size_t)(i / 2 + 1) * 20 * FY_MIB - (size_t)i, 0, stream,
                                  &memory));
        STEP(ferry_device_memset(memory, i, 1, stream));
    }
    STEP(ferry_device_to_host(&byte, memory, 1, NULL));
    EXPECT(byte == 3);
    return FERRY_OK;
}

SCENARIO(pools)
{
    FERRY_AUTO ferry_stream *stream = NULL;
    FERRY_AUTO ferry_memory *memory = NULL;
    FERRY_AUTO ferry_memory *view = NULL;
    FERRY_AUTO ferry_memory *borrowed = NULL;
    static int finalized;
    size_t first = 0;
    size_t second = 0;
    STEP(ferry_stream_create(NULL, 0, &stream));
    for (int round = 0; round < 2; round++) {
        ferry_clear(&memory);
        STEP(ferry_memalloc_async(NULL, 4096, 0, stream, &memory));
        STEP(ferry_device_memset(memory, 1, 4096, round ? NULL : stream));
    }
    STEP(ferry_memory_view(memory, 8, 16, &view));
    STEP(ferry_memory_from_pointer(NULL, ferry_device_pointer(view), 8, count_finalizer, &finalized,
                                   &borrowed));
    STEP(ferry_memory_record_stream(memory, stream));
    STEP(ferry_device_memset(borrowed, 2, 8, stream));
    ferry_clear(&borrowed);
    ferry_clear(&view);
    ferry_clear(&memory);
    STEP(ferry_get_memory_info(NULL, &first, &second));
    STEP(ferry_defer_cleanup(NULL));
    STEP(ferry_resume_cleanup(NULL));
    STEP(ferry_trim(NULL));
    STEP(ferry_get_pool_info(NULL, &first, &second));
    STEP(ferry_pool_set_limit(NULL, FERRY_MEMORY_DEVICE, 0));
    STEP(ferry_pool_attribute(NULL, FERRY_MEMORY_DEVICE, FERRY_POOL_LIMIT, &first));
    EXPECT(first == 0);
    EXPECT(first == 0 && finalized == 1);
    return FERRY_OK;
}

SCENARIO(host_memory)
{
    static char own[64];
    FERRY_AUTO ferry_stream *stream = NULL;
    FERRY_AUTO ferry_memory *pinned = NULL;
    FERRY_AUTO ferry_memory *managed = NULL;
    FERRY_AUTO ferry_memory *pin = NULL;
    FERRY_AUTO ferry_memory *pageable = NULL;
    STEP(ferry_stream_create(NULL, 0, &stream));
    STEP(ferry_memhostalloc(NULL, 64, 0, &pinned));
    STEP(ferry_memallocmanaged(NULL, 64, 0, &managed));
    STEP(ferry_memory_from_host_pointer(own, 64, NULL, NULL, &pageable));
    STEP(ferry_mempin(NULL, own, 64, 0, &pin));
    memset(ferry_host_pointer(pinned), 9, 64);
    STEP(ferry_host_to_device(managed, ferry_host_pointer(pinned), 64, stream));
    STEP(ferry_device_to_host(own, managed, 64, stream));
    STEP(ferry_memunpin(pin));
    EXPECT(own[63] == 9);
    return FERRY_OK;
}

static ferry_status lend(void *state, const ferry_device *device, size_t size, void **pointer)
{
    (void)device;
    (void)size;
    *pointer = ferry_device_pointer(*(ferry_memory **)state);
    return FERRY_OK;
}

static int returned;

static void take_back(void *state, const ferry_device *device, void *pointer, size_t size)
{
    (void)state;
    (void)device;
    (void)pointer;
    (void)size;
    returned++;
}

SCENARIO(a_memory_manager)
{
    FERRY_AUTO ferry_memory *arena = NULL;
    FERRY_AUTO ferry_memory *memory = NULL;
    ferry_memory_manager manager = {FERRY_MEMORY_MANAGER_VERSION, (void *)&arena, .memalloc = lend,
                                    .memfree = take_back};
    STEP(ferry_memallocmanaged(NULL, 64, 0, &arena));
    STEP(ferry_set_memory_manager(&manager));
    STEP(ferry_select_device(1));
    STEP(ferry_memalloc(NULL, 64, &memory));
    STEP(ferry_device_memset(memory, 5, 64, NULL));
    returned = 0;
    ferry_clear(&memory);
    STEP(ferry_trim(NULL));
    EXPECT(returned == 1 && *(char *)ferry_host_pointer(arena) == 5);
    return FERRY_OK;
}

enum {
    STAGED_SIZE = 2 << 20
};

/* After a failure the host's pages are taken away,
 * so a transfer that goes on using them crashes. */
static ferry_status guarded(ferry_status status, void *host)
{
    if (status != FERRY_OK) {
        mprotect(host, STAGED_SIZE, PROT_NONE);
        usleep(5000);
        mprotect(host, STAGED_SIZE, PROT_READ | PROT_WRITE);
    }
    return status;
}

SCENARIO(the_middle_of_a_staged_transfer)
{
    char *host =
        mmap(NULL, STAGED_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    FERRY_AUTO ferry_memory *device = NULL;
    for (size_t at = 0; at < STAGED_SIZE; at += 64 * FY_KIB)
        host[at] = (char)(at >> 16);
    STEP(ferry_set_num_threads(3));
    STEP(ferry_memalloc(NULL, STAGED_SIZE, &device));
    STEP(guarded(ferry_host_to_device(device, host, STAGED_SIZE, NULL), host));
    for (size_t at = 0; at < STAGED_SIZE; at += 64 * FY_KIB)
        host[at] = -1;
    STEP(guarded(ferry_device_to_host(host, device, STAGED_SIZE, NULL), host));
    for (size_t at = 0; at < STAGED_SIZE; at += 64 * FY_KIB)
        EXPECT(host[at] == (char)(at >> 16));
    return FERRY_OK;
}

typedef struct handles {
    ferry_ipc_handle memory;
    ferry_ipc_array_handle array;
} handles;

static handles theirs;

static ferry_status share(handles *out, ferry_array **array)
{
    STEP(ferry_device_array(FERRY_SHAPE(1), ferry_int32, NULL, FERRY_SHAREABLE, NULL, array));
    STEP(ferry_array_fill(*array, FERRY_VALUE(77), NULL));
    STEP(ferry_get_ipc_handle(ferry_array_memory(*array), &out->memory));
    STEP(ferry_array_get_ipc_handle(*array, &out->array));
    return FERRY_OK;
}

static void start_exporter(void)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    if (fork() == 0) {
        ferry_array *array = NULL;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (ferry_select_backend(swept_backend()) == FERRY_OK &&
            share(&theirs, &array) == FERRY_OK && write(ends[1], &theirs, sizeof theirs) > 0)
            pause();
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    ck_assert_int_eq(read(ends[0], &theirs, sizeof theirs), sizeof theirs);
}

SCENARIO(sharing_between_processes, .prepare = start_exporter)
{
    FERRY_AUTO ferry_array *own = NULL;
    FERRY_AUTO ferry_memory *memory = NULL;
    FERRY_AUTO ferry_array *array = NULL;
    FERRY_AUTO ferry_array *laid_over = NULL;
    handles ours;
    int value = 0;
    FERRY_TRY(share(&ours, &own));
    STEP(ferry_ipc_handle_open(&theirs.memory, NULL, &memory));
    STEP(ferry_ipc_array_handle_open(&theirs.array, NULL, &array));
    STEP(ferry_open_ipc_array(&theirs.memory, FERRY_SHAPE(1), ferry_int32, NULL, 0, &laid_over));
    STEP(ferry_download(array, &value, sizeof value, NULL));
    EXPECT(value == 77);
    return FERRY_OK;
}
