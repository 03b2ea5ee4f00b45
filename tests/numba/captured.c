/* Device arrays that kernels captured, which C binds by name. */
#include "tests/numba/fixtures.h"
#include "tests/support/gate.h"

TEST(a_bound_array_may_have_any_shape)
{
    FERRY_AUTO ferry_kernel *look_up = exported("captured", "look_up");
    FERRY_AUTO ferry_array *x = uploaded((int32_t[]){0}, ferry_int32, FERRY_SHAPE(1));
    ck_assert_str_eq(ferry_kernel_signature(look_up, 0), "int32[::1]");
    CK_FAILS(FERRY_CALL(look_up, ONE_THREAD, x), FERRY_VALUE_ERROR,
             "look_up captured the device array table: give it one");

    ferry_array *table = uploaded((int32_t[]){1, 2, 3, 4, 5, 6}, ferry_int32, FERRY_SHAPE(6));
    CK_OK(ferry_kernel_bind_array(look_up, "table", table));
    ferry_release(table);
    CK_OK(FERRY_CALL(look_up, ONE_THREAD, x));
    CK_HOLDS(x, int32_t, 6);

    CK_OK(ferry_kernel_bind_array(look_up, "table", NULL));
    CK_FAILS(FERRY_CALL(look_up, ONE_THREAD, x), FERRY_VALUE_ERROR, "give it one");
}

TEST(signatures_that_captured_different_types_each_keep_their_own_array)
{
    FERRY_AUTO ferry_kernel *weigh = exported("captured", "weigh");
    FERRY_AUTO ferry_array *whole = uploaded((int32_t[]){0}, ferry_int32, FERRY_SHAPE(1));
    FERRY_AUTO ferry_array *real = uploaded((double[]){0}, ferry_float64, FERRY_SHAPE(1));
    FERRY_AUTO ferry_array *seven = uploaded((int32_t[]){7}, ferry_int32, FERRY_SHAPE(1));
    FERRY_AUTO ferry_array *half = uploaded((double[]){0.5}, ferry_float64, FERRY_SHAPE(1));
    CK_OK(ferry_kernel_bind_array(weigh, "weights", seven));
    CK_FAILS(FERRY_CALL(weigh, ONE_THREAD, real), FERRY_VALUE_ERROR, "give it one");
    CK_OK(ferry_kernel_bind_array(weigh, "weights", half));
    CK_OK(FERRY_CALL(weigh, ONE_THREAD, whole));
    CK_OK(FERRY_CALL(weigh, ONE_THREAD, real));
    CK_HOLDS(whole, int32_t, 7);
    CK_HOLDS(real, double, 0.5);

    CK_OK(ferry_kernel_bind_array(weigh, "weights", NULL));
    CK_FAILS(FERRY_CALL(weigh, ONE_THREAD, whole), FERRY_VALUE_ERROR, "give it one");
    CK_FAILS(FERRY_CALL(weigh, ONE_THREAD, real), FERRY_VALUE_ERROR, "give it one");
}

TEST(a_queued_call_keeps_the_array_that_was_bound)
{
    FERRY_AUTO ferry_kernel *look_up = exported("captured", "look_up");
    FERRY_AUTO ferry_stream *stream = NULL;
    CK_OK(ferry_stream_create(NULL, 0, &stream));
    FERRY_AUTO ferry_array *out = uploaded((int32_t[]){0, 0}, ferry_int32, FERRY_SHAPE(2));
    FERRY_AUTO ferry_array *second = indexed(out, "1:");
    ferry_array *tables[] = {uploaded((int32_t[]){7}, ferry_int32, FERRY_SHAPE(1)),
                             uploaded((int32_t[]){8}, ferry_int32, FERRY_SHAPE(1))};
    test_gate *gate = test_gate_close(stream);
    for (int i = 0; i < 2; i++) {
        CK_OK(ferry_kernel_bind_array(look_up, "table", tables[i]));
        ferry_release(tables[i]);
        CK_OK(FERRY_CALL(look_up, FERRY_GRID(1, 1, .stream = stream), i ? second : out));
    }
    test_gate_open(gate);
    CK_OK(ferry_stream_synchronize(stream));
    CK_HOLDS(out, int32_t, 7, 8);
}

