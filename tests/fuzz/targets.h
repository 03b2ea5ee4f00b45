/* Each parser, behind a function that takes any bytes and aborts if the library
 * breaks a promise. */
#ifndef FUZZ_TARGETS_H
#define FUZZ_TARGETS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *name; /* also that of its folder in seeds/ */
    /* True if the input was accepted. A NUL follows its `size` bytes. */
    bool (*feed)(const char *input, size_t size);
} fuzz_target;

enum {
    FUZZ_TARGETS = 8
};
extern const fuzz_target fuzz_targets[FUZZ_TARGETS];

/* Feeds a copy that has no room after its NUL, so that a sanitizer sees any read past it. */
bool fuzz_feed(const fuzz_target *target, const void *input, size_t size);

#endif
