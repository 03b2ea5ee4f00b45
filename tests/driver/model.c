/*
 * Random allocations, uses, exports and releases on several streams. Each use writes its block's
 * own tag, may pause, and reads the block again. If another block had the same bytes meanwhile, it
 * reads the wrong tag.
 */
#include <unistd.h>

#include "compat/dlpack/abi.h"
#include "tests/driver/stamps.h"

enum {
    STREAMS = 7,
    SLOTS = 6,
    STEPS = 700
};

typedef enum reach {
    BY_OBJECT,
    BY_ADDRESS, /* on the stream that it was allocated on */
    BY_DECLARATION,
    BY_DLPACK,
    BY_INTERFACE,
    REACHES
} reach;

typedef struct holding {
    ferry_array *array;
    ferry_stream *home;
    ferry_event *latest_use;
    reach reach;
    int tag;
} holding;

typedef struct model {
    uint64_t random;
    ferry_function *mover;
    ferry_stream *streams[STREAMS]; /* the first is NULL */
    holding slots[SLOTS];
    ferry_memory *log;
    unsigned char expected[STEPS];
    int reads, tags;
} model;

static size_t below(model *self, size_t limit)
{
    return test_random(&self->random) % limit;
}

static void nap(ferry_stream *stream, ferry_status status, void *microseconds)
{
    (void)stream;
    (void)status;
    usleep((useconds_t)(uintptr_t)microseconds);
}

static void maybe_pause(model *self, ferry_stream *stream)
{
    if (below(self, 3) == 0)
        CK_OK(ferry_stream_add_callback(stream, nap, (void *)below(self, 1500)));
}

/* Few classes of size, so that blocks are reused; and some large enough to go to the back end. */
static void allocate(model *self, holding *slot)
{
    ferry_clear(&slot->array);
    ferry_clear(&slot->latest_use);
    CK_OK(ferry_event_create(NULL, FERRY_EVENT_NO_TIMING, &slot->latest_use));
    int64_t size = below(self, 8) ? 4000 + (int64_t)below(self, 90)
                                  : (int64_t)(9 * MIB + below(self, 3 * MIB));
    slot->home = self->streams[below(self, STREAMS)];
    slot->reach = (reach)below(self, REACHES);
    slot->tag = 1 + self->tags++ % 255;
    if (size < 5000 && below(self, 5) == 0)
        CK_OK(ferry_mapped_array(1, &size, ferry_uint8, NULL, 0, slot->home, &slot->array));
    else
        CK_OK(ferry_device_array(1, &size, ferry_uint8, NULL, 0, slot->home, &slot->array));
}

/* Gives the address to a user on `*stream`, which it may change. */
static char *lend(const holding *slot, ferry_stream **stream)
{
    ferry_memory *memory = ferry_array_memory(slot->array);
    if (slot->reach == BY_ADDRESS)
        *stream = slot->home;
    if (slot->reach == BY_DECLARATION)
        CK_OK(ferry_memory_record_stream(memory, *stream));
    if (slot->reach == BY_DLPACK) {
        fy_dl_versioned *tensor;
        CK_OK(ferry_to_dlpack(slot->array, FERRY_AS_DEVICE, *stream, &tensor));
        char *data = tensor->tensor.data;
        tensor->deleter(tensor);
        return data;
    }
    if (slot->reach == BY_INTERFACE) {
        ferry_cuda_array_interface description;
        FERRY_AUTO ferry_stream *producer = NULL;
        CK_OK(ferry_to_cuda_array_interface(slot->array, &description));
        CK_OK(ferry_external_stream(NULL, description.stream, &producer));
        CK_OK(ferry_stream_wait(*stream, producer));
        return description.data;
    }
    return ferry_device_pointer(memory);
}

static void use(model *self, const holding *slot)
{
    ferry_stream *stream = self->streams[below(self, STREAMS)];
    ferry_memory *memory = ferry_array_memory(slot->array);
    size_t size = ferry_memory_size(memory), place = below(self, 2) ? 0 : size - 1;
    char *address = slot->reach == BY_OBJECT ? NULL : lend(slot, &stream) + place;
    char *entry = (char *)ferry_device_pointer(self->log) + self->reads;
    self->expected[self->reads++] = (unsigned char)slot->tag;

    CK_OK(ferry_event_wait(slot->latest_use, stream));
    maybe_pause(self, stream);
    if (address)
        store_byte(self->mover, address, slot->tag, stream);
    else
        CK_OK(ferry_device_memset(memory, slot->tag, size, stream));
    maybe_pause(self, stream);
    if (address) {
        copy_byte(self->mover, entry, address, stream);
    } else {
        ferry_arg args[] = {ferry_arg_pointer(entry), ferry_arg_memory(memory, place),
                            ferry_arg_integer(0, 4)};
        CK_OK(ferry_launch_kernel(self->mover, FERRY_GRID(1, 1, .stream = stream), 3, args));
    }
    CK_OK(ferry_event_record(slot->latest_use, stream));
}

static void replace_stream(model *self)
{
    size_t index = 1 + below(self, 4);
    for (holding *each = self->slots; each < self->slots + SLOTS; each++)
        if (each->home == self->streams[index])
            ferry_clear(&each->array);
    ferry_release(self->streams[index]);
    self->streams[index] = new_stream(index > 1 ? FERRY_STREAM_NON_BLOCKING : 0);
}

TEST_LOOP(no_block_is_reused_early, 3)
{
    static model self;
    self = (model){.random = test_seed() + (uint64_t)_i,
                   .mover = new_byte_mover(),
                   .log = new_mapped_memory(STEPS)};
    for (int i = 1; i <= 4; i++)
        self.streams[i] = new_stream(i > 1 ? FERRY_STREAM_NON_BLOCKING : 0);
    CK_OK(ferry_default_stream(NULL, &self.streams[5]));
    CK_OK(ferry_per_thread_default_stream(NULL, &self.streams[6]));

    for (int step = 0; step < STEPS; step++) {
        holding *slot = &self.slots[below(&self, SLOTS)];
        size_t choice = below(&self, 100);
        if (!slot->array || choice < 50)
            allocate(&self, slot);
        use(&self, slot);
        if (choice % 3 == 0)
            ferry_clear(&slot->array);
        if (choice == 97)
            replace_stream(&self);
        if (choice >= 98)
            CK_OK(choice == 98 ? ferry_stream_synchronize(self.streams[below(&self, STREAMS)])
                               : ferry_synchronize());
    }
    CK_OK(ferry_synchronize());
    ck_assert_mem_eq(ferry_host_pointer(self.log), self.expected, STEPS);

    for (int i = 0; i < SLOTS; i++) {
        ferry_release(self.slots[i].array);
        ferry_release(self.slots[i].latest_use);
    }
    for (int i = 0; i < STREAMS; i++)
        ferry_release(self.streams[i]);
    ferry_release(self.log);
    ferry_release(self.mover);
}
