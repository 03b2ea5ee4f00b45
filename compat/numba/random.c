/* Blackman and Vigna's xoroshiro128+, with the constants of 2016 that Numba uses. */
#include <ferry/copy.h>
#include <ferry/random.h>

#include "base/error.h"

typedef struct state {
    uint64_t s0, s1;
} state;

enum {
    STATE_BITS = 128,
    NIBBLES = STATE_BITS / 4
};

/*
 * Any number of steps is a linear map of the state's bits. This is such a map, as the image of each
 * value of each nibble: a jump is then 32 look-ups instead of 128 steps, and it can be squared.
 */
typedef struct leap {
    state images[NIBBLES][16];
} leap;

static state combine(state a, state b)
{
    return (state){a.s0 ^ b.s0, a.s1 ^ b.s1};
}

static uint64_t rotate(uint64_t value, int bits)
{
    return value << bits | value >> (64 - bits);
}

static state step(state s)
{
    uint64_t mixed = s.s0 ^ s.s1;
    return (state){rotate(s.s0, 55) ^ mixed ^ mixed << 14, rotate(mixed, 36)};
}

/* 2^64 steps. */
static state jump(state s)
{
    static const uint64_t polynomial[] = {0xBEAC0467EBA5FACBU, 0xD86B048B86AA9922U};
    state sum = {0, 0};
    for (int bit = 0; bit < STATE_BITS; bit++, s = step(s))
        if (polynomial[bit / 64] >> bit % 64 & 1)
            sum = combine(sum, s);
    return sum;
}

static state apply(const leap *map, state s)
{
    state sum = {0, 0};
    for (int i = 0; i < NIBBLES / 2; i++, s.s0 >>= 4, s.s1 >>= 4) {
        sum = combine(sum, map->images[i][s.s0 & 15]);
        sum = combine(sum, map->images[NIBBLES / 2 + i][s.s1 & 15]);
    }
    return sum;
}

/* The map that is `half` twice over, or one jump if that is NULL. */
static leap make_leap(const leap *half)
{
    leap map = {0};
    for (int bit = 0; bit < STATE_BITS; bit++) {
        uint64_t one = (uint64_t)1 << bit % 64;
        state unit = {bit < 64 ? one : 0, bit < 64 ? 0 : one};
        state image = half ? apply(half, apply(half, unit)) : jump(unit);
        state *images = map.images[bit / 4];
        int weight = 1 << bit % 4;
        for (int lower = 0; lower < weight; lower++)
            images[weight + lower] = combine(images[lower], image);
    }
    return map;
}

/* One output of SplitMix64, in both halves. */
static state seeded(uint64_t seed)
{
    uint64_t z = seed + 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    z ^= z >> 31;
    return (state){z, z};
}

static void fill(state *states, int64_t count, uint64_t seed, uint64_t jumps)
{
    const leap one_jump = make_leap(NULL);
    state next = seeded(seed);
    for (leap power = one_jump; jumps; jumps >>= 1, power = make_leap(&power))
        if (jumps & 1)
            next = apply(&power, next);
    for (int64_t i = 0; i < count; i++, next = apply(&one_jump, next))
        states[i] = next;
}

static ferry_status state_dtype(ferry_dtype **out)
{
    return ferry_dtype_record(FERRY_FIELDS(FERRY_FIELD(state, s0), FERRY_FIELD(state, s1)),
                              FERRY_ALIGNED, out);
}

ferry_status ferry_init_xoroshiro128p_states(ferry_array *states, uint64_t seed,
                                             uint64_t subsequence_start, ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    if (!ferry_array_dtype(states))
        return FY_FAIL(FERRY_TYPE_ERROR, "states is not an array");
    FERRY_AUTO ferry_dtype *dtype = NULL;
    FERRY_TRY(state_dtype(&dtype));
    if (!ferry_dtype_equal(ferry_array_dtype(states), dtype))
        return FY_FAIL(FERRY_TYPE_ERROR, "the states' dtype must be %s, not %s",
                       ferry_dtype_name(dtype), ferry_dtype_name(ferry_array_dtype(states)));
    if (ferry_array_ndim(states) != 1)
        return FY_FAIL(FERRY_VALUE_ERROR, "the states must have 1 axis, not %d",
                       ferry_array_ndim(states));

    FERRY_AUTO ferry_array *host = NULL;
    FERRY_TRY(ferry_host_array(1, ferry_array_shape(states), dtype, NULL, 0, &host));
    fill(ferry_array_data(host), ferry_array_size(host), seed, subsequence_start);
    return ferry_copy_to_device(states, host, stream);
}

ferry_status ferry_create_xoroshiro128p_states(int64_t n, uint64_t seed, uint64_t subsequence_start,
                                               ferry_stream *stream, ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    FERRY_AUTO ferry_dtype *dtype = NULL;
    FERRY_TRY(state_dtype(&dtype));
    FERRY_AUTO ferry_array *states = NULL;
    FERRY_TRY(ferry_device_array(1, &n, dtype, NULL, 0, stream, &states));
    FERRY_TRY(ferry_init_xoroshiro128p_states(states, seed, subsequence_start, stream));
    *out = ferry_retain(states);
    return FERRY_OK;
}
