/* What the .npy files of `ferry run` stand for. */
#ifndef TOOLS_RUN_ARGUMENTS_H
#define TOOLS_RUN_ARGUMENTS_H

#include <ferry.h>

/*
 * The signature of a kernel written in C or PTX, which takes a pointer for each array and each
 * scalar as it is. The caller frees it. NULL if memory runs out.
 */
char *plain_signature(ferry_array *const *arrays, size_t count);

/*
 * NumPy saves a number as it does a 0-d array, and a tuple as a vector, so the kernel decides. If
 * it takes one of those there, this replaces the array with a copy on the host.
 */
ferry_status fetch_if_by_value(const ferry_kernel *kernel, size_t position, ferry_array **array);

/* The argument for an array that has been through that. False if memory runs out. */
bool make_argument(const ferry_kernel *kernel, size_t position, ferry_array *array,
                   ferry_kernel_arg *out);

/* Whether the kernel may write to it. */
bool is_array_argument(const ferry_kernel_arg *arg);

void free_argument(const ferry_kernel_arg *arg);

#endif
