/* Random chains of views, then a copy or a fill, against a naive loop. Every byte is checked. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "tests/array/model.h"

enum {
    GUARD = 64,
    SLACK = 16 /* for an offset that is not aligned */
};

typedef struct buffer {
    ferry_array *bytes; /* kept */
    unsigned char *expected;
    size_t size;
} buffer;

typedef struct trial {
    uint64_t seed, random;
    const ferry_dtype *dtype;
    size_t itemsize;
    ferry_stream *stream;
    model source, target;
} trial;

static void fill_at_random(unsigned char *bytes, size_t size, uint64_t *random)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = test_random(random);
        memcpy(bytes + at, &word, FY_MIN(sizeof word, size - at));
    }
}

/* Both directions use plain byte copies, which share no planning with what is being tested. */
static buffer new_buffer(trial *self, int kind, int64_t elements)
{
    buffer made = {.size = (size_t)elements * self->itemsize + GUARD + GUARD + SLACK};
    ferry_array *host =
        ARRAY(ferry_host_array, FERRY_SHAPE((int64_t)made.size), ferry_uint8, NULL, 0);
    made.expected = ferry_array_data(host);
    fill_at_random(made.expected, made.size, &self->random);
    made.bytes = placed(host, kind);
    return made;
}

static void check_bytes(const trial *self, const ferry_array *array, const unsigned char *expected,
                        const char *what)
{
    size_t size = ferry_array_nbytes(array), at = 0;
    unsigned char *found = malloc(size + 1);
    CK_OK(ferry_download(array, found, size, NULL));
    if (memcmp(found, expected, size) != 0) {
        while (found[at] == expected[at])
            at++;
        fprintf(stderr, "source: %s\n", layout_of(self->source.array));
        ck_abort_msg("trial %" PRIu64 ": byte %zu of the %s is wrong; %zu-byte items into %s",
                     self->seed, at, what, self->itemsize, layout_of(self->target.array));
    }
    free(found);
}

static void start(trial *self, model *view, const buffer *under)
{
    size_t shift = pick(&self->random, 4) == 0 ? (size_t)pick(&self->random, SLACK) : 0;
    model_start(view, ferry_array_memory(under->bytes), GUARD + shift, self->dtype);
}

/* Lengths of all sorts, whose product is close to `elements`. */
static void choose_shape(trial *self, int64_t elements)
{
    model *source = &self->source;
    source->ndim = (int)pick(&self->random, 5) + (elements > 1000);
    for (int i = 0; i < source->ndim; i++) {
        int64_t most = elements > 1000 && pick(&self->random, 2) ? 300 : 7;
        source->shape[i] =
            i + 1 < source->ndim ? 1 + pick(&self->random, FY_MIN(most, elements)) : elements;
        elements /= source->shape[i];
    }
    if (source->ndim > 0) {
        int other = (int)pick(&self->random, source->ndim);
        int64_t last = source->shape[source->ndim - 1];
        source->shape[source->ndim - 1] = source->shape[other];
        source->shape[other] = last;
    }
}

/* Makes the target a view with the source's shape: of a larger array, in another order of axes. */
static buffer make_target(trial *self, int kind, const buffer *shared)
{
    model *target = &self->target;
    int order[MODEL_MAX_NDIM], spread = (int)pick(&self->random, 2 * self->source.ndim + 1);
    int padded = (int)pick(&self->random, 2 * self->source.ndim + 1);
    target->ndim = self->source.ndim;
    shuffled_axes(&self->random, target->ndim, order);
    for (int i = 0; i < target->ndim; i++)
        target->shape[order[i]] = self->source.shape[i] * (1 + (i == spread)) + (i == padded);
    bool fits = shared &&
                (size_t)model_size(target) * self->itemsize + GUARD + GUARD + SLACK <= shared->size;
    buffer under = fits ? *shared : new_buffer(self, kind, model_size(target));
    start(self, target, &under);
    model_transpose(target, order);
    for (int i = 0; i < target->ndim; i++) {
        int64_t step = 1 + (i == spread), length = self->source.shape[i];
        if (length > 0 && pick(&self->random, 4) == 0)
            model_slice(target, i, target->shape[i] - 1, length, -step);
        else if (i == spread || i == padded)
            model_slice(target, i, i == padded, length, step);
    }
    return under;
}

/* The source's elements in C order, as they are before anything is written. */
static unsigned char *read_source(const trial *self, const buffer *from)
{
    size_t count = (size_t)model_size(&self->source);
    unsigned char *values = calloc(count + 1, self->itemsize);
    for (size_t i = 0; i < count; i++)
        memcpy(values + i * self->itemsize, from->expected + self->source.places[i],
               self->itemsize);
    return values;
}

/* Copies directly or by way of a new array, or fills.
 * `values` becomes what the target should hold. */
