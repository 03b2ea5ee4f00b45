#include "base/findings.h"

#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/thread.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *printed_keys;
static size_t printed;
static _Atomic pid_t printer; /* a forked child does not repeat its parent's count */

static const char *read_variable(const char *name)
{
    const char *text = getenv(name);
    return text && *text ? text : "0";
}

ferry_status fy_read_check_level(fy_check_level *out)
{
    const char *check = read_variable("FERRY_CHECK");
    const char *go_on = read_variable("FERRY_CHECK_CONTINUE");
    if (strcmp(go_on, "0") != 0 && strcmp(go_on, "1") != 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "FERRY_CHECK_CONTINUE is \"%.100s\", but must be 0 or 1",
                       go_on);
    if (strcmp(check, "all") == 0)
        *out = *go_on == '1' ? FY_CHECK_ALL_AND_GO_ON : FY_CHECK_ALL;
    else if (strcmp(check, "0") == 0 || strcmp(check, "1") == 0)
        *out = *check == '1' ? FY_CHECK_POISON : FY_CHECK_BOUNDS;
    else
        return FY_FAIL(FERRY_VALUE_ERROR, "FERRY_CHECK is \"%.100s\", but must be 0, 1 or all",
                       check);
    return FERRY_OK;
}

/* A destructor runs after the exit handlers, which may wait for the last of the work. */
static __attribute__((destructor)) void print_count(void)
{
    if (!printer || printer != getpid())
        return;
    pthread_mutex_lock(&lock);
    (void)fprintf(stderr, "ferry: %zu distinct finding%s\n", printed, printed == 1 ? "" : "s");
    pthread_mutex_unlock(&lock);
}

static int compare(const void *first, const void *second)
{
    return strcmp(first, second);
}

/* A key that there is no memory to keep counts as new each time. */
static bool is_new(const char *key)
{
    FY_QUIETLY();
    if (tfind(key, &printed_keys, compare))
        return false;
    char *copy = fy_strdup(key);
    if (copy && !tsearch(copy, &printed_keys, compare))
        free(copy);
    return true;
}

void fy_print_finding(const char *key, const char *text)
{
    FY_UNCANCELLABLE();
    pthread_mutex_lock(&lock);
    if (is_new(key)) {
        printed++;
        printer = getpid();
        (void)fprintf(stderr, "ferry: %s\n", text);
    }
    pthread_mutex_unlock(&lock);
}
