/* Memory and files for the conformance programs, which end when either is lacking. */
#ifndef CONFORMANCE_FILES_H
#define CONFORMANCE_FILES_H

#include <stddef.h>

_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Passes on the result of an allocation that succeeded. */
void *needed(void *allocation) __attribute__((returns_nonnull));

/* A new string. */
char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The contents, followed by a NUL. `size` may be NULL. */
char *read_whole_file(const char *path, size_t *size);

#endif
