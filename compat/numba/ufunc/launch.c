/* Launching a ufunc's kernels over a piece, which is cut until each part suits one launch. */
#include "base/arithmetic.h"
#include "compat/numba/ufunc/application.h"

enum {
    ELEMENT_THREADS = 256,
    CORE_THREADS = 128,
    TILE_COLUMNS = 8 /* threads of a tile that lie side by side in the result */
};

fy_ufunc_tuning fy_ufunc_limits = {
    .chunk_bytes = 24 << 20, .spread_until = 1 << 19, .most_positions = INT32_MAX};

/* All or a part of one of a plan's axes. */
struct leg {
    int axis;
    int64_t extent, step; /* in indices of that axis */
};

/* The order in which a launch's threads go through a plan, from the innermost leg. */
typedef struct route {
    int rank;
    struct leg legs[FY_PLAN_MAX_RANK + 2];
    struct leg items; /* what each thread goes through by itself */
} route;

fy_binding fy_ufunc_start_launch(fy_application *self, const fy_overload *overload)
{
    return (fy_binding){.next = self->parameters,
                        .spare = self->parameters + overload->nparameters};
}

ferry_status fy_ufunc_finish_launch(fy_application *self, fy_overload *overload, int64_t blocks,
                                    int64_t threads, ferry_stream *stream)
{
    const ferry_kernel *kernel = self->kernel;
    if (overload->ncaptures)
        FERRY_TRY(fy_captures_pass(kernel, overload, self->parameters));
    fy_instance *instance = NULL;
    FERRY_TRY(fy_instance_get(kernel, overload, stream, &instance));
    const ferry_launch_config config = {
        .grid = {blocks, 1, 1}, .block = {threads, 1, 1}, .stream = stream};
    if (instance->error_code)
        return fy_launch_debug(kernel, overload, instance, config, self->parameters);
    fy_convention convention = fy_convention_of(kernel, overload);
    convention.hidden = true;
    return fy_launch_with_convention(instance->function, &config, (size_t)overload->nparameters,
                                     self->parameters, &convention);
}

/* An array with an item at each multiple of the unit that the piece can reach, from the lowest. */
static void put_cores(const fy_application *self, const fy_piece *piece, int operand,
                      fy_binding *binding)
{
    const fy_joint_plan *plan = &piece->plan;
    fy_reach reach = {0, 0};
    for (const fy_joint_axis *axis = plan->axes; axis < plan->axes + plan->rank; axis++)
        *(axis->strides[operand] < 0 ? &reach.low : &reach.high) +=
            (axis->extent - 1) * axis->strides[operand];
    int64_t unit = fy_operand_unit(self, operand);
    fy_layout layout;
    fy_layout_start(&layout);
    fy_layout_push(&layout, (reach.high - reach.low) / unit + 1, unit);
    fy_axes core = fy_operand_core(self, operand);
    for (int i = 0; i < core.ndim; i++)
        fy_layout_push(&layout, core.shape[i], piece->core_strides[operand][i]);
    fy_storage storage = *piece->storages[operand];
    storage.offset += plan->offsets[operand] + reach.low;
    binding->next += fy_flatten_view(self->loop->slots[operand].place, &storage,
                                     fy_layout_axes(&layout), binding->next);
    fy_put_integer(binding, -reach.low / unit);
}

static void put_operands(const fy_application *self, const fy_piece *piece, fy_binding *binding)
{
    int64_t numbers = 0;
    for (int i = 0; i < self->ninputs; i++)
        numbers |= (int64_t)!piece->storages[i] << i;
    fy_put_integer(binding, numbers);
    for (int i = 0; i < self->noperands; i++) {
        const fy_slot *slot = &self->loop->slots[i];
        const fy_storage *storage = piece->storages[i];
        if (!storage)
            *binding->next++ = ferry_arg_memory(NULL, 0);
        else if (slot->place->form == FY_ARRAY_FORM)
            put_cores(self, piece, i, binding);
        else
            *binding->next++ = ferry_arg_memory(storage->memory,
                                                (size_t)(storage->offset + piece->plan.offsets[i]));
        if (slot->number)
            fy_flatten_scalar(binding, slot->number, self->operands[i].number);
    }
}

