#include "tests/numba/fixtures.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "compat/numba/archive.h"

const char *export_path(const char *file)
{
    char relative[128];
    snprintf(relative, sizeof relative, "tests/numba/exports/%s.ferry", file);
    return test_source_path(relative);
}

ferry_kernel *exported(const char *file, const char *name)
{
    ferry_kernel *kernel = NULL;
    CK_OK(ferry_kernel_load(export_path(file), name, NULL, &kernel));
    return kernel;
}

char *ptx_of(const char *file, const char *name)
{
    char *image = NULL;
    size_t size = 0;
    CK_OK(fy_read_file(export_path(file), SIZE_MAX, &image, &size));
    fy_span rest;
    CK_OK(fy_archive_open((fy_span){image, size}, &rest));
    char *ptx = calloc(size, 1);
    ck_assert_ptr_nonnull(ptx);
    char *end = ptx;
    fy_span lines;
    fy_line line;
    while (fy_archive_take_kernel(&rest, &lines, &line))
        if (fy_span_is(line.texts[0], name))
            while (fy_archive_take(&lines, FY_PTX_LINE, &line))
                end = stpcpy(mempcpy(end, line.texts[0].data, line.texts[0].size), "\n");
    free(image);
    return ptx;
}

ferry_kernel *bare(const char *file, const char *name)
{
    char *ptx = ptx_of(file, name);
    ferry_kernel *kernel = NULL;
    CK_OK(ferry_kernel_load_image(ptx, strlen(ptx), name, NULL, &kernel));
    free(ptx);
    return kernel;
}

ferry_kernel *either(int bare_ptx, const char *file, const char *name)
{
    return bare_ptx ? bare(file, name) : exported(file, name);
}

ferry_array *uploaded(const void *data, const ferry_dtype *dtype, int ndim, const int64_t *shape)
{
    ferry_array *array = NULL;
    CK_OK(ferry_upload(data, dtype, ndim, shape, NULL, &array));
    return array;
}

ferry_array *wrapped(void *data, const ferry_dtype *dtype, int ndim, const int64_t *shape)
{
    ferry_array *array = NULL;
    CK_OK(ferry_array_wrap(data, dtype, ndim, shape, NULL, 0, &array));
    return array;
}

ferry_array *indexed(const ferry_array *array, const char *expression)
{
    ferry_array *view = NULL;
    CK_OK(ferry_array_index(array, expression, &view));
    return view;
}
