/* The values of a stretch, and putting its three parts together: see writer.h. */
#include "ptx/translate/writer.h"

fy_ptx_phrase fy_ptx_retreat(const fy_ptx_writer *self, const char *cause)
{
    return fy_ptx_say("STOP(%u, %s);", self->stretch.first, cause);
}

static unsigned lane_bits(const fy_ptx_writer *self, uint32_t number)
{
    return FY_MAX(self->plan->registers[number].bits, 32U);
}

fy_ptx_value fy_ptx_from_lanes(fy_ptx_writer *self, const fy_ptx_instruction *instruction,
                               uint32_t number, const char *expression)
{
    fy_text *loop = &self->stretch.loop;
    const fy_ptx_value value = {.variable = ++self->variable_count, .is_in_loop = true};
    fy_text_format(loop, "uint%u_t v%u = %s%s;\n", lane_bits(self, number), value.variable,
                   expression, self->plan->registers[number].bits == 1 ? " & 1" : "");
    if (instruction && instruction->guard) {
        const fy_ptx_operand guard = fy_ptx_guard_of(instruction);
        const fy_ptx_operand old = {.kind = FY_PTX_REGISTER, .index = number};
        fy_text_format(loop, "v%u = choose%u(%s, v%u, %s);\n", value.variable,
                       lane_bits(self, number), fy_ptx_in_lane(self, &guard, false).text,
                       value.variable, fy_ptx_in_lane(self, &old, false).text);
    }
    return value;
}

fy_ptx_value fy_ptx_from_mask(fy_ptx_writer *self, const char *expression)
{
    fy_text_format(&self->stretch.before, "const uint32_t v%u = %s;\n", ++self->variable_count,
                   expression);
    return (fy_ptx_value){.variable = self->variable_count};
}

fy_ptx_value fy_ptx_from_uniform(fy_ptx_writer *self, uint32_t number, const char *expression)
{
    const fy_ptx_register_plan *plan = &self->plan->registers[number];
    const uint32_t variable = ++self->variable_count;
    fy_text_format(&self->stretch.before, "const uint64_t v%u = %s%s%s;\n", variable,
                   plan->bits == 32 ? "(uint32_t)" : "", expression, plan->bits == 1 ? " & 1" : "");
    if (plan->shape.kind == FY_PTX_VARYING)
        return plan->bits == 1 ? fy_ptx_from_mask(self, FY_PTX_SAY("-v%u", variable))
                               : fy_ptx_from_lanes(self, NULL, number, FY_PTX_SAY("v%u", variable));
    if (fy_ptx_has_unknown_step(&plan->shape))
        fy_text_format(&self->stretch.before, "const uint64_t v%ux = 0, v%uy = 0;\n", variable,
                       variable);
    return (fy_ptx_value){.variable = variable};
}

void fy_ptx_assign(fy_ptx_writer *self, uint32_t number, fy_ptx_value value)
{
    fy_ptx_value *old = &self->values[number];
    if (!old->variable)
        self->stretch.written[self->stretch.written_count++] = number;
    value.read_in = old->read_in;
    value.last_read = old->last_read;
    *old = value;
}

bool fy_ptx_is_needed(const fy_ptx_writer *self, uint32_t number, uint32_t next)
{
    const uint32_t last_read = self->values[number].last_read;
    return fy_ptx_set_has(self->live_after, number) ||
           (last_read > next && last_read <= self->plan->blocks[self->block].last + 1);
}

/* The statements that keep a stretch's results, by where they go. */
typedef struct keeping {
    fy_text undo; /* if the loop has met a NaN */
    fy_text after;
} keeping;

static void keep_mask(fy_ptx_writer *self, uint32_t number, const char *mask, keeping *out)
{
    const fy_ptx_phrase slot = fy_ptx_slot(self, number, 0);
    if (self->plan->registers[number].is_blended)
        fy_text_format(&out->after, "%s = (%s & ~mask) | (%s & mask);\n", slot.text, slot.text,
                       mask);
    else
        fy_text_format(&out->after, "%s = %s;\n", slot.text, mask);
}

