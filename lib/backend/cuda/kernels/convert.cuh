/*
 * Casts with code of their own for each pair of types. They give the bits of fy_convert(), those of
 * a NaN too, but without its detour through 64-bit values and its rounding in software.
 */
#ifndef FY_CONVERT_CUH
#define FY_CONVERT_CUH

#include <type_traits>

#include "backend/cuda/kernels/items.cuh"
#include "layout/dtype/scalar.h"

/* An argument whose value is known while compiling. */
template <int value> struct constant {
    __device__ constexpr operator int() const
    {
        return value;
    }
};

/* Calls `action` with the constant that equals `value`, or else with the last. */
template <int first, int... rest, typename Action> __device__ auto one_of(int value, Action action)
{
    if constexpr (sizeof...(rest) == 0)
        return action(constant<first>());
    else
        return value == first ? action(constant<first>()) : one_of<rest...>(value, action);
}

template <int size, typename Action> __device__ auto with_type(int type, Action action)
{
    if constexpr (size == 1)
        return one_of<FY_UINT8, FY_INT8, FY_BOOL>(type, action);
    else if constexpr (size == 2)
        return one_of<FY_FLOAT16, FY_BFLOAT16, FY_INT16, FY_UINT16>(type, action);
    else if constexpr (size == 4)
        return one_of<FY_FLOAT32, FY_INT32, FY_UINT32>(type, action);
    else if constexpr (size == 8)
        return one_of<FY_FLOAT64, FY_INT64, FY_UINT64, FY_COMPLEX64>(type, action);
    else
        return action(constant<FY_COMPLEX128>());
}

enum {
    ANY_INTEGER = FY_SCALAR_COUNT
};

/* The same, with one constant for the signed and the unsigned integer. */
template <int size, typename Action> __device__ auto with_kind(int type, Action action)
{
    if constexpr (size == 1)
        return one_of<FY_BOOL, ANY_INTEGER>(type, action);
    else if constexpr (size == 2)
        return one_of<FY_FLOAT16, FY_BFLOAT16, ANY_INTEGER>(type, action);
    else if constexpr (size == 4)
        return one_of<FY_FLOAT32, ANY_INTEGER>(type, action);
    else if constexpr (size == 8)
        return one_of<FY_FLOAT64, FY_COMPLEX64, ANY_INTEGER>(type, action);
    else
        return action(constant<FY_COMPLEX128>());
}

/* On its way through a double, a NaN keeps its sign and payload and becomes quiet. The conversions
 * used here lose the first two or skip the third, so they build a NaN's bits themselves. */
enum : uint32_t {
    QUIET_FLOAT = 0x7fc00000,
    QUIET_HALF = 0x7e00
};

template <bool keeps_nan> __device__ float from_half(uint32_t bits)
{
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(uint16_t(bits)));
    uint32_t nan = uint32_t(int16_t(bits)) << 13 | QUIET_FLOAT;
    return keeps_nan && value != value ? __uint_as_float(nan) : value;
}

/* The real part of an item, in the narrowest type that holds it. */
template <int type, bool keeps_nan> __device__ auto real_part(uint4 item)
{
    if constexpr (type == FY_BOOL)
        return int32_t(uint8_t(item.x) != 0);
    else if constexpr (type == FY_INT8)
        return int32_t(int8_t(item.x));
    else if constexpr (type == FY_UINT8)
        return int32_t(uint8_t(item.x));
    else if constexpr (type == FY_INT16)
        return int32_t(int16_t(item.x));
    else if constexpr (type == FY_UINT16)
        return int32_t(uint16_t(item.x));
    else if constexpr (type == FY_INT32)
        return int32_t(item.x);
    else if constexpr (type == FY_UINT32)
        return item.x;
    else if constexpr (type == FY_INT64)
        return int64_t(uint64_t(item.y) << 32 | item.x);
    else if constexpr (type == FY_UINT64)
        return uint64_t(item.y) << 32 | item.x;
    else if constexpr (type == FY_FLOAT16)
        return from_half<keeps_nan>(item.x);
    else if constexpr (type == FY_BFLOAT16)
        return __uint_as_float(item.x << 16);
    else if constexpr (type == FY_FLOAT32 || type == FY_COMPLEX64)
        return __uint_as_float(item.x);
    else
        return __hiloint2double(item.y, item.x);
}

template <int type> __device__ auto imaginary_part(uint4 item)
{
    if constexpr (type == FY_COMPLEX64)
        return __uint_as_float(item.y);
    else if constexpr (type == FY_COMPLEX128)
        return __hiloint2double(item.w, item.z);
    else
        return 0;
}

template <typename Number> __device__ uint32_t float_bits(Number value)
{
    uint32_t bits = __float_as_uint(float(value));
    if constexpr (std::is_same_v<Number, float>)
        return value != value ? bits | QUIET_FLOAT : bits;
    else
        return bits;
}

