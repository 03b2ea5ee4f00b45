/* Kernels of numba-cuda-mlir. Each loop runs from the export, and then from its bare PTX. */
#include <complex.h>

#include "base/alloc.h"
#include "tests/numba/fixtures.h"

static ferry_array *records(const void *data, const char *spec, int ndim, const int64_t *shape)
{
    FERRY_AUTO ferry_dtype *dtype = NULL;
    CK_OK(ferry_dtype_parse(spec, &dtype));
    return uploaded(data, dtype, ndim, shape);
}

TEST_LOOP(mlir_takes_every_number, 2)
{
    FERRY_AUTO ferry_kernel *integers = either(_i, "mlir", "integers");
    int64_t whole[9];
    FERRY_AUTO ferry_array *out = wrapped(FERRY_C_ARRAY(whole));
    CK_OK(FERRY_CALL(integers, ONE_THREAD, out, true, -128, -300, -70000, INT64_MIN, 255, 65535,
                     UINT32_MAX, INT64_MAX));
    CK_SAME(whole, 1, -128, -300, -70000, INT64_MIN, 255, 65535, UINT32_MAX, INT64_MAX);

    FERRY_AUTO ferry_kernel *reals = either(_i, "mlir", "reals");
    double parts[12];
    FERRY_AUTO ferry_array *complexes = wrapped(parts, ferry_complex128, FERRY_SHAPE(6));
    CK_OK(FERRY_CALL(reals, ONE_THREAD, complexes, 0.5, 1.5f, 0.1, 2.0f + 3.0f * I, 4.0 - 0.1 * I,
                     6));
    CK_SAME(parts, 0.5, 0, 1.5, 0, 0.1, 0, 2, 3, 4, -0.1, 6, 0);
}

TEST_LOOP(mlir_takes_tuples, 2)
{
    FERRY_AUTO ferry_kernel *tuples = either(_i, "mlir", "tuples");
    FERRY_AUTO ferry_array *out = uploaded((double[3]){0}, ferry_float64, FERRY_SHAPE(3));
    FERRY_AUTO ferry_array *values = uploaded((float[]){1, 2, 3}, ferry_float32, FERRY_SHAPE(3));
    FERRY_AUTO ferry_array *odd = indexed(values, "::2");
    CK_OK(FERRY_CALL(tuples, ONE_THREAD, out, FERRY_TUPLE(-1, FERRY_TUPLE(odd, 2.0 + 9.0 * I))));
    CK_HOLDS(out, double, -1, 3, 9);
}

TEST_LOOP(mlir_takes_views, 2)
{
    FERRY_AUTO ferry_kernel *add = either(_i, "mlir", "add_to_any");
    FERRY_AUTO ferry_array *whole = uploaded((int32_t[12]){0}, ferry_int32, FERRY_SHAPE(3, 4));
    const char *const views[] = {"::-2, 1:", "1:2, ::3", "1:1"};
    for (int i = 0; i < 3; i++) {
        FERRY_AUTO ferry_array *view = indexed(whole, views[i]);
        CK_OK(FERRY_CALL(add, FERRY_GRID(1, FERRY_DIM(4, 4)), view, i + 1));
    }
    CK_HOLDS(whole, int32_t, 0, 1, 1, 1, 2, 0, 0, 2, 0, 1, 1, 1);
}

TEST_LOOP(strides_that_are_not_whole_elements_are_refused_by_name, 2)
{
    FERRY_AUTO ferry_kernel *conjugate = either(_i, "mlir", "conjugate");
    FERRY_AUTO ferry_array *floats =
        uploaded((float[]){1, 2, 3, 4, 5, 6}, ferry_float32, FERRY_SHAPE(6));
    FERRY_AUTO ferry_array *view = NULL;
    CK_OK(ferry_array_from_memory(ferry_array_memory(floats), 0, ferry_complex64, FERRY_SHAPE(2),
                                  (int64_t[]){12}, 0, NULL, &view));
    CK_FAILS(FERRY_CALL(conjugate, FERRY_GRID(1, 2), view), FERRY_TYPE_ERROR,
             "of conjugate: numba-cuda-mlir counts the strides of complex64[:] in whole elements, "
             "and got a device array, complex64[:] with strides (12)");
    FERRY_AUTO ferry_array *one = indexed(view, "1:");
    CK_OK(FERRY_CALL(conjugate, ONE_THREAD, one));
    CK_HOLDS(floats, float, 1, 2, 3, 4, -5, 6);

    FERRY_AUTO ferry_kernel *any = exported("mlir", "conjugate_any");
    CK_OK(FERRY_CALL(any, FERRY_GRID(1, 2), view));
    CK_HOLDS(floats, float, 1, -2, 3, 4, 5, 6);
}

