/* What translated code calls, apart from the meanings. It has defined FY_PTX_ROW_WIDTH. */
#ifndef FY_PTX_LANES_H
#define FY_PTX_LANES_H

#include "ptx/meanings/float.h"
#include "ptx/prelude/context.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* It is hot because a compiler guesses that code behind many branches seldom runs, and then keeps
 * it out of vectors. */
#define PIECE(name)                                                                                \
    __attribute__((hot)) static fy_ptx_stop name(fy_ptx_context *restrict c, void *restrict state, \
                                                 uint32_t block)

/* A piece stops with this cause, and a block in place of an instruction, to go on in another. */
#define IN_OTHER_PIECE UINT32_MAX

static inline fy_ptx_stop run_pieces(fy_ptx_compiled_function *const *pieces,
                                     fy_ptx_context *context, void *state, uint32_t block)
{
    fy_ptx_stop stop = {block, IN_OTHER_PIECE};
    while (stop.cause == IN_OTHER_PIECE)
        stop = pieces[stop.instruction](context, state, stop.instruction);
    return stop;
}

/* A function that is compiled once, however many instructions use it. */
#define APART __attribute__((noinline, unused)) static

/* A loop for the compiler to put in vectors. No lane reads what another writes. */
#ifdef __clang__
#define IN_VECTORS _Pragma("clang loop vectorize(assume_safety) unroll(disable)")
#else
#define IN_VECTORS _Pragma("GCC ivdep")
#endif
#define ALL_LANES(lane) IN_VECTORS for (size_t lane = 0; lane < FY_PTX_LANES; lane++)

#define STOP(instruction, cause) \
    return (fy_ptx_stop)         \
    {                            \
        instruction, cause       \
    }
#define LANES_OF(type, name, count) _Alignas(64) type name[FY_PTX_LANES * (count)]

#define FOUR(f, n) f(n), f(n + 1), f(n + 2), f(n + 3)
#define TABLE(f)                                                                                \
    {                                                                                           \
        FOUR(f, 0), FOUR(f, 4), FOUR(f, 8), FOUR(f, 12), FOUR(f, 16), FOUR(f, 20), FOUR(f, 24), \
            FOUR(f, 28)                                                                         \
    }
#define BIT_OF(lane) (1U << (lane))
#define COLUMN_OF(lane) ((lane) % FY_PTX_ROW_WIDTH)
#define ROW_OF(lane) ((lane) / FY_PTX_ROW_WIDTH)

static const LANES_OF(uint32_t, bit, 1) = TABLE(BIT_OF);
static const LANES_OF(uint64_t, bit64, 1) = TABLE(BIT_OF);
static const LANES_OF(uint32_t, column32, 1) = TABLE(COLUMN_OF);
static const LANES_OF(uint32_t, row32, 1) = TABLE(ROW_OF);
static const LANES_OF(uint64_t, column64, 1) = TABLE(COLUMN_OF);
static const LANES_OF(uint64_t, row64, 1) = TABLE(ROW_OF);

#if defined __AVX512DQ__
#define VECTOR_BYTES 64
#define SIGNS_OF(words) __builtin_ia32_cvtd2mask512((words_vector)(words))
#elif defined __AVX2__
#define VECTOR_BYTES 32
#define SIGNS_OF(words) __builtin_ia32_movmskps256((floats_vector)(words))
#else
#define VECTOR_BYTES 16
#ifdef __SSE__
#define SIGNS_OF(words) __builtin_ia32_movmskps((floats_vector)(words))
#endif
#endif

typedef int words_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef float floats_vector __attribute__((vector_size(VECTOR_BYTES)));

/* The mask of the lanes whose words are all ones. The others are zeros. */
static inline uint32_t mask_of(const uint32_t *words)
{
    uint32_t mask = 0;
#ifdef SIGNS_OF
#pragma GCC unroll 8
    for (size_t i = 0; i < FY_PTX_LANES * 4 / VECTOR_BYTES; i++)
        mask |= (uint32_t)SIGNS_OF(((const words_vector *)words)[i]) << i * VECTOR_BYTES / 4;
#else
    ALL_LANES (lane)
        mask |= bit[lane] & words[lane];
#endif
    return mask;
}

/* These work on bits, since a compiler may turn a choice into a slow masked store. */
static inline uint32_t blend32(uint32_t mask, size_t lane, uint32_t chosen, uint32_t other)
{
    return other ^ ((chosen ^ other) & -(uint32_t)((mask & bit[lane]) != 0));
}

static inline uint64_t blend64(uint32_t mask, size_t lane, uint64_t chosen, uint64_t other)
{
    return other ^ ((chosen ^ other) & -(uint64_t)((mask & bit64[lane]) != 0));
}

static inline uint32_t choose32(uint32_t holds, uint32_t chosen, uint32_t other)
{
    return holds & 1 ? chosen : other;
}

static inline uint64_t choose64(uint32_t holds, uint64_t chosen, uint64_t other)
{
    return holds & 1 ? chosen : other;
}

static inline uint32_t odd_lanes(const uint32_t *values)
{
    uint32_t mask = 0;
    ALL_LANES (lane)
        mask |= bit[lane] & -(values[lane] & 1);
    return mask;
}

/* A single with the GPU's bits if it is a NaN. */
static inline uint32_t settled(uint64_t bits)
{
    return (uint32_t)single_result(fy_ptx_float(bits), 0);
}

