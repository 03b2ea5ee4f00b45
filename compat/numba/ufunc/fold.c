/*
 * A reducer's launches. Blocks fold each piece into partial results, and one block folds those. The
 * order depends only on the vector's layout and place, so the same call gives the same bits.
 */
#include "base/arithmetic.h"
#include "compat/numba/ufunc/application.h"

enum {
    BLOCK_ITEMS = FY_FOLD_THREADS * (1 + FY_FOLD_ITEMS), /* one round of a block's main loop */
    ALONE_ITEMS = 8 * BLOCK_ITEMS,                       /* as quick as a second launch */
    MOST_BLOCKS = 1024,
    CHUNK_BLOCKS = 256
};

typedef struct folding {
    const unsigned char *initial;
    const fy_storage *target;
    fy_storage partials; /* it has no memory if one block does all */
    int64_t most_blocks; /* for each piece */
    int64_t count;       /* of the partial results so far */
} folding;

typedef struct vector {
    ferry_memory *memory;
    int64_t offset, count, step;
} vector;

/* With no `blocks`, one block gives the final result. */
static ferry_status launch(fy_application *self, const folding *state, vector source,
                           int64_t blocks, ferry_stream *stream)
{
    static const unsigned char unused[FY_WIDEST_NUMBER];
    const fy_slot *slot = self->loop->slots;
    const fy_storage *results = blocks ? &state->partials : state->target;
    const unsigned char *initial = blocks ? NULL : state->initial;
    int64_t filled = blocks ? state->count * (int64_t)slot->dtype->itemsize : 0;
    fy_binding binding = fy_ufunc_start_launch(self, self->loop->general);
    fy_put_integer(&binding, source.count);
    fy_put_integer(&binding, source.step);
    fy_put_integer(&binding, initial != NULL);
    *binding.next++ = ferry_arg_memory(source.memory, (size_t)source.offset);
    *binding.next++ = ferry_arg_memory(results->memory, (size_t)(results->offset + filled));
    fy_flatten_scalar(&binding, slot->number, initial ? initial : unused);
    return fy_ufunc_finish_launch(self, self->loop->general, FY_MAX(blocks, 1), FY_FOLD_THREADS,
                                  stream);
}

static ferry_status fold_piece(fy_application *self, fy_piece *piece, void *argument)
{
    folding *state = argument;
    const fy_joint_plan *plan = &piece->plan;
    const fy_storage *storage = piece->storages[0];
    const vector source = {storage->memory, storage->offset + plan->offsets[0],
                           fy_joint_plan_size(plan),
                           plan->rank ? plan->axes[0].strides[0] / fy_operand_unit(self, 0) : 0};
    int64_t blocks = FY_MIN(fy_divide_up(source.count, BLOCK_ITEMS), state->most_blocks);
    FERRY_TRY(launch(self, state, source, blocks, piece->stream));
    state->count += blocks;
    return FERRY_OK;
}

ferry_status fy_reducer_fold(fy_application *self, const unsigned char *initial,
                             const fy_storage *target)
{
    folding state = {.initial = initial, .target = target};
    int64_t count = fy_joint_plan_size(&self->whole.plan);
    if (count == 0)
        return launch(self, &state, (vector){0}, 0, self->stream);
    int64_t pieces = fy_ufunc_divide(self);
    if (pieces == 1 && count <= ALONE_ITEMS)
        return fy_ufunc_run_pieces(self, fold_piece, &state);

    state.most_blocks = pieces == 1 ? MOST_BLOCKS : CHUNK_BLOCKS;
    FERRY_AUTO ferry_memory *partials = NULL;
    size_t size = (size_t)(pieces * state.most_blocks) * self->loop->slots->dtype->itemsize;
    FERRY_TRY(ferry_memalloc_async(self->context, size, 0, self->stream, &partials));
    state.partials.memory = partials;
    FERRY_TRY(fy_ufunc_run_pieces(self, fold_piece, &state));
    return launch(self, &state, (vector){partials, 0, state.count, 1}, 0, self->stream);
}
