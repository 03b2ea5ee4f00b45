#include "backend/cuda/reduce/launches.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/error.h"

#define NAME(method, reading, size) "ferry_reduce_" #method "_" #reading "_" #size,
const char *const fy_reduce_names[] = {FY_EACH_FORM(NAME) "ferry_reduce_slices"};

static int64_t least_number(const fy_reduce_axes *list)
{
    int64_t least = list->first;
    for (int i = 0; i < list->rank; i++)
        least += FY_MIN(0, (list->axes[i].extent - 1) * list->axes[i].step);
    return least;
}

/* Makes a nest of the axes, whose innermost is given apart, with its loops from `begin` on. */
static fy_reduce_nest describe_nest(const fy_reduce_axes *list, fy_reduce_axis inner, int begin,
                                    fy_reduce_parameters *out)
{
    fy_reduce_nest nest = {.stride = inner.stride,
                           .extent = (uint32_t)inner.extent,
                           .step = (uint32_t)inner.step,
                           .turns = (uint32_t)(list->size / list->axes[0].extent * inner.extent),
                           .first = (uint32_t)(list->first - least_number(list)),
                           .begin = begin,
                           .end = begin};
    for (int i = 1; i < list->rank; inner = list->axes[i++]) {
        const uint64_t extent = (uint64_t)inner.extent;
        const uint32_t shift = (uint32_t)__builtin_ctz(fy_power_for(inner.extent, INT32_MAX));
        out->shifts[nest.end] = (uint8_t)shift;
        out->loops[nest.end++] = (fy_reduce_loop){
            .multiplier = (uint32_t)((((1ULL << shift) - extent) << 32) / extent + 1),
            .stride_carry = (int64_t)((uint64_t)list->axes[i].stride - extent * inner.stride),
            .step_carry = (uint32_t)(list->axes[i].step - inner.extent * inner.step)};
    }
    return nest;
}

/* Cuts the axis that has the lanes into groups, and returns it as an axis of those. */
static fy_reduce_axis describe_lanes(const fy_reduction *plan, const fy_arrangement *how,
                                     fy_reduce_parameters *out)
{
    const fy_reduce_axis row = (how->lanes_are_kept ? &plan->kept : &plan->reduced)->axes[0];
    const int64_t groups = fy_groups_along(plan, how, how->lanes_are_kept);
    const int lanes = FY_LANES(plan->recipe.form.size);
    out->loading = how->loading;
    out->lanes_are_kept = how->lanes_are_kept;
    if (how->loading == FY_LOAD_VECTORS || how->loading == FY_LOAD_RAGGED) {
        out->lanes = lanes;
        out->lane_step = (uint32_t)row.step;
        return (fy_reduce_axis){groups, lanes * row.stride, lanes * row.step};
    }
    out->lanes = (int32_t)(row.extent / groups);
    out->long_groups = (uint32_t)(row.extent % groups);
    out->lane_stride = (int64_t)((uint64_t)groups * (uint64_t)row.stride);
    out->lane_step = (uint32_t)(groups * row.step);
    return (fy_reduce_axis){groups, row.stride, row.step};
}

static fy_block_shape shape_block(int members, bool members_are_adjacent, int columns)
{
    const uint32_t room = FY_REDUCE_THREADS / (uint32_t)members;
    return (fy_block_shape){.members = (uint32_t)members,
                            .member_shift = members_are_adjacent ? 0 : __builtin_ctz(room),
                            .column_mask = room - 1,
                            .column_shift = members_are_adjacent ? __builtin_ctz(members) : 0,
                            .columns = (uint32_t)columns};
}

/* A job that is too large for one launch is cut into parts, each of which has the same number of
 * slices. The usual job is a single part. */
typedef struct cutting {
    const fy_reduce_job *job;
    const fy_reduce_launcher *launcher;
    fy_reduce_output output;
    int64_t slices; /* of a part; 0 while the parts are only being counted */
} cutting;

