/* Runs one copy_workload. */
#include "bench/copies.h"

typedef struct copy_state {
    ferry_array *dst, *src;
    ferry_stream *stream;
} copy_state;

static void call_copy_to_device(void *state)
{
    copy_state *self = state;
    MUST(ferry_copy_to_device(self->dst, self->src, self->stream));
}

static void call_copy_to_host(void *state)
{
    copy_state *self = state;
    MUST(ferry_copy_to_host(self->src, self->dst, NULL));
}

static void call_to_host(void *state)
{
    copy_state *self = state;
    ferry_clear(&self->dst);
    MUST(ferry_to_host(self->src, NULL, &self->dst));
}

static void replace(ferry_array **array, ferry_array *view)
{
    ferry_release(*array);
    *array = view;
}

static ferry_array *lay_out(const operand *spec, const ferry_memory *memory,
                            const ferry_dtype *dtype, const ferry_array *other)
{
    int ndim = 0, axes[MAX_RANK];
    while (ndim < MAX_RANK && spec->shape[ndim])
        ndim++;
    ferry_array *array, *view;
    MUST(ferry_array_from_memory(memory, spec->offset, dtype, ndim ? ndim : ferry_array_ndim(other),
                                 ndim ? spec->shape : ferry_array_shape(other), NULL, 0, NULL,
                                 &array));
    if (spec->index) {
        MUST(ferry_array_index(array, spec->index, &view));
        replace(&array, view);
    }
    if (spec->field) {
        MUST(ferry_array_field(array, spec->field, &view));
        replace(&array, view);
    }
    if (spec->axes) {
        for (int i = 0; i < ndim; i++)
            axes[i] = spec->axes[i] - '0';
        MUST(ferry_array_transpose(array, ndim, axes, &view));
        replace(&array, view);
    }
    return array;
}

static copy_state lay_out_both(const copy_workload *workload)
{
    FERRY_AUTO ferry_dtype *dtype = NULL;
    MUST(ferry_dtype_parse(workload->dtype, &dtype));
    const operand *dst = &workload->dst, *src = &workload->src;
    ferry_memory *to = destination_buffer(dst->where == FRESH ? PAGEABLE : dst->where);
    ferry_memory *from = source_buffer(src->where);

    copy_state state = {0};
    if (src->shape[0]) {
        state.src = lay_out(src, from, dtype, NULL);
        state.dst = lay_out(dst, to, ferry_array_dtype(state.src), state.src);
    } else {
        state.dst = lay_out(dst, to, dtype, NULL);
        state.src = lay_out(src, from, dtype, state.dst);
    }
    return state;
}

static void describe_list(FILE *text, const char *name, const int64_t *values, int count)
{
    fprintf(text, ", \"%s\": [", name);
    for (int i = 0; i < count; i++)
        fprintf(text, "%s%lld", i ? ", " : "", (long long)values[i]);
    fputc(']', text);
}

static void describe(FILE *text, const char *name, place where, const ferry_array *array)
{
    static const char *const places[] = {"device", "pageable", "pinned", "fresh"};
    fprintf(text, ", \"%s\": {\"place\": \"%s\", \"offset\": %zu, \"item\": %zu", name,
            places[where], ferry_array_offset(array),
            ferry_dtype_itemsize(ferry_array_dtype(array)));
    describe_list(text, "shape", ferry_array_shape(array), ferry_array_ndim(array));
    describe_list(text, "strides", ferry_array_strides(array), ferry_array_ndim(array));
    fputc('}', text);
}

static void race_peers(row *result, const copy_workload *workload, const copy_state *state,
                       bool one_of_many)
{
    char operands[1024];
    FILE *text = fmemopen(operands, sizeof operands, "w");
    if (!text)
        die("no memory");
    describe(text, "dst", workload->dst.where, state->dst);
    describe(text, "src", workload->src.where, state->src);
    fclose(text);
    peers_race(result, "\"work\": \"copy\", \"brief\": %s%s", one_of_many ? "true" : "false",
               operands);
}

/* As many bytes moved densely: on the device, from or to pinned memory, and by the plain call. */
static size_t add_limits(const copy_workload *workload, const copy_state *state, raw_copy *copies,
                         contender *limits)
{
    place to = workload->dst.where, from = workload->src.where;
    size_t bytes = ferry_array_nbytes(state->src), count = 0;
    if (to == FRESH)
        return 0;
    copies[0] = copies[1] = (raw_copy){address_of(ferry_array_memory(state->dst)),
                                       address_of(ferry_array_memory(state->src)), bytes};
    if (to == from) {
        limits[0] = (contender){"copy", raw_copy_on_device, raw_drain, copies, true};
        return 1;
    }

    void (*call)(void *) = to == ON_DEVICE ? raw_upload : raw_download;
    if (ferry_array_is_c_contiguous(state->dst) && ferry_array_is_c_contiguous(state->src))
        limits[count++] = (contender){"raw", call, NULL, &copies[0], true};
    if (to == PAGEABLE)
        copies[1].dst = address_of(destination_buffer(PINNED));
    if (from == PAGEABLE)
        copies[1].src = address_of(source_buffer(PINNED));
    if (to == PAGEABLE || from == PAGEABLE)
        limits[count++] = (contender){"pinned", call, NULL, &copies[1], true};
    return count;
}

row race_copy(const copy_workload *workload, bool one_of_many)
{
    copy_state state = lay_out_both(workload);
    row result = row_start(workload->id, ferry_array_nbytes(state.src), "%s", workload->title);

    place to = workload->dst.where;
    contender contenders[3] = {{"ferry", call_copy_to_device, NULL, &state, false}};
    if (to != ON_DEVICE) {
        contenders[0].call = to == FRESH ? call_to_host : call_copy_to_host;
    } else if (workload->src.where == ON_DEVICE) {
        MUST(ferry_stream_create(NULL, 0, &state.stream));
        contenders[0].drain = drain_device;
    }

    /* Checked first, since the limits write over the destination. */
    contenders[0].call(&state);
    drain_device(NULL);
    check_copy(workload->id, state.dst, state.src);

    raw_copy copies[2];
    size_t limits = on_gpu() ? add_limits(workload, &state, copies, contenders + 1) : 0;
    if (to == PINNED || workload->src.where == PINNED)
        race_closely(&result, contenders, 1 + limits);
    else
        race(&result, contenders, 1 + limits, one_of_many ? 0 : on_gpu() ? 0.12 : 0.6);
    race_peers(&result, workload, &state, one_of_many);

    ferry_release(state.dst);
    ferry_release(state.src);
    ferry_release(state.stream);
    return result;
}
