/* Loading a .npy file, into host or device memory. */
#include <fcntl.h>

#include <ferry/npy.h>

#include "array/array.h"
#include "array/file/input.h"
#include "base/arithmetic.h"
#include "base/file.h"

enum {
    STAGED_BYTES = 160 << 10, /* less than this is not worth a staging ring */
    BUFFER_BYTES = 4 << 20
};

static ferry_status load(const char *path, ferry_array **out)
{
    FY_AUTO_CLOSE int file = fy_file_open(path, O_RDONLY);
    fy_input input;
    FERRY_TRY(fy_input_from_file(file, &input));
    return fy_input_read_array(&input, out);
}

ferry_status ferry_npy_load(const char *path, ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(path);
    FY_REQUIRE(out);
    return fy_name_file(load(path, out), "load", path);
}

static ferry_status upload_through_buffer(const fy_input *input, const fy_npy_header *header,
                                          const ferry_memory *dst, ferry_stream *stream)
{
    size_t piece = FY_MIN(fy_round_up(BUFFER_BYTES, fy_npy_grain(header)), header->size);
    FY_AUTO_FREE char *buffer = fy_malloc(piece);
    if (!buffer)
        return FERRY_MEMORY_ERROR;
    for (size_t done = 0; done < header->size; done += piece) {
        size_t size = FY_MIN(piece, header->size - done);
        FERRY_TRY(fy_input_read_data(input, header, done, buffer, size));
        FERRY_TRY(fy_transfer_copy(&(fy_operand){.memory = dst, .offset = (int64_t)done},
                                   &(fy_operand){.host = buffer}, 0, NULL, (int64_t)size, stream));
    }
    return FERRY_OK;
}

/* A pipe may stall for ever, so it must not hold a staging ring that other threads wait for. */
static ferry_status upload(const fy_input *input, const fy_npy_header *header,
                           const ferry_memory *dst, ferry_stream *stream)
{
    if (!fy_input_is_regular(input) || header->size < STAGED_BYTES ||
        fy_npy_grain(header) > FY_MAX_UPLOAD_GRAIN)
        return upload_through_buffer(input, header, dst, stream);
    fy_file_part part = fy_input_data_part(input, header);
    return fy_transfer_upload(dst, &part, stream);
}

static ferry_status load_to_device(const char *path, ferry_stream *stream, ferry_array **out)
{
    FY_AUTO_CLOSE int file = fy_file_open(path, O_RDONLY);
    FY_AUTO_HEADER fy_npy_header header = {0};
    FERRY_AUTO ferry_array *array = NULL;
    fy_input input;
    FERRY_TRY(fy_input_from_file(file, &input));
    FERRY_TRY(fy_input_read_header(&input, &header));
    FERRY_TRY(ferry_device_array(header.layout.ndim, header.layout.shape, header.dtype, NULL,
                                 header.order, stream, &array));
    FERRY_TRY(upload(&input, &header, array->storage.memory, stream));
    *out = ferry_retain(array);
    return FERRY_OK;
}

ferry_status ferry_npy_load_to_device(const char *path, ferry_stream *stream, ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(path);
    FY_OPTIONAL_STREAM(stream);
    FY_REQUIRE(out);
    return fy_name_file(load_to_device(path, stream, out), "load", path);
}