static void write_target(trial *self, unsigned char *values)
{
    ferry_array *source = self->source.array, *target = self->target.array;
    switch (pick(&self->random, 8)) {
    case 0:
        fill_at_random(values, self->itemsize, &self->random);
        for (size_t i = 1, count = (size_t)model_size(&self->target); i < count; i++)
            memcpy(values + i * self->itemsize, values, self->itemsize);
        CK_OK(ferry_array_fill(target, ferry_value_item(self->dtype, values), self->stream));
        return;
    case 1:
        source = ARRAY(ferry_to_host, source, self->stream);
        break;
    case 2:
        source = ARRAY(ferry_to_device, source, self->stream);
        break;
    case 3:
        source = ARRAY(ferry_array_copy, source, FERRY_ORDER_F, self->stream);
        break;
    default:
        break;
    }
    if (ferry_is_cuda_ndarray(target))
        CK_OK(ferry_copy_to_device(target, source, self->stream));
    else
        CK_OK(ferry_copy_to_host(source, target, self->stream));
}

static void run_trial(uint64_t seed, int kinds, size_t bytes, ferry_stream *stream)
{
    static const char *const dtypes[] = {"u1", "f2", "f4", "f4", "i8", "c16", "S3", "U3", "V40"};
    trial self = {.seed = seed, .random = seed};
    self.dtype = parsed(dtypes[pick(&self.random, FY_COUNT(dtypes))]);
    self.itemsize = ferry_dtype_itemsize(self.dtype);
    self.stream = pick(&self.random, 2) ? stream : NULL;
    choose_shape(&self, 1 + (int64_t)FY_MIN(bytes / self.itemsize, 3 * FY_MIB));

    int source_kind = kinds / MEMORY_KINDS, target_kind = kinds % MEMORY_KINDS;
    buffer from = new_buffer(&self, source_kind, model_size(&self.source));
    start(&self, &self.source, &from);
    for (int64_t views = pick(&self.random, bytes > FY_MIB ? 3 : 6); views > 0; views--)
        model_take_random_view(&self.source, &self.random);
    bool overlap = source_kind == target_kind && pick(&self.random, 2);
    buffer to = make_target(&self, target_kind, overlap ? &from : NULL);

    unsigned char *values = read_source(&self, &from);
    write_target(&self, values);
    for (size_t i = 0, count = (size_t)model_size(&self.target); i < count; i++)
        memcpy(to.expected + self.target.places[i], values + i * self.itemsize, self.itemsize);
    if (self.stream)
        CK_OK(ferry_stream_synchronize(self.stream));
    check_bytes(&self, to.bytes, to.expected, "destination");
    check_bytes(&self, from.bytes, from.expected, "source");
    free(values);
    free(self.source.places);
    free(self.target.places);
    release_kept();
}

/* `kinds` numbers a pair of kinds of memory. */
static void run_trials(int kinds, int count, size_t least_bytes, size_t most_bytes)
{
    uint64_t random = test_seed() ^ ((uint64_t)kinds << 32) ^ most_bytes;
    FERRY_AUTO ferry_stream *stream = NULL;
    CK_OK(ferry_stream_create(NULL, FERRY_STREAM_NON_BLOCKING, &stream));
    for (int i = 0; i < count; i++) {
        size_t bytes = least_bytes + (size_t)pick(&random, (int64_t)(most_bytes - least_bytes));
        run_trial(test_random(&random), kinds, bytes, stream);
    }
}

TEST_LOOP(small_chains_agree_with_a_naive_loop, MEMORY_KINDS *MEMORY_KINDS)
{
    run_trials(_i, 150, 0, 1000);
}

TEST_LOOP(chains_of_many_tiles_agree_with_a_naive_loop, MEMORY_KINDS *MEMORY_KINDS)
{
    run_trials(_i, 8, 8 * FY_KIB, 512 * FY_KIB);
}

TEST_LOOP(threaded_and_staged_chains_agree_with_a_naive_loop, 6)
{
    static const int pairs[][2] = {{FERRY_MEMORY_PAGEABLE, FERRY_MEMORY_PAGEABLE},
                                   {FERRY_MEMORY_PAGEABLE, FERRY_MEMORY_DEVICE},
                                   {FERRY_MEMORY_DEVICE, FERRY_MEMORY_PAGEABLE},
                                   {FERRY_MEMORY_DEVICE, FERRY_MEMORY_DEVICE},
                                   {FERRY_MEMORY_PINNED, FERRY_MEMORY_DEVICE},
                                   {FERRY_MEMORY_DEVICE, FERRY_MEMORY_PINNED}};
    run_trials(pairs[_i][0] * MEMORY_KINDS + pairs[_i][1], test_on_real_gpu() ? 5 : 2, 6 * FY_MIB,
               20 * FY_MIB);
}
