/* Operands and meanings, as C. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "ptx/translate/writer.h"

fy_ptx_phrase fy_ptx_say(const char *format, ...)
{
    fy_ptx_phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    /* Phrases are made of a few numbers, and fit. Were one cut short, it must not compile. */
    if (length < 0 || (size_t)length >= sizeof phrase.text)
        phrase.text[0] = '@';
    return phrase;
}

fy_ptx_phrase fy_ptx_slot(fy_ptx_writer *self, uint32_t number, unsigned part)
{
    static const char *const names[] = {
        [FY_PTX_LONGS] = "longs", [FY_PTX_WORDS] = "words", [FY_PTX_SCALARS] = "scalars"};
    fy_ptx_register_plan *plan = &self->plan->registers[number];
    const fy_ptx_store store = fy_ptx_store_of(plan);
    if (plan->slot == FY_PTX_NONE) {
        plan->slot = self->plan->slot_counts[store];
        self->plan->slot_counts[store] += fy_ptx_has_unknown_step(&plan->shape) ? 3 : 1;
    }
    return fy_ptx_say("s->%s[%u]", names[store], plan->slot + part);
}

static fy_ptx_phrase held_in(fy_ptx_writer *self, uint32_t number, unsigned part)
{
    static const char *const suffixes[] = {"", "x", "y"};
    fy_ptx_value *value = &self->values[number];
    if (value->variable)
        return fy_ptx_say("v%u%s", value->variable, suffixes[part]);
    value->read_in = self->stretch.first + 1;
    return fy_ptx_slot(self, number, part);
}

static fy_ptx_phrase constant(uint64_t value)
{
    return fy_ptx_say("0x%" PRIx64 "UL", value);
}

static fy_ptx_phrase global_address(fy_ptx_writer *self, const fy_ptx_operand *operand)
{
    fy_ptx_translation *translation = self->translation;
    const uint64_t address = self->entry->program->symbols.items[operand->index].address;
    size_t index = 0;
    while (index < translation->globals.count && translation->globals.items[index] != address)
        index++;
    if (index == translation->globals.count &&
        FY_PTX_APPEND(translation->globals, address) != FERRY_OK)
        self->status = FERRY_MEMORY_ERROR;
    return fy_ptx_say("(c->globals[%zu] + %s)", index, constant(operand->value - address).text);
}

/* In the first lane. */
static fy_ptx_phrase special(const fy_ptx_operand *operand)
{
    const unsigned axis = (unsigned)operand->value;
    switch (operand->index) {
    case FY_PTX_THREAD_INDEX:
        return fy_ptx_say("(uint64_t)c->thread[%u][0]", axis);
    case FY_PTX_BLOCK_SIZE:
        return fy_ptx_say("(uint64_t)c->block_size[%u]", axis);
    case FY_PTX_BLOCK_INDEX:
        return fy_ptx_say("(uint64_t)c->block[%u]", axis);
    case FY_PTX_GRID_SIZE:
        return fy_ptx_say("(uint64_t)c->grid_size[%u]", axis);
    case FY_PTX_WARP_INDEX:
        return fy_ptx_say("(uint64_t)c->warp");
    default:
        return constant(operand->value);
    }
}

static fy_ptx_phrase base_of(fy_ptx_writer *self, const fy_ptx_operand *operand)
{
    switch (operand->kind) {
    case FY_PTX_REGISTER:
        return held_in(self, operand->index, 0);
    case FY_PTX_NEGATED:
        return fy_ptx_say("(%s ^ %s)", held_in(self, operand->index, 0).text,
                          constant(operand->value).text);
    case FY_PTX_SPECIAL:
        return special(operand);
    case FY_PTX_IN_FRAME:
        return fy_ptx_say("(c->local_base + %s)", constant(operand->value).text);
    case FY_PTX_IN_GLOBAL:
        return global_address(self, operand);
    case FY_PTX_IN_SHARED:
        return constant(fy_ptx_shared_offset(self->entry, operand->index) + operand->value);
    default:
        return constant(operand->value);
    }
}

fy_ptx_phrase fy_ptx_ramp_part(fy_ptx_writer *self, const fy_ptx_operand *operand, unsigned part)
{
    if (part == 0)
        return base_of(self, operand);
    const fy_ptx_shape shape = fy_ptx_shape_of(self->plan, operand);
    return shape.step_is_unknown[part - 1] ? held_in(self, operand->index, part)
                                           : constant((uint64_t)shape.step[part - 1]);
}

fy_ptx_phrase fy_ptx_steps(fy_ptx_writer *self, const fy_ptx_operand *operand)
{
    return fy_ptx_say("%s, %s", fy_ptx_ramp_part(self, operand, 1).text,
                      fy_ptx_ramp_part(self, operand, 2).text);
}

static fy_ptx_phrase ramp_in_lane(fy_ptx_writer *self, const fy_ptx_operand *operand)
{
    static const char *const positions[] = {"column", "row"};
    const fy_ptx_shape shape = fy_ptx_shape_of(self->plan, operand);
    const unsigned bits =
        fy_ptx_is_register(operand) && self->plan->registers[operand->index].bits == 64 ? 64 : 32;
    if (fy_ptx_is_uniform(&shape))
        return base_of(self, operand);
    fy_ptx_phrase sum = fy_ptx_say("(uint%u_t)%s", bits, base_of(self, operand).text);
    for (unsigned axis = 0; axis < 2; axis++)
        if (fy_ptx_has_step(&shape, axis))
            sum = fy_ptx_say("(%s + (uint%u_t)%s * %s%u[l])", sum.text, bits,
                             fy_ptx_ramp_part(self, operand, 1 + axis).text, positions[axis], bits);
    return sum;
}

