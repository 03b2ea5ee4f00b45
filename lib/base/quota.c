/* The CPU quota of control groups, versions 1 and 2. */
#include "base/workers.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arithmetic.h"

/* A file that cannot be read is empty. */
static void read_text(const char *path, char *text, size_t capacity)
{
    ssize_t length = 0;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        length = read(file, text, capacity - 1);
        close(file);
    }
    text[FY_MAX(length, 0)] = '\0';
}

/* The number at `position` in a group's file; 0 for "max", and for none. */
static int64_t read_number(const char *folder, const char *name, int position)
{
    char path[PATH_MAX + 32], text[64];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) < 0)
        return 0;
    read_text(path, text, sizeof text);
    const char *word = position == 0 ? text : strchr(text, ' ');
    return word ? strtoll(word, NULL, 10) : 0;
}

static int quota_of_group(const char *folder, bool unified)
{
    int64_t quota = read_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    int64_t period = read_number(folder, unified ? "cpu.max" : "cpu.cfs_period_us", unified);
    if (quota <= 0 || period <= 0)
        return INT_MAX;
    return (int)FY_MIN(fy_divide_up(quota, period), INT_MAX);
}

/* Every ancestor limits a group. In a container, the mount's own folder may be the only one. */
static int quota_of_lineage(const char *root, const char *group, bool unified)
{
    char folder[PATH_MAX];
    int length = snprintf(folder, sizeof folder, "%s%s%s", root, unified ? "" : "/cpu", group);
    if (length < 0 || (size_t)length >= sizeof folder)
        return INT_MAX;
    char *below_mount = folder + length - strlen(group);
    int least = INT_MAX;
    for (;;) {
        int quota = quota_of_group(folder, unified);
        least = FY_MIN(least, quota);
        char *slash = strrchr(below_mount, '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

static bool lists_cpu(char *controllers)
{
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

int fy_cpu_quota(const char *membership, const char *root)
{
    char text[8192], *rest = text;
    read_text(membership, text, sizeof text);
    int least = INT_MAX;
    for (char *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":"); /* a line is number:controllers:group */
        char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        bool unified = *controllers == '\0';
        if (unified || lists_cpu(controllers)) {
            int quota = quota_of_lineage(root, line, unified);
            least = FY_MIN(least, quota);
        }
    }
    return least;
}
