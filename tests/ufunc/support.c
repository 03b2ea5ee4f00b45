#include "tests/ufunc/support.h"

ferry_kernel *load_function(const char *name, const char *signature)
{
    ferry_kernel *kernel = NULL;
    CK_OK(ferry_kernel_load(test_source_path(FUNCTIONS), name, signature, &kernel));
    return kernel;
}

ferry_array *counting(place where, const ferry_dtype *dtype, int first, int ndim,
                      const int64_t *shape)
{
    FERRY_AUTO ferry_array *numbers = NULL;
    CK_OK(ferry_host_array(ndim, shape, ferry_int64, NULL, 0, &numbers));
    int64_t *data = ferry_array_data(numbers);
    for (int64_t i = 0; i < ferry_array_size(numbers); i++)
        data[i] = first + i;
    ferry_array *array = NULL;
    if (where == ON_DEVICE)
        CK_OK(ferry_device_array(ndim, shape, dtype, NULL, 0, NULL, &array));
    else
        CK_OK((where == PINNED ? ferry_pinned_array : ferry_host_array)(ndim, shape, dtype, NULL, 0,
                                                                        &array));
    CK_OK(ferry_array_assign(array, numbers, NULL));
    return array;
}

ferry_array *as_integers(const ferry_array *array)
{
    ferry_array *host = NULL;
    CK_OK(ferry_host_array(ferry_array_ndim(array), ferry_array_shape(array), ferry_int64, NULL, 0,
                           &host));
    CK_OK(ferry_array_assign(host, array, NULL));
    return host;
}

void expect_integers(const ferry_array *array, int count, const int64_t *expected)
{
    FERRY_AUTO ferry_array *host = as_integers(array);
    const int64_t *got = ferry_array_data(host);
    ck_assert_int_eq(ferry_array_size(host), count);
    for (int i = 0; i < count; i++)
        if (got[i] != expected[i])
            ck_abort_msg("element %d is %lld, not %lld", i, (long long)got[i],
                         (long long)expected[i]);
}
