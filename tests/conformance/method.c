/* The comparison notices what it should, and a recording keeps what it is given. */
#include "tests/conformance/operands.h"
#include "tests/conformance/recording.h"
#include "tests/support/harness.h"

#include <sys/stat.h>

static bool agree(const char *type, tolerance bounds, uint64_t expected, uint64_t actual)
{
    return results_agree(operand_type_named(type), &bounds, expected, actual);
}

TEST(without_a_bound_every_bit_counts)
{
    static const char *const names[] = {"u16", "s64", "f16", "f16x2", "bf16x2", "f32", "f64"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const operand_type *type = operand_type_named(names[i]);
        int excused = 0;
        for (unsigned edge = 0; edge < ALL_EDGES; edge++) {
            const uint64_t value = operand_edge(type, edge);
            for (int bit = 0; bit < type->register_bits; bit++)
                excused += agree(names[i], (tolerance){0}, value, value ^ UINT64_C(1) << bit);
        }
        ck_assert_int_eq(excused, 0);
    }
}

TEST(a_bound_reaches_no_further_than_it_says)
{
    ck_assert(agree("f32", (tolerance){.ulp = 2}, 0x3f800000, 0x3f7ffffe));
    ck_assert(!agree("f32", (tolerance){.ulp = 2}, 0x3f800000, 0x3f800003));
    ck_assert(agree("f32", (tolerance){.relative = 0x1p-20}, 0x41000000, 0x41000008));
    ck_assert(!agree("f32", (tolerance){.relative = 0x1p-20}, 0x41000000, 0x41000009));
    ck_assert(agree("f16", (tolerance){.absolute = 0x1p-23}, 0x0001, 0x8001));
    ck_assert(!agree("f16", (tolerance){.absolute = 0x1p-23}, 0x0001, 0x8002));
}

TEST(no_bound_excuses_a_special_value)
{
    const tolerance loose = {.ulp = 100, .relative = 1, .absolute = 1};
    ck_assert(!agree("f32", loose, 0x7f800000, 0x7f7fffff));
    ck_assert(!agree("f32", loose, 0x7fffffff, 0x7ffffffe));
    ck_assert(!agree("f32", loose, 0x80000000, 0));
    ck_assert(!agree("f32", (tolerance){.any_nan = true}, 0x7fffffff, 0x7f800000));
}

TEST(a_recording_reads_back_what_was_written)
{
    enum {
        LISTS = 6,
        VALUES = 300
    };
    uint64_t values[VALUES] = {0}, state = test_seed();
    recording written = {0};
    for (uint32_t key = 0; key < LISTS; key++) {
        for (size_t i = 0; i < VALUES; i++) {
            const uint64_t random = test_random(&state);
            const uint64_t choices[] = {values[i], values[i] + random % 9 - 4, values[i / 2],
                                        random >> i % 64};
            values[i] = choices[random >> 62];
        }
        recording_add(&written, ~key, values, VALUES - key % 2 * 50);
    }
    ck_assert_int_eq(mkdir(test_temp_path("recorded"), 0700), 0);
    recording_write(&written, test_temp_path("."), "sample");
    recording read = recording_read(test_temp_path("."), "sample");
    for (const result_list *list = written.lists; list < written.lists + LISTS; list++) {
        const result_list *found = recording_find(&read, list->key);
        ck_assert_ptr_nonnull(found);
        ck_assert_uint_eq(found->count, list->count);
        ck_assert_mem_eq(found->values, list->values, list->count * sizeof *list->values);
    }
    ck_assert_ptr_null(recording_find(&read, 1));
    recording_free(&read);
    recording_free(&written);
}
