/* Finding a kernel's overloads by name, in an export or in bare code. */
#include "base/alloc.h"
#include "base/arithmetic.h"
#include "compat/numba/archive.h"
#include "compat/numba/kernel.h"
#include "compat/numba/mangled.h"
#include "compat/numba/ufunc/ufunc.h"

#define AUTO_SIGNATURE __attribute__((cleanup(fy_signature_free)))

/* This bounds the work and the memory that a small file can ask for. */
enum {
    MAX_OVERLOADS = 1024
};

typedef struct search {
    const char *name; /* NULL for the only kernel */
    const char *signature;
    ferry_kernel *kernel;
    fy_span found; /* the full name of what has matched, if the kernel has a name yet */
    int matches;
    bool ambiguous;  /* a different kernel matched too */
    fy_span listed;  /* the latest of `names` */
    fy_text names;   /* of all kernels */
    fy_text refused; /* signatures that disagree with the caller's */
} search;

/* Notes an overload that the file holds. `*wanted` says whether its name matches, and then whether
 * it belongs to the kernel. */
static ferry_status consider(search *self, fy_span plain, fy_span full, bool *wanted)
{
    if (self->names.length == 0 || !fy_span_equal(full, self->listed))
        fy_text_format(&self->names, "%s%.*s", self->names.length ? ", " : "",
                       FY_SPAN_EXCERPT(plain));
    self->listed = full;
    if (!*wanted)
        return FERRY_OK;
    if (++self->matches > MAX_OVERLOADS && !self->ambiguous)
        return FY_FAIL(FERRY_VALUE_ERROR, "a kernel may have at most %d signatures", MAX_OVERLOADS);
    if (self->kernel->name) {
        self->ambiguous |= !fy_span_equal(full, self->found);
        *wanted = !self->ambiguous;
        return FERRY_OK;
    }
    self->found = full;
    self->kernel->name = fy_strndup(plain.data, plain.size);
    return self->kernel->name ? FERRY_OK : FERRY_MEMORY_ERROR;
}

static ferry_status conclude(const search *self)
{
    const char *names = self->names.length ? self->names.data : "none";
    if (self->ambiguous && self->name)
        return FY_FAIL(FERRY_KEY_ERROR, "several kernels are called %s: give the entry's full name",
                       self->name);
    if (self->ambiguous || (!self->name && !self->kernel->name))
        return FY_FAIL(FERRY_KEY_ERROR, "a kernel must be named; the kernels are: %s", names);
    if (!self->kernel->name)
        return FY_FAIL(FERRY_KEY_ERROR, "there is no kernel %s; the kernels are: %s", self->name,
                       names);
    if (self->kernel->noverloads > 0)
        return FERRY_OK;
    if (self->signature)
        return FY_FAIL(FERRY_TYPE_ERROR, "%s was compiled for %s, and not for (%s)",
                       self->kernel->name, self->refused.data, self->signature);
    return FY_FAIL(FERRY_TYPE_ERROR,
                   "the code does not spell out the types of %s%s: give a signature, or use "
                   "ferry-export",
                   self->kernel->name, self->refused.data);
}

static void refuse(search *self, const fy_signature *known)
{
    fy_text_format(&self->refused, "%s(", self->refused.length ? " and " : "");
    fy_signature_describe(known, &self->refused);
    fy_text_format(&self->refused, ")");
}

/* Takes over `signature`. `lines` has no data for bare code. */
static ferry_status add_overload(ferry_kernel *self, fy_signature *signature, fy_abi abi,
                                 fy_span entry, fy_span lines)
{
    FERRY_TRY(fy_reserve(&self->overloads, &self->capacity, self->noverloads + 1,
                         sizeof *self->overloads));
    fy_text description = FY_FIXED_TEXT();
    fy_signature_describe(signature, &description);
    fy_overload *overload = &self->overloads[self->noverloads++];
    *overload = (fy_overload){
        .signature = *signature,
        .abi = abi,
        .description = fy_strdup(description.data),
        .entry = fy_strndup(entry.data, entry.size),
        .lines = lines.data ? fy_strndup(lines.data, lines.size) : NULL,
    };
    *signature = (fy_signature){0};
    if (!overload->description || !overload->entry || (lines.data && !overload->lines))
        return FERRY_MEMORY_ERROR;
    FERRY_TRY(fy_captures_read(overload));

    const fy_signature *arguments = &overload->signature;
    overload->nparameters =
        fy_count_parameters(arguments->types, arguments->ntypes) +
        fy_count_parameters(overload->capture_types.types, overload->capture_types.ntypes);
    self->most_slots =
        FY_MAX(self->most_slots, overload->nparameters + fy_count_wide_scalars(arguments));
    return FERRY_OK;
}

static ferry_status read_abi(fy_span lines, fy_abi *out)
{
    fy_line line;
    if (!fy_archive_take(&lines, FY_COMPILER_LINE, &line) ||
        fy_span_is(line.texts[0], "numba-cuda"))
        *out = FY_NUMBA_ABI;
    else if (fy_span_is(line.texts[0], "numba-cuda-mlir"))
        *out = FY_MLIR_ABI;
    else
        return FY_FAIL(FERRY_VALUE_ERROR, "ferry %s cannot call kernels of the compiler %.*s",
                       ferry_version(), FY_SPAN_EXCERPT(line.texts[0]));
    return FERRY_OK;
}

static ferry_status parse_given(const search *self, fy_abi abi, fy_signature *out)
{
    if (self->signature)
        FERRY_TRY(fy_signature_parse(out, fy_span_of(self->signature)));
    fy_signature_set_abi(out, abi);
    return FERRY_OK;
}

