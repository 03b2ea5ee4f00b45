/* tour EXPORT: uses what release 1.1.0 added, with its generated header and its export. */
#include <ferry.h>
#include <stdio.h>

#include "kernels.h"

/* Each replay takes 1 from every element. */
static ferry_status count_down(ferry_array *x, int replays)
{
    FERRY_AUTO ferry_stream *stream = NULL;
    FERRY_AUTO ferry_graph *graph = NULL;
    FERRY_TRY(ferry_stream_create(NULL, 0, &stream));
    FERRY_TRY(ferry_graph_begin(stream));
    FERRY_TRY(kernels_subtract(FERRY_VALUE(x), FERRY_VALUE(1), stream, &x));
    FERRY_TRY(ferry_graph_end(stream, &graph));
    for (int i = 0; i < replays; i++)
        FERRY_TRY(ferry_graph_launch(graph, stream));
    return ferry_stream_synchronize(stream);
}

static ferry_status run(const char *path)
{
    const int32_t squares[] = {0, 1, 4, 9};
    FERRY_AUTO ferry_array *table = NULL, *x = NULL;
    FERRY_AUTO ferry_kernel *look_up = NULL, *total = NULL;
    FERRY_TRY(ferry_upload(squares, ferry_int32, FERRY_SHAPE(4), NULL, &table));
    FERRY_TRY(ferry_device_ones(FERRY_SHAPE(5), ferry_int32, NULL, &x));
    FERRY_TRY(ferry_array_setslice(x, FERRY_TEXT_KEY("{}:", 2), FERRY_VALUE(3), NULL));

    FERRY_TRY(ferry_kernel_load(path, "look_up", NULL, &look_up));
    FERRY_TRY(ferry_kernel_bind_array(look_up, "table", table));
    FERRY_TRY(FERRY_CALL(look_up, FERRY_FORALL(5), x));
    FERRY_TRY(count_down(x, 2));

    int sum = 0, least = 0;
    FERRY_TRY(ferry_kernel_load(path, "total", NULL, &total));
    FERRY_TRY(ferry_kernel_reduce(total, FERRY_VALUES(x), NULL, FERRY_INTO(sum)));
    FERRY_TRY(ferry_array_reduce(x, FERRY_REDUCE_MIN, NULL, FERRY_INTO(least)));
    printf("sum %d, least %d\n", sum, least);
    return FERRY_OK;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    ferry_status status = run(argv[1]);
    if (status != FERRY_OK)
        fprintf(stderr, "%s\n", ferry_last_error());
    kernels_unload();
    return status != FERRY_OK;
}
