/* Scenarios of the calls that give arrays their first values, and that compute on them. */
#include "tests/faults/sweep.h"

SCENARIO(filled_arrays_and_text_indices)
{
    FERRY_AUTO ferry_array *array = NULL;
    int32_t got[2] = {0};
    STEP(FERRY_REPLACE(array, ferry_ones, FERRY_SHAPE(2), ferry_int32));
    STEP(FERRY_REPLACE(array, ferry_full, FERRY_SHAPE(2), FERRY_VALUE(2), ferry_int32));
    STEP(FERRY_REPLACE(array, ferry_device_zeros, FERRY_SHAPE(2), ferry_int32, NULL));
    STEP(FERRY_REPLACE(array, ferry_device_ones, FERRY_SHAPE(2), ferry_int32, NULL));
    STEP(FERRY_REPLACE(array, ferry_linspace, 1, 3, 3, ferry_int32, 0));
    STEP(FERRY_REPLACE(array, ferry_device_full, FERRY_SHAPE(3), FERRY_VALUE(array), ferry_int32,
                       NULL));
    STEP(ferry_array_setslice(array, FERRY_TEXT_KEY("{}", 2), FERRY_VALUE(9), NULL));
    STEP(FERRY_REPLACE(array, ferry_array_getslice, array, FERRY_TEXT_KEY("{}:", 1)));
    STEP(ferry_download(array, got, sizeof got, NULL));
    EXPECT(got[0] == 2 && got[1] == 9);
    EXPECT(ferry_set_error(FERRY_KEY_ERROR, "it allocates nothing") == FERRY_KEY_ERROR);
    return FERRY_OK;
}

/* Large enough for scratch memory, and on the host for threads. */
SCENARIO(reducing)
{
    FERRY_AUTO ferry_stream *stream = NULL;
    FERRY_AUTO ferry_array *array = NULL;
    int64_t value = 0;
    STEP(ferry_stream_create(NULL, 0, &stream));
    STEP(FERRY_REPLACE(array, ferry_ones, FERRY_SHAPE(1 << 17), ferry_int64));
    STEP(ferry_array_reduce(array, FERRY_REDUCE_SUM, NULL, FERRY_INTO(value)));
    EXPECT(value == 1 << 17);
    STEP(FERRY_REPLACE(array, ferry_array_index, array, ":4096"));
    STEP(FERRY_REPLACE(array, ferry_to_device, array, NULL));
    STEP(FERRY_REPLACE(array, ferry_array_sum, array, 0, NULL, 0, stream));
    STEP(ferry_array_reduce(array, FERRY_REDUCE_MAX, NULL, FERRY_INTO(value)));
    EXPECT(value == 4096);
    return FERRY_OK;
}

SCENARIO(each_reduction)
{
    FERRY_AUTO ferry_array *array = NULL;
    STEP(FERRY_REPLACE(array, ferry_zeros, FERRY_SHAPE(0), ferry_int8));
    STEP(FERRY_REPLACE(array, ferry_array_prod, array, 0, NULL, 0, NULL));
    STEP(FERRY_REPLACE(array, ferry_array_min, array, 0, NULL, 0, NULL));
    STEP(FERRY_REPLACE(array, ferry_array_max, array, 0, NULL, 0, NULL));
    STEP(FERRY_REPLACE(array, ferry_array_mean, array, 0, NULL, 0, NULL));
    STEP(FERRY_REPLACE(array, ferry_array_any, array, 0, NULL, 0, NULL));
    STEP(FERRY_REPLACE(array, ferry_array_all, array, 0, NULL, 0, NULL));
    STEP(FERRY_REPLACE(array, ferry_array_count_nonzero, array, 0, NULL, 0, NULL));
    EXPECT(*(int64_t *)ferry_array_data(array) == 1);
    STEP(FERRY_REPLACE(array, ferry_array_argmin, array, 0, NULL, 0, NULL));
    STEP(FERRY_REPLACE(array, ferry_array_argmax, array, 0, NULL, 0, NULL));
    return FERRY_OK;
}
