/* Making, describing and running the reductions that reductions.c times. */
#include <inttypes.h>
#include <math.h>

#include "bench/reductions.h"

static const struct {
    const char *name;
    ferry_status (*call)(const ferry_array *, int, const int *, unsigned, ferry_stream *,
                         ferry_array **);
} operations[] = {[FERRY_REDUCE_SUM] = {"sum", ferry_array_sum},
                  [FERRY_REDUCE_PROD] = {"prod", ferry_array_prod},
                  [FERRY_REDUCE_MIN] = {"min", ferry_array_min},
                  [FERRY_REDUCE_MAX] = {"max", ferry_array_max},
                  [FERRY_REDUCE_MEAN] = {"mean", ferry_array_mean},
                  [FERRY_REDUCE_ANY] = {"any", ferry_array_any},
                  [FERRY_REDUCE_ALL] = {"all", ferry_array_all},
                  [FERRY_REDUCE_COUNT_NONZERO] = {"count_nonzero", ferry_array_count_nonzero},
                  [FERRY_REDUCE_ARGMIN] = {"argmin", ferry_array_argmin},
                  [FERRY_REDUCE_ARGMAX] = {"argmax", ferry_array_argmax}};

/* By whether they hold truth values, and then by whether they are on the device. */
static ferry_memory *buffers[2][2];

static int below(uint64_t *seed, int limit)
{
    return (int)(next_random(seed) % (uint64_t)limit);
}

/* Extents of very different sizes, half of them powers of 2, in C order. */
static void choose_shape(uint64_t *seed, int64_t elements, reduction *self)
{
    for (int left = self->ndim; left > 1; left--) {
        double share = fmin(0.8, 2.0 * below(seed, 1000) / 1000 / left);
        double bits = fmax(1, share * (log2((double)elements) - left));
        self->shape[left - 1] = (int64_t)exp2(below(seed, 2) ? floor(bits) : bits);
        elements /= self->shape[left - 1];
    }
    self->shape[0] = elements;
    int64_t stride = (int64_t)ferry_dtype_itemsize(self->dtype);
    for (int i = self->ndim - 1; i >= 0; stride *= self->shape[i--])
        self->strides[i] = stride;
}

static void swap(int64_t *list, int a, int b)
{
    int64_t first = list[a];
    list[a] = list[b];
    list[b] = first;
}

/* Half of the views are sliced on one axis, as 1:, ::2 or ::-1,
 * and half have their axes shuffled. */
static void choose_view(uint64_t *seed, reduction *self)
{
    int axis = below(seed, self->ndim), slice = self->shape[axis] > 3 ? below(seed, 6) : 3;
    if (slice == 0) {
        self->offset = (size_t)self->strides[axis];
        self->shape[axis]--;
    } else if (slice == 1) {
        self->shape[axis] /= 2;
        self->strides[axis] *= 2;
    } else if (slice == 2) {
        self->offset = (size_t)((self->shape[axis] - 1) * self->strides[axis]);
        self->strides[axis] *= -1;
    }
    for (int i = below(seed, 2) ? self->ndim - 1 : 0; i > 0; i--) {
        int other = below(seed, i + 1);
        swap(self->shape, i, other);
        swap(self->strides, i, other);
    }
}

/* The peers find an index along one axis or all, and no others. */
static void choose_axes(uint64_t *seed, reduction *self)
{
    int all = (1 << self->ndim) - 1, set = 1 + below(seed, all);
    if (self->operation >= FERRY_REDUCE_ARGMIN && set != all)
        set = 1 << below(seed, self->ndim);
    for (int i = 0; i < self->ndim && set != all; i++)
        if (set >> i & 1)
            self->axes[self->naxes++] = i;
}

reduction random_reduction(uint64_t *seed, size_t bytes)
{
    const ferry_dtype *const dtypes[] = {
        ferry_bool,     ferry_int8,    ferry_int16,   ferry_int32,     ferry_int64,
        ferry_uint8,    ferry_uint16,  ferry_uint32,  ferry_uint64,    ferry_float16,
        ferry_bfloat16, ferry_float32, ferry_float64, ferry_complex64, ferry_complex128};
    reduction self = {0};
    self.operation = (ferry_reduction)(FERRY_REDUCE_SUM + below(seed, FERRY_REDUCE_ARGMAX));
    self.dtype = dtypes[below(seed, COUNT(dtypes))];
    self.ndim = 1 + below(seed, REDUCTION_RANK);
    bytes -= below(seed, 2) ? 0 : (size_t)below(seed, (int)(bytes / 3));
    choose_shape(seed, (int64_t)(bytes / ferry_dtype_itemsize(self.dtype)), &self);
    choose_view(seed, &self);
    choose_axes(seed, &self);
    return self;
}

const char *reduction_name(const reduction *self)
{
    return operations[self->operation].name;
}

/* Random bytes with three bits fixed, so that any of them can end a float of either sign which is
 * neither NaN nor subnormal. peers_reductions.py does the same. */
static ferry_memory *buffer_for(bool truths, bool on_device)
{
    const uint64_t each = UINT64_MAX / 255;
    ferry_memory **pair = buffers[truths];
    if (!pair[0]) {
        pair[0] = pageable_memory(BUFFER_BYTES, true);
        uint64_t *words = ferry_host_pointer(pair[0]);
        for (size_t i = 0; i < BUFFER_BYTES / sizeof *words; i++)
            words[i] = truths ? words[i] & each : (words[i] & 0xbf * each) | 0x30 * each;
    }
    if (on_device && !pair[1]) {
        MUST(ferry_memalloc(NULL, BUFFER_BYTES, &pair[1]));
        MUST(ferry_host_to_device(pair[1], ferry_host_pointer(pair[0]), BUFFER_BYTES, NULL));
    }
    return pair[on_device];
}

ferry_array *reduction_source(const reduction *self, bool on_device)
{
    ferry_array *view;
    MUST(ferry_array_from_memory(buffer_for(self->dtype == ferry_bool, on_device), self->offset,
                                 self->dtype, self->ndim, self->shape, self->strides, 0, NULL,
                                 &view));
    return view;
}

void release_reduction_buffers(void)
{
    for (int i = 0; i < 4; i++)
        ferry_clear(&buffers[i / 2][i % 2]);
}

ferry_array *reduction_result(const reduction *self, const ferry_array *source,
                              ferry_stream *stream)
{
    ferry_array *result;
    MUST(operations[self->operation].call(source, self->naxes, self->axes, 0, stream, &result));
    return result;
}

static void write_list(FILE *text, const char *name, int count, const int64_t *items)
{
    fprintf(text, ", \"%s\": [", name);
    for (int i = 0; i < count; i++)
        fprintf(text, "%s%" PRId64, i ? ", " : "", items[i]);
    fputc(']', text);
}

const char *reduction_request(const reduction *self)
{
    static char members[512];
    FILE *text = fmemopen(members, sizeof members, "w");
    if (!text)
        die("no memory for a request");
    fprintf(text, "\"work\": \"reduce\", \"operation\": \"%s\", \"dtype\": \"%s\", \"offset\": %zu",
            reduction_name(self), ferry_dtype_name(self->dtype), self->offset);
    int64_t axes[REDUCTION_RANK];
    for (int i = 0; i < self->naxes; i++)
        axes[i] = self->axes[i];
    write_list(text, "shape", self->ndim, self->shape);
    write_list(text, "strides", self->ndim, self->strides);
    write_list(text, "axes", self->naxes, axes);
    fclose(text);
    return members;
}
