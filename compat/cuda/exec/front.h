/*
 * The front of nvJitLink, whose links end in machine code. Through the front they end in an image
 * of PTX, which the caller takes for a cubin and hands to the driver.
 *
 * This library is loaded into every process under `ferry exec`, so it needs only libc, and does
 * nothing until a program looks up one of nvJitLink's functions.
 */
#ifndef CUDA_FRONT_H
#define CUDA_FRONT_H

typedef void *symbol_finder(void *library, const char *name);

/* What a program gets for the name of one of the functions of its nvJitLink, `library`. */
void *front_function(symbol_finder *find, void *library, const char *name);

#endif
