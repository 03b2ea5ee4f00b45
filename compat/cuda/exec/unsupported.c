/* This file must not see cuda.h, as it declares the same names without their parameters. */
#include "compat/cuda/exec/unsupported.h"

#include <string.h>

/* The exported name is weak, so that a function that is supported takes its place. */
#define ENTRY(name, suffix)                         \
    static int refuse_##name##suffix(void)          \
    {                                               \
        static atomic_flag said = ATOMIC_FLAG_INIT; \
        return refuse_call(#name #suffix, &said);   \
    }                                               \
    int name##suffix(void) __attribute__((weak, alias("refuse_" #name #suffix)));
#include "cuda-entries.inc"
#undef ENTRY

void (*refusal_named(const char *name))(void)
{
    static const struct {
        const char *name;
        int (*refuse)(void);
    } all[] = {
#define ENTRY(name, suffix) {#name, refuse_##name##suffix},
#include "cuda-entries.inc"
    };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (strcmp(all[i].name, name) == 0)
            return (void (*)(void))all[i].refuse;
    return NULL;
}
