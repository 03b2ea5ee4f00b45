/* Pure instructions, as calls of their meanings: once for a ramp, or in the loop over the lanes. */
#include <string.h>

#include "ptx/translate/writer.h"

static bool means(const fy_ptx_assignment *assignment, const char *meaning)
{
    return strcmp(assignment->meaning, meaning) == 0;
}

static fy_ptx_phrase call(fy_ptx_writer *self, const fy_ptx_assignment *assignment, bool any_nan,
                          const fy_ptx_phrase sources[4])
{
    const fy_ptx_instance instance = {assignment->instruction->form, assignment->meaning,
                                      assignment->is_second, any_nan};
    if (means(assignment, "copy"))
        return sources[0];
    return fy_ptx_say("f%zu(%s, %s, %s, %s)", fy_ptx_instance_of(self, instance), sources[0].text,
                      sources[1].text, sources[2].text, sources[3].text);
}

static bool is_uniform(const fy_ptx_writer *self, const fy_ptx_operand *operand)
{
    const fy_ptx_shape shape = fy_ptx_shape_of(self->plan, operand);
    return fy_ptx_is_uniform(&shape);
}

/* Ramps. */

/* The result in lane `lane`, or if that is NULL in the first. */
static fy_ptx_phrase result_in(fy_ptx_writer *self, const fy_ptx_assignment *assignment,
                               const char *lane)
{
    fy_ptx_phrase sources[4];
    for (unsigned i = 0; i < 4; i++) {
        const fy_ptx_operand *source = &assignment->sources[i];
        sources[i] = fy_ptx_ramp_part(self, source, 0);
        if (lane && !is_uniform(self, source))
            sources[i] = fy_ptx_say("ramp_at(%s, %s, %s)", sources[i].text,
                                    fy_ptx_steps(self, source).text, lane);
    }
    return call(self, assignment, false, sources);
}

/* As probe() in rules.c does, but with values that are known only when the kernel runs. */
static fy_ptx_phrase probe(fy_ptx_writer *self, const fy_ptx_assignment *assignment, unsigned axis,
                           bool moved)
{
    fy_ptx_phrase sources[4];
    for (unsigned i = 0; i < 4; i++) {
        const fy_ptx_operand *source = &assignment->sources[i];
        sources[i] = is_uniform(self, source)
                         ? fy_ptx_ramp_part(self, source, 0)
                         : fy_ptx_say("(%" PRIu64 "UL + %s)", FY_PTX_PROBE,
                                      moved ? fy_ptx_ramp_part(self, source, 1 + axis).text : "0");
    }
    return call(self, assignment, false, sources);
}

static void write_steps(fy_ptx_writer *self, const fy_ptx_assignment *assignment,
                        const fy_ptx_shape *shape, uint32_t variable)
{
    fy_text *text = &self->stretch.before;
    for (unsigned axis = 0; axis < 2; axis++) {
        fy_text_format(text, "const uint64_t v%u%c = ", variable, "xy"[axis]);
        if (shape->step_is_unknown[axis])
            fy_text_format(text, "(int%u_t)(%s - %s);\n",
                           self->plan->registers[assignment->result].bits,
                           probe(self, assignment, axis, true).text,
                           probe(self, assignment, axis, false).text);
        else
            fy_text_format(text, "0x%" PRIx64 "UL;\n", (uint64_t)shape->step[axis]);
    }
}

static fy_ptx_value write_ramp(fy_ptx_writer *self, const fy_ptx_assignment *assignment,
                               const fy_ptx_rule *rule)
{
    fy_text *text = &self->stretch.before;
    const fy_ptx_register_plan *plan = &self->plan->registers[assignment->result];
    const char *cut = plan->bits == 64 ? "" : plan->bits == 32 ? "(uint32_t)" : "1 & ";
    const uint32_t variable = ++self->variable_count;
    if (fy_ptx_has_unknown_step(&plan->shape) || rule->window)
        write_steps(self, assignment, &rule->shape, variable);
    fy_text_format(text, "uint64_t v%u = %s%s;\n", variable, cut,
                   result_in(self, assignment, NULL).text);
    if (!rule->window)
        return (fy_ptx_value){.variable = variable};

    /* The guess need hold only in the running lanes,
     * so the first lane's result may be of no use. */
    const fy_ptx_operand *source = &assignment->sources[rule->guessed_source];
    const fy_ptx_phrase window = fy_ptx_say("%u, %s + 0x%" PRIx64 "UL, %s", rule->window,
                                            fy_ptx_ramp_part(self, source, 0).text, rule->bias,
                                            fy_ptx_steps(self, source).text);
    fy_text_format(text, "if (UNLIKELY(!fy_ptx_stays_in_window(%s))) {\n", window.text);
    fy_text_format(
        text, "const int lead = c->services.find_lead(c, %s);\nif (lead < 0) %s\n", window.text,
        fy_ptx_retreat(self, FY_PTX_SAY("FY_PTX_MISJUDGED + %u", assignment->result)).text);
    fy_text_format(text, "v%u = %s(%s - ramp_at(0, v%ux, v%uy, lead));\n}\n", variable, cut,
                   result_in(self, assignment, "lead").text, variable, variable);
    return (fy_ptx_value){.variable = variable};
}

