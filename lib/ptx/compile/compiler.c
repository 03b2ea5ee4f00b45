#include "ptx/compile/compiler.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/file.h"
#include "ptx/compile/process.h"

#define SOURCE "kernel.c"
#define LIBRARY "kernel.so"

enum {
    MAX_ARGUMENTS = 48
};

/* GCC and Clang both take these. None changes a result: contraction is off, and kernels see neither
 * errno nor floating-point traps. */
static const char *const options[] = {"-std=gnu11",
                                      "-O2",
                                      "-ftree-vectorize",
                                      "-ffp-contract=off",
                                      "-fno-math-errno",
                                      "-fno-trapping-math",
                                      "-fno-strict-aliasing",
                                      "-fwrapv",
                                      "-fno-stack-protector",
                                      "-w",
                                      "-pipe",
                                      "-fPIC",
                                      "-shared",
                                      "-o",
                                      LIBRARY,
                                      SOURCE,
                                      "-lm"};

/* GCC leaves many of the loops out of its vectors without these. Other compilers refuse them at
 * once, and are then run again without. */
static const char *const gcc_options[] = {"-fvect-cost-model=unlimited",
                                          "--param=vect-max-peeling-for-alignment=0",
                                          "-fno-tree-pre",
                                          "-fno-tree-sink",
                                          "-fno-tree-slp-vectorize",
                                          "-fno-thread-jumps"};

/* The program is asked what the processor has, and not the compiler with -march=native, because
 * under Valgrind or an emulator the two see different processors. */
static size_t list_arguments(const fy_ptx_compiler *self, bool for_gcc,
                             const char *out[MAX_ARGUMENTS])
{
    size_t count = 0;
    out[count++] = self->program.text;
#ifdef __x86_64__
    static const char *const avx2[] = {"-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt"};
    static const char *const avx512[] = {"-mavx512f", "-mavx512vl", "-mavx512dq", "-mavx512bw",
                                         "-mprefer-vector-width=512"};
    __builtin_cpu_init();
    const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                          __builtin_cpu_supports("bmi2");
    const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512vl") &&
                            __builtin_cpu_supports("avx512dq") &&
                            __builtin_cpu_supports("avx512bw");
    if (__builtin_cpu_supports("sse4.2"))
        out[count++] = "-msse4.2";
    for (size_t i = 0; has_avx2 && i < FY_COUNT(avx2); i++)
        out[count++] = avx2[i];
    for (size_t i = 0; has_avx512 && i < FY_COUNT(avx512); i++)
        out[count++] = avx512[i];
#endif
    for (size_t i = 0; i < FY_COUNT(options); i++)
        out[count++] = options[i];
    for (size_t i = 0; for_gcc && i < FY_COUNT(gcc_options); i++)
        out[count++] = gcc_options[i];
    out[count] = NULL;
    return count;
}

static bool is_program(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0;
}

/* Folders of PATH that are relative are passed over: the compiler runs in a folder of its own. */
static bool search(const char *folders, const char *name, fy_ptx_path_name *out)
{
    char working[PATH_MAX];
    if (strchr(name, '/'))
        return (name[0] == '/'
                    ? fy_ptx_join_path("", name + 1, out)
                    : getcwd(working, sizeof working) && fy_ptx_join_path(working, name, out)) &&
               is_program(out->text);
    for (const char *at = folders; *at; at += *at == ':') {
        const int length = (int)strcspn(at, ":");
        if (*at == '/' &&
            (size_t)snprintf(out->text, sizeof out->text, "%.*s/%s", length, at, name) <
                sizeof out->text &&
            is_program(out->text))
            return true;
        at += length;
    }
    return false;
}

/* A program with raised privileges gets nothing from its caller's environment. */
static const char *setting(const char *name, const char *otherwise)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : otherwise;
}

static void identify(fy_ptx_compiler *self)
{
    const char *arguments[MAX_ARGUMENTS];
    struct stat facts = {0};
    stat(self->program.text, &facts);
    const int64_t stamp[] = {facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec};
    self->identity =
        fy_ptx_hash_more(FY_PTX_EMPTY_HASH, ferry_version(), strlen(ferry_version()) + 1);
    self->identity = fy_ptx_hash_more(self->identity, stamp, sizeof stamp);
    for (size_t i = 0, count = list_arguments(self, true, arguments); i < count; i++)
        self->identity = fy_ptx_hash_more(self->identity, arguments[i], strlen(arguments[i]) + 1);
}

static void find_folders(fy_ptx_compiler *self)
{
    const char *caches = setting("XDG_CACHE_HOME", "");
    const char *home = setting("HOME", "");
    const char *temporary = setting("TMPDIR", "");
    if (!(caches[0] == '/'
              ? fy_ptx_join_path(caches, "ferry/kernels", &self->cache)
              : home[0] == '/' && fy_ptx_join_path(home, ".cache/ferry/kernels", &self->cache)))
        self->cache.text[0] = '\0';
    (void)snprintf(self->temporary.text, sizeof self->temporary.text, "%s",
                   temporary[0] == '/' ? temporary : "/tmp");
}

static fy_ptx_compiler the_compiler;

