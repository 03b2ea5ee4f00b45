#include <ftw.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/standin/controls.h"
#include "tests/support/harness.h"
#include "tests/support/runner.h"

typedef struct path {
    struct path *next;
    char text[];
} path;

static _Atomic(path *) paths;
static char scratch[PATH_MAX];

static bool is_standin(void)
{
    ferry_device *device = NULL;
    return ferry_get_device(0, &device) == FERRY_OK &&
           strcmp(ferry_device_name(device), STANDIN_DEVICE_NAME) == 0;
}

const char *test_find_backend(void)
{
    static const char *const names[] = {"none", "cpu", "cuda", "cuda, on the stand-in driver"};
    static const char *found;
    if (found)
        return found;

    pid_t child = fork();
    if (child == 0)
        _exit(!ferry_is_available() ? 0 : ferry_cuda_error() ? 1 : 2 + is_standin());
    int status = 0;
    bool answered = child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status);
    found = names[answered && WEXITSTATUS(status) <= 3 ? WEXITSTATUS(status) : 0];
    return found;
}

bool test_on_gpu(void)
{
    return strncmp(test_find_backend(), "cuda", strlen("cuda")) == 0;
}

bool test_on_real_gpu(void)
{
    return strcmp(test_find_backend(), "cuda") == 0;
}

void test_skip_under_memcheck(const char *reason)
{
    if (getenv("FERRY_TEST_MEMCHECK"))
        test_skip(reason);
}

void test_use_cpu_devices(int count)
{
    char text[16];
    snprintf(text, sizeof text, "%d", count);
    setenv("FERRY_CPU_DEVICES", text, 1);
    CK_OK(ferry_select_backend("cpu"));
}

static void nap(ferry_stream *stream, ferry_status status, void *argument)
{
    (void)stream;
    (void)status;
    (void)argument;
    usleep(30 * 1000);
}

void test_delay(ferry_stream *stream)
{
    CK_OK(ferry_stream_add_callback(stream, nap, NULL));
}

void test_fail_call(const char *file, int line, const char *call, ferry_status got,
                    ferry_status expected, const char *text)
{
    /* Check drops a message longer than its limit, so the parts are cut. */
    _ck_assert_failed(file, line, call, "%.400s gave %s (%.1500s), expected %s%s%.400s", call,
                      ferry_status_name(got), got == FERRY_OK ? "" : ferry_last_error(),
                      ferry_status_name(expected), *text ? " with: " : "", text);
    abort();
}

uint64_t test_seed(void)
{
    const char *text = getenv("FERRY_TEST_SEED");
    return text ? strtoull(text, NULL, 0) : 1;
}

/* Steele, Lea and Flood's SplitMix64. */
uint64_t test_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static const char *join(const char *folder, const char *name)
{
    /* Not malloc, which a test may be making fail. */
    char *text = NULL;
    if (asprintf(&text, "%*s%s/%s", (int)sizeof(path), "", folder, name) < 0)
        ck_abort_msg("no memory for the path of %s", name);
    path *joined = (path *)text;
    joined->next = atomic_exchange(&paths, joined);
    return joined->text;
}

const char *test_source_path(const char *relative)
{
    const char *root = getenv("FERRY_SOURCE_DIR");
    return join(root ? root : TEST_SOURCE_DIR, relative);
}

const char *test_temp_path(const char *name)
{
    return join(scratch, name);
}

bool test_scratch_create(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/ferry-test-XXXXXX", parent ? parent : "/tmp");
    /* Compiled kernels stay out of the user's own cache. */
    return mkdtemp(scratch) && setenv("XDG_CACHE_HOME", scratch, 1) == 0;
}

static int remove_below_top(const char *name, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    return walk->level > 0 ? remove(name) : 0;
}

void test_scratch_reset(void)
{
    nftw(scratch, remove_below_top, 8, FTW_DEPTH | FTW_PHYS);
    for (path *each = atomic_exchange(&paths, NULL), *next; each; each = next) {
        next = each->next;
        free(each);
    }
}

void test_scratch_remove(void)
{
    test_scratch_reset();
    rmdir(scratch);
}
