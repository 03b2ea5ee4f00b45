/* Faults in the words of the source. */
#include "ptx/source.h"
#include "tests/ptx/rig.h"

static const char *const names[][2] = {
    {"k", "k"},
    {"_Z3addPfi", "add"},
    {"_ZN6script5shiftB2v1B4cw51E5ArrayIdLi1E1C7mutable7alignedE", "shift"},
    {"_ZN5outer12_3clocals_3e5innerEf", "inner"},
    {"_Z15gr_c3_b6_c3_9fef", "größe"},
    {"_Z10load_ab_c3f", "load_ab_c3"},
    {"_Z99short", "_Z99short"},
    {"_ZN", "_ZN"},
};

TEST_LOOP(a_name_is_made_plain, FY_COUNT(names))
{
    fy_text text = FY_FIXED_TEXT();
    fy_ptx_add_plain_name(&text, names[_i][0]);
    ck_assert_str_eq(text.data, names[_i][1]);
}

#define FILES ".file 1 \"a.py\" .file 2 \"gr\\303\\266\\\"\\\\123.py\"\n"

TEST(a_fault_names_the_functions_that_were_inlined)
{
    RIG(bench);
    CK_FAILS(rig_run(&bench,
                     HEADER KERNEL(".loc 1 12 1\n"
                                   ".loc 1 8 1, function_name $L__mid, inlined_at 1 12 1\n"
                                   ".loc 1 13 1\n"
                                   ".loc 2 5 1, function_name $L__leaf, inlined_at 1 8 1\n"
                                   "trap;") FILES
                     ".section .debug_str { $L__mid: .b8 95,90,51,109\n.b8 105,100,102,0\n"
                     "$L__leaf: .b8 108,101,97,102,0 }",
                     1, 1),
             FERRY_CUDA_API_ERROR,
             "(leaf at grö\"\\123.py:5, from mid at a.py:8, from a.py:12; test.ptx, line 7: trap)");
}

TEST(a_fault_names_the_functions_that_were_called)
{
    RIG(bench);
    CK_FAILS(rig_run(&bench,
                     HEADER ".func _Z4leafv() { .loc 1 3 1\ntrap; }\n" KERNEL(
                         ".loc 1 20 1\ncall _Z4leafv;") FILES,
                     1, 1),
             FERRY_CUDA_API_ERROR, "(leaf at a.py:3, from a.py:20; test.ptx, line 3: trap)");
}
