/* What a call allocates, and what becomes of it when an allocation fails. */
#include "tests/numba/fixtures.h"

/* Only this thread's, so that the count does not depend on the workers' timing. */
static _Thread_local long allocations;
static _Thread_local long doomed = -1;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names. */
#define WRAP(name, parameters, ...)                                         \
    void *__real_##name parameters;                                         \
    void *__wrap_##name parameters;                                         \
    void *__wrap_##name parameters                                          \
    {                                                                       \
        return allocations++ == doomed ? NULL : __real_##name(__VA_ARGS__); \
    }

WRAP(malloc, (size_t size), size)
WRAP(calloc, (size_t count, size_t size), count, size)
WRAP(realloc, (void *block, size_t size), block, size)
/* NOLINTEND(bugprone-reserved-identifier) */

/* The CPU back end's own launch has to allocate, so the driver layer's launch is the measure. */
TEST(a_call_with_device_arrays_allocates_nothing)
{
    FERRY_AUTO ferry_kernel *add = exported("arguments", "add");
    FERRY_AUTO ferry_kernel *store = exported("arguments", "store");
    FERRY_AUTO ferry_kernel *nothing = exported("arguments", "nothing");
    FERRY_AUTO ferry_function *function = NULL;
    CK_OK(ferry_kernel_get_function(nothing, 0, &function));
    FERRY_AUTO ferry_array *x = uploaded((float[]){1}, ferry_float32, FERRY_SHAPE(1));
    FERRY_AUTO ferry_array *out = uploaded((double[2]){0}, ferry_float64, FERRY_SHAPE(2));
    long marks[3];
    for (int round = 0; round < 20; round++) {
        marks[0] = allocations;
        CK_OK(FERRY_CALL(add, ONE_THREAD, x, x, x));
        CK_OK(FERRY_CALL(store, ONE_THREAD, out, 3));
        marks[1] = allocations;
        CK_OK(FERRY_LAUNCH(function, ONE_THREAD));
        marks[2] = allocations;
        CK_OK(ferry_synchronize());
    }
    ck_assert_int_le(marks[1] - marks[0], test_on_real_gpu() ? 0 : 2 * (marks[2] - marks[1]));
    CK_HOLDS(x, float, 0x1p20F);
}

/* Fails each of the step's allocations in turn, until it makes too few to meet the failure. */
static void fail_in_turn(ferry_status (*step)(const void *subject), const void *subject,
                         ferry_status expected)
{
    for (long index = 0;; index++) {
        doomed = allocations + index;
        ferry_status status = step(subject);
        bool met = allocations > doomed;
        doomed = -1;
        if (status != expected && !(met && status == FERRY_MEMORY_ERROR))
            ck_abort_msg("allocation %ld: %s: %s", index, ferry_status_name(status),
                         ferry_last_error());
        if (!met) {
            ck_assert_int_gt(index, 0);
            return;
        }
    }
}

static ferry_status load(const void *text)
{
    FERRY_AUTO ferry_kernel *kernel = NULL;
    return ferry_kernel_load_image(text, strlen(text), "f", NULL, &kernel);
}

TEST(loading_survives_each_failed_allocation)
{
#define PTX                                                     \
    ".version 7.0\n.target sm_70\n.address_size 64\n"           \
    ".visible .global .u32 _Z1fB2v16RecordILi1EE__errcode__;\n" \
    ".visible .entry _Z1fB2v16RecordILi1EE(.param .u64 a) { ret; }\n"
    fail_in_turn(load, PTX, FERRY_OK);
    fail_in_turn(load,
                 "ferry-kernels 1\nkernel 1:f 21:dtype([('a', '<f4')]) 21:_Z1fB2v16RecordILi1EE\n"
                 "max_registers 32\nptx 162:" PTX "\nend\n",
                 FERRY_OK);
}

static ferry_status add_host_arrays(const void *add)
{
    float data[] = {1, 2};
    FERRY_AUTO ferry_array *x = NULL;
    FERRY_TRY(ferry_array_wrap(FERRY_C_ARRAY(data), NULL, 0, &x));
    FERRY_TRY(FERRY_CALL(add, FERRY_GRID(1, 2), ferry_in(x), ferry_in(x), ferry_out(x)));
    return data[0] == 2 && data[1] == 4 ? FERRY_OK : FERRY_RUNTIME_ERROR;
}

static ferry_status raise_exception(const void *insist)
{
    return FERRY_CALL(insist, ONE_THREAD, -1);
}

static ferry_status create_states(const void *unused)
{
    (void)unused;
    FERRY_AUTO ferry_array *states = NULL;
    return ferry_create_xoroshiro128p_states(3, 1, 0, NULL, &states);
}

TEST(calls_survive_each_failed_allocation)
{
    FERRY_AUTO ferry_kernel *add = exported("arguments", "add");
    FERRY_AUTO ferry_kernel *insist = exported("version-1", "insist");
    fail_in_turn(add_host_arrays, add, FERRY_OK);
    fail_in_turn(raise_exception, insist, FERRY_KERNEL_RUNTIME_ERROR);
    fail_in_turn(create_states, NULL, FERRY_OK);
}
