/* An HSA-style pipeline: each batch is uploaded, scaled and downloaded on a stream of its own. */
#include <assert.h>
#include <ferry/hsa.h>
#include <stdio.h>

enum {
    BATCHES = 4,
    ITEMS = 4096
};

/* Queues one batch, and lowers `pending` once it is back. The queued work keeps what it needs. */
static ferry_status submit(const ferry_kernel *scale, const ferry_array *all, int index,
                           ferry_hsa_signal *pending)
{
    FERRY_AUTO ferry_stream *stream = NULL;
    FERRY_AUTO ferry_array *batch = NULL, *d_batch = NULL;
    FERRY_TRY(ferry_hsa_stream(NULL, &stream));
    FERRY_TRY(ferry_array_split(all, ITEMS, index, &batch));
    FERRY_TRY(ferry_hsa_device_array_like(batch, &d_batch));
    FERRY_TRY(ferry_hsa_copy_to_device(d_batch, batch, stream, NULL));
    FERRY_TRY(FERRY_HSA_CALL(scale, FERRY_GRID(ITEMS, 64, .stream = stream), d_batch, index + 1));
    FERRY_TRY(ferry_hsa_copy_to_host(d_batch, batch, stream));
    return ferry_hsa_stream_add_signal(stream, pending);
}

static ferry_status run(void)
{
    FERRY_AUTO ferry_kernel *scale = NULL;
    FERRY_AUTO ferry_array *all = NULL;
    FERRY_AUTO ferry_hsa_signal *pending = NULL;
    FERRY_TRY(ferry_kernel_load("examples/hsa_pipeline.ferry", "scale", NULL, &scale));
    FERRY_TRY(ferry_hsa_coarsegrain_array(FERRY_SHAPE((int64_t)BATCHES * ITEMS), ferry_float32,
                                          NULL, 0, &all));
    FERRY_TRY(ferry_hsa_create_signal(BATCHES, &pending));
    float *values = ferry_array_data(all);
    for (int i = 0; i < BATCHES * ITEMS; i++)
        values[i] = (float)i;

    for (int index = 0; index < BATCHES; index++)
        FERRY_TRY(submit(scale, all, index, pending));
    FERRY_TRY(ferry_hsa_implicit_sync());

    int64_t left;
    FERRY_TRY(ferry_hsa_signal_load(pending, &left));
    assert(left == 0);
    for (int i = 0; i < BATCHES * ITEMS; i++)
        assert((int)values[i] == i * (i / ITEMS + 1));
    printf("%d batches of %d items were scaled\n", BATCHES, ITEMS);
    return FERRY_OK;
}

int main(void)
{
    return ferry_report(run());
}
