/* Records as NumPy writes them: a list of fields, or a dictionary of lists. */
#include "layout/dtype/parse.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arithmetic.h"

/* The fields of the record being read. Their names, titles, shapes and dtypes are held. */
typedef struct draft {
    fy_dtype_parser *parser;
    ferry_field *fields;
    char **titles; /* one for each field, most of them NULL */
    size_t count, capacity, title_capacity;
    size_t position; /* of the entry being read, in one of a dictionary's lists */
    size_t itemsize, alignment;
    bool aligned;
    unsigned seen; /* a dictionary's keys */
} draft;

static void drop_last_field(draft *self)
{
    ferry_field *field = &self->fields[--self->count];
    free(self->titles[self->count]);
    free((void *)field->name);
    free((void *)field->shape);
    ferry_release(field->dtype);
}

static void clear_draft(draft *self)
{
    while (self->count > 0)
        drop_last_field(self);
    free(self->fields);
    free((void *)self->titles);
}

static ferry_status add_field(draft *self)
{
    FERRY_TRY(fy_reserve(&self->fields, &self->capacity, self->count + 1, sizeof *self->fields));
    FERRY_TRY(fy_reserve((void *)&self->titles, &self->title_capacity, self->count + 1,
                         sizeof *self->titles));
    self->titles[self->count] = NULL;
    self->fields[self->count++] = (ferry_field){0};
    return FERRY_OK;
}

static ferry_status end_tuple(fy_scanner *scanner)
{
    fy_scan_accept(scanner, ",");
    return fy_scan_expect(scanner, ")");
}

/* A string, or None. */
static ferry_status scan_title(draft *self, const ferry_field *field)
{
    FY_AUTO_TEXT fy_text title = {0};
    if (fy_scan_accept(self->parser->scanner, "None"))
        return FERRY_OK;
    FERRY_TRY(fy_scan_string(self->parser->scanner, &title));
    char **slot = &self->titles[field - self->fields];
    free(*slot);
    *slot = title.data;
    title.data = NULL;
    return FERRY_OK;
}

/* A name, or a title and a name in a tuple. */
static ferry_status scan_name(draft *self, ferry_field *field)
{
    fy_scanner *scanner = self->parser->scanner;
    FY_AUTO_TEXT fy_text name = {0};
    bool has_title = fy_scan_accept(scanner, "(");
    if (has_title) {
        FERRY_TRY(scan_title(self, field));
        FERRY_TRY(fy_scan_expect(scanner, ","));
    }
    FERRY_TRY(fy_scan_string(scanner, &name));
    if (has_title)
        FERRY_TRY(end_tuple(scanner));
    field->name = name.data;
    name.data = NULL;
    return FERRY_OK;
}

static ferry_status scan_subarray(fy_scanner *scanner, ferry_field *field)
{
    int64_t shape[FERRY_MAX_NDIM];
    field->ndim = 1;
    if (!fy_scan_accept_integer(scanner, shape))
        FERRY_TRY(fy_scan_shape(scanner, &field->ndim, shape));
    if (field->ndim == 0)
        return FERRY_OK;
    int64_t *copy = fy_calloc((size_t)field->ndim, sizeof *copy);
    if (!copy)
        return FERRY_MEMORY_ERROR;
    field->shape = memcpy(copy, shape, (size_t)field->ndim * sizeof *copy);
    return FERRY_OK;
}

/* The rest of a tuple: a dtype, and perhaps a shape. */
static ferry_status scan_format(fy_dtype_parser *parser, bool in_tuple, ferry_field *field)
{
    ferry_dtype *dtype;
    FERRY_TRY(fy_scan_dtype(parser, &dtype));
    field->dtype = dtype;
    if (!in_tuple)
        return FERRY_OK;
    if (fy_scan_accept(parser->scanner, ",") && fy_scan_peek(parser->scanner) != ')')
        FERRY_TRY(scan_subarray(parser->scanner, field));
    return end_tuple(parser->scanner);
}

