#include "tests/kernels/cases.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "layout/dtype/convert.h"
#include "tests/layout/numbers.h"

static int64_t below(uint64_t *state, int64_t limit)
{
    return (int64_t)(test_random(state) % (uint64_t)limit);
}

static bool one_in(uint64_t *state, int64_t count)
{
    return below(state, count) == 0;
}

/* Lengthens random axes until there are enough elements: by doubling, or by odd amounts. */
static void draw_shape(uint64_t *state, strided_case *self, int64_t elements)
{
    bool even = one_in(state, 3);
    self->rank = 1 + (int)below(state, one_in(state, 8) ? CASE_MAX_RANK : 5);
    for (int i = 0; i < self->rank; i++)
        self->shape[i] = 1;
    for (int64_t count = 1; count < elements;) {
        int64_t *extent = &self->shape[below(state, self->rank)];
        count /= *extent;
        *extent += even ? *extent : 1 + below(state, *extent);
        count *= *extent;
    }
}

/* Any order of axes. Half the layouts also get steps, padding, reversal and broadcasting. */
static void draw_layout(uint64_t *state, const strided_case *self, case_operand *operand)
{
    int order[CASE_MAX_RANK] = {0};
    for (int i = 0; i < self->rank; i++) {
        int other = (int)below(state, i + 1);
        order[i] = order[other];
        order[other] = i;
    }

    bool wild = one_in(state, 2);
    int64_t item = (int64_t)operand->item, grain = one_in(state, 5) ? 1 : item, stride = item;
    operand->lead = operand->first = one_in(state, 2) ? 0 : (size_t)(below(state, 16) * grain);
    operand->size = operand->lead + operand->item;
    for (int i = 0; i < self->rank; i++) {
        int axis = order[i];
        if (wild && one_in(state, 2 * (int64_t)self->rank))
            stride *= 2 + below(state, 2);
        if (wild && one_in(state, 2 * (int64_t)self->rank))
            stride += below(state, 8) * grain;
        if (operand == &self->src && (self->purpose == FY_TO_FILL || (wild && one_in(state, 12))))
            continue;
        bool reversed = wild && one_in(state, 4);
        size_t reach = (size_t)(stride * (self->shape[axis] - 1));
        operand->strides[axis] = reversed ? -stride : stride;
        operand->first += reversed ? reach : 0;
        operand->size += reach;
        stride *= self->shape[axis];
    }
}

/* In elements. A tile needs some bytes for each multiprocessor, and the largest tile many more. */
static int64_t draw_size(uint64_t *state, const strided_case *self, int kernel, int number)
{
    const int64_t wider = (int64_t)FY_MAX(self->dst.item, self->src.item);
    const bool varies = self->multiprocessors == 1 || number % 16 == 15;
    if (kernel == FY_STRIDED_CAST_DENSE)
        return 1 + below(state, 12000 / wider);
    if (kernel == FY_STRIDED_CAST_TILE)
        return ((self->dst.item == 1 ? 4096 : 2048) << (varies ? below(state, 3) : 0)) *
               self->multiprocessors / wider;
    if (kernel >= FY_STRIDED_TILE && kernel < FY_STRIDED_FILL)
        return (2048 << (varies ? below(state, 6) : 0)) * self->multiprocessors / wider;
    return 1 + below(state, 2000);
}

static strided_case draw_case(uint64_t *state, int kernel, int number, int multiprocessors)
{
    static const size_t items[] = {1, 1, 2, 2, 3, 4, 4, 6, 8, 8, 12, 15, 16, 16};
    strided_case self = {.purpose = kernel >= FY_STRIDED_CAST_WALK ? FY_TO_CAST
                                    : kernel >= FY_STRIDED_FILL    ? FY_TO_FILL
                                                                   : FY_TO_COPY};
    self.multiprocessors = multiprocessors;
    self.dst.item = self.src.item = items[below(state, FY_COUNT(items))];
    if (self.purpose == FY_TO_CAST) {
        self.dst.type = (fy_scalar)(number % FY_SCALAR_COUNT);
        self.src.type = (fy_scalar)((number % FY_SCALAR_COUNT + 1 +
                                     number / FY_SCALAR_COUNT % (FY_SCALAR_COUNT - 1)) %
                                    FY_SCALAR_COUNT);
        self.dst.item = (size_t)fy_scalar_size(self.dst.type);
        self.src.item = (size_t)fy_scalar_size(self.src.type);
    }
    draw_shape(state, &self, draw_size(state, &self, kernel, number));
    draw_layout(state, &self, &self.dst);
    draw_layout(state, &self, &self.src);
    return self;
}

