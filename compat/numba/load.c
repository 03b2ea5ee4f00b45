/* Loading a kernel from a file or from memory. */
#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/file.h"
#include "compat/numba/archive.h"
#include "compat/numba/index.h"
#include "compat/numba/kernel.h"

#define MAX_IMAGE_SIZE (256 * FY_MIB)

/* Text may end in NULs, as a string literal does. Machine code keeps its own. */
static fy_span without_padding(fy_span image)
{
    size_t length = strnlen(image.data, image.size);
    for (size_t i = length; i < image.size; i++)
        if (image.data[i])
            return image;
    return (fy_span){image.data, FY_MAX(length, 1)};
}

/* `skipped` bytes come before `image` at the origin, which is NULL for an excerpt. */
static ferry_status load_export(ferry_kernel *kernel, fy_span image, const fy_origin *origin,
                                size_t skipped, const char *name, const char *signature)
{
    FY_AUTO_FREE char *restored = NULL;
    FERRY_TRY(fy_archive_restore_line_ends(&image, &restored));
    fy_span lines;
    FERRY_TRY(fy_archive_open(image, &lines));
    bool crlf = restored;
    if (origin)
        FERRY_TRY(
            fy_index_add(origin, skipped + (size_t)(lines.data - image.data) + crlf, lines, crlf));
    return fy_search_export(kernel, lines, name, signature);
}

static ferry_status load(fy_span image, const fy_origin *origin, const char *name,
                         const char *signature, ferry_kernel **out)
{
    if (image.size == 0 || image.size > MAX_IMAGE_SIZE)
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "a kernel's file must hold from 1 byte to 256 MiB, not %zu", image.size);
    fy_span bytes = without_padding(image);
    FERRY_TRY(fy_skip_byte_order_mark("the code", &bytes.data, &bytes.size));
    if (bytes.size == 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "there is no code to load");

    FERRY_AUTO ferry_kernel *kernel = fy_object_new(&fy_kernel_class, sizeof *kernel);
    if (!kernel)
        return FERRY_MEMORY_ERROR;
    size_t skipped = (size_t)(bytes.data - image.data);
    FERRY_TRY(fy_is_archive(bytes) ? load_export(kernel, bytes, origin, skipped, name, signature)
                                   : fy_search_bare(kernel, bytes, name, signature));
    *out = ferry_retain(kernel);
    return FERRY_OK;
}

/* False if the whole must be read: it has no index, or its index may be out of date. */
static bool load_by_index(const fy_origin *origin, const char *name, const char *signature,
                          ferry_kernel **out, ferry_status *status)
{
    FY_AUTO_FREE char *excerpt = NULL;
    size_t size = 0;
    *status = fy_index_read(origin, name, &excerpt, &size);
    if (!excerpt || !fy_span_find((fy_span){excerpt, size}, FY_ARCHIVE_MAGIC).size)
        return *status != FERRY_OK;
    *status = load((fy_span){excerpt, size}, NULL, name, signature, out);
    return *status != FERRY_KEY_ERROR && *status != FERRY_VALUE_ERROR &&
           *status != FERRY_TYPE_ERROR;
}

ferry_status ferry_kernel_load_image(const void *image, size_t size, const char *name,
                                     const char *signature, ferry_kernel **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(image);
    FY_REQUIRE(out);
    const fy_origin origin = fy_origin_of_image(image, size);
    ferry_status status = FERRY_OK;
    if (load_by_index(&origin, name, signature, out, &status))
        return status;
    return load((fy_span){image, size}, &origin, name, signature, out);
}

ferry_status ferry_kernel_load(const char *path, const char *name, const char *signature,
                               ferry_kernel **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(path);
    FY_REQUIRE(out);
    const fy_origin origin = fy_origin_of_file(path);
    ferry_status status = FERRY_OK;
    if (!load_by_index(&origin, name, signature, out, &status)) {
        FY_AUTO_FREE char *image = NULL;
        size_t size = 0;
        FERRY_TRY(fy_read_file(path, MAX_IMAGE_SIZE, &image, &size));
        status = load((fy_span){image, size}, &origin, name, signature, out);
    }
    return status == FERRY_OK ? FERRY_OK : FY_FAIL(status, "%s: %s", path, fy_cause());
}

ferry_status ferry_kernel_load_once(const void *image, size_t size, const char *name,
                                    ferry_kernel **variable)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(variable);
    if (__atomic_load_n(variable, __ATOMIC_ACQUIRE))
        return FERRY_OK;
    ferry_kernel *kernel = NULL;
    FERRY_TRY(ferry_kernel_load_image(image, size, name, NULL, &kernel));

    /* Not a compare-and-swap: one that loses counts as a write, beside the winner's plain read. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool first = !*variable;
    if (first)
        __atomic_store_n(variable, kernel, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&lock);
    if (!first)
        ferry_release(kernel);
    return FERRY_OK;
}