static bool is_opaque(const ferry_dtype *dtype)
{
    return dtype->kind == FERRY_KIND_RECORD && dtype->nfields == 0;
}

static ferry_status scan_list_entry(void *state)
{
    draft *self = state;
    fy_scanner *scanner = self->parser->scanner;
    FERRY_TRY(add_field(self));
    ferry_field *field = &self->fields[self->count - 1];
    FERRY_TRY(fy_scan_expect(scanner, "("));
    FERRY_TRY(scan_name(self, field));
    FERRY_TRY(fy_scan_expect(scanner, ","));
    FERRY_TRY(scan_format(self->parser, true, field));
    FERRY_TRY(fy_field_size(field, &field->size));
    size_t alignment = self->parser->aligned ? field->dtype->alignment : 1;
    self->alignment = FY_MAX(self->alignment, alignment);
    field->offset = fy_round_up(self->itemsize, alignment);
    self->itemsize = field->offset + field->size;
    if (self->itemsize > FY_MAX_ITEMSIZE)
        return FY_FAIL(FERRY_VALUE_ERROR, "a record is over the limit of %d bytes",
                       FY_MAX_ITEMSIZE);
    bool is_gap = self->parser->foreign_only ? is_opaque(field->dtype) || field->size == 0
                                             : is_opaque(field->dtype) && !*field->name;
    if (is_gap)
        drop_last_field(self);
    return FERRY_OK;
}

enum {
    NAMES,
    FORMATS,
    OFFSETS,
    TITLES,
    ITEMSIZE,
    ALIGNED
};

/* The field that the next entry of a dictionary's list describes. */
static ferry_status next_field(draft *self, ferry_field **out)
{
    if (self->position == self->count)
        FERRY_TRY(add_field(self));
    *out = &self->fields[self->position++];
    return FERRY_OK;
}

static ferry_status scan_names_entry(void *state)
{
    draft *self = state;
    ferry_field *field;
    FERRY_TRY(next_field(self, &field));
    return scan_name(self, field);
}

static ferry_status scan_formats_entry(void *state)
{
    draft *self = state;
    ferry_field *field;
    FERRY_TRY(next_field(self, &field));
    return scan_format(self->parser, fy_scan_accept(self->parser->scanner, "("), field);
}

static ferry_status scan_offsets_entry(void *state)
{
    draft *self = state;
    ferry_field *field;
    FERRY_TRY(next_field(self, &field));
    return fy_scan_size(self->parser->scanner, &field->offset);
}

static ferry_status scan_titles_entry(void *state)
{
    ferry_field *field;
    FERRY_TRY(next_field(state, &field));
    return scan_title(state, field);
}

static ferry_status scan_dictionary_entry(void *state)
{
    static const char *const keys[] = {"names",  "formats",  "offsets",
                                       "titles", "itemsize", "aligned"};
    static ferry_status (*const entries[])(void *) = {scan_names_entry, scan_formats_entry,
                                                      scan_offsets_entry, scan_titles_entry};
    draft *self = state;
    fy_scanner *scanner = self->parser->scanner;
    int key;
    FERRY_TRY(fy_scan_key(scanner, keys, FY_COUNT(keys), &self->seen, &key));
    if (key == ITEMSIZE)
        return fy_scan_size(scanner, &self->itemsize);
    if (key == ALIGNED)
        return fy_scan_bool(scanner, &self->aligned);
    size_t expected = self->count;
    self->position = 0;
    FERRY_TRY(fy_scan_sequence(scanner, "[]", entries[key], self));
    if (self->position == 0 || (expected > 0 && self->position != expected))
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "a record's list of %s is empty, or not as long as the others", keys[key]);
    return FERRY_OK;
}

static ferry_status make_record(const draft *self, unsigned rules, ferry_dtype **out)
{
    return fy_dtype_make_record((int)self->count, self->fields, self->titles, self->itemsize,
                                rules | (self->parser->aligned ? FY_FIELDS_ALIGNED : 0), out);
}

