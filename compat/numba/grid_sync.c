#include "compat/numba/grid_sync.h"

/*
 * In a cooperative launch the driver puts the address of a workspace in two environment registers.
 * Its second word is the barrier. One thread of each block adds to it, and the amounts sum to 2^31,
 * so the top bit flips when the last block arrives and the rest of the word is as it was.
 *
 * The block's barriers are the unaligned kind, since a warp may come here from several branches.
 * Threads that have returned do not count at a barrier, so one may also be a vote among the others:
 * if thread 0 has gone, the lowest that is left is found a bit at a time, and speaks for the block.
 */
const char fy_grid_sync_ptx[] = //
    ".version 6.3\n"
    ".target sm_70\n"
    ".address_size 64\n"

    ".visible .func (.param .b64 result) cudaCGGetIntrinsicHandle(.param .b32 scope)\n"
    "{\n"
    "  .reg .b32 %high, %low;\n"
    "  .reg .b64 %workspace;\n"
    "  mov.u32 %high, %envreg1;\n"
    "  mov.u32 %low, %envreg2;\n"
    "  mov.b64 %workspace, {%low, %high};\n"
    "  st.param.b64 [result], %workspace;\n"
    "  ret;\n"
    "}\n"

    ".visible .func (.param .b32 result) cudaCGSynchronize(.param .b64 handle, .param .b32 flags)\n"
    "{\n"
    "  .reg .pred %leads, %clear, %some, %test;\n"
    "  .reg .b32 %x, %y, %z, %width, %height, %rank, %bit, %amount, %before, %now;\n"
    "  .reg .b64 %workspace;\n"
    "  mov.u32 %x, %tid.x;\n"
    "  mov.u32 %y, %tid.y;\n"
    "  mov.u32 %z, %tid.z;\n"
    "  mov.u32 %width, %ntid.x;\n"
    "  mov.u32 %height, %ntid.y;\n"
    "  mad.lo.u32 %rank, %z, %height, %y;\n"
    "  mad.lo.u32 %rank, %rank, %width, %x;\n"
    "  setp.eq.u32 %leads, %rank, 0;\n"
    "  barrier.red.or.pred %some, 0, %leads;\n"
    "  @%some bra ARRIVE;\n"
    "  mov.u32 %bit, 512;\n"
    "  setp.ne.u32 %leads, %rank, 0;\n"
    "ELECT:\n"
    "  and.b32 %x, %rank, %bit;\n"
    "  setp.eq.and.u32 %clear, %x, 0, %leads;\n"
    "  barrier.red.or.pred %some, 0, %clear;\n"
    "  @%some mov.pred %leads, %clear;\n"
    "  shr.u32 %bit, %bit, 1;\n"
    "  setp.ne.u32 %test, %bit, 0;\n"
    "  @%test bra ELECT;\n"
    "ARRIVE:\n"
    "  @!%leads bra LEAVE;\n"
    "  mov.u32 %x, %nctaid.x;\n"
    "  mov.u32 %y, %nctaid.y;\n"
    "  mov.u32 %z, %nctaid.z;\n"
    "  mul.lo.u32 %amount, %x, %y;\n"
    "  mul.lo.u32 %amount, %amount, %z;\n"
    "  sub.u32 %amount, 0x80000001, %amount;\n"
    "  mov.u32 %x, %ctaid.x;\n"
    "  mov.u32 %y, %ctaid.y;\n"
    "  mov.u32 %z, %ctaid.z;\n"
    "  or.b32 %x, %x, %y;\n"
    "  or.b32 %x, %x, %z;\n"
    "  setp.eq.u32 %test, %x, 0;\n"
    "  selp.u32 %amount, %amount, 1, %test;\n"
    "  ld.param.b64 %workspace, [handle];\n"
    "  atom.add.release.gpu.u32 %before, [%workspace+4], %amount;\n"
    "WAIT:\n"
    "  ld.acquire.gpu.u32 %now, [%workspace+4];\n"
    "  xor.b32 %now, %now, %before;\n"
    "  setp.ge.s32 %test, %now, 0;\n"
    "  @%test bra WAIT;\n"
    "LEAVE:\n"
    "  barrier.sync 0;\n"
    "  mov.u32 %x, 0;\n"
    "  st.param.b32 [result], %x;\n"
    "  ret;\n"
    "}\n";

bool fy_imports_grid_sync(fy_span ptx)
{
    for (ptx = fy_span_find(ptx, ".extern"); ptx.size; ptx = fy_span_find(ptx, ".extern")) {
        fy_span declaration = fy_span_cut(&ptx, ptx.size - fy_span_find(ptx, ";").size);
        if (fy_span_find(declaration, "cudaCGGetIntrinsicHandle").size ||
            fy_span_find(declaration, "cudaCGSynchronize").size)
            return true;
    }
    return false;
}