/* An integer that a float would round is far beyond the greatest half. */
template <typename Number> __device__ uint32_t half_bits(Number value)
{
    uint16_t half;
    if constexpr (std::is_same_v<Number, double>)
        asm("cvt.rn.f16.f64 %0, %1;" : "=h"(half) : "d"(value));
    else
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(float(value)));
    if constexpr (std::is_same_v<Number, float>) {
        uint32_t bits = __float_as_uint(value);
        return value != value ? (bits >> 16 & 0x8000) | (bits >> 13 & 0x3ff) | QUIET_HALF : half;
    } else {
        return half;
    }
}

/* Rounds toward zero, and sets the last bit if anything was lost. Rounding that result again gives
 * what one rounding of the double would. */
__device__ inline float round_to_odd(double value)
{
    float cut = __double2float_rz(value);
    return __uint_as_float(__float_as_uint(cut) | (double(cut) != value));
}

template <bool may_be_nan> __device__ uint32_t bfloat_bits(float value)
{
    uint32_t bits = __float_as_uint(value);
    uint32_t rounded = bits + 0x7fff + (bits >> 16 & 1);
    return (may_be_nan && value != value ? bits | QUIET_FLOAT : rounded) >> 16;
}

/* See fy_integer_from_double(). `least` is the result type's least value. The caller keeps as many
 * bits as that type has. */
template <int from, typename Bits, typename Real> __device__ Bits truncate(Real value, Bits least)
{
    Bits wrapped;
    bool held;
    if constexpr (from == FY_FLOAT16) {
        wrapped = Bits(__float2int_rz(value));
        held = fabsf(value) < 0x1p16F;
    } else {
        Bits magnitude = Bits(std::is_same_v<Real, float> ? __float2ull_rz(fabsf(value))
                                                          : __double2ull_rz(fabs(value)));
        wrapped = value < 0 ? -magnitude : magnitude;
        held = value >= Real(-0x1p63) && value < Real(0x1p64);
    }
    Bits beyond = value < 0 ? least : ~least;
    return held ? wrapped : value == value ? beyond : 0;
}

/* For every integer type of this size. */
template <int size, int from> __device__ uint4 to_integer(uint4 item, bool is_signed)
{
    typedef std::conditional_t<size == 8, uint64_t, uint32_t> Bits;
    auto value = real_part<from, false>(item);
    uint64_t bits;
    if constexpr (from >= FY_FLOAT16)
        bits = truncate<from>(value, Bits(Bits(is_signed) << (8 * size - 1)));
    else
        bits = Bits(value);
    return {uint32_t(bits), uint32_t(bits >> 32), 0, 0};
}

/* For bool, and the real and complex floats. */
template <int to, int from> __device__ uint4 to_other(uint4 item)
{
    auto real = real_part<from, to != FY_BOOL>(item);
    auto imaginary = imaginary_part<from>(item);
    if constexpr (to == FY_BOOL) {
        return {real != 0 || imaginary != 0, 0, 0, 0};
    } else if constexpr (to == FY_FLOAT16) {
        return {half_bits(real), 0, 0, 0};
    } else if constexpr (to == FY_BFLOAT16) {
        constexpr bool is_float = std::is_same_v<decltype(real), float>;
        constexpr bool is_short = from <= FY_INT16 || from == FY_UINT8 || from == FY_UINT16;
        float value = is_float || is_short ? float(real) : round_to_odd(double(real));
        return {bfloat_bits<from >= FY_FLOAT16>(value), 0, 0, 0};
    } else if constexpr (to == FY_FLOAT32 || to == FY_COMPLEX64) {
        return {float_bits(real), float_bits(imaginary), 0, 0};
    } else {
        return {uint32_t(__double2loint(real)), uint32_t(__double2hiint(real)),
                uint32_t(__double2loint(imaginary)), uint32_t(__double2hiint(imaginary))};
    }
}

/* How many items fill a vector on the wider side of a cast. */
template <int to_size, int from_size>
constexpr int group_items = FY_VECTOR / (to_size > from_size ? to_size : from_size);

__device__ inline uint32_t group_items_of(const fy_cast_types &types)
{
    return FY_VECTOR >> __popc(max(types.to_size, types.from_size) - 1);
}

/* Casts the first `count` items of a vector. The sizes are constants, and the types are not: a few
 * branches that all threads take alike cost less than a kernel for each pair would. */
template <int to_size, int from_size, int count>
__device__ uint4 cast_items(const fy_cast_types &types, uint4 items)
{
    return with_type<from_size>(types.from, [&](auto from) {
        auto each = [&](auto cast) {
            return join<to_size, count>([&](int k) { return cast(item_of<from_size>(items, k)); });
        };
        return with_kind<to_size>(types.to, [&](auto to) {
            if constexpr (to == ANY_INTEGER)
                return each([&](uint4 item) {
                    return to_integer<to_size, from>(item, types.to < FY_UINT8);
                });
            else
                return each([&](uint4 item) { return to_other<to, from>(item); });
        });
    });
}

/* Calls `action` with the sizes of the destination's and the source's items, as constants. */
template <typename Action> __device__ void with_sizes(const fy_cast_types &types, Action action)
{
    one_of<4, 2, 1, 8, 16>(types.to_size, [&](auto to) {
        one_of<4, 2, 1, 8, 16>(types.from_size, [&](auto from) { action(to, from); });
    });
}

#endif
