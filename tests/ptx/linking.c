/* Names, variables and their first values, within one text and between several. */
#include "tests/ptx/rig.h"

static ferry_status link_two(rig *bench, const char *first, const char *second)
{
    const fy_ptx_source sources[] = {{"first.ptx", first, SIZE_MAX},
                                     {"second.ptx", second, SIZE_MAX}};
    return rig_link(bench, sources, 2);
}

#define GET(linkage, value) linkage " .func (.reg .b32 r) get() { mov.u32 r, " #value "; }"
#define EXTERN_GET ".extern .func (.reg .b32 r) get();"
#define CALL_GET KERNEL("call (%r1), get; st.u32 [%out], %r1;")

static const char *const definitions[][2] = {
    {HEADER EXTERN_GET CALL_GET, HEADER GET(".visible", 7)},
    {HEADER GET(".visible", 7), HEADER EXTERN_GET CALL_GET},
    {HEADER GET(".weak", 1) CALL_GET, HEADER GET(".visible", 7)},
    {HEADER GET(".visible", 7), HEADER GET(".weak", 1) CALL_GET},
    {HEADER GET(".weak", 7), HEADER GET(".weak", 1) CALL_GET},
    {HEADER GET(".visible", 1), HEADER GET("", 7) CALL_GET},
    {HEADER ".func (.reg .b32 r) get();" CALL_GET GET("", 7), HEADER GET("", 1)},
};

TEST_LOOP(a_call_reaches_the_definition_that_prevails, FY_COUNT(definitions))
{
    RIG(bench);
    CK_OK(link_two(&bench, definitions[_i][0], definitions[_i][1]));
    CK_OK(rig_launch(&bench, 1, 1));
    ck_assert_uint_eq(bench.out[0], 7);
}

static const char *const conflicts[][3] = {
    {HEADER EXTERN_GET CALL_GET, HEADER GET("", 1),
     "first.ptx, line 3: undefined reference to 'get'"},
    {HEADER, HEADER ".extern .global .u32 g;\n.global .u64 p = g;",
     "second.ptx, line 3: undefined reference to 'g'"},
    {HEADER GET(".visible", 1), HEADER GET(".visible", 1),
     "second.ptx, line 2: 'get' is defined twice"},
    {HEADER EXTERN_GET CALL_GET, HEADER ".visible .func get() {}",
     "first.ptx, line 3: the call does not match the definition of 'get'"},
    {HEADER EXTERN_GET CALL_GET, HEADER ".visible .func (.param .b8 r[9]) get() {}",
     "does not match"},
    {HEADER EXTERN_GET, HEADER ".visible .global .u32 get;",
     "'get' was declared as something else"},
};

TEST_LOOP(a_link_that_cannot_work_names_the_symbol, FY_COUNT(conflicts))
{
    RIG(bench);
    CK_FAILS(link_two(&bench, conflicts[_i][0], conflicts[_i][1]), FERRY_LINKER_ERROR,
             conflicts[_i][2]);
}

TEST(a_common_variable_is_shared_at_its_largest_size)
{
    RIG(bench);
    CK_OK(link_two(&bench,
                   HEADER
                   ".common .global .u32 g[1]; .extern .func unused();" KERNEL("st.u32 [g+8], 4;"),
                   HEADER ".common .global .align 1024 .u32 g[3];"));
    CK_OK(rig_launch(&bench, 1, 1));
    fy_ptx_region g;
    CK_OK(fy_ptx_find_global(bench.program, "g", &g));
    ck_assert_uint_eq(g.size, 12);
    ck_assert_uint_eq(g.base % 1024, 0);
    ck_assert_mem_eq(g.bytes, ((uint32_t[]){0, 0, 4}), 12);
    CK_FAILS(fy_ptx_find_global(bench.program, "k", &g), FERRY_KEY_ERROR,
             "no global variable named 'k'");
}

#define INITIALISED(declaration, type, ...)                                    \
    {                                                                          \
        HEADER ".global .u32 first;" declaration, (const type[]){__VA_ARGS__}, \
            sizeof((type[]){__VA_ARGS__})                                      \
    }

/* `first` is at 0x200000010. */
static const struct {
    const char *text;
    const void *bytes;
    size_t size;
} initializers[] = {
    INITIALISED(".global .s16 g[4] = {-1, 010, 0b11};", int16_t, -1, 8, 3, 0),
    INITIALISED(".const .u8 g[][3] = {{1}, {2, 3, 4}};", uint8_t, 1, 0, 0, 2, 3, 4),
    INITIALISED(".global .v2 .f32 g[2] = {{1.5, -2e-1}, {0f40000000, 0d4008000000000000}};", float,
                1.5F, -0.2F, 2, 3),
    INITIALISED(".global .f64 g[] = {.1, -0f3F800000};", double, 0.1, -1),
    INITIALISED(".global .s64 g[] = {1 + 2 * 3, -7 / 2, -8 >> 1, ~0 ^ 6 & 3, WARP_SZ, -1 / 2U};",
                int64_t, 7, -3, -4, -3, 32, INT64_MAX),
    INITIALISED(".global .u64 g[] = {first, generic(first) + 4};", uint64_t, 0x200000010,
                0x200000014),
    INITIALISED(".global .u8 g[] = {0xFF(first + 1), 0xFF00000000(generic(first))};", uint8_t, 0x11,
                2),
};

