/* What the tests of files share. Paths and bytes last until the test ends. */
#ifndef TESTS_FILES_SUPPORT_H
#define TESTS_FILES_SUPPORT_H

#include "base/arithmetic.h"
#include "tests/array/support.h"

/* The ways to read a .npy file. The first LOADERS of them copy it. */
enum {
    TO_HOST,
    TO_DEVICE,
    LOADERS,
    READERS
};
extern ferry_status (*const readers[READERS])(const char *path, ferry_array **out);

#define HEADER(descr, shape) "{'descr': " descr ", 'fortran_order': False, 'shape': " shape ", }\n"

/* Writes a file of format 1.0 to `bytes`, and returns its size. */
size_t npy_bytes(char *bytes, const char *header, const void *data, size_t size);

/* These two overwrite one file. */
const char *file_of(const void *bytes, size_t size);
const char *npy_file(const char *header, const void *data, size_t size);

const char *new_fifo(void);

/* "/dev/fd/N", until the next call. */
const char *path_of(int file);

/* A whole file, which is kept as the objects of array tests are. */
char *bytes_of(const char *path, size_t *size);

/* Fails if a save has left its temporary file in the scratch folder. */
void check_for_leftovers(void);

bool are_equal(const ferry_array *a, const ferry_array *b);

#define CK_EQUAL(a, b) ck_assert(are_equal((a), (b)))

#endif