fy_ptx_phrase fy_ptx_in_lane(fy_ptx_writer *self, const fy_ptx_operand *operand, bool any_nan)
{
    if (operand->kind == FY_PTX_NEGATED) {
        const fy_ptx_operand plain = {.kind = FY_PTX_REGISTER, .index = operand->index};
        return fy_ptx_say("(%s ^ 0x%" PRIx64 "U)", fy_ptx_in_lane(self, &plain, any_nan).text,
                          operand->value);
    }
    if (fy_ptx_shape_of(self->plan, operand).kind == FY_PTX_RAMP)
        return ramp_in_lane(self, operand);
    if (operand->kind == FY_PTX_SPECIAL)
        return fy_ptx_say("(uint32_t)c->thread[%u][l]", (unsigned)operand->value);
    const fy_ptx_value *value = &self->values[operand->index];
    const fy_ptx_phrase held = held_in(self, operand->index, 0);
    if (value->is_in_loop)
        return value->is_unsettled && !any_nan ? fy_ptx_say("settled(%s)", held.text) : held;
    if (self->plan->registers[operand->index].bits == 1)
        return fy_ptx_say("(uint32_t)(((uint32_t)%s & bit[l]) != 0)", held.text);
    return fy_ptx_say("%s[l]", held.text);
}

fy_ptx_phrase fy_ptx_as_mask(fy_ptx_writer *self, const fy_ptx_operand *operand)
{
    const fy_ptx_shape shape = fy_ptx_shape_of(self->plan, operand);
    if (fy_ptx_is_uniform(&shape))
        return fy_ptx_say("-(uint32_t)(%s & 1)", base_of(self, operand).text);
    if (!fy_ptx_is_register(operand))
        return fy_ptx_say("odd_lanes(%s)", fy_ptx_as_array(self, operand, 1, 32).text);
    return fy_ptx_say("%s(uint32_t)%s", operand->kind == FY_PTX_NEGATED ? "~" : "",
                      held_in(self, operand->index, 0).text);
}

fy_ptx_phrase fy_ptx_as_array(fy_ptx_writer *self, const fy_ptx_operand *operands, unsigned count,
                              unsigned bits)
{
    if (count == 1 && operands->kind == FY_PTX_REGISTER) {
        const fy_ptx_register_plan *plan = &self->plan->registers[operands->index];
        if (plan->shape.kind == FY_PTX_VARYING && plan->bits == bits)
            return held_in(self, operands->index, 0);
    }
    fy_text *text = &self->stretch.before;
    const uint32_t array = ++self->variable_count;
    self->stretch.buffer_bytes += FY_PTX_LANES * count * bits / 8;
    fy_text_format(text, "LANES_OF(uint%u_t, a%u, %u);\nALL_LANES(l) {\n", bits, array, count);
    for (unsigned i = 0; i < count; i++)
        fy_text_format(text, "a%u[l * %u + %u] = %s;\n", array, count, i,
                       fy_ptx_in_lane(self, &operands[i], false).text);
    fy_text_add(text, "}\n");
    return fy_ptx_say("a%u", array);
}

static void write_type(fy_text *text, const fy_ptx_type *type)
{
    fy_text_format(text, "{%d, %u, %u, %u, %u, 0x%" PRIx64 ", 0x%" PRIx64 "}", (int)type->kind,
                   type->bits, type->parts, type->exponent_bits, type->fraction_bits, type->mask,
                   type->sign);
}

static void define_instance(fy_text *text, size_t number, const fy_ptx_instance *instance)
{
    const fy_ptx_form *form = instance->form;
    fy_text_format(text, "static const fy_ptx_form form%zu = {.type = ", number);
    write_type(text, &form->type);
    fy_text_add(text, ", .second_type = ");
    write_type(text, &form->second_type);
    fy_text_format(
        text, ", .flags = %u, .comparison = %u, .rounding = %d, .space = %d, .operation = %d};\n",
        form->flags | (instance->any_nan ? FY_PTX_ANY_NAN : 0), form->comparison,
        (int)form->rounding, (int)form->space, (int)form->operation);
    if (instance->meaning)
        fy_text_format(text, "INSTANCE(%zu, %s%s)\n", number, instance->meaning,
                       instance->is_second ? "_second" : "");
}

size_t fy_ptx_instance_of(fy_ptx_writer *self, fy_ptx_instance instance)
{
    size_t number = 0;
    for (; number < self->instances.count; number++) {
        const fy_ptx_instance *known = &self->instances.items[number];
        if (known->form == instance.form && known->is_second == instance.is_second &&
            known->any_nan == instance.any_nan &&
            (!instance.meaning || strcmp(known->meaning, instance.meaning) == 0))
            return number;
    }
    if (FY_PTX_APPEND(self->instances, instance) != FERRY_OK)
        self->status = FERRY_MEMORY_ERROR;
    define_instance(&self->definitions, number, &instance);
    return number;
}
