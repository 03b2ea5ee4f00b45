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
