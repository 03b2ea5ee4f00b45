/* `make demo [FILE=array.npy]`: sends an image to the device and back, and runs a Numba kernel on
 * it. It checks both results. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <ferry.h>

enum {
    HEIGHT = 768,
    WIDTH = 1024,
    ROUNDS = 5,
    TILE = 16,
    COLUMNS = 64 /* of the picture in text */
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The Mandelbrot set. */
static ferry_status draw_image(ferry_array **out)
{
    FERRY_TRY(ferry_host_array(FERRY_SHAPE(HEIGHT, WIDTH, 3), ferry_uint8, NULL, 0, out));
    uint8_t *pixel = ferry_array_data(*out);
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++, pixel += 3) {
            double real = 0;
            double imaginary = 0;
            int steps = 0;
            for (; steps < 31 && real * real + imaginary * imaginary < 4; steps++) {
                double next = real * real - imaginary * imaginary + 3.2 * x / WIDTH - 2.2;
                imaginary = 2 * real * imaginary + 2.4 * y / HEIGHT - 1.2;
                real = next;
            }
            pixel[0] = (uint8_t)(8 * steps);
            pixel[1] = (uint8_t)(steps * steps / 4);
            pixel[2] = (uint8_t)(100 + 5 * steps);
        }
    }
    return FERRY_OK;
}

static ferry_status print_setting(const char *name, const ferry_array *array)
{
    ferry_device *device = NULL;
    FERRY_TRY(ferry_get_current_device(&device));
    printf("device    %s, on the %s back end\n", ferry_device_name(device), ferry_backend_name());
    printf("array     %s, %s (", name, ferry_dtype_name(ferry_array_dtype(array)));
    for (int axis = 0; axis < ferry_array_ndim(array); axis++)
        printf("%s%" PRId64, axis > 0 ? ", " : "", ferry_array_shape(array)[axis]);
    printf("), %zu bytes\n", ferry_array_nbytes(array));
    return FERRY_OK;
}

static ferry_status time_copy(const char *label, ferry_array *dst, const ferry_array *src)
{
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        FERRY_TRY(ferry_is_cuda_ndarray(dst) ? ferry_copy_to_device(dst, src, NULL)
                                             : ferry_copy_to_host(src, dst, NULL));
        double seconds = now() - start;
        if (round == 0 || seconds < best)
            best = seconds;
    }
    printf("%-10s%.1f GB/s (%.3f ms, best of %d)\n", label,
           (double)ferry_array_nbytes(src) / best / 1e9, best * 1e3, ROUNDS);
    return FERRY_OK;
}

/* Both host arrays are dense in one order. Bytes are compared, because a NaN equals nothing. */
static ferry_status round_trip(const ferry_array *host, ferry_array *device, bool *right)
{
    FERRY_AUTO ferry_array *back = NULL;
    FERRY_TRY(ferry_host_array_like(host, &back));
    FERRY_TRY(time_copy("upload", device, host));
    FERRY_TRY(time_copy("download", back, device));
    size_t size = ferry_array_nbytes(host);
    *right = size == 0 || memcmp(ferry_array_data(host), ferry_array_data(back), size) == 0;
    printf("result    %s\n", *right ? "identical" : "DIFFERENT");
    return FERRY_OK;
}

static bool is_colour_image(const ferry_array *array)
{
    return ferry_dtype_equal(ferry_array_dtype(array), ferry_uint8) &&
           ferry_array_ndim(array) == 3 && ferry_array_size(array) > 0 &&
           (ferry_array_shape(array)[2] == 3 || ferry_array_shape(array)[2] == 4);
}

static bool is_brightness_of(const uint8_t *grey, const ferry_array *image)
{
    const int64_t *shape = ferry_array_shape(image);
    const int64_t *strides = ferry_array_strides(image);
    const uint8_t *data = ferry_array_data(image);
    for (int64_t y = 0; y < shape[0]; y++) {
        for (int64_t x = 0; x < shape[1]; x++) {
            const uint8_t *red = data + y * strides[0] + x * strides[1];
            if (*grey++ != (77 * red[0] + 150 * red[strides[2]] + 29 * red[2 * strides[2]]) >> 8)
                return false;
        }
    }
    return true;
}

static void print_picture(const uint8_t *grey, int64_t height, int64_t width)
{
    static const char shades[] = " .:-=+*#%@";
    int64_t step = ((width > height ? width : height) + COLUMNS - 1) / COLUMNS;
    for (int64_t y = 0; y < height; y += 2 * step) {
        printf("\n    ");
        for (int64_t x = 0; x < width; x += step)
            putchar(shades[grey[y * width + x] * (sizeof shades - 1) / 256]);
    }
    putchar('\n');
}

static ferry_status run_kernel(const char *path, const ferry_array *host, ferry_array *device,
                               bool *right)
{
    int64_t height = ferry_array_shape(host)[0];
    int64_t width = ferry_array_shape(host)[1];
    FERRY_AUTO ferry_kernel *brightness = NULL;
    FERRY_AUTO ferry_array *grey = NULL;
    FERRY_TRY(ferry_kernel_load(path, "brightness", NULL, &brightness));
    FERRY_TRY(ferry_zeros(FERRY_SHAPE(height, width), ferry_uint8, &grey));

    double start = now();
    ferry_dim3 blocks = FERRY_DIM((width + TILE - 1) / TILE, (height + TILE - 1) / TILE);
    FERRY_TRY(
        FERRY_CALL(brightness, FERRY_GRID(blocks, FERRY_DIM(TILE, TILE)), device, ferry_out(grey)));
    double seconds = now() - start;

    *right = is_brightness_of(ferry_array_data(grey), host);
    printf("kernel    brightness, compiled by Numba: %s (%.1f ms with its download)\n",
           *right ? "every pixel is right" : "WRONG", seconds * 1e3);
    print_picture(ferry_array_data(grey), height, width);
    return FERRY_OK;
}

static ferry_status demo(const char *kernel_path, const char *array_path, bool *right)
{
    FERRY_AUTO ferry_array *host = NULL;
    FERRY_AUTO ferry_array *device = NULL;
    if (array_path) {
        FERRY_TRY(ferry_npy_load_to_device(array_path, NULL, &device));
        FERRY_TRY(ferry_to_host(device, NULL, &host));
    } else {
        FERRY_TRY(draw_image(&host));
        FERRY_TRY(ferry_to_device(host, NULL, &device));
    }
    FERRY_TRY(print_setting(array_path ? array_path : "a drawn image", host));
    FERRY_TRY(round_trip(host, device, right));
    if (*right && is_colour_image(host))
        return run_kernel(kernel_path, host, device, right);
    puts("kernel    not run: it takes a uint8 image with 3 or 4 channels");
    return FERRY_OK;
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3) {
        fputs("usage: demo brightness.ferry [ARRAY.npy]\n", stderr);
        return 2;
    }
    bool right = false;
    if (demo(argv[1], argv[2], &right) != FERRY_OK) {
        fprintf(stderr, "%s\n", ferry_last_error());
        return EXIT_FAILURE;
    }
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
