/* Reads signatures in Numba's notation. docs/export-format.md lists the forms. */
#include "base/error.h"
#include "compat/numba/signature.h"

typedef struct reader {
    fy_span whole, rest;
    fy_signature *signature;
} reader;

static ferry_status read_type(reader *self, int depth);

static ferry_status expected(const reader *self, const char *what)
{
    return FY_FAIL(FERRY_VALUE_ERROR, "expected %s at byte %zu of the signature '%.*s'", what,
                   self->whole.size - self->rest.size, FY_SPAN_EXCERPT(self->whole));
}

static void skip_spaces(reader *self)
{
    while (self->rest.size && self->rest.data[0] && strchr(" \t\n", self->rest.data[0]))
        fy_span_cut(&self->rest, 1);
}

static bool take(reader *self, const char *token)
{
    skip_spaces(self);
    return fy_span_take(&self->rest, token);
}

static ferry_status need(reader *self, const char *token)
{
    const char quoted[] = {'\'', token[0], '\'', 0};
    return take(self, token) ? FERRY_OK : expected(self, quoted);
}

/* Takes "name(", with any spaces. */
static bool take_call(reader *self, const char *name)
{
    fy_span before = self->rest;
    if (take(self, name) && take(self, "("))
        return true;
    self->rest = before;
    return false;
}

static ferry_status read_count(reader *self, int *out)
{
    FERRY_TRY(need(self, ","));
    skip_spaces(self);
    return fy_span_take_number(&self->rest, out) ? FERRY_OK : expected(self, "a number");
}

/* How many bytes of Python literals come before the parenthesis that closes them. */
static size_t literal_size(fy_span text)
{
    size_t depth = 0;
    char quote = 0;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (quote && c == '\\')
            i++;
        else if (quote)
            quote = (char)(c == quote ? 0 : quote);
        else if (c == '\'' || c == '"')
            quote = c;
        else if (c == '(')
            depth++;
        else if (c == ')' && depth-- == 0)
            return i;
    }
    return text.size;
}

static ferry_status read_dtype_literal(reader *self, ferry_dtype **out)
{
    skip_spaces(self);
    fy_span spec = fy_span_cut(&self->rest, literal_size(self->rest));
    FERRY_TRY(need(self, ")"));
    char first = fy_span_peek(spec);
    if (spec.size >= 2 && (first == '\'' || first == '"') && spec.data[spec.size - 1] == first)
        spec = (fy_span){spec.data + 1, spec.size - 2};
    return fy_dtype_of_span(spec, out);
}

/* Leaves `*out` NULL for "Record". */
static ferry_status read_element(reader *self, ferry_dtype **out)
{
    if (take_call(self, "dtype"))
        return read_dtype_literal(self, out);
    skip_spaces(self);
    fy_span after = self->rest;
    fy_span name = fy_span_take_word(&after);
    const ferry_dtype *number = fy_number_named(name);
    if (!number && !fy_span_is(name, "Record"))
        return expected(self, "a type");
    self->rest = after;
    *out = ferry_retain(number);
    return FERRY_OK;
}

/* After the "[" of "float32[:, ::1]". */
static ferry_status read_axes(reader *self, const ferry_dtype *dtype)
{
    int ndim = 0;
    int dense = -1;
    do {
        if (dense < 0 && take(self, "::1"))
            dense = ndim;
        else
            FERRY_TRY(need(self, ":"));
    } while (++ndim <= FERRY_MAX_NDIM && take(self, ","));
    if (dense > 0 && dense < ndim - 1)
        return expected(self, "::1 on the first or the last axis");
    unsigned needs = fy_layout_needs((char)(dense < 0 ? 'A' : (dense ? 'C' : 'F')), true);
    FERRY_TRY(fy_signature_add(
        self->signature,
        (fy_type){.form = FY_ARRAY_FORM, .dtype = dtype, .count = ndim, .needs = needs}));
    return need(self, "]");
}

static ferry_status read_truth(reader *self, bool *out)
{
    FERRY_TRY(need(self, "="));
    *out = take(self, "True");
    return *out || take(self, "False") ? FERRY_OK : expected(self, "True or False");
}

static ferry_status read_layout(reader *self, char *out)
{
    static const char *const spellings[] = {"'C'", "'F'", "'A'", "\"C\"", "\"F\"", "\"A\"", NULL};
    FERRY_TRY(need(self, ","));
    for (const char *const *each = spellings; *each; each++) {
        *out = (*each)[1];
        if (take(self, *each))
            return FERRY_OK;
    }
    return expected(self, "'C', 'F' or 'A'");
}

