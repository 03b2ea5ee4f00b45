/* This file must not see cuda.h, as it declares the same names without their parameters. */
#include "compat/cuda/exec/unsupported.h"

#include <pthread.h>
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

/* A program may be newer than the header, and refuse to start without a function that it never
 * calls. Such names are given to these as they are asked for. */
static struct {
    char name[64];
    atomic_flag said;
} spares[256];

/* clang-format off */
#define SIXTEEN(X, high)                                                                    \
    X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7) \
    X(high##8) X(high##9) X(high##a) X(high##b) X(high##c) X(high##d) X(high##e) X(high##f)
#define EACH_SPARE(X)                                               \
    SIXTEEN(X, 0x0) SIXTEEN(X, 0x1) SIXTEEN(X, 0x2) SIXTEEN(X, 0x3) \
    SIXTEEN(X, 0x4) SIXTEEN(X, 0x5) SIXTEEN(X, 0x6) SIXTEEN(X, 0x7) \
    SIXTEEN(X, 0x8) SIXTEEN(X, 0x9) SIXTEEN(X, 0xa) SIXTEEN(X, 0xb) \
    SIXTEEN(X, 0xc) SIXTEEN(X, 0xd) SIXTEEN(X, 0xe) SIXTEEN(X, 0xf)
/* clang-format on */
#define DEFINE_SPARE(i)                                      \
    static int refuse_##i(void)                              \
    {                                                        \
        return refuse_call(spares[i].name, &spares[i].said); \
    }
#define LIST_SPARE(i) refuse_##i,

EACH_SPARE(DEFINE_SPARE)

static void (*spare_named(const char *name))(void)
{
    static int (*const functions[])(void) = {EACH_SPARE(LIST_SPARE)};
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const size_t count = sizeof spares / sizeof *spares;
    if (strncmp(name, "cu", 2) != 0 || strlen(name) >= sizeof spares->name)
        return NULL;
    size_t i = 0;
    pthread_mutex_lock(&lock);
    while (i < count && *spares[i].name && strcmp(spares[i].name, name) != 0)
        i++;
    if (i < count && !*spares[i].name)
        memcpy(spares[i].name, name, strlen(name) + 1);
    pthread_mutex_unlock(&lock);
    return i < count ? (void (*)(void))functions[i] : NULL;
}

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
    return spare_named(name);
}