TEST_LOOP(mlir_takes_records_of_any_size, 2)
{
    static const char point[] = "[('x', '<f4'), ('y', '<f4'), ('z', '<f4')]";
    FERRY_AUTO ferry_kernel *kernel = either(_i, "mlir", "records");
    FERRY_AUTO ferry_array *points =
        records((float[]){1, 2, 3, 4, 5, 6, 7, 8, 9}, point, FERRY_SHAPE(3));
    FERRY_AUTO ferry_array *backwards = indexed(points, "::-1");
    FERRY_AUTO ferry_array *one = records((float[]){0, 50, 0}, point, 0, NULL);
    FERRY_AUTO ferry_array *out = uploaded((float[]){0}, ferry_float32, 0, NULL);
    CK_OK(FERRY_CALL(kernel, ONE_THREAD, backwards, one, out));
    CK_HOLDS(points, float, 1, 2, 3, 4, 5, 56, 7, 8, 9);
    CK_HOLDS(out, float, 1);

    struct __attribute__((packed)) {
        double value;
        uint8_t tag;
    } data[] = {{1.5, 1}, {4, 2}};
    FERRY_AUTO ferry_kernel *double_packed = either(_i, "mlir", "double_packed");
    FERRY_AUTO ferry_array *packed =
        records(data, "[('value', '<f8'), ('tag', 'u1')]", FERRY_SHAPE(2));
    CK_OK(FERRY_CALL(double_packed, FERRY_GRID(1, 2), packed));
    CK_OK(ferry_download(packed, data, sizeof data, NULL));
    ck_assert(data[0].value == 3 && data[1].value == 8 && data[1].tag == 2);
}

TEST_LOOP(mlir_takes_strings_pointers_and_times, 2)
{
    FERRY_AUTO ferry_kernel *others = either(_i, "mlir", "others");
    FERRY_AUTO ferry_array *words = records("abcdefghi", "S3", FERRY_SHAPE(3));
    FERRY_AUTO ferry_array *ends = indexed(words, "::2");
    FERRY_AUTO ferry_array *numbers = uploaded((int32_t[2]){0}, ferry_int32, FERRY_SHAPE(2));
    FERRY_AUTO ferry_array *times = records((int64_t[]){5}, "timedelta64[s]", FERRY_SHAPE(1));
    CK_OK(FERRY_CALL(others, ONE_THREAD, ends, ferry_array_memory(numbers), times, 60));
    CK_HOLDS(numbers, int32_t, 6, 2);
    CK_HOLDS(times, int64_t, 65);
}

TEST(a_signature_for_bare_mlir_must_count_strides_as_the_code_does)
{
    FY_AUTO_FREE char *ptx = ptx_of("mlir", "double_packed");
    ferry_kernel *kernel = NULL;
    CK_FAILS(ferry_kernel_load_image(ptx, strlen(ptx), NULL, "Record[:]", &kernel),
             FERRY_TYPE_ERROR, "aligned=False");
}

static ferry_status screen(const ferry_kernel *kernel, int32_t third)
{
    FERRY_AUTO ferry_array *values =
        uploaded((int32_t[]){4, 4, third, 4}, ferry_int32, FERRY_SHAPE(4));
    return FERRY_CALL(kernel, FERRY_GRID(2, 2), values, values);
}

TEST(mlir_exceptions_have_their_class_message_and_place)
{
    FERRY_AUTO ferry_kernel *kernel = exported("mlir", "screen");
    CK_FAILS(screen(kernel, 1), FERRY_KERNEL_RUNTIME_ERROR,
             "screen raised ValueError in function 'screen', file mlir.py, line 79, "
             "tid=(0, 0, 0) ctaid=(1, 0, 0): one is wrong");
    CK_FAILS(screen(kernel, 2), FERRY_KERNEL_RUNTIME_ERROR, "KeyError in function 'inner'");
    CK_OK(screen(kernel, 4));
}

TEST_LOOP(the_compilers_own_checks_give_only_a_class, 2)
{
    FERRY_AUTO ferry_kernel *kernel = either(_i, "mlir", "screen");
    CK_FAILS(screen(kernel, 3), FERRY_KERNEL_RUNTIME_ERROR,
             "screen raised ZeroDivisionError at an unknown thread");
    ck_assert_int_eq(ferry_last_exception()->tid.x, -1);
}

TEST_LOOP(without_debug_an_mlir_thread_that_raises_only_stops, 2)
{
    FERRY_AUTO ferry_kernel *unchecked = either(_i, "mlir", "unchecked");
    FERRY_AUTO ferry_array *values = uploaded((int32_t[]){1}, ferry_int32, FERRY_SHAPE(1));
    CK_OK(FERRY_CALL(unchecked, ONE_THREAD, values));
    CK_HOLDS(values, int32_t, 1);
}
