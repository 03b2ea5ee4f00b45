/* An image goes through pinned memory and a stream to the device, is averaged, and returns. */
#include <assert.h>
#include <ferry.h>
#include <math.h>
#include <stdio.h>

static void paint(ferry_array *image)
{
    uint8_t *pixels = ferry_array_data(image);
    for (int64_t i = 0; i < ferry_array_size(image); i++)
        pixels[i] = (uint8_t)(i * i % 251);
}

static ferry_status run(void)
{
    FERRY_AUTO ferry_kernel *mean = NULL;
    FERRY_AUTO ferry_stream *stream = NULL;
    FERRY_AUTO ferry_array *image = NULL, *back = NULL, *d_image = NULL, *d_mean = NULL;
    FERRY_TRY(ferry_kernel_load("examples/image_mean.ferry", "mean", NULL, &mean));
    FERRY_TRY(ferry_stream_create(NULL, 0, &stream));
    FERRY_TRY(ferry_pinned_array(FERRY_SHAPE(256, 256, 3), ferry_uint8, NULL, 0, &image));
    FERRY_TRY(ferry_pinned_array_like(image, &back));
    FERRY_TRY(ferry_device_zeros(FERRY_SHAPE(1), ferry_float64, stream, &d_mean));
    paint(image);

    /* None of these waits. The release takes effect once the stream has passed the download. */
    FERRY_TRY(ferry_to_device(image, stream, &d_image));
    FERRY_TRY(FERRY_CALL(mean, FERRY_GRID(FERRY_DIM(16, 16), FERRY_DIM(16, 16), .stream = stream),
                         d_image, d_mean));
    FERRY_TRY(ferry_copy_to_host(d_image, back, stream));
    ferry_clear(&d_image);

    double result, expected;
    bool same;
    FERRY_TRY(ferry_array_get(d_mean, FERRY_AT(0), stream, FERRY_INTO(result))); /* waits */
    FERRY_TRY(ferry_array_reduce(image, FERRY_REDUCE_MEAN, NULL, FERRY_INTO(expected)));
    FERRY_TRY(ferry_array_equal(image, back, &same));
    assert(same && fabs(result - expected) < 1e-9);
    printf("the image came back unchanged; its mean is %.4f\n", result);
    return FERRY_OK;
}

int main(void)
{
    return ferry_report(run());
}
