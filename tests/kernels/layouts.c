/* Layouts that reach each of the library's kernels on a GPU, through the public API. */
#include <stdio.h>

#include "base/arithmetic.h"
#include "tests/kernels/cases.h"

static const ferry_dtype *dtype_of(const strided_case *self, const case_operand *operand)
{
    if (self->purpose == FY_TO_CAST)
        return case_dtype(operand->type);
    char spec[32];
    ferry_dtype *dtype;
    snprintf(spec, sizeof spec, "S%zu", operand->item);
    CK_OK(ferry_dtype_parse(spec, &dtype));
    return dtype;
}

static ferry_array *on_device(const strided_case *self, const case_operand *operand, bool mapped)
{
    FERRY_AUTO const ferry_dtype *dtype = dtype_of(self, operand);
    FERRY_AUTO ferry_memory *memory = NULL;
    ferry_array *array;
    CK_OK(mapped ? ferry_memhostalloc(NULL, operand->size, FERRY_HOST_MAPPED, &memory)
                 : ferry_memalloc(NULL, operand->size, &memory));
    CK_OK(ferry_host_to_device(memory, operand->bytes, operand->size, NULL));
    CK_OK(ferry_array_from_memory(memory, operand->first, dtype, self->rank, self->shape,
                                  operand->strides, 0, NULL, &array));
    return array;
}

static void run_case(int kernel, int number)
{
    int multiprocessors = 1;
    FERRY_AUTO ferry_device *device = NULL;
    CK_OK(ferry_get_current_device(&device));
    if (test_on_gpu())
        CK_OK(ferry_device_attribute(device, "MULTIPROCESSOR_COUNT", &multiprocessors));
    strided_case self = case_for_kernel(kernel, number, multiprocessors);
    FERRY_AUTO ferry_array *dst = on_device(&self, &self.dst, number % 8 == 1);
    FERRY_AUTO ferry_array *src = on_device(&self, &self.src, number % 8 == 2);
    ferry_value item = ferry_value_item(ferry_array_dtype(src), self.src.bytes + self.src.first);
    CK_OK(ferry_array_fill(dst, self.purpose == FY_TO_FILL ? item : FERRY_VALUE(src), NULL));
    CK_OK(ferry_device_to_host(self.dst.bytes, ferry_array_memory(dst), self.dst.size, NULL));
    case_check(&self, self.dst.bytes, number);
    case_free(&self);
}

TEST_LOOP(random_copies_and_fills_write_exactly_the_selected_bytes, FY_STRIDED_CAST_WALK)
{
    for (int number = 0; number < (test_on_real_gpu() ? 32 : 8); number++)
        run_case(_i, number);
}

TEST_LOOP(every_pair_of_types_is_cast_as_on_the_host, FY_STRIDED_KERNELS - FY_STRIDED_CAST_WALK)
{
    for (int number = 0; number < CASE_PAIRS; number++)
        run_case(FY_STRIDED_CAST_WALK + _i, number);
}

enum {
    LONG_SIDE = 65537, /* its square is above 2^32 */
    PERIOD = 251
};

/* Compares some rows, the last among them, with (row * down + column * across) % PERIOD. */
static void check_rows(const ferry_array *square, int64_t down, int64_t across)
{
    static unsigned char bytes[LONG_SIDE];
    for (int64_t row = 0; row < LONG_SIDE; row += 4096) {
        FERRY_AUTO ferry_array *view = NULL;
        CK_OK(ferry_array_getitem(square, FERRY_KEY(FERRY_INDEX(row)), &view));
        CK_OK(ferry_download(view, bytes, sizeof bytes, NULL));
        for (int64_t column = 0; column < LONG_SIDE; column++)
            if (bytes[column] != (row * down + column * across) % PERIOD)
                ck_abort_msg("[%lld, %lld] is %u", (long long)row, (long long)column,
                             bytes[column]);
    }
}

TEST(more_than_four_billion_elements_are_tiled_walked_and_filled)
{
    size_t free_bytes = 0, total_bytes;
    if (test_on_real_gpu())
        CK_OK(ferry_get_memory_info(NULL, &free_bytes, &total_bytes));
    if (free_bytes < 14 * FY_GIB)
        test_skip("needs a GPU with 14 GiB free");

    static unsigned char ramp[3 * LONG_SIDE];
    for (size_t i = 0; i < sizeof ramp; i++)
        ramp[i] = (unsigned char)(i % PERIOD);
    FERRY_AUTO ferry_array *line = NULL, *skewed = NULL, *dense = NULL, *turned = NULL,
                           *spread = NULL;
    CK_OK(ferry_upload(FERRY_C_ARRAY(ramp), NULL, &line));
    CK_OK(ferry_array_from_memory(ferry_array_memory(line), 0, ferry_uint8,
                                  FERRY_SHAPE(LONG_SIDE, LONG_SIDE), FERRY_STRIDES(2, 1), 0, NULL,
                                  &skewed));
    CK_OK(ferry_array_copy(skewed, FERRY_ORDER_C, NULL, &dense));
    CK_OK(ferry_array_copy(dense, FERRY_ORDER_F, NULL, &turned));
    check_rows(turned, 2, 1);
    ferry_clear(&turned);

    CK_OK(ferry_device_array(FERRY_SHAPE(LONG_SIDE, LONG_SIDE), ferry_uint8,
                             FERRY_STRIDES(2 * LONG_SIDE, 2), 0, NULL, &spread));
    CK_OK(ferry_copy_to_device(spread, dense, NULL));
    check_rows(spread, 2, 1);
    CK_OK(ferry_array_fill(spread, FERRY_VALUE(0), NULL));
    check_rows(spread, 0, 0);
}
