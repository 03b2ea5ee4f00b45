#include "tests/transfer/places.h"

#include <stdlib.h>

static ferry_context *current_context(void)
{
    FERRY_AUTO ferry_context *context = NULL;
    CK_OK(ferry_current_context(&context));
    return context; /* the thread holds it too */
}

static void open_own_host_memory(place *self)
{
    self->host = malloc(self->size);
    bool partly = self->kind == IN_PARTLY_PINNED || self->kind == IN_PARTLY_PINNED_BY_OTHERS;
    size_t size = partly ? self->size / 2 : self->size;
    if (self->kind == IN_REGISTERED || self->kind == IN_PARTLY_PINNED) {
        CK_OK(ferry_mempin(NULL, self->host, size, 0, &self->memory));
    } else if (self->kind != IN_PAGEABLE) {
        self->others = (fy_range){.origin = FY_ORIGIN_REGISTERED, .size = size, .host = self->host};
        CK_OK(fy_memory_acquire(current_context(), &self->others));
    }
}

static bool is_own_host_memory(const place *self)
{
    return self->kind == IN_REGISTERED || self->kind >= IN_PAGEABLE;
}

place place_open(place_kind kind, const char *bytes, size_t size)
{
    place self = {.kind = kind, .size = size};
    if (kind == IN_DEVICE) {
        CK_OK(ferry_memalloc(NULL, size, &self.memory));
        CK_OK(ferry_host_to_device(self.memory, bytes, size, NULL));
        return self;
    }
    unsigned flags = kind == IN_MAPPED ? FERRY_HOST_MAPPED : 0;
    flags |= kind == IN_WRITE_COMBINED ? FERRY_HOST_WRITE_COMBINED : 0;
    if (is_own_host_memory(&self))
        open_own_host_memory(&self);
    else if (kind == IN_MANAGED)
        CK_OK(ferry_memallocmanaged(NULL, size, 0, &self.memory));
    else
        CK_OK(ferry_memhostalloc(NULL, size, flags, &self.memory));
    if (!self.host)
        self.host = ferry_host_pointer(self.memory);
    memcpy(self.host, bytes, size);
    atomic_thread_fence(memory_order_seq_cst); /* flushes write-combined stores */
    return self;
}

void place_close(place *self)
{
    if (self->others.size > 0)
        current_context()->backend->relinquish(current_context()->native, &self->others);
    if (is_own_host_memory(self)) {
        if (self->memory)
            CK_OK(ferry_memunpin(self->memory));
        free(self->host);
    }
    ferry_release(self->memory);
}

fy_operand place_operand(const place *self, const trial_side *side)
{
    if (self->kind == IN_PINNED_BY_ADDRESS || is_own_host_memory(self))
        return (fy_operand){.host = self->host + side->offset, .strides = side->strides};
    return (fy_operand){.memory = self->memory, .offset = side->offset, .strides = side->strides};
}

void place_check(const place *self, const trial *what, const char *expected)
{
    if (self->host) {
        trial_compare(what, self->host, expected, self->size);
        return;
    }
    char *got = malloc(self->size);
    CK_OK(ferry_device_to_host(got, self->memory, self->size, NULL));
    trial_compare(what, got, expected, self->size);
    free(got);
}

ferry_status place_transfer(const trial *what, const place *dst, const place *src,
                            ferry_stream *stream)
{
    fy_operand to = place_operand(dst, &what->dst), from = place_operand(src, &what->src);
    if (what->purpose == FY_TO_FILL)
        return fy_transfer_fill(&to, src->host, what->ndim, what->shape, what->dst.item, stream);
    if (what->purpose == FY_TO_CAST)
        return fy_transfer_convert(&to, what->dst.type, &from, what->src.type, what->ndim,
                                   what->shape, stream);
    return fy_transfer_copy(&to, &from, what->ndim, what->shape, what->dst.item, stream);
}

scene scene_open(uint64_t *state, trial what, place_kind dst, place_kind src)
{
    char *source = trial_source(state, &what);
    scene self = {.what = what, .before = random_buffer(state, what.dst.size)};
    self.src = place_open(src, source, what.src.size);
    self.dst = place_open(dst, self.before, what.dst.size);
    self.expected = malloc(what.dst.size);
    memcpy(self.expected, self.before, what.dst.size);
    trial_run_naively(&what, self.expected, source);
    free(source);
    return self;
}

void scene_close(scene *self)
{
    place_close(&self->dst);
    place_close(&self->src);
    free(self->before);
    free(self->expected);
}

void scene_play(scene *self, ferry_stream *stream)
{
    CK_OK(place_transfer(&self->what, &self->dst, &self->src, stream));
    if (stream)
        CK_OK(ferry_stream_synchronize(stream));
    place_check(&self->dst, &self->what, self->expected);
}

static trial_side matrix_side(int64_t rows, int64_t columns, char layout)
{
    int64_t step = layout == '2' ? 8 : 4;
    trial_side side = {.strides = {columns * step, step}, .item = 4, .offset = 64};
    side.size = (size_t)((layout == 'B' ? 1 : rows) * columns * step) + 128;
    if (layout == 'B')
        side.strides[0] = 0;
    if (layout == 'F') {
        side.strides[0] = 4;
        side.strides[1] = rows * 4;
    }
    return side;
}

trial matrix_trial(int64_t rows, int64_t columns, char dst, char src)
{
    return (trial){FY_TO_COPY,
                   2,
                   {rows, columns},
                   matrix_side(rows, columns, dst),
                   matrix_side(rows, columns, src)};
}
