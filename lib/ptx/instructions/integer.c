/* Integer arithmetic, with and without carries. */
#include "ptx/instructions/lanewise.h"

static inline int64_t as_signed(uint64_t value, const fy_ptx_type *type)
{
    return (int64_t)fy_ptx_extend(value, type);
}

static inline uint64_t saturate(int64_t value)
{
    return (uint64_t)fy_ptx_clamp(value, INT32_MIN, INT32_MAX);
}

static inline uint64_t wide_product(uint64_t a, uint64_t b, const fy_ptx_type *type)
{
    return fy_ptx_extend(a, type) * fy_ptx_extend(b, type);
}

static inline uint64_t high_product(uint64_t a, uint64_t b, const fy_ptx_type *type)
{
    __extension__ typedef unsigned __int128 uint128;
    if (type->bits < 64)
        return wide_product(a, b, type) >> type->bits;
    uint64_t high = (uint64_t)((uint128)a * b >> 64);
    return high - (a & type->sign ? b : 0) - (b & type->sign ? a : 0);
}

static inline uint64_t product24(const fy_ptx_form *form, uint64_t a, uint64_t b)
{
    const fy_ptx_type narrow = {.mask = 0xFFFFFF, .sign = form->type.sign >> 8};
    return wide_product(a, b, &narrow) >> (form->flags & FY_PTX_HIGH ? 16 : 0);
}

static inline uint64_t add(const fy_ptx_form *form, uint64_t a, uint64_t b)
{
    return form->flags & FY_PTX_SAT ? saturate((int64_t)(int32_t)a + (int32_t)b) : a + b;
}

/* Dividing by zero gives all ones, as on the GPU. */
static inline uint64_t quotient(uint64_t a, uint64_t b, const fy_ptx_type *type)
{
    if (!(b & type->mask))
        return UINT64_MAX;
    if (!type->sign)
        return (a & type->mask) / (b & type->mask);
    return as_signed(b, type) == -1 ? -a : (uint64_t)(as_signed(a, type) / as_signed(b, type));
}

static inline uint64_t residue(uint64_t a, uint64_t b, const fy_ptx_type *type)
{
    return b & type->mask ? a - quotient(a, b, type) * b : UINT64_MAX;
}

static inline bool is_below(uint64_t a, uint64_t b, const fy_ptx_type *type)
{
    return fy_ptx_rank(a, type) < fy_ptx_rank(b, type);
}

static inline uint64_t rectify(const fy_ptx_form *form, uint64_t value)
{
    return form->flags & FY_PTX_RELU && value & form->type.sign ? 0 : value;
}

static inline uint64_t lesser(const fy_ptx_form *form, uint64_t a, uint64_t b, uint64_t c)
{
    (void)c;
    return rectify(form, is_below(a, b, &form->type) ? a : b);
}

static inline uint64_t greater(const fy_ptx_form *form, uint64_t a, uint64_t b, uint64_t c)
{
    (void)c;
    return rectify(form, is_below(a, b, &form->type) ? b : a);
}

/* dp4a and dp2a: `count` parts of `a`, times as many bytes of `b`. */
static inline uint64_t dot(const fy_ptx_form *form, uint64_t a, uint64_t b, unsigned count)
{
    unsigned bits = 32 / count;
    const fy_ptx_type part = {.mask = (1U << bits) - 1, .sign = form->type.sign >> (32 - bits)};
    const fy_ptx_type byte = {.mask = 0xFF, .sign = form->second_type.sign >> 24};
    uint64_t sum = 0;
    b >>= form->flags & FY_PTX_HIGH ? 16 : 0;
    for (unsigned i = 0; i < count; i++)
        sum += fy_ptx_extend(a >> i * bits, &part) * fy_ptx_extend(b >> i * 8, &byte);
    return sum;
}

FY_PTX_LANEWISE(add_wrapping, a + b)
FY_PTX_LANEWISE(add_saturating, add(form, a, b))
FY_PTX_LANEWISE(add_pairs, ((a + b) & UINT16_MAX) | ((a >> 16) + (b >> 16)) << 16)
FY_PTX_LANEWISE(sub_wrapping, a - b)
FY_PTX_LANEWISE(sub_saturating, saturate(as_signed(a, type) - as_signed(b, type)))
FY_PTX_LANEWISE(mul_lo, (a * b))
FY_PTX_LANEWISE(mad_lo, (a * b) + c)
FY_PTX_LANEWISE(mad_hi, add(form, high_product(a, b, type), c))
FY_PTX_LANEWISE(mad_wide, wide_product(a, b, type) + c)
FY_PTX_LANEWISE(mad24, add(form, product24(form, a, b), c))
FY_PTX_LANEWISE(sad, c + (is_below(a, b, type) ? b - a : a - b))
FY_PTX_LANEWISE(divide, quotient(a, b, type))
FY_PTX_LANEWISE(rem, residue(a, b, type))
FY_PTX_LANEWISE(absolute, (a & type->sign) ? -a : a)
FY_PTX_LANEWISE(negate, -a)
FY_PTX_PARTWISE(minimum, lesser)
FY_PTX_PARTWISE(maximum, greater)
FY_PTX_LANEWISE(dp4a, dot(form, a, b, 4) + c)
FY_PTX_LANEWISE(dp2a, dot(form, a, b, 2) + c)