/* Masks. */

static bool is_logic_of_masks(const fy_ptx_writer *self, const fy_ptx_assignment *assignment)
{
    return assignment->instruction->form->type.kind == FY_PTX_PREDICATE &&
           !fy_ptx_is_in_loop(self, &assignment->sources[0]) &&
           !fy_ptx_is_in_loop(self, &assignment->sources[1]);
}

static fy_ptx_value write_logic(fy_ptx_writer *self, const fy_ptx_assignment *assignment)
{
    fy_ptx_phrase sources[4];
    for (unsigned i = 0; i < 4; i++)
        sources[i] = fy_ptx_as_mask(self, &assignment->sources[i]);
    return fy_ptx_from_mask(self, call(self, assignment, false, sources).text);
}

/* Whether it compares a ramp with a uniform value, as a test of an index against a length does. */
static bool is_test_of_ramp(const fy_ptx_writer *self, const fy_ptx_assignment *assignment)
{
    const fy_ptx_operand *sources = assignment->sources;
    return means(assignment, "setp_integers") && assignment->instruction->form->type.bits >= 32 &&
           fy_ptx_shape_of(self->plan, &sources[0]).kind == FY_PTX_RAMP &&
           fy_ptx_shape_of(self->plan, &sources[1]).kind == FY_PTX_RAMP &&
           is_uniform(self, &sources[0]) != is_uniform(self, &sources[1]);
}

static fy_ptx_value write_test_of_ramp(fy_ptx_writer *self, const fy_ptx_assignment *assignment)
{
    const fy_ptx_form *form = assignment->instruction->form;
    const bool is_swapped = is_uniform(self, &assignment->sources[0]);
    const fy_ptx_operand *ramp = &assignment->sources[is_swapped];
    const size_t number = fy_ptx_instance_of(
        self, (fy_ptx_instance){form, assignment->meaning, assignment->is_second, false});
    return fy_ptx_from_mask(
        self, FY_PTX_SAY("TEST_RAMP(%zu, %d, %s, %s, %s)", number, is_swapped,
                         fy_ptx_ramp_part(self, ramp, 0).text, fy_ptx_steps(self, ramp).text,
                         fy_ptx_ramp_part(self, &assignment->sources[!is_swapped], 0).text));
}

/* Values of the loop. */

static void check_later_result_instead(fy_ptx_stretch *stretch, uint32_t variable)
{
    for (size_t i = 0; i < stretch->unchecked_count; i++)
        if (stretch->unchecked[i] == variable)
            stretch->unchecked[i] = stretch->unchecked[--stretch->unchecked_count];
}

/*
 * Giving a NaN the GPU's bits costs more than the arithmetic does, so it is put off. A single's NaN
 * is always the same, and is settled where its bits can be seen. A double's depends on the sources,
 * so the stretch looks for NaNs at the ends of its chains of arithmetic, and retreats from them.
 */
static fy_ptx_value write_in_loop(fy_ptx_writer *self, const fy_ptx_assignment *assignment)
{
    const fy_ptx_instruction *instruction = assignment->instruction;
    const fy_ptx_form *form = instruction->form;
    const bool is_double = form->type.bits == 64;
    const bool is_put_off =
        form->row->is_arithmetic && !instruction->guard &&
        !(is_double && (self->plan->doubts.nans || self->stretch.skips_idle_lanes));
    const bool passes_on = means(assignment, "copy") && !instruction->guard &&
                           assignment->sources[0].kind == FY_PTX_REGISTER;
    const bool is_blind = (form->row->is_arithmetic || means(assignment, "setp_any")) &&
                          fy_ptx_is_single(&form->type);
    fy_ptx_phrase sources[4];
    for (unsigned i = 0; i < 4; i++) {
        const fy_ptx_operand *source = &assignment->sources[i];
        sources[i] = fy_ptx_in_lane(self, source, is_blind || passes_on);
        if (self->stretch.rounding && source->kind != FY_PTX_ABSENT && is_uniform(self, source)) {
            fy_text_format(&self->stretch.before, "const uint64_t v%u = opaque(%s);\n",
                           ++self->variable_count, sources[i].text);
            sources[i] = fy_ptx_say("v%u", self->variable_count);
        }
        if (is_put_off && is_double && fy_ptx_is_in_loop(self, source))
            check_later_result_instead(&self->stretch, self->values[source->index].origin);
    }
    fy_ptx_value value = fy_ptx_from_lanes(self, instruction, assignment->result,
                                           call(self, assignment, is_put_off, sources).text);
    if (passes_on) {
        const fy_ptx_value *source = &self->values[assignment->sources[0].index];
        value.is_unsettled = source->is_unsettled;
        value.origin = self->plan->registers[assignment->result].bits == 64 ? source->origin : 0;
    } else if (is_put_off && is_double) {
        value.origin = self->stretch.unchecked[self->stretch.unchecked_count++] = value.variable;
    } else {
        value.is_unsettled = is_put_off;
    }
    return value;
}

