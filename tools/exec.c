/* ferry exec: runs a CUDA program on the CPU. */
#include "tools/exec.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exec-folder.h"
#include "tools/commands.h"

#define FRONT "libferry-front.so"

/* As for env(1), so that they differ from what most commands exit with. */
enum {
    EXIT_OWN_FAILURE = 125,
    EXIT_NOT_RUNNABLE = 126,
    EXIT_NOT_FOUND = 127
};

static const char usage[] =
    "usage: ferry exec [--check] COMMAND [ARGUMENT...]\n"
    "\n"
    "Runs a program that uses the CUDA driver, such as Python with Numba, on the CPU.\n"
    "\n"
    "  --check  also look for races and for reads of memory that was never written\n";

/* The libraries lie at a fixed place from this program: once it is installed, or in its build. */
static bool find_folder(char folder[PATH_MAX])
{
    static const char *const places[] = {BINDIR_TO_CUDA, "../../compat/cuda/exec/.libs"};
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        return false;
    *strrchr(self, '/') = '\0';
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s/" FRONT, self, places[i]);
        if (realpath(path, folder)) {
            *strrchr(folder, '/') = '\0';
            return true;
        }
    }
    return false;
}

/* Puts an item at the front of a variable's list. */
static bool prepend(const char *variable, const char *item)
{
    const char *rest = getenv(variable);
    if (!rest || !*rest)
        return setenv(variable, item, 1) == 0;
    char *all = NULL;
    if (asprintf(&all, "%s:%s", item, rest) < 0)
        return false;
    bool done = setenv(variable, all, 1) == 0;
    free(all);
    return done;
}

bool exec_is_available(void)
{
    return find_folder((char[PATH_MAX]){0});
}

bool exec_prepare(const char *command)
{
    char folder[PATH_MAX];
    if (!find_folder(folder)) {
        fprintf(
            stderr,
            "%s: this ferry lacks its CUDA driver for the CPU, which is built only if configure "
            "finds cuda.h, in a CUDA Toolkit or among the packages of $PYTHON\n",
            command);
        return false;
    }
    char front[PATH_MAX + sizeof FRONT];
    char driver[PATH_MAX + sizeof FRONT];
    snprintf(front, sizeof front, "%s/" FRONT, folder);
    snprintf(driver, sizeof driver, "%s/libcuda.so.1", folder);
    if (strpbrk(folder, ":; ")) {
        fprintf(stderr, "%s: the loader cannot search a folder with ':', ';' or a space: %s\n",
                command, folder);
        return false;
    }
    /* AddressSanitizer would refuse to start behind any preloaded library. A choice among
     * the GPUs, or of none, says nothing about the CPU's devices. */
    if (prepend("LD_LIBRARY_PATH", folder) && prepend("LD_PRELOAD", front) &&
        prepend("ASAN_OPTIONS", "verify_asan_link_order=0") &&
        setenv("NUMBA_CUDA_DRIVER", driver, 1) == 0 && setenv("FERRY_BACKEND", "cpu", 1) == 0 &&
        unsetenv("CUDA_VISIBLE_DEVICES") == 0)
        return true;
    perror(command);
    return false;
}

int command_exec(int argc, char **argv)
{
    int first = 1;
    bool check = false;
    while (first < argc && argv[first][0] == '-') {
        const char *option = argv[first++];
        if (strcmp(option, "--") == 0)
            break;
        if (strcmp(option, "--help") == 0 || strcmp(option, "-h") == 0) {
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        }
        if (strcmp(option, "--check") != 0) {
            fprintf(stderr, "ferry exec: unknown option '%s'\n%s", option, usage);
            return EXIT_OWN_FAILURE;
        }
        check = true;
    }
    if (first == argc) {
        fputs(usage, stderr);
        return EXIT_OWN_FAILURE;
    }
    if (!exec_prepare("ferry exec"))
        return EXIT_OWN_FAILURE;
    if (!check || setenv("FERRY_CHECK", "all", 1) == 0)
        execvp(argv[first], argv + first);
    int error = errno;
    fprintf(stderr, "ferry exec: cannot run %s: %s\n", argv[first], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE;
}
