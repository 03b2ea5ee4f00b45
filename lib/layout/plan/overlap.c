/*
 * Two operands share a byte if a step up from the destination's lowest run and a step down from the
 * source's highest one meet: if some sum of index * |stride| over the axes of both lands in a
 * window. That is a bounded knapsack, which the layouts of real programs make very short.
 */
#include "layout/plan/plan.h"

#include <stdlib.h>

#include "base/arithmetic.h"

enum {
    SEARCH_STEPS = 4096
};

typedef struct term {
    int64_t stride, last; /* the index runs from 0 to `last` */
    int64_t reach;        /* the greatest sum of this term and those after it */
    int64_t divisor;      /* which divides all such sums */
} term;

typedef struct search {
    term terms[2 * FY_PLAN_MAX_RANK + 1]; /* by falling stride, and then one of zeros */
    int count, steps_left;
} search;

static void add_term(search *self, int64_t stride, int64_t last)
{
    if (stride == 0)
        return;
    int place = 0;
    while (place < self->count && self->terms[place].stride > stride)
        place++;
    if (self->terms[place].stride != stride) {
        for (int i = self->count++; i > place; i--)
            self->terms[i] = self->terms[i - 1];
        self->terms[place] = (term){.stride = stride};
    }
    self->terms[place].last += last;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Whether the terms from `first` on can sum to between `low` and `high`, which is not negative. */
static bool can_sum(search *self, const term *first, int64_t low, int64_t high)
{
    if (low <= 0 || --self->steps_left < 0)
        return true;
    if (low > first->reach || high - high % first->divisor < low)
        return false;
    int64_t least = fy_divide_up(FY_MAX(low - first[1].reach, 0), first->stride);
    for (int64_t i = FY_MIN(high / first->stride, first->last); i >= least; i--)
        if (can_sum(self, first + 1, low - i * first->stride, high - i * first->stride))
            return true;
    return false;
}

bool fy_plan_overlaps(const fy_plan *plan, int64_t src_run, int64_t distance)
{
    fy_stretch dst = fy_plan_dst_span(plan), src = fy_plan_src_span(plan, src_run);
    if (distance >= dst.stop - src.start || distance <= dst.start - src.stop)
        return false;

    search self = {.steps_left = SEARCH_STEPS};
    for (int i = 0; i < plan->rank; i++) {
        add_term(&self, plan->axes[i].dst_stride, plan->axes[i].extent - 1);
        add_term(&self, llabs(plan->axes[i].src_stride), plan->axes[i].extent - 1);
    }
    for (int i = self.count - 1; i >= 0; i--) {
        term *each = &self.terms[i];
        each->reach = each->stride * each->last + each[1].reach;
        each->divisor = common_divisor(each->stride, each[1].divisor);
    }
    int64_t high = distance + src.stop - 1 - dst.start;
    return can_sum(&self, self.terms, high - (plan->run - 1) - (src_run - 1), high);
}
