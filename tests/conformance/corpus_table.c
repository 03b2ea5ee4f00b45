/* How each kernel of the corpus is launched. A bound appears only where approximate instructions
 * do. */
#include "tests/conformance/corpus.h"

#define BLOCKS .builds = {"blocks-13", "blocks-12"}
#define LANGUAGE .builds = {"language-13", "language-12-lineinfo", "language-13-debug"}
#define HALVES .builds = {"halves-13", "halves-12"}
#define MAPS(from, type, count) .input = (from), .output_type = (type), .output_count = (count)

const corpus_kernel corpus[CORPUS_KERNELS] = {
    {"dynamic_shared_sum", BLOCKS, MAPS(FLOATS, "f32", 4), .shared_bytes = 512},
    {"bitonic_sort", BLOCKS, MAPS(WORDS, "u32", 512)},
    {"spin_lock", BLOCKS, MAPS(WORDS, "u32", 8)},
    {"chained_blocks", BLOCKS, MAPS(WORDS, "u32", 17), .grid = {16}, .block = {32}},
    {"warp_relay", BLOCKS, MAPS(WORDS, "u32", 16)},
    {"compare_and_swap_maximum", BLOCKS, MAPS(DOUBLES, "f64", 8)},
    {"barrier_votes", BLOCKS, MAPS(WORDS, "u32", 400), .block = {100}},
    {"early_return", BLOCKS, MAPS(WORDS, "u32", 512)},
    {"named_barriers", BLOCKS, MAPS(WORDS, "u32", 512)},
    {"divergent_shuffles", BLOCKS, MAPS(WORDS, "u32", 512)},
    {"tiled_groups", BLOCKS, MAPS(WORDS, "u32", 512)},
    {"grid_sync", BLOCKS, MAPS(WORDS, "u32", 512), .cooperative = true},
    {"grid_sync_after_return", BLOCKS, MAPS(WORDS, "u32", 640), .cooperative = true},

    {"recursion", LANGUAGE, MAPS(WORDS, "u32", 512)},
    {"function_pointers", LANGUAGE, MAPS(WORDS, "u32", 512)},
    {"virtual_calls", LANGUAGE, MAPS(WORDS, "u32", 512)},
    {"generic_pointers", LANGUAGE, MAPS(WORDS, "u32", 512)},
    {"initialised_data", LANGUAGE, MAPS(WORDS, "s32", 512)},
    {"structs_by_value", LANGUAGE, MAPS(WORDS, "s64", 512)},
    {"vector_loads", LANGUAGE, MAPS(WORDS, "u32", 512), .grid = {1}},
    {"wide_division", LANGUAGE, MAPS(LONGS, "u64", 512)},
    {"stack_machine", LANGUAGE, MAPS(WORDS, "s32", 512)},

    {"formats",
     {"printing-13", "printing-12-debug"},
     MAPS(WORDS, "s32", 5),
     .grid = {1},
     .block = {1},
     .prints = true},
    {"maths_float", {"maths-13"}, MAPS(FLOAT_EDGES, "f32", 4096), .grid = {2}, .bounds.ulp = 2},
    /* Two different NaNs meet in erf. The manual does not say which survives, and the assembler may
       swap them. */
    {"maths_double",
     {"maths-13"},
     MAPS(DOUBLE_EDGES, "f64", 4096),
     .grid = {2},
     .bounds = {.ulp = 2, .any_nan = true}},
    {"fast_maths", {"fast-12"}, MAPS(FLOATS, "f32", 1024), .grid = {2}, .bounds.relative = 0x1p-19},
    {"half_arithmetic", HALVES, MAPS(FLOATS, "f16x2", 1024)},
    {"bfloat_arithmetic", HALVES, MAPS(FLOATS, "bf16x2", 1024)},
    {"half_atomics", HALVES, MAPS(WORDS, "f16", 16)},
    {"cub_radix_sort", {"library-13"}, MAPS(WORDS, "u32", 512), .grid = {2}},
    {"cub_scan_and_reduce", {"library-13"}, MAPS(DOUBLES, "f64", 512)},
    {"scoped_atomics", {"library-13"}, MAPS(WORDS, "u32", 4)},
    {"linked_modules", {"caller-13"}, MAPS(WORDS, "u32", 512), .linked = "callee-12"},

    {"block_scan", MAPS(WORDS, "u32", 512)},
    {"odd_even_sort", MAPS(FLOATS, "f32", 200), .block = {50}, .shared_bytes = 200},
    {"tiled_transpose", MAPS(FLOATS, "f32", 512), .grid = {4, 2}, .block = {8, 8}},
    {"periodic_stencil", MAPS(DOUBLES, "f64", 512), .grid = {2, 4, 2}, .block = {4, 2, 4}},
    {"constant_filter", MAPS(WORDS, "s64", 512)},
    {"local_median", MAPS(WORDS, "u32", 512)},
    {"warp_compaction", MAPS(WORDS, "u32", 512)},
    {"warp_argmax", MAPS(DOUBLES, "f64", 32)},
    {"float_atomics", MAPS(FLOATS, "f32", 16)},
    {"integer_atomics", MAPS(LONGS, "u64", 6)},
    {"byte_histogram", MAPS(BYTES, "u32", 64), .grid = {2}},
    {"floor_division", MAPS(LONGS, "s64", 512)},
    {"collatz", MAPS(WORDS, "s32", 512)},
    {"bit_tricks", MAPS(LONGS, "u32", 512)},
    {"mandelbrot", MAPS(DOUBLES, "s32", 512)},
    {"complex_functions", MAPS(COMPLEXES, "f64", 512), .grid = {2}, .bounds.ulp = 4},
    {"record_totals", MAPS(LONGS, "s64", 16)},
    {"option_prices", MAPS(DOUBLES, "f64", 512), .bounds.ulp = 4},
    {"fast_softmax", MAPS(FLOATS, "f32", 512), .bounds.relative = 0x1p-20},
    {"roundings", MAPS(DOUBLES, "s64", 512)},
    {"checked_quotients", MAPS(WORDS, "s32", 512)},
    {"printing", MAPS(DOUBLES, "s32", 3), .grid = {1}, .block = {1}, .prints = true},
};
