#include "tests/fuzz/targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <ferry.h>

#include "base/error.h"
#include "compat/numba/mangled.h"
#include "ptx/translate/translation.h"

#define PROMISE(condition) ((condition) ? (void)0 : broken(#condition, __LINE__))

static _Noreturn void broken(const char *condition, int line)
{
    fprintf(stderr, "%s:%d: not so: %s (last error: %s)\n", __FILE__, line, condition,
            ferry_last_error());
    abort();
}

static bool accepted(ferry_status status)
{
    PROMISE(status == FERRY_OK || *ferry_last_error() != '\0');
    return status == FERRY_OK;
}

static void name_reads_back(const ferry_dtype *dtype)
{
    FERRY_AUTO ferry_dtype *again = NULL;
    PROMISE(ferry_dtype_parse(ferry_dtype_name(dtype), &again) == FERRY_OK);
    PROMISE(ferry_dtype_equal(dtype, again));
}

static bool feed_dtype(const char *input, size_t size)
{
    (void)size;
    FERRY_AUTO ferry_dtype *dtype = NULL;
    if (!accepted(ferry_dtype_parse(input, &dtype)))
        return false;
    name_reads_back(dtype);
    return true;
}

/* Returns the descriptor of a file in memory. */
static int make_file(const char *input, size_t size, char path[static 32])
{
    const int file = memfd_create("input", 0);
    PROMISE(file >= 0 && write(file, input, size) == (ssize_t)size);
    snprintf(path, 32, "/proc/self/fd/%d", file);
    return file;
}

/* `loaded` is dense in the order of `array`'s axes. Bytes are compared,
 * since NaN equals nothing. */
static bool has_same_bytes(const ferry_array *array, const ferry_array *loaded)
{
    FERRY_AUTO ferry_array *host = NULL;
    PROMISE(ferry_to_host(array, NULL, &host) == FERRY_OK);
    const size_t size = ferry_array_nbytes(loaded);
    return ferry_array_nbytes(host) == size &&
           (size == 0 || memcmp(ferry_array_data(host), ferry_array_data(loaded), size) == 0);
}

static bool feed_npy(const char *input, size_t size)
{
    char path[32];
    const int file = make_file(input, size, path);
    FERRY_AUTO ferry_array *array = NULL;
    FERRY_AUTO ferry_array *on_device = NULL;
    FERRY_AUTO ferry_array *mapped = NULL;
    const bool loaded = accepted(ferry_npy_load(path, &array));
    PROMISE(accepted(ferry_npy_load_to_device(path, NULL, &on_device)) == loaded);
    PROMISE(accepted(ferry_npy_map(path, 0, &mapped)) == loaded ||
            (loaded && strstr(ferry_last_error(), "other byte order")));
    close(file);
    if (loaded) {
        PROMISE(ferry_array_nbytes(array) < size);
        PROMISE(has_same_bytes(on_device, array) && (!mapped || has_same_bytes(mapped, array)));
        name_reads_back(ferry_array_dtype(array));
    }
    return loaded;
}

static bool feed_npz(const char *input, size_t size)
{
    char path[32];
    const int file = make_file(input, size, path);
    FERRY_AUTO ferry_npz *archive = NULL;
    bool loaded = accepted(ferry_npz_open(path, &archive));
    close(file);
    for (int i = 0; i < ferry_npz_count(archive); i++) {
        FERRY_AUTO ferry_array *array = NULL;
        const ferry_status status = ferry_npz_get(archive, ferry_npz_name(archive, i), &array);
        PROMISE(status == FERRY_OK || status == FERRY_VALUE_ERROR);
        loaded &= accepted(status);
    }
    return loaded;
}

static bool feed_index(const char *input, size_t size)
{
    (void)size;
    static int16_t data[4 * 5 * 6];
    FERRY_AUTO ferry_array *array = NULL;
    FERRY_AUTO ferry_array *view = NULL;
    PROMISE(ferry_array_wrap(data, ferry_int16, 3, (const int64_t[]){4, 5, 6}, NULL, 0, &array) ==
            FERRY_OK);
    if (!accepted(ferry_array_index(array, input, &view)))
        return false;
    if (ferry_array_size(view) == 0)
        return true;
    int64_t lowest = (char *)ferry_array_data(view) - (char *)data, highest = lowest;
    for (int axis = 0; axis < ferry_array_ndim(view); axis++) {
        const int64_t reach = (ferry_array_shape(view)[axis] - 1) * ferry_array_strides(view)[axis];
        *(reach < 0 ? &lowest : &highest) += reach;
    }
    PROMISE(lowest >= 0 && highest < (int64_t)sizeof data);
    return true;
}

/* Puts a signature to its uses, and frees it. */
static bool use_signature(ferry_status status, fy_signature *signature)
{
    if (accepted(status)) {
        fy_text phrase = FY_FIXED_TEXT();
        fy_signature_describe(signature, &phrase);
        PROMISE(!fy_signature_is_complete(signature) || fy_signature_refines(signature, signature));
    }
    fy_signature_free(signature);
    return status == FERRY_OK;
}

