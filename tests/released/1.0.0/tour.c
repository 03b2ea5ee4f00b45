/* Uses each part of the API as release 1.0.0 had it. `tour save DIR` writes the files that
 * `tour DIR` reads. */
#include <ferry.h>
#include <stdio.h>
#include <string.h>

#include "kernels.h"

#define EXPECT(condition)                                       \
    if (!(condition)) {                                         \
        fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
        return FERRY_RUNTIME_ERROR;                             \
    }

static const char *folder;

static const char *path_of(const char *name)
{
    static char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static ferry_status keep(bool save, const char *name, const ferry_array *array)
{
    if (save)
        return ferry_npy_save(path_of(name), array);
    FERRY_AUTO ferry_array *loaded = NULL;
    bool equal = false;
    FERRY_TRY(ferry_npy_load(path_of(name), &loaded));
    FERRY_TRY(ferry_array_equal(loaded, array, &equal));
    EXPECT(equal && ferry_dtype_equal(ferry_array_dtype(loaded), ferry_array_dtype(array)));
    return FERRY_OK;
}

static ferry_status driver_layer(void)
{
    FERRY_AUTO ferry_stream *stream = NULL;
    FERRY_AUTO ferry_event *event = NULL;
    FERRY_AUTO ferry_memory *device = NULL, *copy = NULL, *pinned = NULL;
    FERRY_TRY(ferry_stream_create(NULL, FERRY_STREAM_NON_BLOCKING, &stream));
    FERRY_TRY(ferry_event_create(NULL, FERRY_EVENT_NO_TIMING, &event));
    FERRY_TRY(ferry_memalloc(NULL, 8, &device));
    FERRY_TRY(ferry_memalloc_async(NULL, 8, 0, stream, &copy));
    FERRY_TRY(ferry_memhostalloc(NULL, 8, FERRY_HOST_MAPPED, &pinned));
    FERRY_TRY(ferry_host_to_device(device, "abcdefg", 8, stream));
    FERRY_TRY(ferry_device_to_device(copy, device, 8, stream));
    FERRY_TRY(ferry_device_memset(copy, '-', 3, stream));
    FERRY_TRY(ferry_device_to_host(ferry_host_pointer(pinned), copy, 8, stream));
    FERRY_TRY(ferry_event_record(event, stream));
    FERRY_TRY(ferry_event_synchronize(event));
    EXPECT(strcmp(ferry_host_pointer(pinned), "---defg") == 0);
    EXPECT(ferry_device_memset(copy, 0, 9, NULL) == FERRY_VALUE_ERROR);

    size_t pooled = 0, pooled_on_host = 0;
    ferry_clear(&device);
    FERRY_TRY(ferry_trim(NULL));
    return ferry_get_pool_info(NULL, &pooled, &pooled_on_host);
}

static ferry_status kernels_and_files(bool save)
{
    FERRY_AUTO ferry_array *x = NULL, *y = NULL, *table = NULL, *transposed = NULL;
    FERRY_AUTO ferry_array *two = NULL;
    FERRY_TRY(ferry_upload(&(float){2}, ferry_float32, 0, NULL, NULL, &two));
    FERRY_TRY(keep(save, "two.npy", two));
    FERRY_TRY(ferry_arange(0, 4, 1, ferry_float32, &x));
    FERRY_TRY(ferry_to_device(x, NULL, &y));
    FERRY_TRY(kernels_saxpy(FERRY_FORALL(4), 2, x, y));
    FERRY_TRY(keep(save, "x.npy", x));
    FERRY_TRY(keep(save, "tripled.npy", y));

    int32_t numbers[2][3] = {{10, 20, 30}, {40, 50, 60}}, got[3][2];
    FERRY_TRY(ferry_upload(numbers, ferry_int32, FERRY_SHAPE(2, 3), NULL, &table));
    FERRY_TRY(ferry_array_transpose(table, 0, NULL, &transposed));
    FERRY_TRY(kernels_divide(FERRY_GRID(1, FERRY_DIM(3, 2)), transposed, 10));
    FERRY_TRY(ferry_download(transposed, got, sizeof got, NULL));
    EXPECT(got[0][1] == 4 && got[2][0] == 3);
    FERRY_TRY(keep(save, "fortran.npy", transposed));
    EXPECT(kernels_divide(FERRY_GRID(1, 1), table, 0) == FERRY_KERNEL_RUNTIME_ERROR);
    EXPECT(strstr(ferry_last_error(), "nothing to divide by"));
    kernels_unload();
    return FERRY_OK;
}

static ferry_status records(bool save)
{
    FERRY_AUTO ferry_dtype *dtype = NULL;
    FERRY_AUTO ferry_array *rows = NULL;
    FERRY_TRY(ferry_dtype_parse("[('id', '<i2'), ('at', '<f8', (2,)), ('tag', 'S3')]", &dtype));
    FERRY_TRY(ferry_zeros(FERRY_SHAPE(2), dtype, &rows));
    memcpy((char *)ferry_array_data(rows) + 18, "one", 3);
    return keep(save, "records.npy", rows);
}

int main(int argc, char **argv)
{
    bool save = argc == 3;
    folder = argv[argc - 1];
    if (driver_layer() == FERRY_OK && kernels_and_files(save) == FERRY_OK &&
        records(save) == FERRY_OK)
        return 0;
    fprintf(stderr, "%s\n", ferry_last_error());
    return 1;
}
