/* Damaged text and extreme layouts get a clear refusal or a sound result, and nothing else. */
#include "array/file/npy_header.h"
#include "base/arithmetic.h"
#include "tests/array/support.h"

enum {
    ROUNDS = 20000,
    TEXT_SIZE = 512
};

static size_t below(uint64_t *random, size_t count)
{
    return (size_t)(test_random(random) % count);
}

#define ANY_OF(random, list) (list)[below(random, FY_COUNT(list))]

/* Replaces a few stretches of `seed` with pieces of the grammar, or with nothing. */
static void mutate(uint64_t *random, const char *seed, char *text)
{
    static const char *const pieces[] = {"",
                                         "",
                                         "(",
                                         ")",
                                         "[",
                                         "]",
                                         "{",
                                         "}",
                                         ",",
                                         ":",
                                         "'",
                                         "\\",
                                         "-",
                                         "0",
                                         "1",
                                         "7",
                                         ">",
                                         "|",
                                         "V",
                                         "U",
                                         "M8[",
                                         "...",
                                         "\xc3",
                                         "\\x",
                                         "\\u20ac",
                                         "None",
                                         "True",
                                         "2147483647",
                                         "9223372036854775807",
                                         "[('z', '>u2')]"};
    stpcpy(text, seed);
    for (size_t edits = 1 + below(random, 3); edits > 0; edits--) {
        const char *piece = ANY_OF(random, pieces);
        size_t length = strlen(text), at = below(random, length + 1), dropped = below(random, 3);
        dropped = FY_MIN(dropped, length - at);
        memmove(text + at + strlen(piece), text + at + dropped, length - at - dropped + 1);
        for (; *piece; piece++)
            text[at++] = *piece;
    }
}

static bool accepted(ferry_status status, const char *input)
{
    if (status > FERRY_INDEX_ERROR && status != FERRY_NOT_IMPLEMENTED_ERROR)
        ck_abort_msg("%s gives %s: %s", input, ferry_status_name(status), ferry_last_error());
    return status == FERRY_OK;
}

TEST(the_name_of_any_dtype_that_parses_reads_back)
{
    static const char *const seeds[] = {
        "<m8[15ms]", "[('a', '<f4', (2, 3)), ('', '|V3'), (('t', 'b'), [('c', 'U2', 2)])]",
        ("{'names': ['a', 'b'], 'formats': ['u1', ([('c', 'i2')], (2,))], 'offsets': [9, 2], "
         "'itemsize': 12, 'aligned': True}")};
    uint64_t random = test_seed();
    int count = 0;
    for (int round = 0; round < ROUNDS; round++) {
        char text[TEXT_SIZE];
        FERRY_AUTO ferry_dtype *dtype = NULL;
        FERRY_AUTO ferry_dtype *again = NULL;
        mutate(&random, ANY_OF(&random, seeds), text);
        if (!accepted(ferry_dtype_parse(text, &dtype), text))
            continue;
        CK_OK(ferry_dtype_parse(ferry_dtype_name(dtype), &again));
        if (!ferry_dtype_equal(dtype, again) || dtype->itemsize != again->itemsize)
            ck_abort_msg("%s does not read back", text);
        count++;
    }
    ck_assert_int_gt(count, ROUNDS / 100);
}

TEST(any_header_that_parses_swaps_within_its_items)
{
    const char *seed = "\x93NUMPY\1..."
                       "{'descr': [('a', '>f4', (2,)), ('b', [('c', '>U2'), ('d', '<i2')], (3,))], "
                       "'fortran_order': False, 'shape': (3, 4), }";
    uint64_t random = test_seed();
    int count = 0;
    for (int round = 0; round < ROUNDS; round++) {
        char text[TEXT_SIZE], item[TEXT_SIZE] = {0};
        mutate(&random, seed + 10, (char *)memcpy(text, seed, 10) + 10);
        fy_npy_header header = {0};
        if (accepted(fy_npy_parse(text, strlen(text), &header), text) && header.foreign) {
            if (header.foreign->itemsize != header.dtype->itemsize)
                ck_abort_msg("%s has two item sizes", text);
            fy_swap_bytes(header.foreign, item, sizeof item / header.dtype->itemsize);
            count++;
        }
        fy_npy_header_clear(&header);
    }
    ck_assert_int_gt(count, ROUNDS / 100);
}

static ferry_status random_view(uint64_t *random, const ferry_array *array, ferry_array **out)
{
    static const int64_t lengths[] = {-1, -1, 0, 1, 1, 2, 3, INT32_MAX, INT64_MAX, INT64_MIN};
    const int64_t shape[] = {ANY_OF(random, lengths), ANY_OF(random, lengths),
                             ANY_OF(random, lengths)};
    char text[TEXT_SIZE];
    switch (below(random, 5)) {
    case 0:
        return ferry_array_reshape(array, (int)below(random, 4), shape,
                                   below(random, 2) ? FERRY_ORDER_F : 0, out);
    case 1:
        return ferry_array_broadcast_to(array, 3, shape, out);
    case 2:
        return ferry_array_view(array, below(random, 2) ? ferry_int8 : ferry_complex128, out);
    default:
        mutate(random, below(random, 2) ? "-1:0:-1, ..., None" : "..., ::2", text);
        return ferry_array_index(array, text, out);
    }
}

/* The memory is never touched, so it can claim to be as large as an object can be. */
KEEPING_TEST(any_view_of_an_extreme_layout_stays_inside_its_memory)
{
    static const int64_t lengths[] = {0, 1, 1, 2, 2, 6, INT32_MAX, INT64_MAX / 4};
    static const int64_t strides[] = {
        0, 2, -2, 12, INT32_MAX, INT64_MAX / 4, -INT64_MAX / 4, INT64_MAX, INT64_MIN};
    ferry_memory *memory =
        MEMORY(ferry_memory_from_host_pointer, (void *)strides, PTRDIFF_MAX, NULL, NULL);
    uint64_t random = test_seed();
    int count = 0;
    for (int round = 0; round < ROUNDS; round++) {
        FERRY_AUTO ferry_array *array = NULL;
        ferry_status status = ferry_array_from_memory(
            memory, PTRDIFF_MAX / 2, ferry_int16, 2,
            FERRY_STRIDES(ANY_OF(&random, lengths), ANY_OF(&random, lengths)),
            FERRY_STRIDES(ANY_OF(&random, strides), ANY_OF(&random, strides)), 0, NULL, &array);
        for (int step = 0; step < 6 && accepted(status, "a layout"); step++) {
            FERRY_AUTO ferry_array *view = NULL;
            if (!accepted(random_view(&random, array, &view), "a view"))
                continue;
            ferry_clear(&array);
            CK_OK(ferry_array_from_memory(memory, ferry_array_offset(view), ferry_array_dtype(view),
                                          ferry_array_ndim(view), ferry_array_shape(view),
                                          ferry_array_strides(view), 0, NULL, &array));
            count++;
        }
    }
    ck_assert_int_gt(count, ROUNDS / 10);
}
