/* Seeded random kernels, which lean toward what the translator reasons about: indices that are
 * ramps until they wrap, branches and loops that part the lanes, and NaNs. */
#ifndef TESTS_PTX_GENERATOR_H
#define TESTS_PTX_GENERATOR_H

#include <stdint.h>

/* The text of a kernel for the rig, which the caller frees. It ends, reads no register before
 * writing it, and now and then faults. Its threads race, so only one worker gives a fixed result.
 */
char *random_kernel(uint64_t seed);

#endif
