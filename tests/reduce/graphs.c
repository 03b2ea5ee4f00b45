/* Reductions that are recorded in a graph. */
#include "tests/reduce/cases.h"

enum {
    SLICED = 1 << 16 /* elements, whose sum needs scratch memory and a second kernel */
};

static ferry_array *sum_of(const ferry_array *array, ferry_stream *stream)
{
    return ARRAY(ferry_array_sum, array, 0, NULL, 0, stream);
}

KEEPING_TEST_LOOP(each_replay_reduces_what_the_source_holds_by_then, 2)
{
    ferry_stream *stream = _i ? new_stream(0) : NULL;
    ferry_array *source = ARRAY(ferry_device_zeros, FERRY_SHAPE(SLICED / 2, 2), ferry_int32, NULL);
    FERRY_AUTO ferry_graph *graph = NULL;
    CK_OK(ferry_graph_begin(stream));
    ferry_array *columns = ARRAY(ferry_array_sum, source, FERRY_AXES(0), 0, stream);
    ferry_array *total = sum_of(columns, stream);
    ferry_array *place = ARRAY(ferry_array_argmax, source, 0, NULL, 0, stream);
    ferry_array *of_none = ARRAY(ferry_array_prod, sliced(source, ":0"), 0, NULL, 0, stream);
    CK_OK(ferry_graph_end(stream, &graph));

    CK_OK(ferry_array_set(source, FERRY_AT(5, 1), FERRY_VALUE(3), NULL));
    CK_OK(ferry_graph_launch(graph, stream));
    CK_TEXT(columns, "[0, 3]");
    CK_TEXT(place, "11");
    CK_OK(ferry_array_set(source, FERRY_AT(-1, 0), FERRY_VALUE(4), NULL));
    CK_OK(ferry_array_fill(of_none, FERRY_VALUE(9), NULL));
    CK_OK(ferry_graph_launch(graph, stream));
    CK_TEXT(columns, "[4, 3]");
    CK_TEXT(total, "7");
    CK_TEXT(place, "65534");
    CK_TEXT(of_none, "1");
}

/* Had the scratch memory gone back to the pool, one of the new arrays would be given it. */
KEEPING_TEST(a_graph_keeps_its_source_and_its_scratch_memory)
{
    ferry_stream *stream = new_stream(0);
    FERRY_AUTO ferry_array *source = NULL;
    FERRY_AUTO ferry_graph *graph = NULL;
    CK_OK(ferry_device_ones(FERRY_SHAPE(SLICED), ferry_int64, NULL, &source));
    CK_OK(ferry_graph_begin(stream));
    ferry_array *total = sum_of(source, stream);
    CK_OK(ferry_graph_end(stream, &graph));
    ferry_clear(&source);

    ferry_array *bystanders[17];
    for (int i = 0; i < 17; i++)
        bystanders[i] = ARRAY(ferry_device_zeros, FERRY_SHAPE(1 << i), ferry_int64, stream);
    CK_OK(ferry_graph_launch(graph, stream));
    CK_TEXT(total, "65536");
    for (int i = 0; i < 17; i++)
        CK_TEXT(ARRAY(ferry_array_any, bystanders[i], 0, NULL, 0, stream), "False");
}

KEEPING_TEST_LOOP(a_reduction_that_would_wait_is_refused_and_the_recording_goes_on, 2)
{
    ferry_stream *stream = _i ? new_stream(0) : NULL;
    ferry_array *host = counting(ferry_int32, FERRY_SHAPE(SLICED)), *out = NULL;
    ferry_array *device = uploaded(host), *pinned = placed(host, FERRY_MEMORY_PINNED);
    FERRY_AUTO ferry_graph *graph = NULL;
    int64_t value = -1;
    CK_OK(ferry_graph_begin(stream));
    CK_FAILS(ferry_array_reduce(device, FERRY_REDUCE_SUM, stream, FERRY_INTO(value)),
             FERRY_RUNTIME_ERROR, "a reduction into a C variable cannot be replayed");
    CK_FAILS(ferry_array_sum(pinned, 0, NULL, 0, stream, &out), FERRY_RUNTIME_ERROR,
             "a reduction of a host array cannot be replayed");
    ck_assert_int_eq(value, -1);
    ck_assert_ptr_null(out);
    ferry_array *greatest = ARRAY(ferry_array_max, device, 0, NULL, 0, stream);
    CK_OK(ferry_graph_end(stream, &graph));
    CK_OK(ferry_graph_launch(graph, stream));
    CK_TEXT(greatest, "65535");
}
