/* Shuffles and votes whose lanes all come together. If they do not, the interpreter takes over. */
#include <string.h>

#include "ptx/translate/writer.h"

static void write_roll_call(fy_ptx_writer *self, const fy_ptx_operand *operands,
                            const fy_ptx_operand *members)
{
    const fy_ptx_shape shape = fy_ptx_shape_of(self->plan, members);
    const fy_ptx_phrase complete =
        fy_ptx_is_uniform(&shape)
            ? fy_ptx_say("(%s & c->live) == mask", fy_ptx_ramp_part(self, members, 0).text)
            : fy_ptx_say("all_have_come(c, %s)", fy_ptx_as_array(self, members, 1, 32).text);
    const uint32_t doubted = operands->written ? operands->index : FY_PTX_SINK;
    fy_text_format(&self->stretch.before, "if (UNLIKELY(!(%s))) %s\n", complete.text,
                   fy_ptx_retreat(self, FY_PTX_SAY("FY_PTX_MISJUDGED + %u", doubted)).text);
}

static void write_shuffle(fy_ptx_writer *self, size_t instance, const fy_ptx_operand *operands)
{
    const fy_ptx_phrase offered = fy_ptx_as_array(self, &operands[2], 1, 32);
    const uint32_t variable = ++self->variable_count;
    self->stretch.buffer_bytes += 2 * FY_PTX_LANES * sizeof(uint32_t);
    fy_text_format(
        &self->stretch.before,
        "LANES_OF(uint32_t, from%u, 1);\nLANES_OF(uint32_t, a%u, 1);\n"
        "ALL_LANES(l) from%u[l] = f%zu(column32[l] + row32[l] * FY_PTX_ROW_WIDTH, %s, %s, 0);\n"
        "shuffle(a%u, %s, from%u, mask);\n",
        variable, variable, variable, instance, fy_ptx_in_lane(self, &operands[3], false).text,
        fy_ptx_in_lane(self, &operands[4], false).text, variable, offered.text, variable);
    const fy_ptx_phrase results[] = {fy_ptx_say("a%u[l]", variable),
                                     fy_ptx_say("(from%u[l] < FY_PTX_LANES)", variable)};
    for (size_t i = 0; i < FY_COUNT(results); i++)
        if (operands[i].kind != FY_PTX_ABSENT)
            fy_ptx_assign(self, operands[i].index,
                          fy_ptx_from_lanes(self, NULL, operands[i].index, results[i].text));
}

void fy_ptx_write_collective(fy_ptx_writer *self, uint32_t index)
{
    const fy_ptx_instruction *instruction = fy_ptx_instruction_at(self, index);
    const fy_ptx_row *row = instruction->form->row;
    const fy_ptx_operand *operands = fy_ptx_operands_of(self->plan->function, instruction);
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (!operands[i].written && fy_ptx_is_in_loop(self, &operands[i]))
            fy_ptx_cut(self, index);
    if (strstr(row->modifiers, "sync"))
        write_roll_call(self, operands, &operands[instruction->operand_count - 1]);
    if (row->role == FY_PTX_GATHERS_LANES)
        return;

    fy_ptx_phrase result = {"mask"};
    const fy_ptx_instance instance = {instruction->form, row->meaning, false, false};
    if (row->role == FY_PTX_SHUFFLES) {
        write_shuffle(self, fy_ptx_instance_of(self, instance), operands);
        return;
    }
    if (row->role == FY_PTX_VOTES)
        result = fy_ptx_say("f%zu(%s & mask, mask, 0, 0)", fy_ptx_instance_of(self, instance),
                            fy_ptx_as_mask(self, &operands[1]).text);
    if (operands->kind != FY_PTX_ABSENT)
        fy_ptx_assign(self, operands->index,
                      fy_ptx_from_uniform(self, operands->index, result.text));
}
