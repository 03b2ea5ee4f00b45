#include "tools/run_arguments.h"

#include <stdlib.h>
#include <string.h>

/* A 0-d record is not one: the kernel gets its address, and may change it. */
static bool is_scalar(const ferry_array *array)
{
    return ferry_array_ndim(array) == 0 &&
           ferry_dtype_kind(ferry_array_dtype(array)) != FERRY_KIND_RECORD;
}

/* Where a type starts in a signature's text, by its position; "" past the last. */
static const char *type_at(const char *signature, size_t position)
{
    int depth = 0;
    char quote = 0;
    for (; *signature && position > 0; signature++) {
        char c = *signature;
        if (quote && c == '\\' && signature[1])
            signature++;
        else if (quote || c == '\'' || c == '"')
            quote = quote ? (char)(c == quote ? 0 : quote) : c;
        else if (strchr("([{", c))
            depth++;
        else if (strchr(")]}", c))
            depth--;
        else if (c == ',' && depth == 0)
            position--;
    }
    return signature + strspn(signature, " ");
}

/* Whether every signature of the kernel has such a type there. */
static bool always_takes(const ferry_kernel *kernel, size_t position, const char *start)
{
    const char *signature = NULL;
    for (size_t i = 0; (signature = ferry_kernel_signature(kernel, i)); i++)
        if (strncmp(type_at(signature, position), start, strlen(start)) != 0)
            return false;
    return true;
}

static bool is_for_tuple(const ferry_kernel *kernel, size_t position, const ferry_array *array)
{
    return ferry_array_ndim(array) == 1 && always_takes(kernel, position, "Tuple(");
}

static bool is_for_scalar(const ferry_kernel *kernel, size_t position, const ferry_array *array)
{
    return is_scalar(array) && !always_takes(kernel, position, "Array(");
}

ferry_status fetch_if_by_value(const ferry_kernel *kernel, size_t position, ferry_array **array)
{
    if (!is_for_tuple(kernel, position, *array) && !is_for_scalar(kernel, position, *array))
        return FERRY_OK;
    ferry_array *host;
    FERRY_TRY(ferry_to_host(*array, NULL, &host));
    ferry_release(*array);
    *array = host;
    return FERRY_OK;
}

static ferry_kernel_arg element_of(const ferry_array *array, int64_t index)
{
    const ferry_dtype *dtype = ferry_array_dtype(array);
    const char *data = ferry_array_data(array);
    data += (size_t)index * ferry_dtype_itemsize(dtype);
    return ferry_kernel_arg_value(ferry_value_item(dtype, data), 0);
}

bool make_argument(const ferry_kernel *kernel, size_t position, ferry_array *array,
                   ferry_kernel_arg *out)
{
    if (is_for_tuple(kernel, position, array)) {
        int64_t count = ferry_array_size(array);
        ferry_kernel_arg *members = calloc((size_t)count + 1, sizeof *members);
        if (!members)
            return false;
        for (int64_t i = 0; i < count; i++)
            members[i] = element_of(array, i);
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the tuple keeps them for free_argument() */
        *out = ferry_kernel_arg_tuple((size_t)count, members);
    } else if (is_for_scalar(kernel, position, array)) {
        *out = element_of(array, 0);
    } else {
        *out = ferry_inout(array);
    }
    return true;
}

bool is_array_argument(const ferry_kernel_arg *arg)
{
    return arg->tag == FERRY_VALUE_KERNEL_ARG && arg->as.value.tag == FERRY_ARRAY_VALUE;
}

void free_argument(const ferry_kernel_arg *arg)
{
    if (arg->tag == FERRY_TUPLE_KERNEL_ARG)
        free((void *)arg->as.tuple.members);
}

char *plain_signature(ferry_array *const *arrays, size_t count)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return NULL;
    for (size_t i = 0; i < count; i++)
        fprintf(stream, is_scalar(arrays[i]) ? "dtype('%s')," : "voidptr,",
                ferry_dtype_name(ferry_array_dtype(arrays[i])));
    if (fclose(stream) == 0)
        return text;
    free(text);
    return NULL;
}
