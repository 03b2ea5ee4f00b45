/* Scenarios of the calls that read and write files. */
#include <stdio.h>
#include <unistd.h>

#include "array/file/libzip.h"
#include "tests/faults/sweep.h"

enum {
    COUNT = 50000 /* of int32: enough to be staged */
};

static const char *path, *link_path;

static void name_file(void)
{
    path = test_temp_path("swept");
    link_path = test_temp_path("link");
    ck_assert_int_eq(symlink("swept", link_path), 0);
}

static void need_libzip(void)
{
    const fy_libzip *libzip;
    if (fy_libzip_open(&libzip) != FERRY_OK)
        test_skip("needs libzip");
    name_file();
}

static int32_t last_of(const ferry_array *host)
{
    return ((const int32_t *)ferry_array_data(host))[ferry_array_size(host) - 1];
}

SCENARIO(a_file_goes_to_the_device_and_back, .prepare = name_file)
{
    FERRY_AUTO ferry_dtype *titled = NULL;
    FERRY_AUTO ferry_array *host = NULL;
    FERRY_AUTO ferry_array *records = NULL;
    FERRY_AUTO ferry_array *device = NULL;
    FERRY_AUTO ferry_array *mapped = NULL;
    STEP(ferry_dtype_parse("[(('A title', 'a'), '<i4')]", &titled));
    STEP(ferry_arange(0, COUNT, 1, ferry_int32, &host));
    STEP(ferry_array_view(host, titled, &records));
    remove(path); /* so that no run waits for the disk */
    STEP(ferry_npy_save(path, records));
    STEP(ferry_npy_load_to_device(path, NULL, &device));
    remove(path);
    STEP(ferry_npy_save(link_path, device));
    STEP(ferry_npy_map(path, 0, &mapped));
    EXPECT(last_of(mapped) == COUNT - 1);
    return FERRY_OK;
}

SCENARIO(an_archive_is_saved_and_loaded, .prepare = need_libzip)
{
    FERRY_AUTO ferry_array *device = NULL;
    FERRY_AUTO ferry_array *first = NULL;
    FERRY_AUTO ferry_array *second = NULL;
    FERRY_AUTO ferry_npz *archive = NULL;
    const int32_t values[] = {4, 5, 6};
    STEP(ferry_upload(FERRY_C_ARRAY(values), NULL, &device));
    remove(path);
    STEP(ferry_npz_save(path, FERRY_MEMBERS({"a", device}, {"b", device}), FERRY_NPZ_COMPRESSED));
    STEP(ferry_npz_load(path, "a", &first));
    STEP(ferry_npz_open(path, &archive));
    STEP(ferry_npz_get(archive, "b", &second));
    STEP(ferry_npz_save("/dev/null", FERRY_MEMBERS({"a", first}), 0));
    EXPECT(last_of(first) == 6 && last_of(second) == 6);
    return FERRY_OK;
}