static fy_ptx_value write_assignment(fy_ptx_writer *self, const fy_ptx_assignment *assignment)
{
    const fy_ptx_register_plan *plan = &self->plan->registers[assignment->result];
    const fy_ptx_rule rule = fy_ptx_rule_for(self->plan, assignment);
    if (plan->shape.kind == FY_PTX_RAMP)
        return write_ramp(self, assignment, &rule);
    if (fy_ptx_is_uniform(&rule.shape) && !rule.window)
        return fy_ptx_from_uniform(self, assignment->result,
                                   result_in(self, assignment, NULL).text);
    if (!assignment->instruction->guard && is_logic_of_masks(self, assignment))
        return write_logic(self, assignment);
    if (!assignment->instruction->guard && is_test_of_ramp(self, assignment))
        return write_test_of_ramp(self, assignment);
    return write_in_loop(self, assignment);
}

/* One operation that a compiler cannot put in vectors would keep the whole loop out of them. */
typedef enum company {
    WITH_OTHERS,
    ALONE, /* some processors have it in vectors */
    ALONE_AND_SLOW
} company;

static bool is_made_in_software(const fy_ptx_type *type)
{
    return type->kind == FY_PTX_FLOAT && type->fraction_bits < 23;
}

static company company_for(const fy_ptx_assignment *assignment)
{
    static const char *const slow[] = {"rsqrt_double", "fns"};
    static const char *const doubtful[] = {"popc", "clz", "brev",  "bfind", "prmt",
                                           "bfe",  "bfi", "szext", "dp4a",  "dp2a"};
    const fy_ptx_form *form = assignment->instruction->form;
    const bool is_long = form->type.bits == 64;
    const bool divides = means(assignment, "divide") || means(assignment, "rem");
    for (size_t i = 0; i < FY_COUNT(slow); i++)
        if (means(assignment, slow[i]))
            return ALONE_AND_SLOW;
    if (is_made_in_software(&form->type) || is_made_in_software(&form->second_type) ||
        (is_long && (divides || means(assignment, "mad_hi"))))
        return ALONE_AND_SLOW;
    for (size_t i = 0; i < FY_COUNT(doubtful); i++)
        if (means(assignment, doubtful[i]))
            return ALONE;
    if (form->rounding && !(form->flags & FY_PTX_INTEGRAL))
        return ALONE;
    return divides || (means(assignment, "to_integer") && is_long) ||
                   (means(assignment, "from_integer") && form->second_type.bits == 64)
               ? ALONE
               : WITH_OTHERS;
}

void fy_ptx_write_pure(fy_ptx_writer *self, uint32_t index)
{
    const fy_ptx_instruction *instruction = fy_ptx_instruction_at(self, index);
    fy_ptx_assignment assignments[4];
    fy_ptx_value values[4];
    const unsigned count = fy_ptx_assignments_of(self->plan, instruction, assignments);
    const bool is_varying =
        count && fy_ptx_rule_for(self->plan, assignments).shape.kind == FY_PTX_VARYING;
    const company needs = is_varying ? company_for(assignments) : WITH_OTHERS;
    if (needs != WITH_OTHERS) {
        fy_ptx_cut(self, index);
        self->stretch.skips_idle_lanes = needs == ALONE_AND_SLOW;
        if (instruction->form->row->is_arithmetic)
            self->stretch.rounding = instruction->form->rounding;
    }
    for (unsigned i = 0; i < count; i++)
        values[i] = write_assignment(self, &assignments[i]);
    for (unsigned i = 0; i < count; i++)
        fy_ptx_assign(self, assignments[i].result, values[i]);
    if (needs != WITH_OTHERS)
        fy_ptx_cut(self, index + 1);
}
