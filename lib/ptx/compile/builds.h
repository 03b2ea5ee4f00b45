/*
 * When a kernel is compiled. Time in the interpreter is a debt. A small one is worth a look in the
 * cache, and one near the cost of compiling is worth the compiler. If the compiled code then leaves
 * much to the interpreter, because the translator guessed wrong, the same rule has it compiled
 * again.
 */
#ifndef FY_PTX_BUILDS_H
#define FY_PTX_BUILDS_H

#include "ptx/compile/job.h"
#include "ptx/translate/translation.h"

/* A translation that has been loaded. It lasts as long as the kernel. */
struct fy_ptx_build {
    fy_ptx_translation translation; /* without its text */
    void *library;
    bool was_cached;
    unsigned number; /* from 1 */
    size_t doubt_count;
    struct fy_ptx_build *older;
};

/* A kernel for blocks with rows of one width. */
struct fy_ptx_variant {
    _Atomic(fy_ptx_build *) build;

    /* What the builds have got wrong. Workers set these, and need no lock. */
    atomic_bool *doubted_registers;
    atomic_bool has_met_nans;

    /* Under the kernel's lock. */
    uint64_t debt;       /* instructions of a warp */
    fy_ptx_build *draft; /* what `job` is for */
    fy_ptx_job *job;
};

struct fy_ptx_builds {
    pthread_mutex_t lock;
    fy_ptx_variant variants[7]; /* ragged rows, then the powers of two */
    _Atomic(const char *) latest_reason;
    char *failure; /* why there will be no more builds, or NULL */
};

fy_ptx_builds *fy_ptx_builds_new(void);
void fy_ptx_builds_free(fy_ptx_builds *self);

/* The variant for the launch, or NULL if it is to be interpreted. This is where FY_PTX_COMPILE
 * waits for the compiler. It fails only for want of memory. */
FERRY_CHECKED ferry_status fy_ptx_choose_variant(const fy_ptx_entry_point *entry,
                                                 const fy_ptx_launch *launch, fy_ptx_variant **out);

/* Notes that a worker has run so many instructions each way, and takes the
 * next step toward a build if that is due. */
void fy_ptx_add_debt(const fy_ptx_entry_point *entry, const fy_ptx_launch *launch,
                     uint64_t interpreted, uint64_t compiled);

/* Keeps the answer for fy_ptx_was_compiled(). `used` is a build that the launch ran, or NULL. */
void fy_ptx_note_launch(const fy_ptx_entry_point *entry, const fy_ptx_launch *launch,
                        const fy_ptx_build *used);

#endif
