/* Faults: what they say, and that they harm nothing. */
#include "tests/ptx/rig.h"

#define DECLARATIONS \
    HEADER ".global .align 4 .b8 g[6]; .shared .align 4 .b8 s[16]; .func f(.reg .b32 x) {} "

static const struct {
    const char *text;
    const char *message;
} faults[] = {
    {DECLARATIONS KERNEL("ld.u32 %r1, [0];"),
     "a read of 4 bytes at address 0x0 is outside every allocation ("},
    {DECLARATIONS KERNEL("st.global.u8 [%out+16384], 1;"),
     "a write of 1 byte at address 0x100004000 is outside every allocation, 0 bytes after the one "
     "of 16384 bytes at 0x100000000"},
    {DECLARATIONS KERNEL("st.global.u32 [%out+-4], 1;"), "at address 0xfffffffc is outside every"},
    {DECLARATIONS KERNEL("ld.global.u32 %r1, [g+4];"), "ends outside the allocation of 6 bytes"},
    {DECLARATIONS KERNEL("ld.u32 %r1, [%out+2];"), "at address 0x100000002 is misaligned"},
    {DECLARATIONS KERNEL("st.v4.u32 [%out+8], {1, 1, 1, 1};"),
     "write of 16 bytes at address 0x100000008 is misaligned"},
    {DECLARATIONS KERNEL("atom.add.u64 %rd1, [%out+4], 1;"), "is misaligned"},
    {DECLARATIONS KERNEL("red.add.u32 [%out+16384], 1;"), "is outside every allocation"},
    {DECLARATIONS KERNEL("st.shared.u32 [s+16], 1;"),
     "is outside the block's shared memory of 16 bytes, at offset 16"},
    {DECLARATIONS KERNEL("st.u32 [s-4], 1;"),
     "is outside the block's shared memory of 16 bytes, at offset -4"},
    {DECLARATIONS KERNEL("cvta.shared.u64 %rd1, s; ld.global.u32 %r1, [%rd1];"),
     "is outside every allocation"},
    {DECLARATIONS KERNEL(".local .u32 l[2]; st.local.u32 [l+8], 1;"),
     "is outside the thread's local memory of 8 bytes"},
    {DECLARATIONS KERNEL("ld.param.u64 %rd1, [out+8];"),
     "is outside the kernel's parameters of 8 bytes"},
    {DECLARATIONS KERNEL("cvta.param.u64 %rd1, out; st.u32 [%rd1], 1;"), "is to read-only memory"},
    {DECLARATIONS KERNEL("call %out, (1);"),
     "a call to address 0x100000000, which is not a function"},
    {DECLARATIONS KERNEL("mov.u64 %rd1, f; call %rd1, (1, 2);"),
     "does not match the definition of 'f'"},
    {DECLARATIONS KERNEL("a: b: .branchtargets a; brx.idx 1, b;"),
     "index 1 is outside the 1 branch targets"},
    {DECLARATIONS KERNEL("bar.sync 16;"), "there is no barrier 16"},
    {DECLARATIONS KERNEL("bar.sync 0, 33;"), "a barrier for 33 threads is not for whole warps"},
    {DECLARATIONS KERNEL("alloca.u64 %rd1, -1;"), "stack overflow"},
    {DECLARATIONS KERNEL("cp.async.ca.shared.global [s], [g], 16;"), "ends outside the allocation"},
    {DECLARATIONS KERNEL("trap;"), "the thread trapped (test.ptx, line 3: trap)"},
};

TEST_LOOP(a_fault_is_explained_and_writes_nothing, FY_COUNT(faults))
{
    RIG(bench);
    CK_FAILS(rig_run(&bench, faults[_i].text, 3, 40), FERRY_CUDA_API_ERROR, faults[_i].message);
    CK_WORDS(bench, RIG_WORDS, 0);
}

