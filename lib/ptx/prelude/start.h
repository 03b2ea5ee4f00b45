/* The first lines of every translated kernel. See local.mk for the headers that follow. */
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define FY_PTX_COMPILED

/* A meaning shrinks to a few operations only where its form is known. */
#define inline inline __attribute__((always_inline))