static ferry_status read_array(reader *self)
{
    FERRY_AUTO ferry_dtype *dtype = NULL;
    FERRY_TRY(read_element(self, &dtype));
    fy_type type = {.form = FY_ARRAY_FORM, .dtype = dtype};
    FERRY_TRY(read_count(self, &type.count));
    char layout = 0;
    FERRY_TRY(read_layout(self, &layout));
    bool aligned = true;
    while (take(self, ",")) {
        if (take(self, "readonly"))
            FERRY_TRY(read_truth(self, &type.read_only));
        else if (take(self, "aligned"))
            FERRY_TRY(read_truth(self, &aligned));
        else
            return expected(self, "readonly or aligned");
    }
    type.needs = fy_layout_needs(layout, aligned);
    FERRY_TRY(need(self, ")"));
    return fy_signature_add(self->signature, type);
}

static ferry_status read_pointer(reader *self)
{
    FERRY_AUTO ferry_dtype *dtype = NULL;
    if (!take(self, "void"))
        FERRY_TRY(read_element(self, &dtype));
    FERRY_TRY(need(self, ")"));
    return fy_signature_add(
        self->signature,
        (fy_type){.form = FY_POINTER_FORM, .dtype = dtype, .needs = dtype ? FERRY_ALIGNED : 0});
}

/* Types with commas between them, and perhaps after, up to a ")" or the end. */
static ferry_status read_list(reader *self, int depth, int *count)
{
    do {
        skip_spaces(self);
        if (self->rest.size == 0 || self->rest.data[0] == ')')
            break;
        FERRY_TRY(read_type(self, depth));
        ++*count;
    } while (take(self, ","));
    return FERRY_OK;
}

static ferry_status read_tuple(reader *self, int depth, bool uniform)
{
    if (depth == FY_MAX_TUPLE_DEPTH)
        return FY_FAIL(FERRY_VALUE_ERROR, "tuples may nest at most %d deep", FY_MAX_TUPLE_DEPTH);
    size_t index = self->signature->ntypes;
    FERRY_TRY(fy_signature_add(self->signature, (fy_type){.form = FY_TUPLE_FORM}));
    int count = 0;
    if (uniform) {
        FERRY_TRY(read_type(self, depth + 1));
        FERRY_TRY(read_count(self, &count));
        if (count == 0)
            return expected(self, "a length above 0");
    } else {
        FERRY_TRY(read_list(self, depth + 1, &count));
    }
    FERRY_TRY(need(self, ")"));
    return fy_signature_close_tuple(self->signature, index, uniform ? count : 1);
}

static ferry_status read_named(reader *self)
{
    FERRY_AUTO ferry_dtype *dtype = NULL;
    FERRY_TRY(read_element(self, &dtype));
    if (take(self, "["))
        return read_axes(self, dtype);
    ferry_kind kind = ferry_dtype_kind(dtype);
    if (kind == FERRY_KIND_BYTES || kind == FERRY_KIND_UNICODE)
        return expected(self, "'[', as a string cannot be passed by value,");
    bool record = !dtype || kind == FERRY_KIND_RECORD;
    return fy_signature_add(self->signature,
                            (fy_type){.form = record ? FY_RECORD_FORM : FY_SCALAR_FORM,
                                      .dtype = dtype,
                                      .needs = record ? FERRY_ALIGNED : 0});
}

static ferry_status read_type(reader *self, int depth)
{
    if (take_call(self, "Array"))
        return read_array(self);
    if (take_call(self, "CPointer"))
        return read_pointer(self);
    if (take(self, "voidptr"))
        return fy_signature_add(self->signature, (fy_type){.form = FY_POINTER_FORM});
    if (take_call(self, "UniTuple"))
        return read_tuple(self, depth, true);
    if (!take_call(self, "Tuple"))
        return read_named(self);
    FERRY_TRY(need(self, "("));
    FERRY_TRY(read_tuple(self, depth, false));
    return need(self, ")");
}

ferry_status fy_signature_parse(fy_signature *self, fy_span text)
{
    reader state = {text, text, self};
    bool enclosed = take_call(&state, "void") || take(&state, "(");
    FERRY_TRY(read_list(&state, 0, &self->narguments));
    if (enclosed)
        FERRY_TRY(need(&state, ")"));
    skip_spaces(&state);
    return state.rest.size ? expected(&state, "',' or the end") : FERRY_OK;
}
