#include "tests/reduce/cases.h"

#include <complex.h>
#include <math.h>

#include "base/arithmetic.h"
#include "layout/dtype/convert.h"

reduction_call *call_of(ferry_reduction operation)
{
    static reduction_call *const calls[] = {
        ferry_array_sum,    ferry_array_prod,  ferry_array_min, ferry_array_max,
        ferry_array_mean,   ferry_array_any,   ferry_array_all, ferry_array_count_nonzero,
        ferry_array_argmin, ferry_array_argmax};
    return calls[operation - FERRY_REDUCE_SUM];
}

int64_t random_below(uint64_t *state, int64_t limit)
{
    return (int64_t)(test_random(state) % (uint64_t)limit);
}

static void choose_view(uint64_t *state, int64_t most, reduce_case *self)
{
    const int size = fy_scalar_size(self->type), ndim = 1 + (int)random_below(state, 4);
    const bool tidy = random_below(state, 2);
    fy_layout *view = &self->view;
    int64_t stride = size * (tidy || random_below(state, 4) ? 1 : 2);
    fy_layout_start(view);
    for (int i = 0; i < ndim; i++) {
        int64_t limit = i == ndim - 1 || !random_below(state, 3) ? most : FY_MIN(most, 20);
        int64_t length = 1 + random_below(state, limit);
        length = tidy && i == 0 ? (int64_t)fy_round_up((size_t)length, 8) : length;
        const int64_t way = random_below(state, 12);
        fy_layout_push(view, length, way == 0 ? 0 : way < 4 ? -stride : stride);
        stride *= length + (i > 0 || !tidy ? random_below(state, 2) : 0);
        most = FY_MAX(1, most / length);
    }
    for (int i = 1; i < ndim; i++) {
        const int other = (int)random_below(state, i + 1);
        const int64_t length = view->shape[i], step = view->strides[i];
        view->shape[i] = view->shape[other], view->strides[i] = view->strides[other];
        view->shape[other] = length, view->strides[other] = step;
    }
    const fy_reach reach = fy_axes_reach(fy_layout_axes(view), (size_t)size);
    const int64_t lead = tidy ? 0 : random_below(state, 5) ? size * random_below(state, 3) : 1;
    view->offset = lead - reach.low;
    self->size = (size_t)(view->offset + reach.high);
    self->bytes = malloc(self->size);
    self->reduced = 1 + (uint64_t)random_below(state, (1 << ndim) - 1);
}

/* Mostly one value, so that the few others decide the result; or else a mix, with many ties. */
static void choose_values(uint64_t *state, reduce_case *self)
{
    const bool multiplies = self->operation == FERRY_REDUCE_PROD;
    const double complex factors[] = {1, -1, self->type >= FY_COMPLEX64 ? I : 1, -1};
    const int size = fy_scalar_size(self->type);
    const int64_t rarity = random_below(state, 2) ? 1 : 1 + (int64_t)self->size / size / 8;
    const double usual = (double)random_below(state, 2);
    for (size_t at = self->size % (size_t)size; at < self->size; at += (size_t)size) {
        const uint64_t bits = test_random(state);
        double complex value = (double)(bits % 7) - 3 + ((double)(bits / 7 % 3) - 1) * I;
        value = (bits >> 32) % (uint64_t)rarity ? usual : value;
        value = multiplies && self->type != FY_BOOL ? factors[bits % 4] : value;
        /* A 64-bit integer that has wrapped would not be exact as a double. */
        value = self->type == FY_UINT64 && !multiplies ? fabs(creal(value)) : value;
        fy_convert(self->bytes + at, self->type, &value, FY_COMPLEX128);
    }
}

typedef struct tally {
    uint64_t whole_sum, whole_product;
    double complex sum, product, best;
    int64_t count, nonzero, best_index;
} tally;

static void count_in(const reduce_case *self, tally *total, const char *item)
{
    double complex value;
    uint64_t whole;
    fy_convert(&value, FY_COMPLEX128, item, self->type);
    fy_convert(&whole, FY_UINT64, item, self->type);
    if (total->count == 0)
        *total = (tally){.whole_product = 1, .product = 1, .best = value};
    const bool least =
        self->operation == FERRY_REDUCE_MIN || self->operation == FERRY_REDUCE_ARGMIN;
    const double complex gain = least ? total->best - value : value - total->best;
    if (creal(gain) > 0 || (creal(gain) == 0 && cimag(gain) > 0))
        total->best = value, total->best_index = total->count;
    total->whole_sum += whole, total->whole_product *= whole;
    total->sum += value, total->product *= self->operation == FERRY_REDUCE_PROD ? value : 1;
    total->nonzero += value != 0;
    total->count++;
}

