/* Changing a recorded launch's numbers. */
#include "tests/graph/common.h"

TEST(a_change_holds_for_later_replays_only)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_stream *stream = recording_stream();
    add(array, 1, stream);
    CK_OK(ferry_array_assign(array, array, stream));
    add(array, 10, stream);
    FERRY_AUTO ferry_graph *graph = ended(stream);
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_graph_launch(graph, stream));
    CK_OK(ferry_graph_set_argument(graph, 1, 1, FERRY_VALUE(1000)));
    CK_OK(ferry_graph_launch(graph, stream));
    CK_OK(ferry_graph_set_argument(graph, 0, 1, FERRY_VALUE(100)));
    test_gate_open(gate);
    replay(graph, stream, 1);
    CK_HOLDS(array, int32_t, 2113, 2114, 2115, 2116);
}

TEST(numbers_are_converted_as_in_a_call)
{
    FERRY_AUTO ferry_kernel *reals = exported("arguments", "reals");
    FERRY_AUTO ferry_array *out = NULL;
    CK_OK(ferry_device_zeros(FERRY_SHAPE(5), ferry_complex128, NULL, &out));
    FERRY_AUTO ferry_stream *stream = recording_stream();
    CK_OK(FERRY_CALL(reals, FERRY_GRID(1, 1, .stream = stream), out, 0, 0, 0, 0, 0));
    FERRY_AUTO ferry_graph *graph = ended(stream);
    const ferry_value values[] = {FERRY_VALUE(0.5), FERRY_VALUE(2), FERRY_VALUE(0.1),
                                  ferry_value_complex(3, 4), ferry_value_complex(5, 6)};
    for (size_t i = 0; i < 5; i++)
        CK_OK(ferry_graph_set_argument(graph, 0, i + 1, values[i]));
    replay(graph, stream, 1);
    CK_HOLDS(out, double, 0.5, 0, 2, 0, 0.1, 0, 3, 4, 5, 6);
}

TEST(a_plain_kernels_parameters_give_the_width)
{
    FERRY_AUTO ferry_function *echo = test_function("echo");
    FERRY_AUTO ferry_memory *out = zeroed(32);
    FERRY_AUTO ferry_stream *stream = recording_stream();
    CK_OK(FERRY_LAUNCH(echo, FERRY_GRID(1, 1, .stream = stream), out, (char)0, (short)0, 0.0F, 0.0,
                       ferry_arg_bytes((int[3]){0}, 12), NULL));
    FERRY_AUTO ferry_graph *graph = ended(stream);
    CK_OK(ferry_graph_set_argument(graph, 0, 1, FERRY_VALUE(200)));
    CK_OK(ferry_graph_set_argument(graph, 0, 2, FERRY_VALUE(-2)));
    CK_OK(ferry_graph_set_argument(graph, 0, 3, FERRY_VALUE(1.5)));
    CK_OK(ferry_graph_set_argument(graph, 0, 4, FERRY_VALUE(0.1)));
    CK_OK(ferry_graph_set_argument(graph, 0, 5, ferry_value_bytes((int[]){7, 8, 9}, 12)));
    CK_FAILS(ferry_graph_set_argument(graph, 0, 1, FERRY_VALUE(256)), FERRY_OVERFLOW_ERROR, "256");
    CK_FAILS(ferry_graph_set_argument(graph, 0, 5, FERRY_VALUE(1)), FERRY_TYPE_ERROR, "12 bytes");
    CK_FAILS(ferry_graph_set_argument(graph, 0, 0, FERRY_VALUE(1)), FERRY_TYPE_ERROR, "pointer");
    CK_FAILS(ferry_graph_set_argument(graph, 0, 7, FERRY_VALUE(1)), FERRY_INDEX_ERROR, "takes 7");
    replay(graph, stream, 1);
    struct {
        uint8_t a;
        int16_t b;
        float c;
        double d;
        uint64_t pointer;
        int32_t last;
    } got;
    CK_OK(ferry_device_to_host(&got, out, sizeof got, NULL));
    ck_assert(got.a == 200 && got.b == -2 && got.c == 1.5F && got.d == 0.1 && got.last == 9);
}

TEST(a_refused_change_leaves_the_old_number)
{
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_stream *stream = recording_stream();
    add(array, 1, stream);
    FERRY_AUTO ferry_graph *graph = ended(stream);
    CK_FAILS(ferry_graph_set_argument(graph, 1, 1, FERRY_VALUE(5)), FERRY_INDEX_ERROR, "kernel 1");
    CK_FAILS(ferry_graph_set_argument(graph, 0, 2, FERRY_VALUE(5)), FERRY_INDEX_ERROR, "2");
    CK_FAILS(ferry_graph_set_argument(graph, 0, 0, FERRY_VALUE(array)), FERRY_TYPE_ERROR,
             "not a number");
    CK_FAILS(ferry_graph_set_argument(graph, 0, 1, FERRY_VALUE("5")), FERRY_TYPE_ERROR, "a string");
    CK_FAILS(ferry_graph_set_argument(graph, 0, 1, FERRY_VALUE(1LL << 40)), FERRY_OVERFLOW_ERROR,
             "argument 1");
    replay(graph, stream, 1);
    CK_HOLDS(array, int32_t, 2, 3, 4, 5);
}

TEST(a_launch_of_no_tasks_keeps_its_place_in_the_count)
{
    FERRY_AUTO ferry_kernel *kernel = exported("arguments", "add_to_any");
    FERRY_AUTO ferry_array *array = square();
    FERRY_AUTO ferry_array *empty = indexed(array, ":0");
    FERRY_AUTO ferry_stream *stream = recording_stream();
    CK_OK(FERRY_CALL(kernel, FERRY_FORALL(0, .stream = stream), empty, 1));
    add(array, 1, stream);
    FERRY_AUTO ferry_graph *graph = ended(stream);
    ck_assert_uint_eq(ferry_graph_kernel_count(graph), 2);
    CK_OK(ferry_graph_set_argument(graph, 0, 1, FERRY_VALUE(7)));
    CK_OK(ferry_graph_set_argument(graph, 1, 1, FERRY_VALUE(10)));
    replay(graph, stream, 1);
    CK_HOLDS(array, int32_t, 11, 12, 13, 14);
}
