/* The entry points that are not supported. Each says so by name. */
#ifndef CUDA_UNSUPPORTED_H
#define CUDA_UNSUPPORTED_H

#include <stdatomic.h>

/* The one that stands for a name without its "_v2", or NULL for what is no such name. */
void (*refusal_named(const char *name))(void);

/* Gives their CUresult, and says why the first time. */
int refuse_call(const char *name, atomic_flag *said);

#endif
