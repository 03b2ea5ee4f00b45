/* Each allocation of the array layer fails in turn. A sanitizer finds whatever that leaks. */
#include "base/arithmetic.h"
#include "tests/support/harness.h"

/* How many more of this thread's allocations succeed. Once one has failed it is negative. */
static _Thread_local long countdown = -1;

static bool fails(void)
{
    return countdown >= 0 && countdown-- == 0;
}

/* The linker sends the library's calls here. */
void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *block, size_t size) __asm__("__real_realloc");
void *failing_malloc(size_t size) __asm__("__wrap_malloc");
void *failing_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *failing_realloc(void *block, size_t size) __asm__("__wrap_realloc");

void *failing_malloc(size_t size)
{
    return fails() ? NULL : real_malloc(size);
}

void *failing_calloc(size_t count, size_t size)
{
    return fails() ? NULL : real_calloc(count, size);
}

void *failing_realloc(void *block, size_t size)
{
    return fails() ? NULL : real_realloc(block, size);
}

static ferry_status use_records(const char *path, char *text, size_t size)
{
    FERRY_AUTO ferry_dtype *dtype = NULL;
    FERRY_AUTO ferry_array *host = NULL;
    FERRY_AUTO ferry_array *device = NULL;
    FERRY_AUTO ferry_array *loaded = NULL;
    FERRY_AUTO ferry_array *record = NULL;
    FERRY_TRY(ferry_dtype_parse("{'names': ['t', 'in', 'name'], 'aligned': True, "
                                "'formats': ['M8[s]', ([('a', 'i2')], (2,)), 'U80']}",
                                &dtype));
    FERRY_TRY(ferry_zeros(FERRY_SHAPE(2), dtype, &host));
    FERRY_TRY(ferry_to_device(host, NULL, &device));
    FERRY_TRY(ferry_array_index(device, "1", &record));
    FERRY_TRY(ferry_record_set(record, "name", FERRY_VALUE("x"), NULL));
    FERRY_TRY(ferry_record_get(record, "name", NULL, ferry_char, size, text));
    FERRY_TRY(ferry_npy_save(path, device));
    FERRY_TRY(ferry_npy_load(path, &loaded));
    return ferry_array_format(loaded, text, size, NULL);
}

static ferry_status use_views(const char *path, char *text, size_t size)
{
    FERRY_AUTO ferry_array *host = NULL;
    FERRY_AUTO_UNPIN ferry_array *mapped = NULL;
    FERRY_AUTO ferry_array *reversed = NULL;
    FERRY_AUTO ferry_array *flat = NULL;
    FERRY_AUTO ferry_array *cast = NULL;
    bool close;
    FERRY_TRY(ferry_arange(0, 3, 1, ferry_int32, &host));
    FERRY_TRY(ferry_mapped(host, NULL, &mapped));
    FERRY_TRY(ferry_array_index(mapped, "::-1", &reversed));
    FERRY_TRY(ferry_array_ravel(reversed, FERRY_ALLOW_COPY, &flat));
    FERRY_TRY(ferry_array_astype(flat, ferry_float16, 0, NULL, &cast));
    FERRY_TRY(ferry_allclose(cast, reversed, 0, 0, &close));
    FERRY_TRY(ferry_npy_save(path, cast));
    return ferry_array_format(close ? cast : host, text, size, NULL);
}

static const struct {
    ferry_status (*run)(const char *path, char *text, size_t size);
    const char *result;
} jobs[] = {
    {use_records, "[(0, [(0,), (0,)], ''), (0, [(0,), (0,)], 'x')]"},
    {use_views, "[2.0, 1.0, 0.0]"},
};

TEST_LOOP(a_failed_allocation_is_a_memory_error_or_does_no_harm, FY_COUNT(jobs))
{
    const char *path = test_temp_path("array.npy");
    char text[128];
    CK_OK(jobs[_i].run(path, text, sizeof text));
    int refusals = 0;
    for (long allowed = 0, left = -1; left < 0; allowed++) {
        text[0] = '\0';
        countdown = allowed;
        ferry_status status = jobs[_i].run(path, text, sizeof text);
        left = countdown;
        countdown = -1;
        refusals += status != FERRY_OK;
        if (status == FERRY_OK)
            ck_assert_str_eq(text, jobs[_i].result);
        else
            CK_FAILS(status, FERRY_MEMORY_ERROR, "memory");
    }
    ck_assert_int_gt(refusals, 20);
}