TEST(a_fault_names_the_kernel_thread_block_address_and_lines)
{
    RIG(bench);
    CK_OK(rig_load(
        &bench, HEADER KERNEL("mov.u32 %r1, %tid.y; mov.u32 %r2, %ctaid.z;"
                              "mad.lo.u32 %r1, %r1, 10, %t; mad.lo.u32 %r1, %r2, 100, %r1;"
                              "setp.eq.u32 %p1, %r1, 273;\n"
                              ".loc 2 41 7, function_name $L__name, inlined_at 1 9 1\n"
                              "@%p1 st.global.u32 [8], 1;") ".file 1 \"a.py\" .file 2 \"b.py\""));
    const fy_ptx_kernel *kernel;
    CK_OK(fy_ptx_find_kernel(bench.program, "k", &kernel));
    fy_ptx_launch launch = {{1, 1, 4}, {10, 9, 1}, .parameters = &bench.regions[0].base};
    CK_OK(fy_ptx_read_way(&launch.way));
    ck_assert_int_eq(fy_ptx_run(kernel, &launch), FERRY_CUDA_API_ERROR);
    ck_assert_str_eq(
        ferry_last_error(),
        "kernel 'k', thread (3, 7, 0) of block (0, 0, 2): a write of 4 bytes at address "
        "0x8 is outside every allocation (b.py:41, from a.py:9; test.ptx, line 5: st.global.u32)");
}

TEST(a_program_runs_again_after_a_fault)
{
    RIG(bench);
    CK_OK(rig_load(&bench, HEADER KERNEL("st.u32 [%own], %i;")));
    CK_FAILS(rig_launch(&bench, 17, 241), FERRY_CUDA_API_ERROR,
             "thread (240, 0, 0) of block (16, 0, 0)");
    CK_OK(rig_launch(&bench, 16, 256));
    CK_WORDS(bench, RIG_WORDS, i);
}

TEST(read_only_memory_can_be_read_but_not_written)
{
    RIG(bench);
    CK_OK(rig_load(&bench, HEADER KERNEL("ld.u32 %r1, [%own];\nst.u32 [%own], 1;")));
    bench.regions[0].writable = false;
    CK_FAILS(rig_launch(&bench, 1, 1), FERRY_CUDA_API_ERROR,
             "is to read-only memory (test.ptx, line 4");
}

TEST(a_fault_stops_the_blocks_that_would_loop_for_ever)
{
    RIG(bench);
    CK_FAILS(rig_run(&bench, HEADER KERNEL("setp.eq.u32 %p1, %i, 32; @%p1 trap; spin: bra spin;"),
                     100, 64),
             FERRY_CUDA_API_ERROR, "the thread trapped");
}

TEST(a_limit_on_turns_ends_an_endless_loop)
{
    RIG(bench);
    bench.launch.max_turns = 3;
    CK_FAILS(rig_run(&bench, HEADER KERNEL("spin: bra spin;"), 1, 1), FERRY_CUDA_API_ERROR,
             "has run for too long");
}

TEST(a_launch_outside_the_limits_is_refused)
{
    RIG(bench);
    CK_OK(rig_load(&bench, HEADER ".entry k(.param .u64 p) .maxntid 8, 8 {}"));
    CK_FAILS(rig_launch(&bench, 0, 1), FERRY_CUDA_API_ERROR, "a grid of (0, 1, 1) blocks");
    CK_FAILS(rig_launch(&bench, 1, 65), FERRY_CUDA_API_ERROR, "kernel 'k' takes at most 64");
    bench.launch.dynamic_shared = SIZE_MAX;
    CK_FAILS(rig_launch(&bench, 1, 64), FERRY_CUDA_API_ERROR, "bytes of shared memory are over");
    CK_FAILS(rig_run(&bench, HEADER ".entry k() .reqntid 32 {}", 1, 16), FERRY_CUDA_API_ERROR,
             "needs blocks of (32, 1, 1) threads");
    CK_FAILS(rig_run(&bench, HEADER KERNEL(".shared .b8 s[49153]; st.u8 [s], 1;"), 1, 1),
             FERRY_LINKER_ERROR, "static shared memory; the limit is 49152");
}
