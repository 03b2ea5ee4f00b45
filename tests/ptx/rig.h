/* Runs PTX on the PTX machine alone, in memory whose addresses are not the host's. Launches follow
 * FERRY_CPU_KERNELS unless a test sets their way. */
#ifndef TESTS_PTX_RIG_H
#define TESTS_PTX_RIG_H

#include "base/arithmetic.h"
#include "ptx/ptx.h"
#include "tests/support/harness.h"

/* Line 1 of a text. */
#define HEADER ".version 8.0 .target sm_90 .address_size 64\n"

/*
 * Kernel k, whose body starts a new line. It has registers to spare, and these:
 * %out, the address of the result's words; %t, the thread; %b, the block; and %own, the address of
 * the word at the thread's index in the grid.
 */
#define KERNEL(body)                                                                       \
    ".visible .entry k(.param .u64 out) { .reg .pred %p<9>; .reg .b32 %r<9>, %t, %b, %i; " \
    ".reg .b64 %rd<9>, %out, %own; .reg .f32 %f<9>; ld.param.u64 %out, [out]; "            \
    "mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; mov.u32 %i, %ntid.x; "                      \
    "mad.lo.u32 %i, %i, %b, %t; mad.wide.u32 %own, %i, 4, %out;\n" body "\n}\n"

enum {
    RIG_WORDS = 4096,
    RIG_REGIONS = 16
};

typedef struct rig {
    fy_ptx_region regions[RIG_REGIONS]; /* the first is `out`, at 0x100000000 */
    size_t region_count;
    fy_ptx_program *program;
    fy_ptx_launch launch; /* for options; running sets the shape and the parameters */
    _Alignas(16) uint32_t out[RIG_WORDS];
} rig;

/* Frees the program, and aborts unless that has released all its globals. */
void rig_close(rig *self);

#define RIG(name) __attribute__((cleanup(rig_close))) rig name = {.region_count = 0}

/* Each of these replaces the rig's program. */
ferry_status rig_link(rig *self, const fy_ptx_source *sources, size_t count);
ferry_status rig_load(rig *self, const char *text);

/* Runs kernel k. */
ferry_status rig_launch(rig *self, unsigned blocks, unsigned threads);

/* Loads and launches. */
ferry_status rig_run(rig *self, const char *text, unsigned blocks, unsigned threads);

const fy_ptx_kernel *rig_kernel(rig *self);

/* Skips the test if kernels cannot be compiled. */
void rig_need_compiler(void);

/* Writes a shell script in the test's scratch folder, and returns its path. */
const char *rig_write_script(const char *name, const char *commands);

/* The latest launch ran compiled code or did not, for a reason that contains `text`. */
#define CK_COMPILED(self, expected, text)                                                      \
    do {                                                                                       \
        const char *reason_ = NULL;                                                            \
        const bool compiled_ = fy_ptx_was_compiled(rig_kernel(&(self)), &reason_);             \
        ck_assert_msg(compiled_ == (expected) && strstr(reason_, (text)), "the reason is: %s", \
                      reason_);                                                                \
    } while (0)

/* Word `i` of the result is `expected`, an expression in `i`, for each `i` below `count`. */
#define CK_WORDS(self, count, expected)            \
    for (uint32_t i = 0; i < (count); i++)         \
        if ((self).out[i] != (uint32_t)(expected)) \
    ck_abort_msg("word %u is 0x%x, not 0x%x", i, (self).out[i], (uint32_t)(expected))

#endif