TEST_LOOP(a_variable_starts_with_its_initializer, FY_COUNT(initializers))
{
    RIG(bench);
    fy_ptx_region g;
    CK_OK(rig_load(&bench, initializers[_i].text));
    CK_OK(fy_ptx_find_global(bench.program, "g", &g));
    ck_assert_uint_eq(g.size, initializers[_i].size);
    ck_assert_mem_eq(g.bytes, initializers[_i].bytes, g.size);
}

TEST(a_kernel_describes_its_parameters_and_only_the_memory_that_it_reaches)
{
    RIG(bench);
    CK_OK(rig_load(
        &bench, HEADER
        ".shared .b8 near[3], other[4000]; .shared .u64 far; .const .u32 c[5];"
        ".func f() { st.u64 [far], 0; } .entry j() { st.u8 [other], 0; }"
        ".entry k(.param .u8 a, .param .align 16 .b8 b[20], .param .u64 .ptr.global.align 4 d)"
        "{ .local .u32 l[6]; st.u8 [near], 0; call f; }"));
    const fy_ptx_kernel *kernel;
    CK_FAILS(fy_ptx_find_kernel(bench.program, "f", &kernel), FERRY_KEY_ERROR,
             "no kernel named 'f'");
    CK_OK(fy_ptx_find_kernel(bench.program, "k", &kernel));
    const fy_ptx_parameter expected[] = {{0, 1}, {16, 20}, {40, 8}};
    ck_assert_uint_eq(kernel->parameter_count, 3);
    ck_assert_mem_eq(kernel->parameters, expected, sizeof expected);
    ck_assert_uint_eq(kernel->parameter_bytes, 48);
    ck_assert_uint_eq(kernel->shared_bytes, 16);
    ck_assert_uint_eq(kernel->local_bytes, 24);
    ck_assert_uint_eq(kernel->const_bytes, 20);
    ck_assert_str_eq(fy_ptx_kernel_name(bench.program, 0), "j");
    ck_assert_str_eq(fy_ptx_kernel_name(bench.program, 1), "k");
    ck_assert_ptr_null(fy_ptx_kernel_name(bench.program, 2));
}

TEST(dynamic_shared_arrays_are_one_and_follow_the_static_ones)
{
    RIG(bench);
    bench.launch.dynamic_shared = 8;
    CK_OK(rig_run(
        &bench,
        HEADER ".extern .shared .u32 a[]; .shared .u32 s; .extern .shared .b8 b[];" KERNEL(
            "st.u32 [s], 100; st.u32 [a], 0; st.u32 [a+4], 20; ld.u32 %r1, [b+4]; ld.u32 %r2, [s];"
            "add.u32 %r1, %r1, %r2; mov.u32 %r2, %dynamic_smem_size; add.u32 %r1, %r1, %r2;"
            "st.u32 [%out], %r1;"),
        1, 1));
    ck_assert_uint_eq(bench.out[0], 128);
}

TEST(shared_memory_starts_as_asked_and_the_reserved_part_lies_apart)
{
    RIG(bench);
    bench.launch.shared_fill = 0x11;
    CK_OK(
        rig_run(&bench,
                HEADER KERNEL(
                    ".shared .u32 s; mov.u32 %r1, %reserved_smem_offset_1; st.shared.u32 [%r1], %b;"
                    "atom.exch.b32 %r2, [s], 0; ld.shared.u32 %r3, [%r1]; add.u32 %r2, %r2, %r3;"
                    "st.u32 [%own], %r2;"),
                50, 1));
    CK_WORDS(bench, 50, 0x11111111 + i);
}

TEST(an_inner_block_hides_registers_and_labels)
{
    RIG(bench);
    CK_OK(rig_run(
        &bench,
        HEADER KERNEL(
            "mov.u32 %r1, 1; mov.u32 %r5, 0;"
            "{ .reg.b32 %r<2>; mov.u32 %r1, 20; bra skip; trap; skip: add.u32 %r5, %r5, %r1; }"
            "{ .reg.b32 %r1; mov.u32 %r1, 300; add.u32 %r5, %r5, %r1; bra skip; } trap;"
            "skip: add.u32 %r5, %r5, %r1; st.u32 [%out], %r5;"),
        1, 1));
    ck_assert_uint_eq(bench.out[0], 321);
}
