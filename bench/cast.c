#include "bench/cast.h"

#include <string.h>

void call_cast(void *state)
{
    cast *self = state;
    MUST(ferry_array_assign(self->dst, self->src, self->stream));
}

timing time_briefly(const contender *who, schedule plan)
{
    double samples[MAX_SAMPLES];
    if (who->raw)
        driver_enter();
    for (int i = -plan.warm_ups; i < plan.samples; i++) {
        double start = microseconds();
        for (int call = 0; call < plan.calls; call++)
            who->call(who->state);
        if (who->drain)
            who->drain(who->state);
        samples[i < 0 ? 0 : i] = (microseconds() - start) / plan.calls;
    }
    if (who->raw)
        driver_leave();
    return summarize(samples, (size_t)plan.samples);
}

static ferry_array *dense_array(const ferry_memory *memory, const char *type, int ndim,
                                const int64_t *shape)
{
    FERRY_AUTO ferry_dtype *dtype = NULL;
    ferry_array *array;
    MUST(ferry_dtype_parse(type, &dtype));
    MUST(ferry_array_from_memory(memory, 0, dtype, ndim, shape, NULL, 0, NULL, &array));
    return array;
}

ferry_array *cast_source(const cast_workload *work, const ferry_memory *memory)
{
    int ndim = 0, axes[CAST_RANK];
    for (; ndim < CAST_RANK && work->shape[ndim]; ndim++)
        axes[ndim] = work->axes ? work->axes[ndim] - '0' : ndim;
    FERRY_AUTO ferry_array *whole = dense_array(memory, work->from, ndim, work->shape);
    FERRY_AUTO ferry_array *part = NULL;
    ferry_array *turned;
    MUST(ferry_array_index(whole, work->index ? work->index : "...", &part));
    MUST(ferry_array_transpose(part, ndim, axes, &turned));
    return turned;
}

cast cast_of(const cast_workload *work, const ferry_memory *to, const ferry_memory *from)
{
    ferry_array *src = cast_source(work, from);
    return (cast){dense_array(to, work->to, ferry_array_ndim(src), ferry_array_shape(src)), src,
                  NULL};
}

void cast_close(cast *self)
{
    ferry_release(self->dst);
    ferry_release(self->src);
    ferry_release(self->stream);
}

void check_cast(const char *id, const ferry_array *dst, const ferry_array *src)
{
    const char *sample = ferry_array_ndim(src) == 1 ? "::-251" : "..., ::-13, ::-17";
    FERRY_AUTO ferry_array *some_dst = NULL, *some_src = NULL, *expected = NULL, *dense = NULL,
                           *got = NULL;
    MUST(ferry_array_index(dst, sample, &some_dst));
    MUST(ferry_array_index(src, sample, &some_src));
    MUST(ferry_array_astype(some_src, ferry_array_dtype(dst), FERRY_ORDER_C, NULL, &expected));
    MUST(ferry_array_copy(some_dst, FERRY_ORDER_C, NULL, &dense));
    MUST(ferry_to_host(dense, NULL, &got));
    if (memcmp(ferry_array_data(got), ferry_array_data(expected), ferry_array_nbytes(got)) != 0)
        die("%s: an element is wrong", id);
}

static void describe_list(FILE *text, const char *name, const int64_t *values, int count)
{
    fprintf(text, "\"%s\": [", name);
    for (int i = 0; i < count; i++)
        fprintf(text, "%s%lld", i ? ", " : "", (long long)values[i]);
    fputc(']', text);
}

static void describe_side(FILE *text, const char *name, const char *type, const ferry_array *array)
{
    fprintf(text, "\"%s\": {\"dtype\": \"%s\", \"offset\": %zu, ", name, type,
            ferry_array_offset(array));
    describe_list(text, "strides", ferry_array_strides(array), ferry_array_ndim(array));
    fputs("}, ", text);
}

void race_peers_at_cast(row *result, const char *members, const cast_workload *work,
                        const cast *state, schedule plan)
{
    char operands[512];
    FILE *text = fmemopen(operands, sizeof operands, "w");
    if (!text)
        die("no memory");
    describe_side(text, "dst", work->to, state->dst);
    describe_side(text, "src", work->from, state->src);
    describe_list(text, "shape", ferry_array_shape(state->dst), ferry_array_ndim(state->dst));
    fclose(text);
    peers_race(result, "%s, %s, \"warm_ups\": %d, \"samples\": %d, \"calls\": %d", members,
               operands, plan.warm_ups, plan.samples, plan.calls);
}