static ferry_status launch_part(const cutting *self, const fy_reduction *part,
                                const fy_arrangement *how, int64_t number)
{
    fy_reduce_launch launch = {.kernel = part->recipe.form_number,
                               .grid_y = (unsigned)self->slices};
    fy_reduce_parameters *p = &launch.parameters.reduce;
    const uint64_t least_result = (uint64_t)least_number(&part->kept);
    p->recipe = part->recipe;
    p->output = self->output;
    p->output.results += least_result * (uint64_t)part->recipe.result_size;
    p->output.partials += least_result * sizeof(uint64_t);
    p->block = shape_block(how->members, how->members_are_adjacent, how->columns);
    p->src = self->job->src + (uint64_t)part->offset;

    const fy_reduce_axis groups = describe_lanes(part, how, p);
    p->kept = describe_nest(&part->kept, how->lanes_are_kept ? groups : part->kept.axes[0], 0, p);
    p->reduced = describe_nest(&part->reduced, how->lanes_are_kept ? part->reduced.axes[0] : groups,
                               p->kept.end, p);
    p->elements = (uint32_t)part->reduced.size;
    p->least_index = least_number(&part->reduced);
    p->first_slice = (uint32_t)(number * self->slices);
    p->slice_turns = (uint32_t)fy_round_up((size_t)fy_divide_up(p->reduced.turns, self->slices),
                                           (size_t)how->members * FY_REDUCE_BATCH);
    launch.grid_x = (unsigned)fy_divide_up(p->kept.turns, how->columns);
    return self->launcher->launch(self->launcher->state, &launch);
}

static fy_arrangement arrange(const cutting *self, const fy_reduction *part)
{
    return self->launcher->arrange(part, self->job->src + (uint64_t)part->offset);
}

/* Leaves one half of the kept or the reduced axes. Cutting the axis with the longest step keeps
 * the numbers of each half together. */
static void halve(fy_reduction *part, bool kept, bool second)
{
    fy_reduce_axes *list = kept ? &part->kept : &part->reduced;
    fy_reduce_axis *axis = list->axes;
    for (fy_reduce_axis *each = axis + 1; each < list->axes + list->rank; each++)
        if (axis->extent == 1 || (each->extent > 1 && llabs(each->step) >= llabs(axis->step)))
            axis = each;
    const int64_t start = second ? axis->extent / 2 : 0;
    const int64_t extent = second ? axis->extent - start : axis->extent / 2;
    part->offset += start * axis->stride;
    list->first += start * axis->step;
    list->size = list->size / axis->extent * extent;
    axis->extent = extent;
}

/* `*number` counts the parts of each result. */
static ferry_status launch_parts(const cutting *self, const fy_reduction *part, int64_t *number)
{
    const bool kept = part->kept.size > self->launcher->most;
    if (!kept && part->reduced.size <= self->launcher->most) {
        if (++*number > self->job->slices)
            return FY_FAIL(FERRY_VALUE_ERROR,
                           "%" PRId64 " elements in each of %" PRId64 " results are too many",
                           part->recipe.count, self->job->plan.kept.size);
        const fy_arrangement how = arrange(self, part);
        return self->slices > 0 ? launch_part(self, part, &how, *number - 1) : FERRY_OK;
    }
    const int64_t first = *number;
    for (int second = 0; second < 2; second++) {
        fy_reduction half = *part;
        halve(&half, kept, second);
        *number = kept ? first : *number;
        FERRY_TRY(launch_parts(self, &half, number));
    }
    return FERRY_OK;
}

static ferry_status launch_merge(const cutting *self)
{
    const fy_reduce_output *output = &self->output;
    const int idle = FY_REDUCE_THREADS / fy_power_for(output->count, FY_REDUCE_THREADS);
    const int members =
        FY_MAX(fy_power_for(fy_divide_up(output->slices, FY_MERGE_BATCH), FY_REDUCE_THREADS),
               fy_power_for(output->slices, idle));
    const int columns = FY_REDUCE_THREADS / members;
    fy_reduce_launch launch = {FY_MERGE_KERNEL, (unsigned)fy_divide_up(output->count, columns), 1,
                               .parameters.merge = {self->job->plan.recipe, *output,
                                                    shape_block(members, false, columns)}};
    return self->launcher->launch(self->launcher->state, &launch);
}

ferry_status fy_reduce_launches(const fy_reduce_job *job, const fy_reduce_launcher *launcher)
{
    const fy_reduction *plan = &job->plan;
    cutting self = {job, launcher, {job->dst, job->scratch, (uint32_t)plan->kept.size, 0}, 0};
    int64_t parts = 0;
    FERRY_TRY(launch_parts(&self, plan, &parts));
    self.slices = FY_MIN(arrange(&self, plan).slices, job->slices / parts);
    self.output.slices = (uint32_t)(parts * self.slices);
    FERRY_TRY(launch_parts(&self, plan, &(int64_t){0}));
    return self.output.slices > 1 ? launch_merge(&self) : FERRY_OK;
}
