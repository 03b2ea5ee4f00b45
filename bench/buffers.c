/* The memory that rows work in, its random contents, and the checks of their results. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "bench/bench.h"

enum {
    CHECKED_ELEMENTS = 1 << 15
};

static ferry_memory *sources[FRESH], *destinations[FRESH], *readback;

uint64_t next_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* A function of the position alone, so that a check needs no copy of the source. */
static uint64_t source_word(uint64_t index)
{
    return next_random(&index);
}

unsigned char source_byte(size_t offset)
{
    uint64_t word = source_word(offset / sizeof word);
    return ((unsigned char *)&word)[offset % sizeof word];
}

ferry_memory *pageable_memory(size_t size, bool source)
{
    uint64_t *words = aligned_alloc(4 * KIB, size);
    if (!words)
        die("no memory for %zu bytes", size);
    madvise(words, size, MADV_HUGEPAGE);
    for (size_t i = 0; i < size / sizeof *words; i++)
        words[i] = source ? source_word(i) : i;
    ferry_memory *memory;
    MUST(ferry_memory_from_host_pointer(words, size, free, words, &memory));
    return memory;
}

static ferry_memory *allocate(place where, bool source)
{
    ferry_memory *memory;
    if (where == PAGEABLE)
        return pageable_memory(BUFFER_BYTES, source);
    MUST(where == PINNED ? ferry_memhostalloc(NULL, BUFFER_BYTES, 0, &memory)
                         : ferry_memalloc(NULL, BUFFER_BYTES, &memory));
    return memory;
}

ferry_memory *source_buffer(place where)
{
    if (!sources[PAGEABLE])
        sources[PAGEABLE] = allocate(PAGEABLE, true);
    if (!sources[where]) {
        const void *bytes = ferry_host_pointer(sources[PAGEABLE]);
        sources[where] = allocate(where, true);
        if (where == PINNED)
            memcpy(ferry_host_pointer(sources[where]), bytes, BUFFER_BYTES);
        else
            MUST(ferry_host_to_device(sources[where], bytes, BUFFER_BYTES, NULL));
    }
    return sources[where];
}

ferry_memory *destination_buffer(place where)
{
    if (!destinations[where])
        destinations[where] = allocate(where, false);
    if (where == ON_DEVICE)
        MUST(ferry_device_memset(destinations[where], 0, BUFFER_BYTES, NULL));
    else
        memset(ferry_host_pointer(destinations[where]), 0, BUFFER_BYTES);
    return destinations[where];
}

void release_buffers(void)
{
    for (int i = 0; i < FRESH; i++) {
        ferry_clear(&sources[i]);
        ferry_clear(&destinations[i]);
    }
    ferry_clear(&readback);
}

void *address_of(const ferry_memory *memory)
{
    return ferry_memory_get_kind(memory) == FERRY_MEMORY_DEVICE ? ferry_device_pointer(memory)
                                                                : ferry_host_pointer(memory);
}

/* The array's first element. A device array is read back densely, with all that lies around it. */
static const unsigned char *on_host(const ferry_array *array)
{
    const ferry_memory *memory = ferry_array_memory(array);
    if (!ferry_is_device_memory(memory))
        return ferry_array_data(array);

    size_t size = ferry_memory_size(memory);
    if (ferry_memory_size(readback) < size) {
        ferry_clear(&readback);
        readback = pageable_memory(size > BUFFER_BYTES ? size : BUFFER_BYTES, false);
    }
    unsigned char *bytes = ferry_host_pointer(readback);
    MUST(ferry_device_to_host(bytes, memory, size, NULL));
    return bytes + ferry_array_offset(array);
}

static int64_t offset_of(const ferry_array *array, int64_t element)
{
    const int64_t *shape = ferry_array_shape(array), *strides = ferry_array_strides(array);
    int64_t offset = 0;
    for (int axis = ferry_array_ndim(array) - 1; axis >= 0; element /= shape[axis--])
        offset += element % shape[axis] * strides[axis];
    return offset;
}

void check_copy(const char *id, const ferry_array *dst, const ferry_array *src)
{
    const unsigned char *result = on_host(dst);
    size_t item = ferry_dtype_itemsize(ferry_array_dtype(src));
    int64_t size = ferry_array_size(src);
    uint64_t state = 0;
    for (int64_t i = 0; i < CHECKED_ELEMENTS && i < size; i++) {
        int64_t element = size <= CHECKED_ELEMENTS ? i
                          : i < 2                  ? i * (size - 1)
                                  : (int64_t)(next_random(&state) % (uint64_t)size);
        const unsigned char *got = result + offset_of(dst, element);
        size_t from = ferry_array_offset(src) + (size_t)offset_of(src, element);
        for (size_t byte = 0; byte < item; byte++)
            if (got[byte] != source_byte(from + byte))
                die("%s: element %lld is wrong", id, (long long)element);
    }
}

void check_bytes(const char *id, const ferry_memory *dst, size_t size)
{
    FERRY_AUTO ferry_memory *written = NULL;
    FERRY_AUTO ferry_array *bytes = NULL;
    MUST(ferry_memory_view(dst, 0, size, &written));
    MUST(
        ferry_array_from_memory(written, 0, ferry_uint8, FERRY_SHAPE(size), NULL, 0, NULL, &bytes));
    check_copy(id, bytes, bytes);
}