static void write_expected(const reduce_case *self, const tally *total, char *out)
{
    const double count = (double)total->count;
    const double complex values[] = {[FERRY_REDUCE_SUM] = total->sum,
                                     [FERRY_REDUCE_PROD] = total->product,
                                     [FERRY_REDUCE_MIN] = total->best,
                                     [FERRY_REDUCE_MAX] = total->best,
                                     [FERRY_REDUCE_MEAN] =
                                         creal(total->sum) / count + cimag(total->sum) / count * I,
                                     [FERRY_REDUCE_ANY] = total->nonzero > 0,
                                     [FERRY_REDUCE_ALL] = total->nonzero == total->count,
                                     [FERRY_REDUCE_COUNT_NONZERO] = (double)total->nonzero,
                                     [FERRY_REDUCE_ARGMIN] = (double)total->best_index,
                                     [FERRY_REDUCE_ARGMAX] = (double)total->best_index};
    const fy_scalar type = fy_result_type(self->operation, self->type);
    if (self->type < FY_FLOAT16 && self->operation <= FERRY_REDUCE_PROD)
        memcpy(out, self->operation == FERRY_REDUCE_SUM ? &total->whole_sum : &total->whole_product,
               8);
    else
        fy_convert(out, type, &values[self->operation], FY_COMPLEX128);
}

/* Visits the elements in C order, which is also the order of the indices. */
static void expect(reduce_case *self, const fy_layout *results)
{
    const fy_layout *view = &self->view;
    const int64_t size = self->plan.recipe.result_size;
    tally *totals = calloc((size_t)self->plan.kept.size, sizeof *totals);
    for (int64_t n = 0; n < fy_shape_size(view->ndim, view->shape); n++) {
        int64_t rest = n, offset = view->offset, place = 0;
        for (int i = view->ndim - 1; i >= 0; rest /= view->shape[i--]) {
            offset += rest % view->shape[i] * view->strides[i];
            place += self->reduced >> i & 1 ? 0 : rest % view->shape[i] * results->strides[i];
        }
        count_in(self, &totals[place / size], self->bytes + offset);
    }
    self->result_bytes = (size_t)(self->plan.kept.size * size);
    self->expected = malloc(self->result_bytes);
    for (int64_t i = 0; i < self->plan.kept.size; i++)
        write_expected(self, &totals[i], self->expected + i * size);
    free(totals);
}

reduce_case random_case(uint64_t *state, ferry_reduction operation, fy_scalar type, int64_t most)
{
    reduce_case self = {.operation = operation, .type = type};
    choose_view(state, most, &self);
    choose_values(state, &self);
    fy_layout results = self.view;
    int64_t count = 1;
    for (int i = 0; i < results.ndim; i++) {
        count *= self.reduced >> i & 1 ? results.shape[i] : 1;
        results.shape[i] = self.reduced >> i & 1 ? 1 : results.shape[i];
    }
    const fy_recipe recipe = fy_recipe_for(operation, type, count);
    fy_layout_make_dense(&results, (size_t)recipe.result_size, FERRY_ORDER_C);
    fy_reduction_plan(&self.plan, &recipe, fy_layout_axes(&self.view), self.reduced,
                      results.strides);
    expect(&self, &results);
    return self;
}

/* By value, since the sign of a zero in a complex product depends on the order. */
void case_check(const reduce_case *self, const void *results)
{
    const fy_scalar type = fy_result_type(self->operation, self->type);
    const size_t size = (size_t)fy_scalar_size(type);
    for (size_t at = 0; at < self->result_bytes; at += size) {
        double complex found, expected;
        fy_convert(&found, FY_COMPLEX128, (const char *)results + at, type);
        fy_convert(&expected, FY_COMPLEX128, self->expected + at, type);
        if (type >= FY_FLOAT16 ? found != expected
                               : memcmp((const char *)results + at, self->expected + at, size) != 0)
            ck_abort_msg("operation %d on type %d, shape %s, strides %s, offset %ld, axes 0x%lx: "
                         "result %zu is %g%+gj, not %g%+gj",
                         self->operation, self->type, FY_SHAPE_OF(self->view),
                         FY_STRIDES_OF(self->view), self->view.offset, self->reduced, at / size,
                         creal(found), cimag(found), creal(expected), cimag(expected));
    }
}

void case_free(reduce_case *self)
{
    free(self->bytes);
    free(self->expected);
}
