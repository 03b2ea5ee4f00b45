/*
 * The shape of a pure instruction's result, from those of its sources. Indices and addresses are
 * nearly always ramps. Compiled code works those out once for a warp, and checks only their ends.
 */
#include <string.h>

#include "base/arithmetic.h"
#include "ptx/translate/plan.h"

static const fy_ptx_shape uniform = {.kind = FY_PTX_RAMP};
static const fy_ptx_rule varying = {.shape.kind = FY_PTX_VARYING};

static bool means(const fy_ptx_assignment *assignment, const char *meaning)
{
    return strcmp(assignment->meaning, meaning) == 0;
}

static fy_ptx_operand immediate(uint64_t value)
{
    return (fy_ptx_operand){.kind = FY_PTX_IMMEDIATE, .value = value};
}

unsigned fy_ptx_assignments_of(const fy_ptx_plan *plan, const fy_ptx_instruction *instruction,
                               fy_ptx_assignment out[4])
{
    const fy_ptx_row *row = instruction->form->row;
    const fy_ptx_operand *operands = fy_ptx_operands_of(plan->function, instruction);
    const bool has_parts = row->role == FY_PTX_MOVES_PARTS;
    const unsigned results = row->compute_second ? 2 : FY_MAX(operands[0].parts, 1U);
    const unsigned sources = instruction->operand_count - results;
    unsigned count = 0;
    for (unsigned i = 0; i < results; i++) {
        if (operands[i].kind == FY_PTX_ABSENT)
            continue;
        fy_ptx_assignment *next = &out[count++];
        *next = (fy_ptx_assignment){
            instruction, operands[i].index, row->meaning, i && !has_parts, {{0}}};
        memcpy(next->sources, operands + results, sources * sizeof *operands);
        if (means(next, "factors")) {
            *next = (fy_ptx_assignment){
                instruction, operands[i].index, "copy", false, {operands[2 + i]}};
        } else if (has_parts && sources > 1) {
            next->meaning = sources == 2 ? "join_two" : "join_four";
        } else if (has_parts && results > 1) {
            next->meaning = "part_from";
            next->sources[1] = immediate(i * instruction->form->type.bits / results);
        }
    }
    return count;
}

static fy_ptx_shape ramp(const fy_ptx_plan *plan, int64_t across, int64_t down)
{
    return (fy_ptx_shape){
        .kind = FY_PTX_RAMP,
        .step = {plan->row_width > 1 ? across : 0, plan->row_width < FY_PTX_LANES ? down : 0}};
}

fy_ptx_shape fy_ptx_shape_of(const fy_ptx_plan *plan, const fy_ptx_operand *operand)
{
    if (fy_ptx_is_register(operand)) {
        const fy_ptx_shape *shape = &plan->registers[operand->index].shape;
        return operand->kind == FY_PTX_NEGATED && !fy_ptx_is_uniform(shape) ? varying.shape
                                                                            : *shape;
    }
    if (operand->kind == FY_PTX_SPECIAL && operand->index == FY_PTX_LANE_INDEX)
        return ramp(plan, 1, plan->row_width);
    if (operand->kind == FY_PTX_SPECIAL && operand->index == FY_PTX_THREAD_INDEX)
        return plan->has_ragged_rows ? varying.shape
                                     : ramp(plan, operand->value == 0, operand->value == 1);
    return uniform;
}

/* An assignment to an integer or a predicate, whose sources are ramps but not all uniform. */
typedef struct question {
    const fy_ptx_plan *plan;
    const fy_ptx_assignment *assignment;
    const fy_ptx_form *form;
    fy_ptx_shape shapes[4];
    unsigned result_bits;
} question;

static bool is_uniform(const question *self, unsigned source)
{
    return fy_ptx_is_uniform(&self->shapes[source]);
}

static bool is_immediate(const question *self, unsigned source)
{
    return self->assignment->sources[source].kind == FY_PTX_IMMEDIATE;
}

