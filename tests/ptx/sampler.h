/* A module that uses a little of everything. With 33 threads, word i of its result is 2 i + 66. */
#ifndef TESTS_PTX_SAMPLER_H
#define TESTS_PTX_SAMPLER_H

#include "tests/ptx/rig.h"

static const char sampler[] =
    HEADER ".file 1 \"sampler.cu\", 0, 0 // a comment\n"
           ".section .debug_info { .b8 1 }\n"
           ".extern .func (.param .b64 block) malloc(.param .b64 size);\n"
           ".extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);\n"
           ".func (.param .b32 result) twice(.param .b32 value) {\n"
           "  .reg .f32 f; .reg .b32 r; .local .align 4 .b8 spill[4];\n"
           "  ld.param.b32 r, [value]; st.local.u32 [spill+0], r; ld.u32 r, [spill];\n"
           "  cvt.rn.f32.u32 f, r; mul.f32 f, f, 2.0; add.f32 f, f, 0f3F000000;\n"
           "  cvt.rzi.u32.f32 r, f; st.param.b32 [result], r; ret;\n"
           "}\n"
           ".global .align 8 .u64 table[2] = {twice, 0}; /* another */\n"
           ".const .b8 nothing[] = {37, 46, 48, 100, 0};\n" KERNEL(
               ".shared .u32 total; .loc 1 5 3\n"
               "atom.shared.add.u32 %r1, [total], 1; bar.red.popc.u32 %r2, 0, !0;\n"
               "ld.shared.u32 %r1, [total]; ld.global.v2.u64 {%rd1, _}, [table];\n"
               "{ .param .b32 a; .param .b32 b; st.param.b32 [a], %t;\n"
               "  shape: .callprototype (.param .b32 _) _ (.param .b32 _);\n"
               "  call (b), %rd1, (a), shape; ld.param.b32 %r3, [b]; }\n"
               "call (%rd2), malloc, (8); st.u32 [%rd2+4], 0; add.u64 %rd2, %rd2, 4;\n"
               "cvta.const.u64 %rd3, nothing; call (%r4), vprintf, (%rd3, %rd2);\n"
               "next: .branchtargets even, odd; and.b32 %r4, %t, 1; brx.idx %r4, next;\n"
               "even: add.u32 %r3, %r3, %r1; bra done; odd: add.u32 %r3, %r3, %r2;\n"
               "done: shfl.sync.bfly.b32 %r3|%p1, %r3, 0, 31, -1;\n"
               "@%p1 add.u32 %r3, %r3, (1 << 5) + 1; st.u32 [%own], %r3;");

#endif