static ferry_status add_exported(search *self, const fy_line *heading, fy_span lines)
{
    AUTO_SIGNATURE fy_signature known = {0};
    AUTO_SIGNATURE fy_signature given = {0};
    fy_abi abi = FY_NUMBA_ABI;
    FERRY_TRY(read_abi(lines, &abi));
    FERRY_TRY(fy_signature_parse(&known, heading->texts[1]));
    fy_signature_set_abi(&known, abi);
    FERRY_TRY(parse_given(self, abi, &given));

    /* The user knows a ufunc by the types of its inputs, and not by those of its kernels. */
    AUTO_SIGNATURE fy_signature inputs = {0};
    fy_span rest = lines;
    fy_line role;
    bool is_ufunc = self->signature && fy_archive_take(&rest, FY_UFUNC_LINE, &role);
    if (is_ufunc)
        FERRY_TRY(fy_signature_parse(&inputs, role.texts[2]));
    fy_signature_set_abi(&inputs, abi);
    const fy_signature *listed = is_ufunc ? &inputs : &known;
    if (!self->signature || fy_signature_refines(&given, listed))
        return add_overload(self->kernel, &known, abi, heading->texts[2], lines);
    if (!is_ufunc || !fy_span_is(role.texts[0], "dense"))
        refuse(self, listed);
    return FERRY_OK;
}

static ferry_status search_export(search *self, fy_span rest)
{
    fy_span lines;
    fy_line heading;
    while (fy_archive_take_kernel(&rest, &lines, &heading)) {
        fy_span name = heading.texts[0];
        bool wanted =
            !self->name || fy_span_is(name, self->name) || fy_span_is(heading.texts[2], self->name);
        FERRY_TRY(consider(self, name, name, &wanted));
        if (wanted)
            FERRY_TRY(add_exported(self, &heading, lines));
    }
    FERRY_TRY(conclude(self));
    FERRY_TRY(fy_ufunc_read(self->kernel));
    for (size_t i = 0; i < self->kernel->noverloads; i++) {
        fy_instance *instance = NULL;
        FERRY_TRY(fy_instance_get(self->kernel, &self->kernel->overloads[i], NULL, &instance));
    }
    return FERRY_OK;
}

/*
 * `abi_name` renames an entry, but not the unused variable that Numba makes for each function. If
 * there is only one of those it is the kernel's, and its name has the types.
 */
static fy_mangled name_of_environment(fy_span image)
{
    static const char prefix[] = "_ZN08NumbaEnv";
    fy_span rest = fy_span_find(image, prefix);
    fy_span name = fy_span_take_word(&rest);
    return fy_span_find(rest, prefix).size ? (fy_mangled){0} : fy_mangled_split(name);
}

static ferry_status add_bare(search *self, const fy_mangled *name, fy_abi abi, fy_span entry)
{
    AUTO_SIGNATURE fy_signature known = {0};
    AUTO_SIGNATURE fy_signature given = {0};
    FERRY_TRY(parse_given(self, abi, &given));
    if (name->by_numba) {
        FERRY_TRY(fy_mangled_signature(name, &known));
        fy_signature_set_abi(&known, abi);
        if (self->signature ? !fy_signature_refines(&given, &known)
                            : !fy_signature_is_complete(&known)) {
            refuse(self, &known);
            return FERRY_OK;
        }
    } else if (!self->signature) {
        return FERRY_OK;
    }
    return add_overload(self->kernel, self->signature ? &given : &known, abi, entry, (fy_span){0});
}

static ferry_status search_bare(search *self, fy_span image)
{
    ferry_kernel *kernel = self->kernel;
    kernel->image = fy_malloc(image.size);
    if (!kernel->image)
        return FERRY_MEMORY_ERROR;
    kernel->image_size = image.size;
    memcpy(kernel->image, image.data, image.size);
    FERRY_AUTO ferry_module *module = NULL;
    FERRY_TRY(fy_kernel_link(kernel, NULL, NULL, &module));

    fy_abi abi = fy_span_find(image, FY_MLIR_ERROR_CODE).size ? FY_MLIR_ABI : FY_NUMBA_ABI;
    size_t count = ferry_module_kernel_count(module);
    for (size_t i = 0; i < count; i++) {
        fy_span entry = fy_span_of(ferry_module_kernel_name(module, i));
        fy_mangled name = fy_mangled_split(entry);
        /* This compiler's names lack the tag that tells Numba's from those of C++. */
        name.by_numba |= abi == FY_MLIR_ABI && name.plain.size < entry.size;
        bool wanted =
            !self->name || fy_mangled_is_called(&name, self->name) || fy_span_is(entry, self->name);
        /* Only Numba's names tell overloads apart. */
        FERRY_TRY(consider(self, name.plain, name.by_numba ? name.qualified : entry, &wanted));
        if (!name.by_numba && count == 1)
            name = name_of_environment(image);
        if (wanted)
            FERRY_TRY(add_bare(self, &name, abi, entry));
    }
    FERRY_TRY(conclude(self));
    for (size_t i = 0; i < kernel->noverloads; i++)
        FERRY_TRY(fy_instance_add(kernel, &kernel->overloads[i], module));
    return FERRY_OK;
}

ferry_status fy_search_export(ferry_kernel *kernel, fy_span lines, const char *name,
                              const char *signature)
{
    search state = {name, signature, kernel, .names = FY_FIXED_TEXT(), .refused = FY_FIXED_TEXT()};
    return search_export(&state, lines);
}

ferry_status fy_search_bare(ferry_kernel *kernel, fy_span image, const char *name,
                            const char *signature)
{
    search state = {name, signature, kernel, .names = FY_FIXED_TEXT(), .refused = FY_FIXED_TEXT()};
    return search_bare(&state, image);
}
