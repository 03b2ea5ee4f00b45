/* A scenario of recording a graph and replaying it. */
#include "tests/faults/sweep.h"

static const char *export_path;

static void find_export(void)
{
    export_path = test_source_path("tests/numba/exports/arguments.ferry");
}

static void do_nothing(ferry_stream *stream, ferry_status status, void *argument)
{
    (void)stream, (void)status, (void)argument;
}

/* A kernel that fails as it runs is reported by the wait, so the two are one step. */
static ferry_status replay(const ferry_graph *graph, ferry_stream *stream)
{
    FERRY_TRY(ferry_graph_launch(graph, stream));
    return ferry_synchronize();
}

SCENARIO(graphs, .prepare = find_export)
{
    FERRY_AUTO ferry_kernel *add = NULL;
    FERRY_AUTO ferry_stream *stream = NULL;
    FERRY_AUTO ferry_stream *side = NULL;
    FERRY_AUTO ferry_array *temporary = NULL;
    FERRY_AUTO ferry_array *result = NULL;
    FERRY_AUTO ferry_graph *graph = NULL;
    int32_t got[2] = {0};
    STEP(ferry_kernel_load(export_path, "add_to_any", NULL, &add));
    STEP(ferry_stream_create(NULL, 0, &stream));
    STEP(ferry_stream_create(NULL, 0, &side));
    STEP(ferry_device_array(FERRY_SHAPE(1, 2), ferry_int32, NULL, 0, NULL, &result));
    STEP(ferry_graph_begin(stream));
    STEP(ferry_device_ones(FERRY_SHAPE(1, 2), ferry_int32, stream, &temporary));
    STEP(FERRY_CALL(add, FERRY_GRID(1, FERRY_DIM(1, 2), .stream = stream), temporary, 1));
    STEP(ferry_stream_wait(side, stream));
    STEP(ferry_copy_to_device(result, temporary, side));
    STEP(ferry_stream_add_callback(side, do_nothing, NULL));
    STEP(ferry_graph_end(stream, &graph));
    STEP(ferry_graph_set_argument(graph, 0, 1, FERRY_VALUE(6)));
    STEP(replay(graph, stream));
    STEP(ferry_download(result, got, sizeof got, NULL));
    EXPECT(got[0] == 7 && got[1] == 7);
    return FERRY_OK;
}
