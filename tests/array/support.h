/* What the array tests share: objects that last until the test ends, and checks by text. */
#ifndef TESTS_ARRAY_SUPPORT_H
#define TESTS_ARRAY_SUPPORT_H

#include "tests/support/harness.h"

/* Takes over a reference, until release_kept(). */
void *keep(void *object);
void release_kept(void);

/* A test at whose end the kept objects are released. */
#define KEEPING_TEST_LOOP(name, count) \
    static void name##_body(int _i);   \
    TEST_LOOP(name, count)             \
    {                                  \
        name##_body(_i);               \
        release_kept();                \
    }                                  \
    static void name##_body(int _i __attribute__((unused)))

#define KEEPING_TEST(name) KEEPING_TEST_LOOP(name, 1)

/* The kept result of a call that must succeed: ARRAY(ferry_to_device, host, NULL). */
#define ARRAY(...) RESULT(ferry_array, __COUNTER__, __VA_ARGS__)
#define DTYPE(...) RESULT(ferry_dtype, __COUNTER__, __VA_ARGS__)
#define MEMORY(...) RESULT(ferry_memory, __COUNTER__, __VA_ARGS__)
#define RESULT(type, id, ...) RESULT_NAMED(type, id, __VA_ARGS__)
#define RESULT_NAMED(type, id, function, ...)                                           \
    __extension__({                                                                     \
        type *result_##id = NULL;                                                       \
        require_ok(function(__VA_ARGS__, &result_##id), #function, __FILE__, __LINE__); \
        (type *)keep(result_##id);                                                      \
    })

void require_ok(ferry_status status, const char *call, const char *file, int line);

/* All of these results are kept. */
const ferry_dtype *parsed(const char *spec);
ferry_stream *new_stream(unsigned flags);
ferry_array *sliced(const ferry_array *array, const char *expression);
ferry_array *transposed(const ferry_array *array);
ferry_array *uploaded(const ferry_array *array);

/* A host array of 0, 1, 2 and so on, in C order. */
ferry_array *counting(const ferry_dtype *dtype, int ndim, const int64_t *shape);

/* A copy of `array` in each kind of memory, by its ferry_memory_kind. */
enum {
    MEMORY_KINDS = FERRY_MEMORY_DEVICE + 1
};
ferry_array *placed(const ferry_array *array, int kind);

/* The values on one line, and the shape and strides. They last until the next call. */
const char *text_of(const ferry_array *array);
const char *layout_of(const ferry_array *array);

#define CK_TEXT(array, expected) ck_assert_str_eq(text_of(array), expected)
#define CK_LAYOUT(array, expected) ck_assert_str_eq(layout_of(array), expected)

#endif
