/*
 * What every Check program shares. Tests register themselves, and the harness has main().
 *
 * Each test gets a process of its own, except on the GPU, where a context is slow to start and the
 * tests of a program share one (CK_FORK=yes or no overrides that). Arguments to a test program
 * select the tests whose names contain one of them.
 */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include <check.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <ferry.h>

typedef struct test_entry {
    TTest check;
    void (*body)(int index);
    int count;
    bool alone;
    struct test_entry *next;
} test_entry;

void test_register(test_entry *entry);
void test_run(const test_entry *entry, int index);

#define TEST_DEFINE(name, count, alone)                                         \
    static void name(int _i);                                                   \
    static void name##_run(int index);                                          \
    static test_entry name##_entry = {                                          \
        {#name, name##_run, __FILE__, __LINE__}, name, (count), (alone), NULL}; \
    static void name##_run(int index)                                           \
    {                                                                           \
        test_run(&name##_entry, index);                                         \
    }                                                                           \
    __attribute__((constructor)) static void name##_register(void)              \
    {                                                                           \
        test_register(&name##_entry);                                           \
    }                                                                           \
    static void name(int _i __attribute__((unused)))

#define TEST(name) TEST_DEFINE(name, 1, false)

/* Runs `count` times, with `_i` from 0. */
#define TEST_LOOP(name, count) TEST_DEFINE(name, count, false)

/* These always get a process in which ferry is untouched, so they may set its environment. */
#define TEST_ALONE(name) TEST_DEFINE(name, 1, true)
#define TEST_ALONE_LOOP(name, count) TEST_DEFINE(name, count, true)

/* Unlike Check's own assertions these write nothing on success, so they are cheap in a loop. */
#define CK_OK(...)                                                                      \
    do {                                                                                \
        ferry_status ck_status_ = (__VA_ARGS__);                                        \
        if (ck_status_ != FERRY_OK)                                                     \
            test_fail_call(__FILE__, __LINE__, #__VA_ARGS__, ck_status_, FERRY_OK, ""); \
    } while (0)

/* The call fails with `status`, and its message contains `text`. */
#define CK_FAILS(call, status, text)                                                 \
    do {                                                                             \
        ferry_status ck_status_ = (call);                                            \
        if (ck_status_ != (status) || !strstr(ferry_last_error(), (text)))           \
            test_fail_call(__FILE__, __LINE__, #call, ck_status_, (status), (text)); \
    } while (0)

_Noreturn void test_fail_call(const char *file, int line, const char *call, ferry_status got,
                              ferry_status expected, const char *text);

/* True if the back end that the program was started on is CUDA. It does not touch ferry. */
bool test_on_gpu(void);

/* The same, unless the driver is the stand-in, which is slow and runs no machine code. */
bool test_on_real_gpu(void);

/* Ends the test, and counts it as skipped. Scoped releases do not run, so call it early. */
_Noreturn void test_skip(const char *reason);

/* The same, but only in `make check-memcheck`. */
void test_skip_under_memcheck(const char *reason);

/* For a TEST_ALONE: chooses the CPU back end, with that many devices. */
void test_use_cpu_devices(int count);

/* Holds a stream back for a moment, so that work which fails to wait for it goes wrong. */
void test_delay(ferry_stream *stream);

/* The seed of random tests: FERRY_TEST_SEED, or a fixed one. */
uint64_t test_seed(void);

/* The next number of the sequence that `state` holds. Any state is a good start. */
uint64_t test_random(uint64_t *state);

/* A path in the source tree, and one in a scratch folder that is emptied after each test. Both
 * strings last until the test ends. */
const char *test_source_path(const char *relative);
const char *test_temp_path(const char *name);

#endif
