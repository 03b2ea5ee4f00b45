#include "tests/conformance/files.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void *needed(void *allocation)
{
    if (!allocation)
        give_up("out of memory");
    return allocation;
}

char *formatted(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return needed(length < 0 ? NULL : text);
}

char *read_whole_file(const char *path, size_t *size)
{
    struct stat status;
    FILE *file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &status) != 0)
        give_up("%s: %s", path, strerror(errno));
    size_t length = (size_t)status.st_size;
    char *contents = needed(calloc(length + 1, 1));
    if (fread(contents, 1, length, file) != length)
        give_up("%s: short read", path);
    fclose(file);
    if (size)
        *size = length;
    return contents;
}
