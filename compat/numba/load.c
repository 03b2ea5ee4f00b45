/* Finding a kernel's overloads by name, in an export or in bare code. */
#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/file.h"
#include "compat/numba/archive.h"
#include "compat/numba/kernel.h"
#include "compat/numba/mangled.h"

#define MAX_IMAGE_SIZE (256 * FY_MIB)

#define AUTO_SIGNATURE __attribute__((cleanup(fy_signature_free)))

/* Which bounds the work and the memory that a small file can ask for. */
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
static ferry_status add_overload(ferry_kernel *self, fy_signature *signature, fy_span entry,
                                 fy_span lines)
{
    FERRY_TRY(fy_reserve(&self->overloads, &self->capacity, self->noverloads + 1,
                         sizeof *self->overloads));
    fy_text description = FY_FIXED_TEXT();
    fy_signature_describe(signature, &description);
    fy_overload *overload = &self->overloads[self->noverloads++];
    *overload = (fy_overload){
        .signature = *signature,
        .nparameters = fy_count_parameters(signature->types, signature->ntypes),
        .description = fy_strdup(description.data),
        .entry = fy_strndup(entry.data, entry.size),
        .lines = lines.data ? fy_strndup(lines.data, lines.size) : NULL,
    };
    *signature = (fy_signature){0};
    self->most_parameters = FY_MAX(self->most_parameters, overload->nparameters);
    bool whole = overload->description && overload->entry && (overload->lines || !lines.data);
    return whole ? FERRY_OK : FERRY_MEMORY_ERROR;
}

static ferry_status parse_given(const search *self, fy_signature *out)
{
    return self->signature ? fy_signature_parse(out, fy_span_of(self->signature)) : FERRY_OK;
}

static ferry_status add_exported(search *self, const fy_line *heading, fy_span lines)
{
    AUTO_SIGNATURE fy_signature known = {0};
    AUTO_SIGNATURE fy_signature given = {0};
    FERRY_TRY(fy_signature_parse(&known, heading->texts[1]));
    FERRY_TRY(parse_given(self, &given));
    if (!self->signature || fy_signature_refines(&given, &known))
        return add_overload(self->kernel, &known, heading->texts[2], lines);
    refuse(self, &known);
    return FERRY_OK;
}

static ferry_status load_export(search *self, fy_span image)
{
    FY_AUTO_FREE char *restored = NULL;
    FERRY_TRY(fy_archive_restore_line_ends(&image, &restored));
    fy_span rest;
    FERRY_TRY(fy_archive_open(image, &rest));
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

static ferry_status add_bare(search *self, const fy_mangled *name, fy_span entry)
{
    AUTO_SIGNATURE fy_signature known = {0};
    AUTO_SIGNATURE fy_signature given = {0};
    FERRY_TRY(parse_given(self, &given));
    if (name->by_numba) {
        FERRY_TRY(fy_mangled_signature(name, &known));
        if (self->signature ? !fy_signature_refines(&given, &known)
                            : !fy_signature_is_complete(&known)) {
            refuse(self, &known);
            return FERRY_OK;
        }
    } else if (!self->signature) {
        return FERRY_OK;
    }
    return add_overload(self->kernel, self->signature ? &given : &known, entry, (fy_span){0});
}

static ferry_status load_bare(search *self, fy_span image)
{
    ferry_kernel *kernel = self->kernel;
    kernel->image = fy_malloc(image.size);
    if (!kernel->image)
        return FERRY_MEMORY_ERROR;
    kernel->image_size = image.size;
    memcpy(kernel->image, image.data, image.size);
    FERRY_AUTO ferry_module *module = NULL;
    FERRY_TRY(fy_kernel_link(kernel, NULL, NULL, &module));

    size_t count = ferry_module_kernel_count(module);
    for (size_t i = 0; i < count; i++) {
        fy_span entry = fy_span_of(ferry_module_kernel_name(module, i));
        fy_mangled name = fy_mangled_split(entry);
        bool wanted =
            !self->name || fy_mangled_is_called(&name, self->name) || fy_span_is(entry, self->name);
        /* Only Numba's names tell overloads apart. */
        FERRY_TRY(consider(self, name.plain, name.by_numba ? name.qualified : entry, &wanted));
        if (!name.by_numba && count == 1)
            name = name_of_environment(image);
        if (wanted)
            FERRY_TRY(add_bare(self, &name, entry));
    }
    FERRY_TRY(conclude(self));
    for (size_t i = 0; i < kernel->noverloads; i++)
        FERRY_TRY(fy_instance_add(kernel, &kernel->overloads[i], module));
    return FERRY_OK;
}

/* Text may end in NULs, as a string literal does. Machine code keeps its own. */
static fy_span without_padding(fy_span image)
{
    size_t length = strnlen(image.data, image.size);
    for (size_t i = length; i < image.size; i++)
        if (image.data[i])
            return image;
    return (fy_span){image.data, FY_MAX(length, 1)};
}

ferry_status ferry_kernel_load_image(const void *image, size_t size, const char *name,
                                     const char *signature, ferry_kernel **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(image);
    FY_REQUIRE(out);
    if (size == 0 || size > MAX_IMAGE_SIZE)
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "a kernel's file must hold from 1 byte to 256 MiB, not %zu", size);
    fy_span bytes = without_padding((fy_span){image, size});
    FERRY_TRY(fy_skip_byte_order_mark("the code", &bytes.data, &bytes.size));
    if (bytes.size == 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "there is no code to load");

    FERRY_AUTO ferry_kernel *kernel = fy_object_new(&fy_kernel_class, sizeof *kernel);
    if (!kernel)
        return FERRY_MEMORY_ERROR;
    search state = {.name = name,
                    .signature = signature,
                    .kernel = kernel,
                    .names = FY_FIXED_TEXT(),
                    .refused = FY_FIXED_TEXT()};
    FERRY_TRY(fy_is_archive(bytes) ? load_export(&state, bytes) : load_bare(&state, bytes));
    *out = ferry_retain(kernel);
    return FERRY_OK;
}

ferry_status ferry_kernel_load(const char *path, const char *name, const char *signature,
                               ferry_kernel **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(path);
    FY_REQUIRE(out);
    FY_AUTO_FREE char *image = NULL;
    size_t size = 0;
    FERRY_TRY(fy_read_file(path, MAX_IMAGE_SIZE, &image, &size));
    ferry_status status = ferry_kernel_load_image(image, size, name, signature, out);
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
