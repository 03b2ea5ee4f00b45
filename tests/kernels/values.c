/* The values that casts give on the device, through the public API. */
#include "base/arithmetic.h"
#include "layout/dtype/convert.h"
#include "tests/kernels/cases.h"
#include "tests/layout/numbers.h"

enum {
    SIDE = 512,
    ITEMS = SIDE * SIDE /* enough for a tile on each multiprocessor of a large GPU */
};

static void check_cast(const ferry_array *src, unsigned order, fy_scalar to, const char *expected,
                       char *got)
{
    FERRY_AUTO ferry_array *dst = NULL;
    CK_OK(ferry_array_astype(src, case_dtype(to), order, NULL, &dst));
    CK_OK(ferry_download(dst, got, ferry_array_nbytes(dst), NULL));
    if (memcmp(got, expected, ferry_array_nbytes(dst)) != 0)
        ck_abort_msg("%s to %s differs", ferry_dtype_name(ferry_array_dtype(src)),
                     ferry_dtype_name(case_dtype(to)));
}

/* Dense, and into a transposed array. A source of two bytes starts with every value that it has. */
TEST_LOOP(many_hard_numbers_are_cast_to_the_same_bits_as_on_the_host, FY_SCALAR_COUNT)
{
    if (!test_on_real_gpu())
        test_skip("needs a GPU; the interpreter casts fewer of them");
    static char items[ITEMS * 16], expected[ITEMS * 16], got[ITEMS * 16];
    const fy_scalar from = (fy_scalar)_i;
    const int64_t size = fy_scalar_size(from);
    uint64_t state = test_seed();
    for (int64_t i = 0; i < ITEMS; i++) {
        draw_hard_number(&state, items + i * size, from);
        if (size == 2 && i <= UINT16_MAX)
            memcpy(items + i * size, &(uint16_t){(uint16_t)i}, 2);
    }
    FERRY_AUTO ferry_array *src = NULL;
    CK_OK(ferry_upload(items, case_dtype(from), FERRY_SHAPE(SIDE, SIDE), NULL, &src));

    for (fy_scalar to = 0; to < FY_SCALAR_COUNT; to++) {
        if (to == from)
            continue;
        for (int64_t i = 0; i < ITEMS; i++)
            cast_plainly(expected + i * fy_scalar_size(to), to, items + i * size, from);
        check_cast(src, FERRY_ORDER_C, to, expected, got);
        check_cast(src, FERRY_ORDER_F, to, expected, got);
    }
}
