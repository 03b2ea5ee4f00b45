/* `ferry run`: one launch, or one call of a ufunc, from the shell,
 * with .npy files for arguments. */
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include <ferry.h>

#include "tools/commands.h"
#include "tools/run_arguments.h"

static const char usage[] =
    "usage: ferry run KERNEL_FILE [--entry NAME] [--signature TYPES] --grid X[,Y,Z]\n"
    "                 --block X[,Y,Z] [--shared BYTES] [--bind NAME=FILE.npy]...\n"
    "                 --out DIR ARG.npy...\n"
    "       ferry run UFUNC_FILE [--entry NAME] [--signature TYPES] [--bind NAME=FILE.npy]...\n"
    "                 --out DIR ARG.npy...\n";

typedef struct request {
    const char *file, *entry, *signature;
    char *folder;
    ferry_launch_config config;
    bool has_grid, has_block, wants_help;
    char **bindings; /* each is NAME, a NUL and a path */
    size_t nbindings;
    char **paths;
    size_t count;
} request;

__attribute__((format(printf, 1, 2))) static void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("ferry run: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

/* A macro, so that analysers see the result. */
#define FAIL(...) (complain(__VA_ARGS__), false)

static bool succeeds(ferry_status status)
{
    return status == FERRY_OK || FAIL("%s: %s", ferry_status_name(status), ferry_last_error());
}

/* Reads from 1 to `most` whole numbers with commas between them. */
static bool parse_numbers(const char *option, const char *text, int most, int64_t *out)
{
    const char *next = text;
    for (int i = 0; i < most && *next >= '0' && *next <= '9'; i++) {
        char *end = NULL;
        errno = 0;
        out[i] = strtoll(next, &end, 10);
        if (errno || (*end && *end != ','))
            break;
        if (!*end)
            return true;
        next = end + 1;
    }
    return FAIL("%s takes %s, not '%s'", option,
                most == 1 ? "a whole number" : "up to three whole numbers, X[,Y,Z]", text);
}

static bool parse_extent(const char *option, const char *text, ferry_dim3 *out)
{
    int64_t axes[] = {1, 1, 1};
    bool read = parse_numbers(option, text, 3, axes);
    *out = (ferry_dim3){axes[0], axes[1], axes[2]};
    return read;
}

static bool parse_binding(request *self, char *text)
{
    char *equals = strchr(text, '=');
    if (!equals)
        return FAIL("--bind takes NAME=FILE.npy, not '%s'", text);
    *equals = 0;
    self->bindings[self->nbindings++] = text;
    return true;
}

static bool parse_option(request *self, int letter, const char *word)
{
    int64_t shared = 0;
    switch (letter) {
    case 'e':
        self->entry = optarg;
        return true;
    case 't':
        self->signature = optarg;
        return true;
    case 'o':
        self->folder = optarg;
        return true;
    case 'c':
        return parse_binding(self, optarg);
    case 'h':
        self->wants_help = true;
        return true;
    case 'g':
        self->has_grid = true;
        return parse_extent("--grid", optarg, &self->config.grid);
    case 'b':
        self->has_block = true;
        return parse_extent("--block", optarg, &self->config.block);
    case 's':
        if (!parse_numbers("--shared", optarg, 1, &shared))
            return false;
        self->config.shared = (size_t)shared;
        return true;
    case ':':
        return FAIL("%s needs a value", word);
    default:
        return optopt ? FAIL("unknown option -%c", optopt) : FAIL("unknown option %s", word);
    }
}

static bool parse_request(request *self, int argc, char **argv)
{
    static const struct option options[] = {
        {"entry", required_argument, NULL, 'e'},
        {"signature", required_argument, NULL, 't'},
        {"grid", required_argument, NULL, 'g'},
        {"block", required_argument, NULL, 'b'},
        {"shared", required_argument, NULL, 's'},
        {"out", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        {"bind", required_argument, NULL, 'c'},
        {NULL, 0, NULL, 0},
    };
    for (int letter; (letter = getopt_long(argc, argv, ":h", options, NULL)) != -1;)
        if (!parse_option(self, letter, argv[optind - 1]))
            return false;
    if (self->wants_help)
        return true;
    if (optind == argc)
        return FAIL("the kernel's file is missing");
    if (self->has_grid != self->has_block || (self->config.shared && !self->has_grid))
        return FAIL("%s is missing", self->has_grid ? "--block" : "--grid");
    if (!self->folder || !*self->folder)
        return FAIL("--out is missing");
    self->file = argv[optind];
    self->paths = argv + optind + 1;
    self->count = (size_t)(argc - optind - 1);
    return true;
}

/* The file up to its first NUL, or NULL if that cannot be read. */
static char *read_text(const char *path)
{
    FILE *file = fopen(path, "r");
    char *text = NULL;
    size_t capacity = 0;
    if (file && getdelim(&text, &capacity, 0, file) < 0) {
        free(text);
        text = NULL;
    }
    int reason = errno;
    if (file)
        fclose(file);
    errno = reason;
    return text;
}

static bool load_source(const request *self, const char *signature, ferry_kernel **out)
{
    errno = ENODATA; /* an empty file sets none */
    char *source = read_text(self->file);
    if (!source)
        return FAIL("cannot read %s: %s", self->file, strerror(errno));
    FERRY_AUTO ferry_memory *ptx = NULL;
    bool compiled = succeeds(ferry_nvrtc_compile(NULL, source, self->file, NULL, &ptx, NULL));
    free(source);
    return compiled &&
           succeeds(ferry_kernel_load_image(ferry_host_pointer(ptx), ferry_memory_size(ptx),
                                            self->entry, signature, out));
}

static bool load_compiled(const request *self, const char *plain, ferry_kernel **out)
{
    ferry_status status = ferry_kernel_load(self->file, self->entry, self->signature, out);
    if (status != FERRY_TYPE_ERROR || self->signature)
        return succeeds(status);
    char *text = read_text(self->file);
    bool by_numba = text && (strstr(text, "NumbaEnv") || strstr(text, "__numba_cuda_mlir"));
    free(text);
    return succeeds(by_numba ? status : ferry_kernel_load(self->file, self->entry, plain, out));
}

static bool load_kernel(const request *self, ferry_array *const *arrays, ferry_kernel **out)
{
    char *plain = plain_signature(arrays, self->count);
    if (!plain)
        return FAIL("out of memory");
    const char *extension = strrchr(self->file, '.');
    bool loaded = extension && strcasecmp(extension, ".cu") == 0
                      ? load_source(self, self->signature ? self->signature : plain, out)
                      : load_compiled(self, plain, out);
    free(plain);
    return loaded;
}

/* With its parents, like `mkdir -p`. */
static bool make_folder(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(path, 0777); /* a failure that matters shows below */
        *slash = '/';
    }
    return mkdir(path, 0777) == 0 || errno == EEXIST ||
           FAIL("cannot make the folder %s: %s", path, strerror(errno));
}

static bool save(const char *folder, const char *kind, size_t position, const ferry_array *array)
{
    char *path = NULL;
    if (asprintf(&path, "%s/%s%zu.npy", folder, kind, position) < 0)
        return FAIL("out of memory");
    bool saved = succeeds(ferry_npy_save(path, array));
    free(path);
    return saved;
}

static bool bind_file(ferry_kernel *kernel, const char *binding, ferry_array **out)
{
    return succeeds(ferry_npy_load_to_device(binding + strlen(binding) + 1, NULL, out)) &&
           succeeds(ferry_kernel_bind_array(kernel, binding, *out));
}

/* `arrays` has room for the arguments, and then for the bound arrays. */
static bool run(const request *self, ferry_array **arrays, ferry_kernel_arg *args)
{
    ferry_array **bound = arrays + self->count;
    for (size_t i = 0; i < self->count; i++)
        if (!succeeds(ferry_npy_load_to_device(self->paths[i], NULL, &arrays[i])))
            return false;
    FERRY_AUTO ferry_kernel *kernel = NULL;
    if (!load_kernel(self, arrays, &kernel))
        return false;
    if (ferry_kernel_result_count(kernel) > 0)
        return FAIL("%s is a ufunc or a reducer: leave out --grid and --block",
                    ferry_kernel_name(kernel));
    for (size_t i = 0; i < self->count; i++) {
        if (!succeeds(fetch_if_by_value(kernel, i, &arrays[i])))
            return false;
        if (!make_argument(kernel, i, arrays[i], &args[i]))
            return FAIL("out of memory");
    }
    for (size_t i = 0; i < self->nbindings; i++)
        if (!bind_file(kernel, self->bindings[i], &bound[i]))
            return false;
    if (!succeeds(ferry_kernel_call(kernel, self->config, self->count, args)) ||
        !succeeds(ferry_synchronize()) || !make_folder(self->folder))
        return false;
    for (size_t i = 0; i < self->count; i++)
        if (is_array_argument(&args[i]) && !save(self->folder, "arg", i, arrays[i]))
            return false;
    for (size_t i = 0; i < self->nbindings; i++)
        if (!save(self->folder, "bound", i, bound[i]))
            return false;
    return true;
}

/* A 0-d array is passed as the number that it holds, so that it can be an initial value too. */
static bool load_input(const char *path, ferry_array **array, ferry_value *out)
{
    if (!succeeds(ferry_npy_load(path, array)))
        return false;
    *out = ferry_array_ndim(*array)
               ? ferry_value_array(*array)
               : ferry_value_item(ferry_array_dtype(*array), ferry_array_data(*array));
    return true;
}

/* The inputs stay on the host, so that they may be larger than the device's memory. */
static bool apply(const request *self, const ferry_kernel *kernel, ferry_array **arrays)
{
    size_t count = ferry_kernel_result_count(kernel);
    ferry_value *inputs = calloc(self->count + 1, sizeof *inputs);
    ferry_array **results = calloc(count, sizeof(ferry_array *));
    bool done = (inputs && results) || FAIL("out of memory");
    for (size_t i = 0; done && i < self->count; i++)
        done = load_input(self->paths[i], &arrays[i], &inputs[i]);
    done = done &&
           succeeds(ferry_kernel_apply(kernel, self->count, inputs, NULL, count, results)) &&
           make_folder(self->folder);
    for (size_t i = 0; results && i < count; i++) {
        done = done && save(self->folder, "out", i, results[i]);
        ferry_release(results[i]);
    }
    free(results);
    free(inputs);
    return done;
}

static bool run_without_grid(const request *self, ferry_array **arrays)
{
    FERRY_AUTO ferry_kernel *kernel = NULL;
    char *text = read_text(self->file);
    bool is_bare_code = text && !strstr(text, "ferry-kernels ");
    free(text);
    if (!is_bare_code &&
        !succeeds(ferry_kernel_load(self->file, self->entry, self->signature, &kernel)))
        return false;
    if (ferry_kernel_result_count(kernel) == 0)
        return FAIL("--grid is missing, and only an exported ufunc or reducer needs none");
    for (size_t i = 0; i < self->nbindings; i++)
        if (!bind_file(kernel, self->bindings[i], &arrays[self->count + i]))
            return false;
    return apply(self, kernel, arrays);
}

int command_run(int argc, char **argv)
{
    request self = {.bindings = calloc((size_t)argc + 1, sizeof(char *))};
    bool understood = self.bindings ? parse_request(&self, argc, argv) : FAIL("out of memory");
    if (!understood || self.wants_help) {
        fputs(usage, understood ? stdout : stderr);
        free(self.bindings);
        return understood ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    ferry_array **arrays = calloc(self.count + self.nbindings + 1, sizeof(ferry_array *));
    ferry_kernel_arg *args = calloc(self.count + 1, sizeof *args);
    bool ran = ((arrays && args) || FAIL("out of memory")) &&
               (self.has_grid ? run(&self, arrays, args) : run_without_grid(&self, arrays));
    for (size_t i = 0; arrays && i < self.count + self.nbindings; i++)
        ferry_release(arrays[i]);
    for (size_t i = 0; args && i < self.count; i++)
        free_argument(&args[i]);
    free(self.bindings);
    free(arrays);
    free(args);
    return ran ? EXIT_SUCCESS : EXIT_FAILURE;
}