TEST(captured_arrays_go_with_host_arguments_and_may_be_written)
{
    FERRY_AUTO ferry_kernel *count = exported("captured", "count");
    FERRY_AUTO ferry_array *table = uploaded((int32_t[]){1, 20}, ferry_int32, FERRY_SHAPE(2));
    FERRY_AUTO ferry_array *counts = uploaded((int64_t[]){0, 0, 3}, ferry_int64, FERRY_SHAPE(3));
    FERRY_AUTO ferry_array *backwards = indexed(counts, "::-2");
    FERRY_AUTO ferry_array *x = wrapped((int32_t[]){1}, ferry_int32, FERRY_SHAPE(1));
    CK_OK(ferry_kernel_bind_array(count, "table", table));
    CK_OK(ferry_kernel_bind_array(count, "counts", backwards));
    CK_OK(FERRY_CALL(count, FERRY_GRID(1, 5), x));
    CK_HOLDS(counts, int64_t, 0, 0, 103);
}

TEST(a_wrong_array_is_refused_and_the_earlier_one_stays)
{
    FERRY_AUTO ferry_kernel *look_up = exported("captured", "look_up");
    FERRY_AUTO ferry_array *table = uploaded((int32_t[]){1, 2, 3}, ferry_int32, FERRY_SHAPE(3));
    FERRY_AUTO ferry_array *gaps = indexed(table, "::2");
    FERRY_AUTO ferry_array *wide = uploaded((int64_t[]){1}, ferry_int64, FERRY_SHAPE(1));
    FERRY_AUTO ferry_array *host = wrapped((int32_t[]){1}, ferry_int32, FERRY_SHAPE(1));
    FERRY_AUTO ferry_array *fixed = NULL;
    CK_OK(ferry_array_from_memory(ferry_array_memory(table), 0, ferry_int32, FERRY_SHAPE(1), NULL,
                                  FERRY_READ_ONLY, NULL, &fixed));
    CK_OK(ferry_kernel_bind_array(look_up, "table", table));
    CK_FAILS(ferry_kernel_bind_array(look_up, "tabel", table), FERRY_KEY_ERROR,
             "no device array tabel; it captured: table");
    CK_FAILS(
        ferry_kernel_bind_array(look_up, "table", gaps), FERRY_TYPE_ERROR,
        "the captured array table of look_up: expected int32[::1], got a device array, int32[:]");
    CK_FAILS(ferry_kernel_bind_array(look_up, "table", wide), FERRY_TYPE_ERROR, "int64[::1]");
    CK_FAILS(ferry_kernel_bind_array(look_up, "table", host), FERRY_TYPE_ERROR, "on the device");
    CK_FAILS(ferry_kernel_bind_array(look_up, "table", fixed), FERRY_VALUE_ERROR, "read-only");
    CK_OK(FERRY_CALL(look_up, ONE_THREAD, table));
    CK_HOLDS(table, int32_t, 3, 2, 3);
}

static const char *const damaged[][2] = {
    {"ferry-kernels 1\nkernel 1:f 0: 1:f\ncaptured 1:a 5:i4[:]\nend\n",
     "belongs to a later format"},
    {"ferry-kernels 2\nkernel 1:f 0: 1:f\ncaptured 1:a 2:i4\nend\n", "a is not one array"},
    {"ferry-kernels 2\nkernel 1:f 0: 1:f\ncaptured 1:a 0:\nend\n", "a is not one array"},
    {"ferry-kernels 2\nkernel 1:f 0: 1:f\ncompiler 5:other\nend\n", "of the compiler other"},
};

TEST_LOOP(format_2_is_checked, 4)
{
    ferry_kernel *kernel = NULL;
    CK_FAILS(ferry_kernel_load_image(damaged[_i][0], strlen(damaged[_i][0]), "f", NULL, &kernel),
             FERRY_VALUE_ERROR, damaged[_i][1]);
}