/* For any position below 2^31, position * factor >> shift is position / length. */
static void put_divisor(fy_binding *binding, int64_t length)
{
    int shift = 31;
    while (INT64_C(1) << (shift - 31) < length)
        shift++;
    fy_put_integer(binding, length);
    fy_put_integer(binding, fy_divide_up(INT64_C(1) << shift, length));
    fy_put_integer(binding, shift);
}

/* With no leg they are all 0. */
static void put_steps(const fy_application *self, const fy_piece *piece, const struct leg *leg,
                      fy_binding *binding)
{
    for (int i = 0; i < self->noperands; i++) {
        int64_t stride =
            leg && leg->extent > 1 ? piece->plan.axes[leg->axis].strides[i] * leg->step : 0;
        fy_put_integer(binding, stride ? stride / fy_operand_unit(self, i) : 0);
    }
}

/* The outermost leg needs no division, and always has the last place. */
static void put_walk(const fy_application *self, const fy_piece *piece, const route *way,
                     fy_binding *binding)
{
    int splits = FY_MAX(way->rank - 1, 0);
    fy_put_integer(binding, splits);
    for (int place = 0; place < FY_WALKED_AXES - 1; place++) {
        put_divisor(binding, place < splits ? way->legs[place].extent : 1);
        put_steps(self, piece, place < splits ? &way->legs[place] : NULL, binding);
    }
    put_steps(self, piece, way->rank ? &way->legs[splits] : NULL, binding);
}

/* With no route, it is the dense kernel's launch. */
static ferry_status launch(fy_application *self, const fy_piece *piece, const route *way)
{
    fy_overload *overload = way ? self->loop->general : self->loop->dense;
    int64_t count = fy_joint_plan_size(&piece->plan);
    int64_t threads = self->loop->dense ? ELEMENT_THREADS : CORE_THREADS;
    int64_t dense_items = count > fy_ufunc_limits.spread_until ? FY_ITEMS_PER_THREAD : 1;
    int64_t items = way ? way->items.extent : dense_items;
    fy_binding binding = fy_ufunc_start_launch(self, overload);
    fy_put_integer(&binding, way ? count / items : count);
    fy_put_integer(&binding, items);
    put_operands(self, piece, &binding);
    if (way)
        put_walk(self, piece, way, &binding);
    if (way && self->loop->dense)
        put_steps(self, piece, &way->items, &binding);
    return fy_ufunc_finish_launch(self, overload, fy_divide_up(count, items * threads), threads,
                                  piece->stream);
}

static bool is_dense(const fy_application *self, const fy_piece *piece, const route *way)
{
    if (!self->loop->dense || way->rank > 1)
        return false;
    for (int i = 0; i < self->noperands && way->rank == 1; i++)
        if (piece->storages[i] && piece->plan.axes[way->legs[0].axis].strides[i] !=
                                      (int64_t)self->loop->slots[i].dtype->itemsize)
            return false;
    return true;
}

/* The leg along which an input is denser than along the innermost one, or 0 if there is none. */
static int find_transposed_leg(const fy_application *self, const fy_piece *piece, const route *way)
{
    const fy_joint_axis *axes = piece->plan.axes;
    for (int i = 0; i < self->ninputs; i++) {
        int best = 0;
        for (int leg = 1; leg < way->rank; leg++) {
            int64_t stride = llabs(axes[way->legs[leg].axis].strides[i]);
            if (stride && stride < llabs(axes[way->legs[best].axis].strides[i]))
                best = leg;
        }
        if (best)
            return best;
    }
    return 0;
}

/* Launches a part for each stretch of `length` indices along an axis. */
static ferry_status cut(fy_application *self, fy_piece *piece, int axis, int64_t length)
{
    fy_joint_plan *plan = &piece->plan;
    const int64_t extent = plan->axes[axis].extent;
    ferry_status status = FERRY_OK;
    for (int64_t start = 0; start < extent && status == FERRY_OK; start += length) {
        plan->axes[axis].extent = FY_MIN(length, extent - start);
        fy_joint_plan_advance(plan, axis, start);
        status = fy_ufunc_launch(self, piece, NULL);
        fy_joint_plan_advance(plan, axis, -start);
    }
    plan->axes[axis].extent = extent;
    return status;
}