static bool feed_signature(const char *input, size_t size)
{
    fy_signature signature = {0};
    return use_signature(fy_signature_parse(&signature, (fy_span){input, size}), &signature);
}

static bool feed_mangled(const char *input, size_t size)
{
    const fy_mangled name = fy_mangled_split((fy_span){input, size});
    PROMISE(name.plain.size <= size && name.arguments.size <= size);
    (void)fy_mangled_is_called(&name, "scale");
    fy_signature signature = {0};
    return name.by_numba && use_signature(fy_mangled_signature(&name, &signature), &signature);
}

static bool feed_export(const char *input, size_t size)
{
    FERRY_AUTO ferry_kernel *kernel = NULL;
    if (!accepted(ferry_kernel_load_image(input, size, NULL, NULL, &kernel)))
        return false;
    PROMISE(ferry_kernel_name(kernel) && ferry_kernel_signature(kernel, 0));
    return true;
}

/* PTX goes to the interpreter directly, since only there can a launch be given a limit. */

enum {
    MAX_REGIONS = 64,
    MAX_REGION_SIZE = 1 << 16,
    BUFFER_SIZE = 1024,
    REGION_SHIFT = 32
};

/* Region N lies at (N + 1) << REGION_SHIFT, so that a run does not depend on host addresses. */
typedef struct {
    fy_ptx_region regions[MAX_REGIONS];
    size_t count;
} arena;

static bool arena_find(void *self, uint64_t address, fy_ptx_region *out)
{
    const arena *memory = self;
    const uint64_t index = (address >> REGION_SHIFT) - 1;
    if (index >= memory->count ||
        address - memory->regions[index].base >= memory->regions[index].size)
        return false;
    *out = memory->regions[index];
    return true;
}

static ferry_status arena_allocate(void *self, size_t size, fy_ptx_region *out)
{
    arena *memory = self;
    if (memory->count == MAX_REGIONS || size > MAX_REGION_SIZE)
        return FY_FAIL(FERRY_MEMORY_ERROR, "the arena is full");
    *out =
        (fy_ptx_region){(uint64_t)(memory->count + 1) << REGION_SHIFT, size, calloc(size, 1), true};
    PROMISE(out->bytes != NULL);
    memory->regions[memory->count++] = *out;
    return FERRY_OK;
}

static void arena_release(void *self, const fy_ptx_region *region)
{
    (void)self;
    free(region->bytes);
}

/* Every parameter is the address of one buffer. */
/* A C compiler is too slow to fuzz, but the translator is not. */
static void translate(const fy_ptx_entry_point *entry)
{
    FY_AUTO_FREE bool *doubts = fy_calloc(entry->register_count, sizeof *doubts);
    fy_ptx_translation translation = {0};
    if (doubts)
        accepted(fy_ptx_translate(entry, 8, (fy_ptx_doubts){.registers = doubts}, &translation));
    fy_ptx_translation_free(&translation);
}

static bool run_first_kernel(fy_ptx_program *program, uint64_t address)
{
    const char *name = fy_ptx_kernel_name(program, 0);
    const fy_ptx_kernel *kernel = NULL;
    if (!name || !accepted(fy_ptx_find_kernel(program, name, &kernel)))
        return false;
    static uint64_t parameters[FY_PTX_MAX_PARAMETER_BYTES / 8 + 1];
    PROMISE(kernel->parameter_bytes <= sizeof parameters);
    for (size_t i = 0; i * 8 < kernel->parameter_bytes; i++)
        parameters[i] = address;
    const fy_ptx_launch launch = {.grid = {1, 1, 1},
                                  .block = {20, 2, 1},
                                  .dynamic_shared = 256,
                                  .parameters = parameters,
                                  .max_turns = 4,
                                  .way = FY_PTX_INTERPRET};
    translate((const fy_ptx_entry_point *)kernel);
    return accepted(fy_ptx_run(kernel, &launch));
}

static bool feed_ptx(const char *input, size_t size)
{
    arena memory = {0};
    fy_ptx_region buffer = {0};
    PROMISE(arena_allocate(&memory, BUFFER_SIZE, &buffer) == FERRY_OK);
    const fy_ptx_memory access = {&memory, arena_find, arena_allocate, arena_release, NULL};
    fy_ptx_program *program = NULL;
    const bool ran =
        accepted(fy_ptx_load(&(fy_ptx_source){"input", input, size}, 1, &access, &program)) &&
        run_first_kernel(program, buffer.base);
    fy_ptx_free(program);
    arena_release(&memory, &buffer);
    return ran;
}

const fuzz_target fuzz_targets[FUZZ_TARGETS] = {
    {"npy", feed_npy},         {"dtype", feed_dtype},
    {"index", feed_index},     {"signature", feed_signature},
    {"mangled", feed_mangled}, {"export", feed_export},
    {"ptx", feed_ptx},         {"npz", feed_npz},
};

bool fuzz_feed(const fuzz_target *target, const void *input, size_t size)
{
    char *copy = calloc(size + 1, 1);
    PROMISE(copy != NULL);
    memcpy(copy, input, size);
    const bool result = target->feed(copy, size);
    free(copy);
    return result;
}
