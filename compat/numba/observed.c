#include "compat/numba/observed.h"

#include "base/error.h"
#include "compat/numba/archive.h"
#include "compat/numba/mangled.h"
#include "observer/observer.h"
#include "observer/wire.h"

typedef struct writer {
    fy_text parts;
    uint32_t part_count, position;
    int parameter; /* the next part's first */
} writer;

static void add_string(fy_text *text, fy_span string)
{
    fy_text_append(text, string.data, string.size);
    fy_text_append(text, "", 1);
}

/* The other side of flatten.c. */
static fy_wire_part part_of(const fy_type *type, int first)
{
    fy_wire_part part = {.form = FY_WIRE_ARRAY,
                         .element_strides = type->element_strides,
                         .value = first,
                         .value_count = 1,
                         .shape = FY_WIRE_ABSENT,
                         .itemsize = FY_WIRE_ABSENT,
                         .offset = FY_WIRE_ABSENT};
    if (type->form == FY_SCALAR_FORM) {
        part.form = FY_WIRE_SCALAR;
        part.value_count = fy_count_parameters(type, 1);
    } else if (type->form == FY_POINTER_FORM) {
        part.form = FY_WIRE_POINTER;
    } else if (type->form == FY_ARRAY_FORM && type->abi == FY_MLIR_ABI) {
        part.value = first + 1;
        part.offset = first + 2;
        part.shape = first + FY_MLIR_ARRAY_HEADER;
    } else if (type->form == FY_ARRAY_FORM) {
        part.itemsize = first + 3;
        part.value = first + 4;
        part.shape = first + FY_NUMBA_ARRAY_HEADER;
    }
    part.ndim = type->form == FY_ARRAY_FORM ? (uint32_t)type->count : 0;
    return part;
}

static void add_parts(writer *self, const fy_type *type, const char *name)
{
    if (type->form == FY_TUPLE_FORM) {
        const fy_type *member = type + 1;
        for (int i = 0; i < type->count; i++, member += member->extent) {
            fy_text indexed = FY_FIXED_TEXT();
            fy_text_format(&indexed, "%s[%d]", name, i);
            add_parts(self, member, indexed.data);
        }
        return;
    }
    fy_wire_part part = part_of(type, self->parameter);
    part.position = self->position;
    fy_text_append(&self->parts, (const char *)&part, sizeof part);
    add_string(&self->parts, fy_span_of(name));
    add_string(&self->parts, fy_span_of(type->dtype ? ferry_dtype_name(type->dtype) : ""));
    self->part_count++;
    self->parameter += fy_count_parameters(type, 1);
}

static bool starts_with(fy_span text, const char *prefix)
{
    return fy_span_take(&text, prefix);
}

static fy_wire_owner owner_of(const fy_mangled *name)
{
    bool numbas = starts_with(name->qualified, "5numba4cuda7cudadrv") ||
                  starts_with(name->qualified, "5numba4cuda7kernels") ||
                  starts_with(name->plain, "__vectorized_") ||
                  starts_with(name->plain, "__gufunc_") ||
                  fy_span_is(name->plain, "gpu_reduce_block_strided");
    return numbas ? FY_WIRE_NUMBAS : FY_WIRE_USERS;
}

/* `signature` is NULL if the types are not known, and `overload` if the names are not. */
static ferry_status show(const char *entry, fy_wire_owner owner, const fy_signature *signature,
                         const fy_overload *overload)
{
    writer state = {0};
    const fy_type *type = signature ? signature->types : NULL;
    for (int i = 0; signature && i < signature->narguments; i++, type += type->extent) {
        fy_text name = FY_FIXED_TEXT();
        if (overload)
            fy_text_format(&name, "%.*s", FY_SPAN_EXCERPT(fy_overload_argument_name(overload, i)));
        state.position = (uint32_t)i;
        add_parts(&state, type, name.data);
    }
    FY_AUTO_TEXT fy_text parts = state.parts;
    FERRY_TRY(parts.status);

    fy_wire_description header = {owner, signature ? state.parameter : FY_WIRE_ABSENT,
                                  state.part_count};
    FY_AUTO_TEXT fy_text description = {0};
    fy_text_append(&description, (const char *)&header, sizeof header);
    add_string(&description, fy_mangled_split(fy_span_of(entry)).plain);
    if (parts.length > 0)
        fy_text_append(&description, parts.data, parts.length);
    return fy_observer_describe(entry, &description);
}

ferry_status fy_show_overload(const fy_overload *overload)
{
    if (!fy_is_observed())
        return FERRY_OK;
    fy_mangled name = fy_mangled_split(fy_span_of(overload->entry));
    fy_span lines = fy_overload_lines(overload);
    bool of_ufunc = fy_archive_take(&lines, FY_UFUNC_LINE, &(fy_line){0});
    return show(overload->entry, of_ufunc ? FY_WIRE_NUMBAS : owner_of(&name), &overload->signature,
                overload);
}

/* numba-cuda-mlir assigns and transposes with functions called "kernel", as users' often are. */
static bool is_like_mlir_helper(const fy_mangled *name, const fy_signature *signature)
{
    const fy_type *types = signature->types;
    return !name->by_numba && fy_span_is(name->plain, "kernel") && signature->ntypes == 2 &&
           types[0].form == FY_ARRAY_FORM && types[1].form == FY_ARRAY_FORM &&
           types[0].count == types[1].count;
}

ferry_status fy_show_entry(const char *entry, size_t parameter_count)
{
    if (!fy_is_observed())
        return FERRY_OK;
    fy_mangled name = fy_mangled_split(fy_span_of(entry));
    __attribute__((cleanup(fy_signature_free))) fy_signature signature = {0};
    const bool known = fy_mangled_fits(&name, parameter_count, &signature);
    fy_wire_owner owner =
        known && is_like_mlir_helper(&name, &signature) ? FY_WIRE_PERHAPS_NUMBAS : owner_of(&name);
    return show(entry, owner, known ? &signature : NULL, NULL);
}
