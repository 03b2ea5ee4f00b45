/* Saving a .npy file. */
#include <ferry/npy.h>

#include "array/array.h"
#include "array/file/contents.h"
#include "array/file/output.h"
#include "base/file.h"

static ferry_status write_contents(fy_output *output, fy_contents *contents)
{
    while (contents->left > 0) {
        FERRY_TRY(fy_output_write(output, contents->next, contents->left));
        contents->left = 0;
        FERRY_TRY(fy_contents_refill(contents));
    }
    return FERRY_OK;
}

static ferry_status save(const char *path, const ferry_array *array)
{
    __attribute__((cleanup(fy_contents_close))) fy_contents contents = {0};
    FERRY_TRY(fy_contents_open(&contents, array));
    fy_output output;
    ferry_status status = fy_output_open(&output, path, contents.size);
    if (status == FERRY_OK)
        status = write_contents(&output, &contents);
    return fy_output_close(&output, status);
}

ferry_status ferry_npy_save(const char *path, const ferry_array *self)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(path);
    FY_REQUIRE_ARRAY(self);
    return fy_name_file(save(path, self), "save", path);
}