static void keep_from_loop(fy_ptx_writer *self, uint32_t number, keeping *out)
{
    fy_ptx_stretch *stretch = &self->stretch;
    const fy_ptx_register_plan *plan = &self->plan->registers[number];
    const fy_ptx_value *value = &self->values[number];
    const fy_ptx_phrase slot = fy_ptx_slot(self, number, 0);
    const fy_ptx_phrase lane =
        fy_ptx_in_lane(self, &(fy_ptx_operand){.kind = FY_PTX_REGISTER, .index = number}, false);
    if (plan->bits == 1) {
        fy_text_format(&stretch->before, "LANES_OF(uint32_t, m%u, 1);\n", value->variable);
        fy_text_format(&stretch->loop, "m%u[l] = -%s;\n", value->variable, lane.text);
        keep_mask(self, number, FY_PTX_SAY("mask_of(m%u)", value->variable), out);
        return;
    }
    if (stretch->unchecked_count && value->read_in == stretch->first + 1) {
        fy_text_format(&stretch->before, "LANES_OF(uint%u_t, old%u, 1);\n", plan->bits, number);
        fy_text_format(&stretch->loop, "old%u[l] = %s[l];\n", number, slot.text);
        fy_text_format(&out->undo, "memcpy(%s, old%u, sizeof old%u);\n", slot.text, number, number);
    }
    if (plan->is_blended && !stretch->skips_idle_lanes)
        fy_text_format(&stretch->loop, "%s[l] = blend%u(mask, l, %s, %s[l]);\n", slot.text,
                       plan->bits, lane.text, slot.text);
    else
        fy_text_format(&stretch->loop, "%s[l] = %s;\n", slot.text, lane.text);
}

static void keep(fy_ptx_writer *self, uint32_t number, keeping *out)
{
    const fy_ptx_shape *shape = &self->plan->registers[number].shape;
    const fy_ptx_operand operand = {.kind = FY_PTX_REGISTER, .index = number};
    if (self->values[number].is_in_loop) {
        keep_from_loop(self, number, out);
    } else if (shape->kind == FY_PTX_VARYING) {
        keep_mask(self, number, fy_ptx_as_mask(self, &operand).text, out);
    } else {
        for (unsigned part = 0; part < 3; part++)
            if (part == 0 || shape->step_is_unknown[part - 1])
                fy_text_format(&out->after, "%s = %s;\n", fy_ptx_slot(self, number, part).text,
                               fy_ptx_ramp_part(self, &operand, part).text);
    }
}

/* Moves the text of `part` to the end of `whole`. */
static void absorb(fy_ptx_writer *self, fy_text *part)
{
    if (part->length)
        fy_text_append(&self->code, part->data, part->length);
    if (part->status != FERRY_OK)
        self->status = part->status;
    part->length = 0;
}

static void write_loop(fy_ptx_writer *self, keeping *kept)
{
    fy_ptx_stretch *stretch = &self->stretch;
    fy_text *code = &self->code;
    if (stretch->unchecked_count) {
        fy_text_add(code, "LANES_OF(uint32_t, nans, 1);\n");
        fy_text_add(&stretch->loop, "nans[l] = -(uint32_t)(0");
        for (size_t i = 0; i < stretch->unchecked_count; i++)
            fy_text_format(&stretch->loop, " | is_nan(v%u)", stretch->unchecked[i]);
        fy_text_add(&stretch->loop, ");\n");
    }
    if (stretch->rounding)
        fy_text_format(code, "round_toward(c, s, %d);\n", (int)stretch->rounding);
    fy_text_add(code,
                stretch->skips_idle_lanes ? "FY_PTX_EACH_LANE(l, mask) {\n" : "ALL_LANES(l) {\n");
    absorb(self, &stretch->loop);
    fy_text_add(code, "}\n");
    if (stretch->rounding)
        fy_text_add(code, "round_toward(c, s, FY_PTX_NEAREST);\n");
    if (stretch->unchecked_count) {
        fy_text_add(code, "if (UNLIKELY(mask_of(nans) & mask)) {\n");
        absorb(self, &kept->undo);
        fy_text_format(code, "%s\n}\n", fy_ptx_retreat(self, "FY_PTX_MET_NAN").text);
    }
}

void fy_ptx_cut(fy_ptx_writer *self, uint32_t next)
{
    fy_ptx_stretch *stretch = &self->stretch;
    keeping kept = {{0}, {0}};
    for (size_t i = 0; i < stretch->written_count; i++)
        if (fy_ptx_is_needed(self, stretch->written[i], next))
            keep(self, stretch->written[i], &kept);
    if (stretch->before.length || stretch->loop.length) {
        fy_text_add(&self->code, "{\n");
        absorb(self, &stretch->before);
        if (stretch->loop.length)
            write_loop(self, &kept);
        absorb(self, &kept.after);
        fy_text_add(&self->code, "}\n");
    }
    fy_text_free(&kept.undo);
    fy_text_free(&kept.after);

    for (size_t i = 0; i < stretch->written_count; i++) {
        fy_ptx_value *value = &self->values[stretch->written[i]];
        *value = (fy_ptx_value){.last_read = value->last_read};
    }
    stretch->first = next;
    stretch->written_count = stretch->unchecked_count = stretch->buffer_bytes = 0;
    stretch->skips_idle_lanes = false;
    stretch->rounding = FY_PTX_NEAREST;
}