static void look_around(void)
{
    static const char *const names[] = {"cc", "gcc", "clang"};
    fy_ptx_compiler *self = &the_compiler;
    const char *chosen = setting("FERRY_CC", NULL);
    const char *folders = setting("PATH", "/usr/local/bin:/usr/bin:/bin");
    bool found = chosen && search(folders, chosen, &self->program);
    for (size_t i = 0; !chosen && !found && i < FY_COUNT(names); i++)
        found = search(folders, names[i], &self->program);
    if (!found) {
        self->program.text[0] = '\0';
        if (chosen)
            (void)snprintf(self->summary, sizeof self->summary,
                           "FERRY_CC is '%.1000s', which is not a program", chosen);
        else
            (void)snprintf(self->summary, sizeof self->summary,
                           "there is no cc, gcc or clang on the PATH");
        return;
    }
    identify(self);
    find_folders(self);
    if (asprintf(&self->variables[0], "PATH=%s", folders) < 0)
        self->variables[0] = NULL;
    if (asprintf(&self->variables[1], "LD_LIBRARY_PATH=%s", setting("LD_LIBRARY_PATH", "")) < 0)
        self->variables[1] = NULL;
    (void)snprintf(self->summary, sizeof self->summary, "the compiler is %.4000s, %s%.4000s",
                   self->program.text,
                   self->cache.text[0] ? "and the cache is "
                                       : "and without a home there is no cache",
                   self->cache.text);
}

const fy_ptx_compiler *fy_ptx_find_compiler(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_around);
    return &the_compiler;
}

static fy_ptx_hash key_of(const fy_ptx_compiler *self, const char *text)
{
    return fy_ptx_hash_more(self->identity, text, strlen(text));
}

void *fy_ptx_load_cached(const fy_ptx_compiler *self, const char *text)
{
    fy_ptx_path_name path;
    return self->cache.text[0] && fy_ptx_cache_find(self->cache.text, key_of(self, text), &path)
               ? dlopen(path.text, RTLD_NOW | RTLD_LOCAL)
               : NULL;
}

static ferry_status explain_failure(const fy_ptx_compiler *self, const char *folder)
{
    fy_ptx_path_name path;
    FY_AUTO_FREE char *log = NULL;
    size_t size = 0;
    if (!fy_ptx_join_path(folder, FY_PTX_LOG, &path) ||
        fy_read_file(path.text, FY_MIB, &log, &size) != FERRY_OK || !size)
        return FY_FAIL(FERRY_RUNTIME_ERROR, "%s failed", self->program.text);
    const char *line = strstr(log, "error");
    while (line && line > log && line[-1] != '\n')
        line--;
    line = line ? line : log;
    return FY_FAIL(FERRY_RUNTIME_ERROR, "%s failed: %.*s", self->program.text,
                   (int)FY_MIN(strcspn(line, "\n"), 300U), line);
}

static ferry_status run_compiler(const fy_ptx_compiler *self, const char *folder, int seconds)
{
    const char *arguments[MAX_ARGUMENTS];
    /* Nothing else of the environment is passed on, since the cache's key does not cover it. */
    const char *environment[] = {"TMPDIR=.", "CCACHE_DISABLE=1", self->variables[0],
                                 self->variables[1], NULL};
    const fy_ptx_command command = {(char *const *)arguments, (char *const *)environment, folder,
                                    seconds};
    list_arguments(self, true, arguments);
    fy_ptx_outcome outcome = fy_ptx_run_command(&command);
    if (outcome == FY_PTX_FAILED) {
        list_arguments(self, false, arguments);
        outcome = fy_ptx_run_command(&command);
    }
    switch (outcome) {
    case FY_PTX_SUCCEEDED:
        return FERRY_OK;
    case FY_PTX_FAILED:
        return explain_failure(self, folder);
    case FY_PTX_TIMED_OUT:
        return FY_FAIL(FERRY_RUNTIME_ERROR, "%s had not finished after %d s", self->program.text,
                       seconds);
    default:
        return FY_FAIL(FERRY_OS_ERROR, "%s could not be started", self->program.text);
    }
}

/* The cache's copy is tried first, as some systems forbid running code from /tmp. */
static ferry_status compile_in(const fy_ptx_compiler *self, const char *made, const char *text,
                               int seconds, void **out)
{
    fy_ptx_path_name folder;
    fy_ptx_path_name path;
    if (!fy_ptx_resolve_private(made, &folder))
        return FY_FAIL(FERRY_OS_ERROR, "other users could change what is compiled in %s",
                       self->temporary.text);
    if (!fy_ptx_join_path(folder.text, SOURCE, &path) ||
        !fy_ptx_write_file(path.text, text, strlen(text)) ||
        !fy_ptx_join_path(folder.text, LIBRARY, &path))
        return FY_FAIL(FERRY_OS_ERROR, "cannot write a file in %s", self->temporary.text);
    FERRY_TRY(run_compiler(self, folder.text, seconds));
    if (self->cache.text[0])
        fy_ptx_cache_add(self->cache.text, key_of(self, text), path.text, FY_PTX_CACHE_BYTES);
    *out = fy_ptx_load_cached(self, text);
    if (!*out)
        *out = dlopen(path.text, RTLD_NOW | RTLD_LOCAL);
    return *out ? FERRY_OK
                : FY_FAIL(FERRY_OS_ERROR, "what %s made does not load: %s", self->program.text,
                          dlerror());
}

ferry_status fy_ptx_compile(const fy_ptx_compiler *self, const char *text, int seconds, void **out)
{
    fy_ptx_path_name folder;
    if (!fy_ptx_join_path(self->temporary.text, "ferry-XXXXXX", &folder) || !mkdtemp(folder.text))
        return FY_FAIL(FERRY_OS_ERROR, "cannot make a folder in %s", self->temporary.text);
    ferry_status status = compile_in(self, folder.text, text, seconds, out);
    fy_ptx_remove_folder(folder.text);
    return status;
}
