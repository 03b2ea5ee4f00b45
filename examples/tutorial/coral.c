/* The port of coral.py: ./coral SIZE ROUNDS */
#include <ferry.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels.h"

#define STEPS 20 /* in each round */

static ferry_status grow(ferry_launch_config grid, ferry_array *a, int rounds)
{
    FERRY_AUTO ferry_array *b = NULL;
    FERRY_TRY(ferry_device_array_like(a, NULL, &b));
    for (int i = 0; i < rounds * STEPS / 2; i++) {
        FERRY_TRY(kernels_react(grid, a, b, 0.055, 0.062));
        FERRY_TRY(kernels_react(grid, b, a, 0.055, 0.062));
    }
    return FERRY_OK;
}

static ferry_status save(const ferry_array *image, int n)
{
    FERRY_AUTO ferry_array *pixels = NULL;
    FERRY_TRY(ferry_to_host(image, NULL, &pixels));
    FILE *file = fopen("c.ppm", "wb");
    bool written = file && fprintf(file, "P6 %d %d 255\n", n, n) > 0 &&
                   fwrite(ferry_array_data(pixels), ferry_array_nbytes(pixels), 1, file) == 1;
    if (!file || fclose(file) != 0 || !written)
        return ferry_set_error(FERRY_OS_ERROR, "cannot write c.ppm");
    return FERRY_OK;
}

static ferry_status run(int n, int rounds)
{
    FERRY_AUTO ferry_array *start = NULL, *a = NULL, *v = NULL, *peak = NULL, *image = NULL;
    FERRY_TRY(ferry_zeros(FERRY_SHAPE(2, n, n), ferry_float32, &start));
    FERRY_TRY(ferry_array_setslice(start, FERRY_TEXT_KEY("0"), FERRY_VALUE(1), NULL));
    FERRY_TRY(ferry_array_setslice(start,
                                   FERRY_TEXT_KEY("1, {}:{}, {}:{}", n / 4, n / 2, n / 3, n / 2),
                                   FERRY_VALUE(0.25), NULL));
    int tile = 16, blocks = (n + tile - 1) / tile;
    ferry_launch_config grid = FERRY_GRID(FERRY_DIM(blocks, blocks), FERRY_DIM(tile, tile));

    FERRY_TRY(ferry_to_device(start, NULL, &a));
    FERRY_TRY(grow(grid, a, rounds));

    FERRY_TRY(ferry_device_zeros(FERRY_SHAPE(1), ferry_float32, NULL, &peak));
    FERRY_TRY(ferry_device_array(FERRY_SHAPE(n, n, 3), ferry_uint8, NULL, 0, NULL, &image));
    FERRY_TRY(ferry_array_index(a, "1", &v));
    FERRY_TRY(kernels_find_peak(grid, v, peak));
    FERRY_TRY(kernels_paint(grid, v, peak, image));
    return save(image, n);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return ferry_report(ferry_set_error(FERRY_VALUE_ERROR, "usage: coral SIZE ROUNDS"));
    ferry_status status = run((int)strtol(argv[1], NULL, 10), (int)strtol(argv[2], NULL, 10));
    kernels_unload();
    return ferry_report(status);
}
