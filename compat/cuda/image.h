/*
 * Code on its way to the driver. An image is PTX: one text, or the texts of a link one after
 * another, each behind a comment with its name. This needs only libc, as nvJitLink's front has it
 * too.
 */
#ifndef CUDA_IMAGE_H
#define CUDA_IMAGE_H

#include <stdbool.h>
#include <stddef.h>

#include "compat/numba/span.h"

/* Starts zeroed. Its owner frees `text`. */
typedef struct image {
    char *text;
    size_t size; /* without the NUL */
} image;

/* For code that comes without a size. */
#define UNKNOWN_SIZE ((size_t)-1 / 2)

bool is_fatbin(const void *code, size_t size);

/* The PTX of a text, of an image or of a fatbin. Machine code has none, and compressed PTX is of no
 * use. */
bool find_ptx(const void *code, size_t size, fy_span *out);

/* Why there is none, to follow the code's name. */
extern const char without_ptx[];

/* False for want of memory. `name` may be NULL. */
bool image_add(image *self, const char *name, fy_span ptx);

/* Takes the first text off an image that is not empty. Its name is empty if it has none. */
fy_span image_take(fy_span *rest, fy_span *name);

#endif
