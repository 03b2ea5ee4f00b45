/* The host's memory: running out of it, and how much a launch takes. */
#include <stdatomic.h>

#include "base/text.h"
#include "base/workers.h"
#include "tests/ptx/rig.h"
#include "tests/ptx/sampler.h"

static atomic_long until_failure; /* the allocation that takes it from 1 to 0 fails */
static atomic_size_t requested;

static bool allows(size_t size)
{
    requested += size;
    return atomic_fetch_sub(&until_failure, 1) != 1;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size), *__wrap_realloc(void *block, size_t size);

void *__wrap_malloc(size_t size)
{
    return allows(size) ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return allows(count * size) ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *block, size_t size)
{
    return allows(size) ? __real_realloc(block, size) : NULL;
}
// NOLINTEND(bugprone-reserved-identifier)

/* Or, while the kernel is being compiled, only makes it miss the cache. */
TEST_LOOP(each_failed_allocation_is_a_memory_error, 2)
{
    RIG(bench);
    bench.launch.way = _i ? FY_PTX_COMPILE : FY_PTX_INTERPRET;
    CK_OK(rig_run(&bench, sampler, 1, 33));
    long nth = 1;
    for (;; nth++) {
        until_failure = nth;
        ferry_status status = rig_run(&bench, sampler, 1, 33);
        if (atomic_exchange(&until_failure, 0) > 0) {
            CK_OK(status);
            break;
        }
        if (status == FERRY_OK && _i)
            CK_COMPILED(bench, true, "the C compiler has compiled it");
        else
            CK_FAILS(status, FERRY_MEMORY_ERROR, "memory");
    }
    ck_assert_int_gt(nth, 50);
    CK_WORDS(bench, 33, 2 * i + 66);
}

TEST(each_failed_allocation_of_the_deep_checks_is_a_memory_error)
{
    RIG(bench);
    bench.launch.checks = FY_CHECK_ALL;
    CK_OK(rig_load(&bench,
                   HEADER ".func f() { .local .b8 a[99]; }" KERNEL(
                       "st.u32 [%own+4], 1; st.u8 [%own+5], 0; call f; membar.gl; bar.warp.sync -1;"
                       "bar.sync 1, 64; atom.add.u32 %r1, [%out], 1; bar.sync 0;")));
    long nth = 1;
    for (;; nth++) {
        until_failure = nth;
        ferry_status status = rig_launch(&bench, 1, 33);
        if (atomic_exchange(&until_failure, 0) > 0) {
            CK_OK(status);
            break;
        }
        CK_FAILS(status, FERRY_MEMORY_ERROR, "memory");
    }
    ck_assert_int_gt(nth, 30);
}

TEST_LOOP(memory_grows_with_the_block_and_not_with_the_grid, 2)
{
    RIG(bench);
    bench.launch.way = _i ? FY_PTX_COMPILE : FY_PTX_INTERPRET;
    CK_OK(rig_run(&bench, HEADER KERNEL(".shared .u32 s[64]; st.u32 [s], 1; bar.sync 0;"), 1, 64));
    requested = 0;
    CK_OK(rig_launch(&bench, 1, 64));
    size_t for_one = atomic_exchange(&requested, 0);
    CK_OK(rig_launch(&bench, 20000, 64));
    ck_assert_uint_le(requested, 2 * for_one * (size_t)fy_workers_available());
}

/* Each kernel has a shared array of its own, and all have the dynamic one. */
static size_t bytes_to_find_one_of(int kernels)
{
    RIG(bench);
    FY_AUTO_TEXT fy_text text = {0};
    fy_text_add(&text, HEADER ".extern .shared .b8 dynamic[];");
    for (int i = 0; i < kernels; i++)
        fy_text_format(&text, ".entry k%d() { .shared .u8 s; st.u8 [s], 0; st.u8 [dynamic], 0; }",
                       i);
    CK_OK(rig_load(&bench, text.data));
    const fy_ptx_kernel *kernel;
    requested = 0;
    CK_OK(fy_ptx_find_kernel(bench.program, "k7", &kernel));
    const size_t bytes = requested;
    ck_assert_uint_eq(kernel->shared_bytes, 1);
    return bytes;
}

TEST(a_kernel_takes_no_more_memory_among_many_others)
{
    ck_assert_uint_eq(bytes_to_find_one_of(1000), bytes_to_find_one_of(10));
}
