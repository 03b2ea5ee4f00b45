/* References, messages and the interval table. */
#include <pthread.h>
#include <stdio.h>

#include "base/intervals.h"
#include "base/object.h"
#include "tests/support/harness.h"

static int destroyed;

static void destroy(void *self)
{
    destroyed++;
    free(self);
}

static const fy_class thing_class = {"a thing", destroy};

static void *new_thing(void)
{
    destroyed = 0;
    return fy_object_new(&thing_class, sizeof(fy_object));
}

TEST(the_last_release_destroys)
{
    void *thing = new_thing();
    ck_assert_ptr_eq(ferry_retain(thing), thing);
    ferry_release(thing);
    ck_assert_int_eq(destroyed, 0);
    ferry_release(thing);
    ck_assert_int_eq(destroyed, 1);
    ferry_release(NULL);
    ck_assert_ptr_null(ferry_retain(NULL));
}

TEST(a_scope_releases_its_object)
{
    {
        FERRY_AUTO void *thing = new_thing();
        ck_assert_ptr_nonnull(thing);
    }
    ck_assert_int_eq(destroyed, 1);
}

TEST(a_release_in_a_host_function_is_put_off)
{
    void *thing = new_thing();
    fy_in_host_function = true;
    ferry_release(thing);
    fy_in_host_function = false;
    ck_assert_int_eq(destroyed, 0);
    fy_destroy_deferred();
    ck_assert_int_eq(destroyed, 1);
}

TEST(every_status_has_a_name_of_its_own)
{
    for (int a = FERRY_OK; a <= FERRY_HSA_DRIVER_ERROR; a++)
        for (int b = a + 1; b <= FERRY_HSA_DRIVER_ERROR + 1; b++)
            ck_assert_str_ne(ferry_status_name((ferry_status)a),
                             ferry_status_name((ferry_status)b));
    ck_assert_str_eq(ferry_status_name(FERRY_TYPE_ERROR), "TypeError");
    ck_assert_str_eq(ferry_status_name((ferry_status)-1), "UnknownError");
}

TEST(the_version_is_the_header_s)
{
    char expected[32];
    (void)snprintf(expected, sizeof expected, "%d.%d.%d", FERRY_VERSION_MAJOR, FERRY_VERSION_MINOR,
                   FERRY_VERSION_PATCH);
    ck_assert_str_eq(ferry_version(), expected);
}

static ferry_status inner(void)
{
    FY_PUBLIC_CALL();
    return FY_FAIL(FERRY_KEY_ERROR, "no %s", "key");
}

static ferry_status outer(void)
{
    FY_PUBLIC_CALL();
    ferry_status status = inner();
    return FY_FAIL(status, "item 2: %s", fy_cause());
}

TEST(a_message_names_the_outermost_call_once)
{
    ck_assert_int_eq(outer(), FERRY_KEY_ERROR);
    ck_assert_str_eq(ferry_last_error(), "outer: item 2: no key");
}

TEST(a_long_message_is_cut_visibly)
{
    fy_set_error("%*s", 2 * FY_MESSAGE_SIZE, "end");
    ck_assert_uint_eq(strlen(ferry_last_error()), FY_MESSAGE_SIZE - 1);
    ck_assert_str_eq(ferry_last_error() + FY_MESSAGE_SIZE - 4, "...");
}

static void *fail_elsewhere(void *was_empty)
{
    *(bool *)was_empty = *ferry_last_error() == '\0';
    fy_set_error("theirs");
    return NULL;
}

TEST(each_thread_has_its_own_message)
{
    fy_set_error("mine");
    bool was_empty = false;
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, fail_elsewhere, &was_empty), 0);
    pthread_join(thread, NULL);
    ck_assert(was_empty);
    ck_assert_str_eq(ferry_last_error(), "mine");
}

TEST(intervals_agree_with_a_map_of_bytes)
{
    enum {
        SPAN = 256
    };
    uintptr_t owner[SPAN + 8] = {0}; /* the start of the interval over each byte */
    fy_intervals table = {0};
    uint64_t state = test_seed();
    for (int round = 0; round < 4000; round++) {
        uintptr_t start = 1 + test_random(&state) % (SPAN - 1);
        size_t size = 1 + test_random(&state) % 8;
        uintptr_t lowest = 0;
        for (size_t i = size; i-- > 0;)
            lowest = owner[start + i] ? owner[start + i] : lowest;
        const fy_interval *found = fy_intervals_find(&table, start, size);
        ck_assert_uint_eq(found ? found->start : 0, lowest);
        if (found) {
            memset(&owner[lowest], 0, found->size * sizeof *owner);
            fy_intervals_remove(&table, lowest);
        } else {
            CK_OK(fy_intervals_add(&table, (fy_interval){start, size, NULL}));
            for (size_t i = 0; i < size; i++)
                owner[start + i] = start;
        }
    }
    for (uintptr_t at = 0; at < SPAN + 8; at++)
        fy_intervals_remove(&table, at);
    ck_assert_ptr_null(fy_intervals_find(&table, 0, SIZE_MAX));
}