/* The result when each source that is not uniform has moved by its step along `axis`, or not. */
static uint64_t probe(const question *self, unsigned axis, bool moved)
{
    uint64_t values[4];
    const uint64_t *const sources[] = {&values[0], &values[1], &values[2], &values[3]};
    for (unsigned i = 0; i < 4; i++)
        values[i] = is_uniform(self, i)
                        ? (is_immediate(self, i) ? self->assignment->sources[i].value : 0)
                        : FY_PTX_PROBE + (moved ? (uint64_t)self->shapes[i].step[axis] : 0);
    uint64_t result;
    self->form->row->compute(self->form, &result, sources, 0, 1);
    return result;
}

/* For an instruction that is linear in its sources. Source `scaled` is multiplied by something that
 * is not known yet, unless it is FY_PTX_NONE. */
static fy_ptx_rule linear(const question *self, uint32_t scaled)
{
    fy_ptx_rule rule = {.shape = uniform};
    for (unsigned axis = 0; axis < 2; axis++) {
        bool unknown = scaled != FY_PTX_NONE && fy_ptx_has_step(&self->shapes[scaled], axis);
        for (unsigned i = 0; i < 4; i++)
            unknown |= self->shapes[i].step_is_unknown[axis];
        uint64_t step = unknown ? 0 : probe(self, axis, true) - probe(self, axis, false);
        rule.shape.step_is_unknown[axis] = unknown;
        rule.shape.step[axis] = self->result_bits == 32 ? (int32_t)step : (int64_t)step;
    }
    return rule;
}

static fy_ptx_rule guess(fy_ptx_shape shape, unsigned source, unsigned window, uint64_t bias)
{
    return (fy_ptx_rule){shape, window, source, bias};
}

/* Widening keeps a ramp, unless its lanes lie on both sides of the place where the type wraps. */
static fy_ptx_rule widened(fy_ptx_rule rule, unsigned source, const fy_ptx_type *from)
{
    return from->bits == 32 ? guess(rule.shape, source, 32, from->sign) : varying;
}

static fy_ptx_rule product(const question *self)
{
    if (is_uniform(self, 0) && is_uniform(self, 1))
        return linear(self, FY_PTX_NONE);
    const unsigned moving = is_uniform(self, 0);
    if (!is_uniform(self, !moving))
        return varying;
    fy_ptx_rule rule = linear(self, is_immediate(self, !moving) ? FY_PTX_NONE : moving);
    return means(self->assignment, "mad_wide") ? widened(rule, moving, &self->form->type) : rule;
}

static fy_ptx_rule selection(const question *self)
{
    fy_ptx_rule rule = {.shape = self->shapes[0]};
    for (unsigned axis = 0; axis < 2; axis++) {
        if (self->shapes[1].step_is_unknown[axis] ||
            self->shapes[1].step[axis] != rule.shape.step[axis]) {
            rule.shape.step_is_unknown[axis] = true;
            rule.shape.step[axis] = 0;
        }
    }
    return rule;
}

/* Whether the first source is likely to stay within a window of so many bits. Small indices do not
 * change their sign, and a warp's first thread has a round number. */
static bool is_likely_within(const question *self, unsigned window)
{
    const fy_ptx_shape *shape = &self->shapes[0];
    int64_t least;
    int64_t greatest;
    if (window >= 31)
        return true;
    return !fy_ptx_has_unknown_step(shape) &&
           fy_ptx_ramp_extent((fy_ptx_ramp){0, (uint64_t)shape->step[0], (uint64_t)shape->step[1]},
                              self->plan->row_width, &least, &greatest) &&
           least == 0 && greatest < INT64_C(1) << window;
}

static fy_ptx_rule high_bits(const question *self, uint64_t window)
{
    return window && window < self->form->type.bits && is_likely_within(self, (unsigned)window)
               ? guess(uniform, 0, (unsigned)window, 0)
               : varying;
}

