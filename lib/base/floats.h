/* The floating-point environment in which ferry computes. */
#ifndef FY_FLOATS_H
#define FY_FLOATS_H

#include <fenv.h>

static inline fenv_t fy_floats_reset(void)
{
    fenv_t outer;
    fegetenv(&outer);
    fesetenv(FE_DFL_ENV);
    return outer;
}

static inline void fy_floats_restore(const fenv_t *outer)
{
    fesetenv(outer);
}

/* Until the scope ends, this thread rounds to nearest, keeps subnormals and traps nothing. A caller
 * may have chosen otherwise: a program that is linked with -ffast-math takes subnormals for 0. */
#define FY_DEFAULT_FLOATS()                                                             \
    const fenv_t fy_outer_floats_ __attribute__((cleanup(fy_floats_restore), unused)) = \
        fy_floats_reset()

#endif