/* Subtraction adds the complement, as the hardware does: the flag is set when nothing is borrowed.
 */
static void add_with_carry(fy_ptx_warp *warp, const fy_ptx_form *form,
                           const fy_ptx_operand *operands, uint32_t mask)
{
    const char *name = form->row->name;
    const fy_ptx_type *type = &form->type;
    bool subtracts = name[0] == 's';
    bool multiplies = name[0] == 'm';
    bool takes_carry = name[3] == 'c';
    fy_ptx_lanes scratch[3];
    const uint64_t *a = fy_ptx_read(warp, &operands[1], scratch[0]);
    const uint64_t *b = fy_ptx_read(warp, &operands[2], scratch[1]);
    const uint64_t *addend = multiplies ? fy_ptx_read(warp, &operands[3], scratch[2]) : b;
    uint64_t *result = fy_ptx_written(warp, operands);
    uint64_t *carry = warp->frame->registers[FY_PTX_CARRY];
    FY_PTX_EACH_LANE (lane, mask) {
        uint64_t x = a[lane];
        if (multiplies)
            x = form->flags & FY_PTX_HIGH ? high_product(x, b[lane], type) : x * b[lane];
        x &= type->mask;
        uint64_t carry_in = takes_carry ? carry[lane] & 1 : subtracts;
        uint64_t sum = (x + (subtracts ? ~addend[lane] : addend[lane]) + carry_in) & type->mask;
        if (form->flags & FY_PTX_CARRY_OUT)
            carry[lane] = sum < x || (carry_in && sum == x);
        result[lane] = sum;
    }
}

#define CARRY_TYPES "u32|s32|u64|s64"

const fy_ptx_row fy_ptx_integer_rows[] = {
    {"add", FY_PTX_INTEGER_TYPES, "daa", .compute = add_wrapping},
    {"add", "sat s32", "daa", .compute = add_saturating},
    {"add", "u16x2|s16x2", "daa", .compute = add_pairs},
    {"sub", FY_PTX_INTEGER_TYPES, "daa", .compute = sub_wrapping},
    {"sub", "sat s32", "daa", .compute = sub_saturating},
    {"mul", "lo " FY_PTX_INTEGER_TYPES, "daa", .compute = mul_lo},
    {"mul", "hi " FY_PTX_INTEGER_TYPES, "daa", .compute = mad_hi},
    {"mul", "wide u16|u32|s16|s32", "waa", .compute = mad_wide},
    {"mad", "lo " FY_PTX_INTEGER_TYPES, "daaa", .compute = mad_lo},
    {"mad", "hi " FY_PTX_INTEGER_TYPES, "daaa", .compute = mad_hi},
    {"mad", "hi sat s32", "daaa", .compute = mad_hi},
    {"mad", "wide u16|u32|s16|s32", "waac", .compute = mad_wide},
    {"mul24", "lo|hi u32|s32", "daa", .compute = mad24},
    {"mad24", "lo|hi u32|s32", "daaa", .compute = mad24},
    {"mad24", "hi sat s32", "daaa", .compute = mad24},
    {"sad", FY_PTX_INTEGER_TYPES, "daaa", .compute = sad},
    {"div", FY_PTX_INTEGER_TYPES, "daa", .compute = divide},
    {"rem", FY_PTX_INTEGER_TYPES, "daa", .compute = rem},
    {"abs", FY_PTX_SIGNED_TYPES, "da", .compute = absolute},
    {"neg", FY_PTX_SIGNED_TYPES, "da", .compute = negate},
    {"min", FY_PTX_INTEGER_TYPES "|u16x2|s16x2", "daa", .compute = minimum},
    {"min", "relu s32|s16x2", "daa", .compute = minimum},
    {"max", FY_PTX_INTEGER_TYPES "|u16x2|s16x2", "daa", .compute = maximum},
    {"max", "relu s32|s16x2", "daa", .compute = maximum},
    {"dp4a", "u32|s32 u32|s32", "daaa", .compute = dp4a},
    {"dp2a", "lo|hi u32|s32 u32|s32", "daaa", .compute = dp2a},
    {"add", "cc " CARRY_TYPES, "daa", .execute = add_with_carry},
    {"addc", "cc? " CARRY_TYPES, "daa", .execute = add_with_carry},
    {"sub", "cc " CARRY_TYPES, "daa", .execute = add_with_carry},
    {"subc", "cc? " CARRY_TYPES, "daa", .execute = add_with_carry},
    {"mad", "lo|hi cc " CARRY_TYPES, "daaa", .execute = add_with_carry},
    {"madc", "lo|hi cc? " CARRY_TYPES, "daaa", .execute = add_with_carry},
    {0},
};