static ferry_status scan_list(fy_dtype_parser *parser, ferry_dtype **out)
{
    __attribute__((cleanup(clear_draft))) draft self = {.parser = parser, .alignment = 1};
    FERRY_TRY(fy_scan_sequence(parser->scanner, "[]", scan_list_entry, &self));
    self.itemsize = fy_round_up(self.itemsize, self.alignment);
    return make_record(&self, 0, out);
}

static ferry_status scan_dictionary(fy_dtype_parser *parser, ferry_dtype **out)
{
    __attribute__((cleanup(clear_draft))) draft self = {.parser = parser};
    fy_scanner from_start = *parser->scanner;
    FERRY_TRY(fy_scan_sequence(parser->scanner, "{}", scan_dictionary_entry, &self));
    if (!(self.seen & 1U << NAMES) || !(self.seen & 1U << FORMATS))
        return FY_FAIL(FERRY_VALUE_ERROR, "a record's dictionary needs names and formats");
    if (!self.aligned || parser->aligned)
        return make_record(&self, self.seen & 1U << OFFSETS ? 0 : FY_FIELDS_IN_TURN, out);

    /* The key holds for the records inside too, which have been read without it. */
    fy_dtype_parser aligned = {.scanner = &from_start, .aligned = true, .depth = parser->depth};
    return scan_dictionary(&aligned, out);
}

static ferry_status scan_word(fy_dtype_parser *parser, ferry_dtype **out)
{
    FY_AUTO_TEXT fy_text word = {0};
    FERRY_AUTO ferry_dtype *dtype = NULL;
    bool foreign;
    FERRY_TRY(fy_scan_string(parser->scanner, &word));
    FERRY_TRY(fy_dtype_from_word(word.data, &foreign, &dtype));
    parser->saw_foreign |= foreign;
    if (parser->foreign_only && !foreign)
        return fy_dtype_sized(FERRY_KIND_RECORD, dtype->itemsize, out);
    *out = ferry_retain(dtype);
    return FERRY_OK;
}

ferry_status fy_scan_dtype(fy_dtype_parser *parser, ferry_dtype **out)
{
    int next = fy_scan_peek(parser->scanner);
    /* A dictionary has no place in a .npy header, where alone the order can be foreign. */
    if (next != '[' && (next != '{' || parser->foreign_only))
        return scan_word(parser, out);
    if (parser->depth == FERRY_MAX_NESTING)
        return FY_FAIL(FERRY_VALUE_ERROR, "records are nested more than %d deep",
                       FERRY_MAX_NESTING);
    parser->depth++;
    ferry_status status = next == '[' ? scan_list(parser, out) : scan_dictionary(parser, out);
    parser->depth--;
    return status;
}

ferry_status ferry_dtype_parse(const char *spec, ferry_dtype **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(spec);
    FY_REQUIRE(out);
    size_t length = strnlen(spec, FY_MAX_DTYPE_TEXT + 1);
    if (length > FY_MAX_DTYPE_TEXT)
        return FY_FAIL(FERRY_VALUE_ERROR, "the dtype's text is over the limit of 1 MiB");
    fy_scanner scanner = fy_scanner_over(spec, length, "the dtype", FERRY_TYPE_ERROR);
    fy_dtype_parser parser = {.scanner = &scanner};
    FERRY_AUTO ferry_dtype *dtype = NULL;
    int first = fy_scan_peek(&scanner);
    if (first == '[' || first == '{' || first == '\'' || first == '"') {
        FERRY_TRY(fy_scan_dtype(&parser, &dtype));
        FERRY_TRY(fy_scan_expect_end(&scanner));
    } else {
        FERRY_TRY(fy_dtype_from_word(spec, &parser.saw_foreign, &dtype));
    }
    if (parser.saw_foreign)
        return FY_FAIL(FERRY_TYPE_ERROR,
                       "%.200s has the other byte order, which only a .npy file may have", spec);
    *out = ferry_retain(dtype);
    return FERRY_OK;
}
