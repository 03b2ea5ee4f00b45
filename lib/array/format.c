/* Arrays as text. Only the elements that are shown are fetched. */
#include <errno.h>
#include <string.h>

#include <ferry/numpy.h>

#include "array/array.h"
#include "base/arithmetic.h"
#include "layout/dtype/describe.h"

enum {
    THRESHOLD = 1000, /* of elements, above which the middle of each axis is left out */
    EDGE = 3
};

typedef struct formatter {
    fy_text *text;
    int ndim;
    bool summarise;
} formatter;

static ferry_status add_array(const formatter *self, const ferry_array *array, bool fetched);

/* Between two entries of the first axis of `array`. Rows get a line each, under their bracket. */
static void add_separator(const formatter *self, const ferry_array *array)
{
    fy_text_add(self->text, array->ndim == 1 ? ", " : ",");
    for (int i = 1; i < array->ndim; i++)
        fy_text_add(self->text, "\n");
    for (int i = 0; array->ndim > 1 && i <= self->ndim - array->ndim; i++)
        fy_text_add(self->text, " ");
}

static ferry_status add_entries(const formatter *self, const ferry_array *array, int64_t start,
                                int64_t stop, bool fetched)
{
    FERRY_AUTO ferry_array *part = NULL;
    FERRY_AUTO ferry_array *copy = NULL;
    FERRY_TRY(ferry_array_getitem(array, FERRY_KEY(FERRY_RANGE(start, stop)), &part));
    if (!fetched && ferry_array_size(part) <= THRESHOLD)
        FERRY_TRY(ferry_to_host(part, NULL, &copy));
    for (int64_t i = 0; i < stop - start; i++) {
        FERRY_AUTO ferry_array *entry = NULL;
        FERRY_TRY(ferry_array_getitem(copy ? copy : part, FERRY_KEY(FERRY_INDEX(i)), &entry));
        if (i > 0)
            add_separator(self, array);
        FERRY_TRY(add_array(self, entry, fetched || copy));
    }
    return self->text->status;
}

static ferry_status add_array(const formatter *self, const ferry_array *array, bool fetched)
{
    if (array->ndim == 0) {
        FERRY_AUTO ferry_array *copy = NULL;
        if (!fetched)
            FERRY_TRY(ferry_to_host(array, NULL, &copy));
        fy_describe_item(self->text, array->storage.dtype, ferry_array_data(copy ? copy : array));
        return self->text->status;
    }
    int64_t length = ferry_array_size(array) > 0 ? fy_array_axes(array).shape[0] : 0, start = 0;
    fy_text_add(self->text, "[");
    if (self->summarise && length > EDGE + EDGE) {
        FERRY_TRY(add_entries(self, array, 0, EDGE, fetched));
        add_separator(self, array);
        fy_text_add(self->text, "...");
        add_separator(self, array);
        start = length - EDGE;
    }
    FERRY_TRY(add_entries(self, array, start, length, fetched));
    fy_text_add(self->text, "]");
    return self->text->status;
}

static ferry_status format(const ferry_array *self, fy_text *text)
{
    FY_REQUIRE_ARRAY(self);
    return add_array(&(formatter){text, self->ndim, ferry_array_size(self) > THRESHOLD}, self,
                     false);
}

ferry_status ferry_array_format(const ferry_array *self, char *buffer, size_t size, size_t *length)
{
    FY_PUBLIC_CALL();
    if (size > 0)
        FY_REQUIRE(buffer);
    FY_AUTO_TEXT fy_text text = {0};
    FERRY_TRY(format(self, &text));
    if (size > 0) {
        size_t kept = FY_MIN(text.length, size - 1);
        memcpy(buffer, text.data, kept);
        buffer[kept] = '\0';
    }
    if (length)
        *length = text.length;
    return FERRY_OK;
}

ferry_status ferry_array_print(const ferry_array *self, FILE *file)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(file);
    FY_AUTO_TEXT fy_text text = {0};
    FERRY_TRY(format(self, &text));
    if (fputs(text.data, file) == EOF || fputc('\n', file) == EOF)
        return FY_FAIL(FERRY_OS_ERROR, "cannot write the text: %s", strerror(errno));
    return FERRY_OK;
}
