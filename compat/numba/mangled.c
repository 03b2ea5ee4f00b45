/*
 * Numba's mangling is Itanium's without substitutions. Numbers are one letter; arrays, tuples and
 * records are templates; every other type is its Python text, with "_2a" for "*" and so on.
 */
#include "compat/numba/mangled.h"

#include <stdio.h>

#include "base/arithmetic.h"
#include "base/error.h"

static bool take_identifier(fy_span *rest, fy_span *out)
{
    fy_span after = *rest;
    int size = 0;
    if (!fy_span_take_number(&after, &size) || (size_t)size > after.size)
        return false;
    *out = fy_span_cut(&after, (size_t)size);
    *rest = after;
    return true;
}

static bool take_literal(fy_span *rest, int *out)
{
    return fy_span_take(rest, "Li") && fy_span_take_number(rest, out) && fy_span_take(rest, "E");
}

fy_mangled fy_mangled_split(fy_span entry)
{
    const fy_mangled as_it_is = {.qualified = entry, .plain = entry};
    fy_mangled name = {0};
    if (!fy_span_take(&entry, "_Z"))
        return as_it_is;
    bool nested = fy_span_take(&entry, "N");
    name.qualified = entry;
    if (!take_identifier(&entry, &name.plain))
        return as_it_is;
    while (nested && take_identifier(&entry, &name.plain))
        continue;
    name.qualified.size -= entry.size;

    /* Numba's first tag is its count of compiled functions: "v1". */
    fy_span tag;
    int count = 0;
    while (fy_span_take(&entry, "B") && take_identifier(&entry, &tag))
        name.by_numba |= fy_span_take(&tag, "v") && fy_span_take_number(&tag, &count) && !tag.size;
    name.by_numba &= !nested || fy_span_take(&entry, "E");
    name.arguments = entry;
    return name;
}

bool fy_mangled_is_called(const fy_mangled *self, const char *name)
{
    fy_span rest = self->plain;
    for (; *name; name++) {
        char spelling[4] = {*name};
        fy_span character = {name, 1};
        if (fy_span_take_word(&character).size == 0)
            snprintf(spelling, sizeof spelling, "_%02x", (unsigned char)*name);
        if (!fy_span_take(&rest, spelling))
            return false;
    }
    return rest.size == 0;
}

static ferry_status malformed(fy_span rest)
{
    return FY_FAIL(FERRY_VALUE_ERROR, "the entry's name is not as Numba mangles them, from '%.*s'",
                   FY_SPAN_EXCERPT(rest));
}

static const ferry_dtype *take_letter(fy_span *rest)
{
    static const struct {
        const char *code;
        const ferry_dtype *const *dtype;
    } letters[] = {
        {"b", &ferry_bool},   {"a", &ferry_int8},     {"h", &ferry_uint8},   {"s", &ferry_int16},
        {"t", &ferry_uint16}, {"i", &ferry_int32},    {"j", &ferry_uint32},  {"x", &ferry_int64},
        {"y", &ferry_uint64}, {"Dh", &ferry_float16}, {"f", &ferry_float32}, {"d", &ferry_float64},
    };
    for (size_t i = 0; i < FY_COUNT(letters); i++)
        if (fy_span_take(rest, letters[i].code))
            return *letters[i].dtype;
    return NULL;
}

/* Removes `suffix` from the end. */
static bool take_last(fy_span *text, const char *suffix)
{
    size_t size = strlen(suffix);
    if (text->size < size || !fy_span_is((fy_span){text->data + text->size - size, size}, suffix))
        return false;
    text->size -= size;
    return true;
}

/* The dtype of a number, "[char x 4]" or "datetime64[ns]". Leaves `*out` NULL for other text. */
static ferry_status dtype_of_text(fy_span text, ferry_dtype **out)
{
    static const struct {
        const char *escaped, *before, *after;
    } spellings[] = {
        {"_5bchar_20x_20", "S", ""},
        {"_5bunichr_20x_20", "U", ""},
        {"datetime64_5b", "datetime64[", "]"},
        {"timedelta64_5b", "timedelta64[", "]"},
    };
    *out = ferry_retain(fy_number_named(text));
    if (*out || !take_last(&text, "_5d"))
        return FERRY_OK;
    for (size_t i = 0; i < FY_COUNT(spellings); i++) {
        if (fy_span_take(&text, spellings[i].escaped)) {
            fy_text spec = FY_FIXED_TEXT();
            fy_text_format(&spec, "%s%.*s%s", spellings[i].before, FY_SPAN_EXCERPT(text),
                           text.size ? spellings[i].after : "generic]");
            return ferry_dtype_parse(spec.data, out);
        }
    }
    return FERRY_OK;
}

/* Takes all of a template's arguments, whatever they are. */
static bool skip_template(fy_span *rest)
{
    fy_span text;
    int number = 0;
    for (size_t depth = fy_span_take(rest, "I"); depth > 0;) {
        if (fy_span_take(rest, "I") || fy_span_take(rest, "N"))
            depth++;
        else if (fy_span_take(rest, "E"))
            depth--;
        else if (!take_letter(rest) && !take_identifier(rest, &text) &&
                 !take_literal(rest, &number))
            return false;
    }
    return true;
}

