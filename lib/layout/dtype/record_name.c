#include "layout/dtype/record_name.h"

#include <string.h>

#include "base/alloc.h"

static void add_quoted(fy_text *text, const char *string)
{
    const char *end = string + strlen(string);
    fy_text_add(text, "'");
    for (uint32_t code; string < end && fy_utf8_next(&string, end, &code);)
        fy_text_add_escaped(text, code);
    fy_text_add(text, "'");
}

static void add_dtype(fy_text *text, const ferry_dtype *dtype, bool titled)
{
    if (dtype->nfields == 0)
        add_quoted(text, dtype->typestr);
    else
        fy_text_add(text, titled && dtype->titled_name ? dtype->titled_name : dtype->name);
}

void fy_dtype_describe(const ferry_dtype *self, fy_text *text)
{
    add_dtype(text, self, true);
}

/* NumPy writes a gap as a field without a name. */
static void add_gap(fy_text *text, size_t size)
{
    if (size > 0)
        fy_text_format(text, "%s('', '|V%zu')", text->length > 1 ? ", " : "", size);
}

static void add_field(fy_text *text, const ferry_field *field, const char *title, bool titled)
{
    fy_text_add(text, text->length > 1 ? ", (" : "(");
    if (title) {
        fy_text_add(text, "(");
        add_quoted(text, title);
        fy_text_add(text, ", ");
    }
    add_quoted(text, field->name);
    fy_text_add(text, title ? "), " : ", ");
    add_dtype(text, field->dtype, titled);
    if (field->ndim > 0) {
        fy_text_add(text, ", ");
        fy_text_add_tuple(text, field->ndim, field->shape);
    }
    fy_text_add(text, ")");
}

/* `titles` is in the record's own order. If it is NULL, those of inner records are left out too. */
static ferry_status list_fields(const ferry_dtype *self, const char *const *titles, char **out)
{
    FY_AUTO_TEXT fy_text text = {0};
    size_t end = 0;
    fy_text_add(&text, "[");
    for (int i = 0; i < self->nfields && text.length <= FY_MAX_DTYPE_TEXT; i++) {
        add_gap(&text, self->fields[i].offset - end);
        add_field(&text, &self->fields[i], titles ? titles[i] : NULL, titles != NULL);
        end = self->fields[i].offset + self->fields[i].size;
    }
    add_gap(&text, self->itemsize - end);
    fy_text_add(&text, "]");
    FERRY_TRY(text.status);
    if (text.length > FY_MAX_DTYPE_TEXT)
        return FY_FAIL(FERRY_VALUE_ERROR, "the record's description is over the limit of 1 MiB");
    *out = text.data;
    text.data = NULL;
    return FERRY_OK;
}

static bool has_titles(const ferry_dtype *self, char *const *titles)
{
    for (int i = 0; i < self->nfields; i++)
        if ((titles && titles[i]) || self->fields[i].dtype->titled_name)
            return true;
    return false;
}

ferry_status fy_name_record(ferry_dtype *self, const ferry_field *fields, char *const *titles)
{
    char *name;
    FERRY_TRY(list_fields(self, NULL, &name));
    self->name = name;
    if (!has_titles(self, titles))
        return FERRY_OK;
    FY_AUTO_FREE const char **sorted =
        (const char **)fy_calloc((size_t)self->nfields, sizeof *sorted);
    if (!sorted)
        return FERRY_MEMORY_ERROR;
    for (int i = 0; titles && i < self->nfields; i++)
        sorted[ferry_dtype_find_field(self, fields[i].name) - self->fields] = titles[i];
    return list_fields(self, sorted, &self->titled_name);
}