fy_strided_launch case_launch(const strided_case *self, uint64_t dst, uint64_t src)
{
    static const unsigned char blank[FY_VECTOR];
    const unsigned char *pattern = self->src.bytes ? self->src.bytes + self->src.first : blank;
    fy_plan plan;
    fy_strided_launch launch;
    ck_assert(fy_plan_make(&plan, self->purpose, self->rank, self->shape, self->dst.strides,
                           self->purpose == FY_TO_FILL ? NULL : self->src.strides,
                           (int64_t)self->dst.item));
    dst += self->dst.first;
    src += self->src.first;
    if (self->purpose == FY_TO_COPY)
        CK_OK(fy_strided_copy(dst, src, &plan, self->multiprocessors, &launch));
    else if (self->purpose == FY_TO_FILL)
        CK_OK(fy_strided_fill(dst, pattern, self->dst.item, &plan, &launch));
    else
        CK_OK(fy_strided_cast(dst, self->dst.type, src, self->src.type, &plan,
                              self->multiprocessors, &launch));
    return launch;
}

static unsigned char *random_bytes(uint64_t *state, size_t size)
{
    unsigned char *bytes = aligned_alloc(FY_VECTOR, fy_round_up(size, FY_VECTOR));
    ck_assert_ptr_nonnull(bytes);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)test_random(state);
    return bytes;
}

static size_t offset_of(const strided_case *self, const case_operand *operand, int64_t element)
{
    int64_t offset = (int64_t)operand->first;
    for (int axis = 0; axis < self->rank; element /= self->shape[axis++])
        offset += element % self->shape[axis] * operand->strides[axis];
    return (size_t)offset;
}

static void work_out(uint64_t *state, strided_case *self)
{
    self->src.bytes = random_bytes(state, self->src.size);
    uint64_t again = *state;
    self->dst.bytes = random_bytes(state, self->dst.size);
    self->expected = random_bytes(&again, self->dst.size);

    int64_t count = 1;
    for (int axis = 0; axis < self->rank; axis++)
        count *= self->shape[axis];
    for (int64_t i = 0; i < count && self->purpose == FY_TO_CAST; i++)
        draw_hard_number(state, self->src.bytes + offset_of(self, &self->src, i), self->src.type);
    for (int64_t i = 0; i < count; i++) {
        unsigned char *to = self->expected + offset_of(self, &self->dst, i);
        const unsigned char *from = self->src.bytes + offset_of(self, &self->src, i);
        if (self->purpose == FY_TO_CAST)
            cast_plainly(to, self->dst.type, from, self->src.type);
        else
            memcpy(to, from, self->dst.item);
    }
}

strided_case case_for_kernel(int kernel, int number, int multiprocessors)
{
    uint64_t state = test_seed() ^ ((uint64_t)kernel << 48 | (uint64_t)number << 24);
    for (int attempt = 0; attempt < 10000; attempt++) {
        strided_case self = draw_case(&state, kernel, number, multiprocessors);
        if (case_launch(&self, 0, 0).kernel == kernel) {
            work_out(&state, &self);
            return self;
        }
    }
    ck_abort_msg("no random layout reaches %s", fy_strided_names[kernel]);
}

const ferry_dtype *case_dtype(fy_scalar type)
{
    const ferry_dtype *numbers[FY_SCALAR_COUNT] = {
        ferry_bool,     ferry_int8,    ferry_int16,   ferry_int32,     ferry_int64,
        ferry_uint8,    ferry_uint16,  ferry_uint32,  ferry_uint64,    ferry_float16,
        ferry_bfloat16, ferry_float32, ferry_float64, ferry_complex64, ferry_complex128};
    return numbers[type];
}

void case_free(strided_case *self)
{
    free(self->dst.bytes);
    free(self->src.bytes);
    free(self->expected);
}

void case_check(const strided_case *self, const unsigned char *result, int number)
{
    for (size_t i = 0; i < self->dst.size; i++)
        if (result[i] != self->expected[i])
            ck_abort_msg("case %d of seed %llu: byte %zu of %zu is %u, not %u", number,
                         (unsigned long long)test_seed(), i, self->dst.size, result[i],
                         self->expected[i]);
}