/* Launches the most of a leg that `multiple` divides, and then the rest. */
static ferry_status cut_evenly(fy_application *self, fy_piece *piece, const struct leg *leg,
                               int64_t multiple)
{
    return cut(self, piece, leg->axis, leg->extent - leg->extent % multiple);
}

/* A thread's items lie a quarter of the outermost leg apart, so neighbouring threads stay close. */
static ferry_status launch_in_quarters(fy_application *self, fy_piece *piece, route *way)
{
    struct leg *outermost = &way->legs[way->rank - 1];
    int64_t items = FY_MIN(outermost->extent, FY_ITEMS_PER_THREAD);
    if (outermost->extent % items)
        return cut_evenly(self, piece, outermost, items);
    outermost->extent /= items;
    way->items = (struct leg){outermost->axis, items, outermost->extent};
    way->rank -= outermost->extent == 1;
    return launch(self, piece, way);
}

/*
 * Two short legs go in front, so that a block covers a tile. Both the result and the transposed
 * input are then used in whole sectors while those are in the cache, with no shared memory.
 */
static ferry_status launch_tiles(fy_application *self, fy_piece *piece, route *way, int transposed)
{
    struct leg *across = &way->legs[0], *down = &way->legs[transposed];
    const struct leg columns = {across->axis, TILE_COLUMNS, 1};
    const struct leg rows = {down->axis, FY_MIN(down->extent, ELEMENT_THREADS / TILE_COLUMNS), 1};
    const int64_t items = FY_MIN(across->extent / TILE_COLUMNS, FY_ITEMS_PER_THREAD);
    const int64_t width = items * TILE_COLUMNS;
    if (across->extent % width)
        return cut_evenly(self, piece, across, width);
    if (down->extent % rows.extent)
        return cut_evenly(self, piece, down, rows.extent);
    way->items = (struct leg){across->axis, items, TILE_COLUMNS};
    *across = (struct leg){across->axis, across->extent / width, width};
    *down = (struct leg){down->axis, down->extent / rows.extent, rows.extent};
    memmove(way->legs + 2, way->legs, (size_t)way->rank * sizeof *way->legs);
    way->legs[0] = columns;
    way->legs[1] = rows;
    way->rank += 2;
    return launch(self, piece, way);
}

ferry_status fy_ufunc_launch(fy_application *self, fy_piece *piece, void *state)
{
    (void)state;
    route way;
    way.rank = 0;
    way.items = (struct leg){.extent = 1};
    int shortest = 0;
    for (int axis = piece->plan.rank - 1; axis >= 0; axis--) {
        int64_t extent = piece->plan.axes[axis].extent;
        if (extent == 1)
            continue;
        if (way.rank < 2 || extent <= way.legs[shortest].extent)
            shortest = way.rank;
        way.legs[way.rank++] = (struct leg){axis, extent, 1};
    }
    if (is_dense(self, piece, &way))
        return launch(self, piece, NULL);
    if (way.rank > FY_WALKED_AXES)
        return cut(self, piece, way.legs[shortest].axis, 1);
    int64_t count = fy_joint_plan_size(&piece->plan);
    if (way.rank > 0 && count > fy_ufunc_limits.most_positions) {
        const struct leg *outermost = &way.legs[way.rank - 1];
        int64_t fitting = fy_ufunc_limits.most_positions / (count / outermost->extent);
        return cut(self, piece, outermost->axis, FY_MAX(fitting, 1));
    }
    if (!self->loop->dense || way.rank == 0 || count <= fy_ufunc_limits.spread_until)
        return launch(self, piece, &way);
    bool may_tile = way.rank + 2 <= FY_WALKED_AXES && way.legs[0].extent > TILE_COLUMNS;
    int transposed = may_tile ? find_transposed_leg(self, piece, &way) : 0;
    return transposed ? launch_tiles(self, piece, &way, transposed)
                      : launch_in_quarters(self, piece, &way);
}
