/* What a loaded ufunc says of itself, and exports whose kernels are not what they claim. */
#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/file.h"
#include "tests/ufunc/support.h"

TEST(a_ufunc_lists_its_inputs_and_counts_its_results)
{
    FERRY_AUTO ferry_kernel *subtract = load_function("subtract", NULL);
    FERRY_AUTO ferry_kernel *running = load_function("running", NULL);
    FERRY_AUTO ferry_kernel *total = load_function("total", "float32");
    FERRY_AUTO ferry_function *function = NULL;
    ck_assert_str_eq(ferry_kernel_signature(subtract, 1), "int32, int32");
    ck_assert_ptr_null(ferry_kernel_signature(subtract, 5));
    CK_OK(ferry_kernel_get_function(subtract, 4, &function));
    CK_FAILS(ferry_kernel_get_function(subtract, 5, &function), FERRY_INDEX_ERROR, "it has 5");
    ck_assert_str_eq(ferry_kernel_signature(running, 0), "int32[:], int32");
    ck_assert_str_eq(ferry_kernel_signature(total, 0), "float32");
    ck_assert(ferry_kernel_result_count(running) == 2 && ferry_kernel_result_count(total) == 1);

    FERRY_AUTO ferry_kernel *plain = NULL;
    CK_FAILS(ferry_kernel_load(test_source_path(FUNCTIONS), "least", "int8, int8", &plain),
             FERRY_TYPE_ERROR, "compiled for (uint8, uint8), and not");
    CK_OK(ferry_kernel_load(test_source_path("tests/numba/recorded/saxpy/kernel.ptx"), NULL, NULL,
                            &plain));
    ck_assert(ferry_kernel_result_count(plain) == 0 && ferry_kernel_result_count(NULL) == 0);
    CK_FAILS(ferry_kernel_apply(plain, FERRY_VALUES(1), NULL, 0, NULL), FERRY_TYPE_ERROR,
             "needs a grid");
}

/* Each replacement is as long as what it replaces, so the file's own lengths still hold. */
static const struct {
    const char *name, *old, *new;
} damages[] = {
    {"matmul", "(m,n),(n,p)->(m,p)", "(m,n),(n,p)->(m,q)"},
    {"matmul", "(m,n),(n,p)->(m,p)", "(m,n),(n,p)->(m,p,"},
    {"matmul", "(m,n),(n,p)->(m,p)", "(m,n),(nnn)->(m,n)"},
    {"matmul", "(m,n),(n,p)->(m,p)", "(),(),(),()->(),()"},
    {"matmul", "4:core 18:", "4:fold 18:"},
    {"matmul", "4:core 18:", "4:what 18:"},
    {"choose", "20:bool, float32, uint8", "20:bool, float64, uint8"},
    {"subtract", "5:dense", "5:tense"},
    {"total", "(n),()->() 5:int64", "(n),()->() 5:int16"},
};

TEST_LOOP(a_damaged_ufunc_is_refused, FY_COUNT(damages))
{
    FY_AUTO_FREE char *image = NULL;
    size_t size = 0;
    CK_OK(fy_read_file(test_source_path(FUNCTIONS), 16 * FY_MIB, &image, &size));
    size_t length = strlen(damages[_i].old);
    int found = 0;
    for (char *at = image; (at = memmem(at, size - (size_t)(at - image), damages[_i].old, length));
         found++)
        at = mempcpy(at, damages[_i].new, length);
    ck_assert_int_gt(found, 0);
    ferry_kernel *kernel = NULL;
    CK_FAILS(ferry_kernel_load_image(image, size, damages[_i].name, NULL, &kernel),
             FERRY_VALUE_ERROR, "do not fit");
}