/* A number, a record or Python text. `*name` is left alone for a one-letter number. */
static ferry_status read_element(fy_span *rest, fy_span *name, ferry_dtype **out)
{
    *out = ferry_retain(take_letter(rest));
    if (*out)
        return FERRY_OK;
    if (!take_identifier(rest, name) || !skip_template(rest))
        return malformed(*rest);
    return dtype_of_text(*name, out);
}

static ferry_status read_array(fy_span *rest, fy_signature *signature)
{
    FERRY_AUTO ferry_dtype *dtype = NULL;
    fy_span element = {0};
    FERRY_TRY(read_element(rest, &element, &dtype));
    int ndim = 0;
    fy_span layout;
    fy_span access;
    fy_span alignment;
    if (!take_literal(rest, &ndim) || !take_identifier(rest, &layout) ||
        !take_identifier(rest, &access) || !take_identifier(rest, &alignment) ||
        !fy_span_take(rest, "E"))
        return malformed(*rest);
    if (!dtype && !fy_span_is(element, "Record"))
        return fy_signature_add(signature, (fy_type){.form = FY_UNREADABLE_FORM});
    unsigned needs = fy_layout_needs(fy_span_peek(layout), fy_span_is(alignment, "aligned"));
    return fy_signature_add(signature, (fy_type){.form = FY_ARRAY_FORM,
                                                 .dtype = dtype,
                                                 .count = ndim,
                                                 .needs = needs,
                                                 .read_only = fy_span_is(access, "readonly")});
}

/* A type that is no dtype: "Record", "float32*", "IntEnum<int64>(Colour)". */
static fy_type type_of_text(fy_span text)
{
    if (fy_span_is(text, "Record"))
        return (fy_type){.form = FY_RECORD_FORM, .needs = FERRY_ALIGNED};
    if (take_last(&text, "_2a")) {
        const ferry_dtype *target = fy_number_named(text);
        return (fy_type){
            .form = FY_POINTER_FORM, .dtype = target, .needs = target ? FERRY_ALIGNED : 0};
    }
    if (fy_span_take(&text, "IntEnum_3c") || fy_span_take(&text, "Enum_3c")) {
        text.size -= fy_span_find(text, "_3e").size;
        if (fy_number_named(text))
            return (fy_type){.form = FY_SCALAR_FORM, .dtype = fy_number_named(text)};
    }
    return (fy_type){.form = FY_UNREADABLE_FORM};
}

static ferry_status read_simple(fy_span *rest, fy_signature *signature)
{
    FERRY_AUTO ferry_dtype *dtype = NULL;
    fy_span text = {0};
    FERRY_TRY(read_element(rest, &text, &dtype));
    ferry_kind kind = ferry_dtype_kind(dtype);
    if (dtype && kind != FERRY_KIND_BYTES && kind != FERRY_KIND_UNICODE)
        return fy_signature_add(signature, (fy_type){.form = FY_SCALAR_FORM, .dtype = dtype});
    /* A default that the caller left out is compiled in, and is no argument. */
    if (fy_span_take(&text, "omitted_28"))
        return FERRY_OK;
    return fy_signature_add(signature, type_of_text(text));
}

static ferry_status read_type(fy_span *rest, fy_signature *signature, int depth);

static ferry_status read_tuple(fy_span *rest, fy_signature *signature, int depth, bool uniform)
{
    if (depth == FY_MAX_TUPLE_DEPTH)
        return FY_FAIL(FERRY_VALUE_ERROR, "tuples may nest at most %d deep", FY_MAX_TUPLE_DEPTH);
    size_t index = signature->ntypes;
    FERRY_TRY(fy_signature_add(signature, (fy_type){.form = FY_TUPLE_FORM}));
    int times = 1;
    if (uniform) {
        FERRY_TRY(read_type(rest, signature, depth + 1));
        if (!take_literal(rest, &times) || times == 0 || !fy_span_take(rest, "E"))
            return malformed(*rest);
    } else if (fy_span_take(rest, "I")) {
        while (!fy_span_take(rest, "E"))
            FERRY_TRY(read_type(rest, signature, depth + 1));
    }
    return fy_signature_close_tuple(signature, index, times);
}

static ferry_status read_type(fy_span *rest, fy_signature *signature, int depth)
{
    if (fy_span_take(rest, "5ArrayI"))
        return read_array(rest, signature);
    if (fy_span_take(rest, "8UniTupleI"))
        return read_tuple(rest, signature, depth, true);
    if (fy_span_take(rest, "5Tuple"))
        return read_tuple(rest, signature, depth, false);
    return read_simple(rest, signature);
}

ferry_status fy_mangled_signature(const fy_mangled *self, fy_signature *out)
{
    for (fy_span rest = self->arguments; rest.size;) {
        size_t before = out->ntypes;
        FERRY_TRY(read_type(&rest, out, 0));
        out->narguments += out->ntypes > before;
    }
    return FERRY_OK;
}

bool fy_mangled_fits(const fy_mangled *self, size_t parameter_count, fy_signature *out)
{
    FY_QUIETLY();
    const bool is_read = fy_mangled_signature(self, out) == FERRY_OK;
    if (!self->by_numba)
        fy_signature_set_abi(out, FY_MLIR_ABI);
    return is_read && fy_signature_is_complete(out) &&
           (size_t)fy_count_parameters(out->types, out->ntypes) == parameter_count;
}
