/** What the variadic macros of other headers are made of. Nothing here is for direct use. */
#ifndef FERRY_VARIADIC_H
#define FERRY_VARIADIC_H

#include <ferry/core.h>

#define FERRY_FIRST_(first, ...) (first)

/* The number of arguments, from 1 to 32. */
#define FERRY_COUNT_(...)                                                                        \
    FERRY_33RD_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, \
                15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define FERRY_33RD_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17,   \
                    a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, n, \
                    ...)                                                                          \
    n

/* f() of each argument after the first, and a comma after each. */
#define FERRY_EACH_AFTER_(f, ...) \
    FERRY_JOIN_(FERRY_AFTER_, FERRY_COUNT_(__VA_ARGS__))(f, __VA_ARGS__)

/* Two arguments of a call: the number of those after the first, and an array of f() of each. The
 * array ends in a blank, since C has no empty one. */
#define FERRY_REST_(type, f, ...) \
    FERRY_COUNT_(__VA_ARGS__) - 1, ((const type[]){FERRY_EACH_AFTER_(f, __VA_ARGS__){0}})

#define FERRY_AFTER_1(f, a)
#define FERRY_AFTER_2(f, a, b) f(b),
#define FERRY_AFTER_3(f, a, b, ...) f(b), FERRY_AFTER_2(f, a, __VA_ARGS__)
#define FERRY_AFTER_4(f, a, b, ...) f(b), FERRY_AFTER_3(f, a, __VA_ARGS__)
#define FERRY_AFTER_5(f, a, b, ...) f(b), FERRY_AFTER_4(f, a, __VA_ARGS__)
#define FERRY_AFTER_6(f, a, b, ...) f(b), FERRY_AFTER_5(f, a, __VA_ARGS__)
#define FERRY_AFTER_7(f, a, b, ...) f(b), FERRY_AFTER_6(f, a, __VA_ARGS__)
#define FERRY_AFTER_8(f, a, b, ...) f(b), FERRY_AFTER_7(f, a, __VA_ARGS__)
#define FERRY_AFTER_9(f, a, b, ...) f(b), FERRY_AFTER_8(f, a, __VA_ARGS__)
#define FERRY_AFTER_10(f, a, b, ...) f(b), FERRY_AFTER_9(f, a, __VA_ARGS__)
#define FERRY_AFTER_11(f, a, b, ...) f(b), FERRY_AFTER_10(f, a, __VA_ARGS__)
#define FERRY_AFTER_12(f, a, b, ...) f(b), FERRY_AFTER_11(f, a, __VA_ARGS__)
#define FERRY_AFTER_13(f, a, b, ...) f(b), FERRY_AFTER_12(f, a, __VA_ARGS__)
#define FERRY_AFTER_14(f, a, b, ...) f(b), FERRY_AFTER_13(f, a, __VA_ARGS__)
#define FERRY_AFTER_15(f, a, b, ...) f(b), FERRY_AFTER_14(f, a, __VA_ARGS__)
#define FERRY_AFTER_16(f, a, b, ...) f(b), FERRY_AFTER_15(f, a, __VA_ARGS__)
#define FERRY_AFTER_17(f, a, b, ...) f(b), FERRY_AFTER_16(f, a, __VA_ARGS__)
#define FERRY_AFTER_18(f, a, b, ...) f(b), FERRY_AFTER_17(f, a, __VA_ARGS__)
#define FERRY_AFTER_19(f, a, b, ...) f(b), FERRY_AFTER_18(f, a, __VA_ARGS__)
#define FERRY_AFTER_20(f, a, b, ...) f(b), FERRY_AFTER_19(f, a, __VA_ARGS__)
#define FERRY_AFTER_21(f, a, b, ...) f(b), FERRY_AFTER_20(f, a, __VA_ARGS__)
#define FERRY_AFTER_22(f, a, b, ...) f(b), FERRY_AFTER_21(f, a, __VA_ARGS__)
#define FERRY_AFTER_23(f, a, b, ...) f(b), FERRY_AFTER_22(f, a, __VA_ARGS__)
#define FERRY_AFTER_24(f, a, b, ...) f(b), FERRY_AFTER_23(f, a, __VA_ARGS__)
#define FERRY_AFTER_25(f, a, b, ...) f(b), FERRY_AFTER_24(f, a, __VA_ARGS__)
#define FERRY_AFTER_26(f, a, b, ...) f(b), FERRY_AFTER_25(f, a, __VA_ARGS__)
#define FERRY_AFTER_27(f, a, b, ...) f(b), FERRY_AFTER_26(f, a, __VA_ARGS__)
#define FERRY_AFTER_28(f, a, b, ...) f(b), FERRY_AFTER_27(f, a, __VA_ARGS__)
#define FERRY_AFTER_29(f, a, b, ...) f(b), FERRY_AFTER_28(f, a, __VA_ARGS__)
#define FERRY_AFTER_30(f, a, b, ...) f(b), FERRY_AFTER_29(f, a, __VA_ARGS__)
#define FERRY_AFTER_31(f, a, b, ...) f(b), FERRY_AFTER_30(f, a, __VA_ARGS__)
#define FERRY_AFTER_32(f, a, b, ...) f(b), FERRY_AFTER_31(f, a, __VA_ARGS__)

#endif