/* The first source, with the constant `bits` for the second. */
static fy_ptx_rule with_constant(const question *self, uint64_t bits)
{
    const fy_ptx_assignment *assignment = self->assignment;
    const fy_ptx_shape *shape = &self->shapes[0];
    const unsigned comparison = self->form->comparison;
    const unsigned top = self->form->type.bits - 1U;
    if (means(assignment, "shr"))
        return high_bits(self, bits);
    if (means(assignment, "bit_and") && bits && !(bits & 1))
        return high_bits(self, (uint64_t)__builtin_ctzll(bits));
    if (means(assignment, "bit_and") && bits && !(bits & (bits + 1))) {
        fy_ptx_rule rule = high_bits(self, (uint64_t)__builtin_popcountll(bits));
        return rule.window ? guess(*shape, 0, rule.window, 0) : varying;
    }
    /* Compilers write an addition to bits that are known to be clear as an `or`. */
    uint64_t steps = (uint64_t)(shape->step[0] | shape->step[1]);
    if (means(assignment, "bit_or") && !fy_ptx_has_unknown_step(shape) && bits < (steps & -steps))
        return (fy_ptx_rule){.shape = *shape};
    /* Numba tests the sign of each index, to count a negative one from the end. */
    bool is_below_zero = comparison == FY_PTX_LESS || comparison == (FY_PTX_GREATER | FY_PTX_EQUAL);
    if (means(assignment, "setp_integers") && self->form->type.sign && is_below_zero && !bits)
        return high_bits(self, top);
    return varying;
}

static fy_ptx_rule for_ramps(const question *self)
{
    static const char *const sums[] = {"copy",        "add_wrapping", "sub_wrapping", "bit_not",
                                       "neg_integer", "to_generic",   "from_generic"};
    const fy_ptx_assignment *assignment = self->assignment;
    const fy_ptx_form *form = self->form;
    const bool is_wide = means(assignment, "mad_wide");
    const unsigned bits = is_wide ? 2U * form->type.bits : form->type.bits;
    if (form->type.bits < 32 || (self->result_bits != bits && self->result_bits != 1))
        return varying;
    for (size_t i = 0; i < FY_COUNT(sums); i++)
        if (means(assignment, sums[i]))
            return linear(self, FY_PTX_NONE);
    if (is_wide || means(assignment, "mul_lo") || means(assignment, "mad_lo") ||
        (means(assignment, "shl") && is_uniform(self, 1)))
        return product(self);
    if (means(assignment, "resize") && form->second_type.bits >= bits)
        return linear(self, FY_PTX_NONE);
    if (means(assignment, "resize"))
        return widened(linear(self, FY_PTX_NONE), 0, &form->second_type);
    if (means(assignment, "selp"))
        return selection(self);
    return is_immediate(self, 1)
               ? with_constant(self, assignment->sources[1].value & form->type.mask)
               : varying;
}

fy_ptx_rule fy_ptx_rule_for(const fy_ptx_plan *plan, const fy_ptx_assignment *assignment)
{
    const fy_ptx_form *form = assignment->instruction->form;
    question self = {plan, assignment, form,
                     .result_bits = plan->registers[assignment->result].bits};
    bool all_uniform = true;
    if (assignment->instruction->guard || (form->row->is_arithmetic && form->rounding))
        return varying;
    for (unsigned i = 0; i < 4; i++) {
        self.shapes[i] = fy_ptx_shape_of(plan, &assignment->sources[i]);
        if (self.shapes[i].kind != FY_PTX_RAMP)
            return (fy_ptx_rule){.shape.kind = self.shapes[i].kind};
        all_uniform &= is_uniform(&self, i);
    }
    const fy_ptx_rule rule = all_uniform ? (fy_ptx_rule){.shape = uniform} : for_ramps(&self);
    return rule.window && plan->doubts.windows ? varying : rule;
}
