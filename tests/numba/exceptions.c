/* Debug kernels. exports/raising.py divides 60 by each value, and objects to 1, 2 and 3. */
#include <pthread.h>

#include "tests/numba/fixtures.h"

enum {
    COUNT = 12
};

/* Screens fives with one other value, and gives the first result. */
static ferry_status screen(const ferry_kernel *kernel, ferry_stream *stream, int position,
                           int32_t value, int32_t *first)
{
    int32_t values[COUNT];
    int32_t results[COUNT] = {-1};
    for (int i = 0; i < COUNT; i++)
        values[i] = i == position ? value : 5;
    FERRY_AUTO ferry_array *in = wrapped(FERRY_C_ARRAY(values));
    FERRY_AUTO ferry_array *out = wrapped(FERRY_C_ARRAY(results));
    ferry_status status = FERRY_CALL(
        kernel, FERRY_GRID(FERRY_DIM(1, 3), FERRY_DIM(2, 1, 2), .stream = stream), in, out);
    *first = results[0];
    return status;
}

TEST(an_exception_two_calls_deep_has_its_class_message_and_line)
{
    ferry_kernel *kernel = exported("raising", "screen");
    int32_t first = 0;
    CK_FAILS(screen(kernel, NULL, 10, 3, &first), FERRY_KERNEL_RUNTIME_ERROR,
             "screen raised Rejected in function 'inner', file raising.py, line 13, "
             "tid=(0, 0, 1) ctaid=(0, 2, 0): three is \"wrong\" */ ?\?/ \xC3\xA9");
    ferry_release(kernel);
    const ferry_exception *raised = ferry_last_exception();
    ck_assert_str_eq(raised->type, "Rejected");
    ck_assert_str_eq(raised->message, "three is \"wrong\" */ ?\?/ \xC3\xA9");
    ck_assert_str_eq(raised->function, "inner");
    ck_assert_str_eq(raised->file, "raising.py");
    ck_assert_int_eq(raised->line, 13);
    ck_assert(raised->tid.x == 0 && raised->tid.y == 0 && raised->tid.z == 1);
    ck_assert(raised->ctaid.x == 0 && raised->ctaid.y == 2 && raised->ctaid.z == 0);
}

TEST_LOOP(each_raise_is_told_apart_and_nothing_is_written_back, 2)
{
    static const char *const reports[] = {
        "ZeroDivisionError at tid=(1, 0, 0) ctaid=(0, 1, 0): integer division by zero",
        "ValueError in function 'screen', file raising.py, line 28, tid=(1, 0, 0)",
        "IndexError in function 'outer', file raising.py, line 20, tid=(1, 0, 0)",
    };
    FERRY_AUTO ferry_kernel *kernel = exported("raising", "screen");
    FERRY_AUTO ferry_stream *stream = NULL;
    if (_i)
        CK_OK(ferry_stream_create(NULL, FERRY_STREAM_NON_BLOCKING, &stream));
    for (int32_t value = 0; value < 3; value++) {
        int32_t first = 0;
        CK_FAILS(screen(kernel, stream, 5, value, &first), FERRY_KERNEL_RUNTIME_ERROR,
                 reports[value]);
        ck_assert_int_eq(first, -1);
        CK_OK(screen(kernel, stream, 5, 4, &first));
        ck_assert_int_eq(first, 12);
    }
}

TEST(bare_ptx_reports_the_code_and_the_position)
{
    FERRY_AUTO ferry_kernel *kernel = bare("raising", "screen");
    int32_t first = 0;
    CK_FAILS(screen(kernel, NULL, 7, 3, &first), FERRY_KERNEL_RUNTIME_ERROR,
             "screen raised exception 1 at tid=(1, 0, 1) ctaid=(0, 1, 0)");
    ck_assert_int_eq(ferry_last_exception()->code, 1);
    ck_assert_str_eq(ferry_last_exception()->type, "");
    ck_assert_int_eq(ferry_last_exception()->line, 0);
}

typedef struct caller {
    pthread_t thread;
    const ferry_kernel *kernel;
    int position; /* of its bad value; COUNT for none */
    int right;
} caller;

static void *call_repeatedly(void *argument)
{
    caller *self = argument;
    FERRY_AUTO ferry_stream *stream = NULL;
    if (ferry_stream_create(NULL, FERRY_STREAM_NON_BLOCKING, &stream) != FERRY_OK)
        return NULL;
    for (int round = 0; round < 50; round++) {
        int32_t first = 0;
        ferry_status status = screen(self->kernel, stream, self->position, 1, &first);
        const ferry_exception *raised = ferry_last_exception();
        self->right += self->position == COUNT ? status == FERRY_OK && !raised
                                               : status == FERRY_KERNEL_RUNTIME_ERROR &&
                                                     raised->ctaid.y == self->position / 4;
    }
    return NULL;
}

TEST(threads_that_share_a_debug_kernel_each_get_their_own_result)
{
    FERRY_AUTO ferry_kernel *kernel = exported("raising", "screen");
    caller callers[4];
    for (int i = 0; i < 4; i++) {
        callers[i] = (caller){.kernel = kernel, .position = 4 * i};
        ck_assert_int_eq(pthread_create(&callers[i].thread, NULL, call_repeatedly, &callers[i]), 0);
    }
    for (int i = 0; i < 4; i++) {
        pthread_join(callers[i].thread, NULL);
        ck_assert_int_eq(callers[i].right, 50);
    }
}

typedef struct attempt {
    const ferry_kernel *kernel;
    ferry_status status;
} attempt;

static void call_from_host_function(ferry_stream *stream, ferry_status status, void *argument)
{
    (void)status;
    attempt *self = argument;
    self->status = FERRY_CALL(self->kernel, FERRY_GRID(1, 1, .stream = stream), 1);
}

TEST(a_host_function_does_not_wait_for_a_turn)
{
    FERRY_AUTO ferry_kernel *insist = exported("version-1", "insist");
    FERRY_AUTO ferry_stream *stream = NULL;
    CK_OK(ferry_stream_create(NULL, 0, &stream));
    attempt inside = {insist, FERRY_OK};
    CK_OK(ferry_stream_add_callback(stream, call_from_host_function, &inside));
    CK_OK(FERRY_CALL(insist, FERRY_GRID(1, 1, .stream = stream), 1));
    ck_assert_int_eq(inside.status, FERRY_CUDA_DRIVER_ERROR);
}