static inline bool is_nan(uint64_t bits)
{
    return isnan(fy_ptx_double(bits));
}

#define INSTANCE(number, meaning)                                                    \
    static inline uint64_t f##number(uint64_t a, uint64_t b, uint64_t c, uint64_t d) \
    {                                                                                \
        return meaning(&form##number, a, b, c, d);                                   \
    }

/* Counts a loop's round, unless the interpreter must, because the loop is to give way. */
static inline bool goes_round(fy_ptx_share *share, uint32_t lanes)
{
    if (UNLIKELY(share->patience <= 1))
        return false;
    share->patience--;
    share->looped |= lanes;
    return true;
}

APART void shuffle(uint32_t *restrict results, const uint32_t *offered, const uint32_t *from,
                   uint32_t mask)
{
    ALL_LANES (lane) {
        uint32_t read = from[lane] < FY_PTX_LANES ? from[lane] : (uint32_t)lane;
        results[lane] = offered[read] & -(mask >> read & 1);
    }
}

/* Hides a value from the compiler's optimiser. */
static inline uint64_t opaque(uint64_t value)
{
    __asm__ volatile("" : "+r"(value));
    return value;
}

static inline void round_toward(const fy_ptx_context *context, void *state, fy_ptx_rounding mode)
{
    __asm__ volatile("" : : "r"(state) : "memory");
    context->services.round_toward(mode);
}

static inline uint64_t ramp_at(uint64_t base, uint64_t across, uint64_t down, unsigned lane)
{
    return fy_ptx_ramp_at((fy_ptx_ramp){base, across, down}, FY_PTX_ROW_WIDTH, lane);
}

/* Whether the values of all lanes agree in every bit above the lowest `bits`. */
static inline bool fy_ptx_stays_in_window(unsigned bits, uint64_t base, uint64_t across,
                                          uint64_t down)
{
    const uint64_t size = UINT64_C(1) << bits;
    int64_t least, greatest;
    return fy_ptx_ramp_extent((fy_ptx_ramp){base, across, down}, FY_PTX_ROW_WIDTH, &least,
                              &greatest) &&
           ((base + (uint64_t)least) & (size - 1)) + (uint64_t)(greatest - least) < size;
}

/* Whether the lanes of a ramp of the type are all above `limit`, or all below it. */
static inline bool is_on_one_side(const fy_ptx_type *type, uint64_t base, uint64_t across,
                                  uint64_t down, uint64_t limit)
{
    int64_t least, greatest;
    if (!fy_ptx_ramp_extent((fy_ptx_ramp){base, across, down}, FY_PTX_ROW_WIDTH, &least, &greatest))
        return false;
    const uint64_t first = fy_ptx_rank(base + (uint64_t)least, type);
    const uint64_t length = (uint64_t)(greatest - least);
    return length <= type->mask - first && fy_ptx_rank(limit, type) - first > length;
}

/* The lanes of a ramp that are below `limit`, and in the upper half those that are above it. */
APART uint64_t sort_ramp(uint64_t type_mask, uint64_t sign, uint64_t base, uint64_t across,
                         uint64_t down, uint64_t limit)
{
    const fy_ptx_type type = {.mask = type_mask, .sign = sign};
    uint64_t sides = 0;
    ALL_LANES (lane) {
        uint64_t rank = fy_ptx_rank(base + across * column64[lane] + down * row64[lane], &type);
        sides |= (uint64_t)((rank < fy_ptx_rank(limit, &type)) |
                            (uint64_t)(rank > fy_ptx_rank(limit, &type)) << 32)
                 << lane;
    }
    return sides;
}

/* The lanes in which instance `number` holds between a ramp and a uniform value,
 * in either order. */
#define TEST_RAMP(number, is_swapped, base, across, down, limit)                                  \
    (LIKELY(is_on_one_side(&form##number.type, base, across, down, limit))                        \
         ? HOLDS_FOR(number, is_swapped, base, limit)                                             \
         : by_sides(sort_ramp(form##number.type.mask, form##number.type.sign, base, across, down, \
                              limit),                                                             \
                    HOLDS_FOR(number, is_swapped, 0, 1), HOLDS_FOR(number, is_swapped, 0, 0),     \
                    HOLDS_FOR(number, is_swapped, 1, 0)))
#define HOLDS_FOR(number, is_swapped, a, b) \
    -(uint32_t)(is_swapped ? f##number(b, a, 0, 0) : f##number(a, b, 0, 0))

static inline uint32_t by_sides(uint64_t sides, uint32_t if_below, uint32_t if_equal,
                                uint32_t if_above)
{
    const uint32_t below = (uint32_t)sides;
    const uint32_t above = (uint32_t)(sides >> 32);
    return (below & if_below) | (above & if_above) | (~(below | above) & if_equal);
}

/* Whether each of the running lanes names exactly the running lanes, and any that have ended. */
static inline bool all_have_come(const fy_ptx_context *context, const uint32_t *members)
{
    const uint32_t named = members[fy_ptx_first_lane(context->mask)];
    uint32_t differing = 0;
    ALL_LANES (lane)
        differing |= bit[lane] & -(uint32_t)(members[lane] != named);
    return !(differing & context->mask) && (named & context->live) == context->mask;
}

#endif
