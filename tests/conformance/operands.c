#include "tests/conformance/operands.h"

#include "tests/conformance/files.h"

#include <math.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static uint64_t ones(int bits)
{
    return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

uint64_t next_random(uint64_t *state)
{
    uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

static int random_below(uint64_t *state, int limit)
{
    return (int)(next_random(state) % (uint64_t)limit);
}

static uint64_t scrambled(uint64_t value)
{
    return next_random(&value);
}

/* Domains. */

static uint64_t as_bit(uint64_t value)
{
    return value & 1;
}

static uint64_t as_lane(uint64_t value)
{
    return value & 31;
}

static uint64_t as_offset(uint64_t value)
{
    return (uint32_t)((int32_t)((value + 9) % 19) - 9);
}

/* Keeps the small and the extreme amounts, and brings most others near the width of a register. */
static uint64_t as_shift(uint64_t value)
{
    bool telling = value <= 0x100 || value == 0x80000000 || value == 0xffffffff;
    static const uint8_t widths[] = {15, 16, 17, 31, 32, 33, 63, 64, 65};
    return telling ? value : value % 3 ? widths[value / 3 % COUNT(widths)] : value / 3 % 70;
}

static uint64_t as_position(uint64_t value)
{
    return as_shift(value) & 255;
}

/* A shuffle's clamp and segment mask. */
static uint64_t as_segment(uint64_t value)
{
    static const uint16_t usual[] = {0x1f, 0, 0x101f, 0x1000, 0x181f, 0x1c00, 0x1e1f};
    return value % 8 < COUNT(usual) ? usual[value % 8] : scrambled(value) & 0x1f1f;
}

/* So seldom other than 0 that whole warps and blocks agree. */
static uint64_t as_rare(uint64_t value)
{
    return scrambled(value) % 128 == 0 ? value : 0;
}

/* Lowers the exponent of a finite float until its magnitude is below `limit`. */
static uint64_t float_below(uint64_t value, uint32_t limit)
{
    while ((value & 0x7fffffff) >= limit && (value & 0x7fffffff) < 0x7f800000)
        value -= 3 << 23;
    return value;
}

static uint64_t within_one_turn(uint64_t value)
{
    return float_below(value, 0x40c90fdb);
}

static uint64_t within_fifty_turns(uint64_t value)
{
    return float_below(value, 0x439d1463);
}

/* A few steps from 1, and from the least normal number, with either sign. */
static uint64_t near_one(uint64_t value)
{
    return (value & 0x80000000) | (0x3f800000 - 4 + scrambled(value) % 8);
}

static uint64_t near_least(uint64_t value)
{
    return (value & 0x80000000) | (0x00800000 + scrambled(value) % 3);
}

static const operand_type types[] = {
    {"pred", 1, 32, 0, as_bit},
    {"s8", 16, 16, 0, NULL},
    {"u8", 16, 16, 0, NULL},
    {"b16", 16, 16, 0, NULL},
    {"s16", 16, 16, 0, NULL},
    {"u16", 16, 16, 0, NULL},
    {"b32", 32, 32, 0, NULL},
    {"s32", 32, 32, 0, NULL},
    {"u32", 32, 32, 0, NULL},
    {"b64", 64, 64, 0, NULL},
    {"s64", 64, 64, 0, NULL},
    {"u64", 64, 64, 0, NULL},
    {"s16x2", 32, 16, 0, NULL},
    {"u16x2", 32, 16, 0, NULL},
    {"f16", 16, 16, 10, NULL},
    {"f16x2", 32, 16, 10, NULL},
    {"bf16", 16, 16, 7, NULL},
    {"bf16x2", 32, 16, 7, NULL},
    {"f32", 32, 32, 23, NULL},
    {"f64", 64, 64, 52, NULL},
    {"bit", 32, 32, 0, as_bit},
    {"lane", 32, 32, 0, as_lane},
    {"offset", 32, 32, 0, as_offset},
    {"shift", 32, 32, 0, as_shift},
    {"position", 32, 32, 0, as_position},
    {"segment", 32, 32, 0, as_segment},
    {"rare", 32, 32, 0, as_rare},
    {"near_one", 32, 32, 23, near_one},
    {"near_least", 32, 32, 23, near_least},
    {"turn", 32, 32, 23, within_one_turn},
    {"turns", 32, 32, 23, within_fifty_turns},
};

const operand_type *operand_type_named(const char *name)
{
    for (size_t i = 0; i < COUNT(types); i++)
        if (strcmp(types[i].name, name) == 0)
            return &types[i];
    give_up("no operand type is named \"%s\"", name);
}

/* Integers. */

static uint64_t integer_edge(int bits, unsigned index)
{
    const uint64_t top = UINT64_C(1) << (bits - 1), root = UINT64_C(1) << bits / 2;
    const uint64_t principal[PRINCIPAL_EDGES] = {
        0,        UINT64_MAX,   1,
        top,      top - 1,      UINT64_C(0x0123456789abcdef),
        2,        (uint64_t)-7, (uint64_t)-2,
        top + 1,  top - 2,      3,
        7,        32,           0x80,
        0xff,     0x100,        0x7fff,
        0x800000, 0xffffff,     root,
        root - 1, root + 1,     UINT64_C(0x5555555555555555),
    };
    if (index < PRINCIPAL_EDGES)
        return principal[index];

    /* Around the limits of each integer type, and where each floating-point one
     * stops being exact. */
    static const uint8_t powers[] = {4,  7,  8,  9,  11, 12, 15, 16, 17,
                                     24, 25, 31, 32, 33, 53, 54, 62};
    static const int8_t steps[] = {-1, 0, 1, 3};
    index -= PRINCIPAL_EDGES;
    uint64_t magnitude =
        (UINT64_C(1) << powers[index / 8 % COUNT(powers)]) + (uint64_t)steps[index % 4];
    return index & 4 ? -magnitude : magnitude;
}

/* Often cuts the bits below some place to an exact value, a tie, or a near miss of either. */
static uint64_t with_telling_tail(uint64_t value, int tail_bits, uint64_t *state)
{
    if (tail_bits < 1)
        return value;
    const uint64_t half = UINT64_C(1) << (tail_bits - 1);
    const uint64_t tails[] = {0, half, half, half + 1, half - 1, ones(tail_bits), value, value};
    return (value & ~ones(tail_bits)) |
           (tails[random_below(state, COUNT(tails))] & ones(tail_bits));
}

/* The number of fraction bits that a conversion might keep. */
static int random_precision(uint64_t *state)
{
    static const uint8_t precisions[] = {2, 3, 7, 10, 10, 23, 23, 52};
    return precisions[random_below(state, COUNT(precisions))];
}

static uint64_t integer_random(int bits, uint64_t *state)
{
    if (random_below(state, 3) == 0)
        return next_random(state);
    int top = random_below(state, bits);
    uint64_t value = UINT64_C(1) << top | (next_random(state) & ones(top));
    int tail_bits = top - random_precision(state);
    value = with_telling_tail(value, tail_bits, state);
    return random_below(state, 2) ? -value : value;
}

/* Floating-point numbers. */

static int exponent_bias(const operand_type *type)
{
    return (int)ones(type->lane_bits - type->fraction_bits - 2);
}

/* 1.fraction times 2 to the `exponent`, chopped to a denormal or held at the largest exponent. */
static uint64_t float_bits(const operand_type *type, int exponent, uint64_t fraction)
{
    const int bias = exponent_bias(type), biased = (exponent > bias ? bias : exponent) + bias;
    fraction &= ones(type->fraction_bits);
    if (biased > 0)
        return (uint64_t)biased << type->fraction_bits | fraction;
    return 1 - biased > type->fraction_bits
               ? 1
               : (UINT64_C(1) << type->fraction_bits | fraction) >> (1 - biased);
}

/* The limits of each integer and floating-point format. */
static const int16_t telling_exponents[] = {-150, -149, -134, -127, -126, -25, -24, -15,
                                            -14,  -1,   1,    7,    8,    15,  16,  23,
                                            31,   32,   52,   63,   64,   127, 128};

static uint64_t float_edge(const operand_type *type, unsigned index)
{
    const int bits = type->fraction_bits;
    const uint64_t minus = UINT64_C(1) << (type->lane_bits - 1), normal = UINT64_C(1) << bits,
                   half = normal / 2;
    const uint64_t infinity = minus - normal, one = float_bits(type, 0, 0);
    const uint64_t principal[PRINCIPAL_EDGES] = {
        0,
        minus | one,
        infinity | half | 5,
        infinity,
        minus,
        1,
        infinity - 1,
        one + 1,
        one,
        minus | infinity,
        minus | (infinity - 1),
        minus | infinity | 3,
        minus | 1,
        normal - 1,
        minus | half,
        normal,
        minus | (normal + 1),
        one - 1,
        one - normal,
        one + normal,
        minus | one | half,
        float_bits(type, 1, half),
        float_bits(type, -bits - 1, 0),
        float_bits(type, -2, UINT64_C(0x5555555555555555)),
    };
    if (index < PRINCIPAL_EDGES)
        return principal[index];

    index -= PRINCIPAL_EDGES;
    const uint64_t sign = index & 1 ? minus : 0;
    if (index / 4 < COUNT(telling_exponents))
        return sign | (float_bits(type, telling_exponents[index / 4], 0) - (index >> 1 & 1));

    /* Runs of ones that end in a tie, such as 3.5, 127.5, 255.5 and 65520. */
    static const struct {
        int16_t exponent, length;
    } ties[] = {{1, 2},    {2, 3},    {6, 7},    {7, 8},    {14, 15},   {15, 16},
                {15, 11},  {15, 10},  {30, 31},  {31, 32},  {127, 8},   {127, 24},
                {-15, 10}, {-15, 11}, {-127, 7}, {-127, 8}, {-127, 23}, {-127, 24},
                {8, 2},    {8, 3},    {15, 2},   {15, 3}};
    index = (index / 2 - 2 * COUNT(telling_exponents)) % COUNT(ties);
    int zeros = ties[index].length < bits ? bits - ties[index].length : 0;
    return sign | float_bits(type, ties[index].exponent, ~ones(zeros));
}

static int random_exponent(const operand_type *type, uint64_t *state)
{
    const int bias = exponent_bias(type), wobble = random_below(state, 5) - 2;
    switch (random_below(state, 8)) {
    case 0:
        return random_below(state, 2 * bias) - bias;
    case 1:
        return wobble - bias - random_below(state, type->fraction_bits);
    case 2:
        return wobble + telling_exponents[random_below(state, COUNT(telling_exponents))];
    case 3:
        return random_below(state, 24) - 8;
    default:
        return wobble;
    }
}

static uint64_t float_random(const operand_type *type, uint64_t *state)
{
    int exponent = random_exponent(type, state);
    int kept = exponent >= 0 && random_below(state, 3) == 0 ? exponent : random_precision(state);
    uint64_t fraction = next_random(state);
    fraction = with_telling_tail(fraction, type->fraction_bits - kept, state);
    return (next_random(state) & 1) << (type->lane_bits - 1) | float_bits(type, exponent, fraction);
}

/* Either kind. */

static uint64_t lane_edge(const operand_type *type, unsigned index)
{
    return type->fraction_bits ? float_edge(type, index) : integer_edge(type->lane_bits, index);
}

static uint64_t lane_random(const operand_type *type, uint64_t *state)
{
    if (random_below(state, 8) == 0)
        return lane_edge(type, (unsigned)random_below(state, ALL_EDGES));
    return type->fraction_bits ? float_random(type, state) : integer_random(type->lane_bits, state);
}

static uint64_t from_lanes(const operand_type *type, uint64_t low, uint64_t high)
{
    uint64_t value = low & ones(type->lane_bits);
    if (type->register_bits > type->lane_bits)
        value |= (high & ones(type->lane_bits)) << type->lane_bits;
    return type->confine ? type->confine(value) : value;
}

uint64_t operand_edge(const operand_type *type, unsigned index)
{
    return from_lanes(type, lane_edge(type, index), lane_edge(type, index ^ 1));
}

uint64_t operand_random(const operand_type *type, uint64_t *state)
{
    uint64_t low = lane_random(type, state);
    return from_lanes(type, low, lane_random(type, state));
}

/* Agreement. */

static double float_value(const operand_type *type, uint64_t bits)
{
    const int bias = exponent_bias(type),
              biased = (int)((bits & ones(type->lane_bits - 1)) >> type->fraction_bits);
    const uint64_t fraction = bits & ones(type->fraction_bits);
    double magnitude = fraction ? NAN : INFINITY;
    if (biased <= 2 * bias)
        magnitude = ldexp((double)((uint64_t)(biased > 0) << type->fraction_bits | fraction),
                          (biased ? biased : 1) - bias - type->fraction_bits);
    return bits >> (type->lane_bits - 1) ? -magnitude : magnitude;
}

static bool lanes_agree(const operand_type *type, const tolerance *bounds, uint64_t expected,
                        uint64_t actual)
{
    if (expected == actual)
        return true;
    const double wanted = float_value(type, expected), found = float_value(type, actual);
    if (isnan(wanted) && isnan(found))
        return bounds->any_nan;
    /* No bound excuses a wrong infinity or sign of zero. */
    if (!isfinite(wanted) || !isfinite(found) || wanted == found)
        return false;
    const uint64_t steps = expected > actual ? expected - actual : actual - expected;
    const double error = fabs(wanted - found);
    return steps <= bounds->ulp || error <= bounds->absolute ||
           error <= bounds->relative * fabs(wanted);
}

bool results_agree(const operand_type *type, const tolerance *bounds, uint64_t expected,
                   uint64_t actual)
{
    if (!type->fraction_bits)
        return expected == actual;
    const uint64_t lane = ones(type->lane_bits);
    for (int shift = 0; shift < type->register_bits; shift += type->lane_bits)
        if (!lanes_agree(type, bounds, expected >> shift & lane, actual >> shift & lane))
            return false;
    return true;
}
