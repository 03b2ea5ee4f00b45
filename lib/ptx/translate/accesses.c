/* Loads, stores and atomics. The commonest patterns are checked and done in place, and the rest by
 * the library's services. */
#include "ptx/translate/writer.h"

typedef struct access {
    const fy_ptx_instruction *instruction;
    const fy_ptx_form *form;
    const fy_ptx_operand *address;
    fy_ptx_shape shape; /* of the address */
    unsigned bits;      /* of an element */
    unsigned size;      /* of a lane's whole cell */
    uint32_t site;
    fy_ptx_phrase view;
    uint32_t variable; /* p12 points at the values, and b12 is a ramp's base */
} access;

/* Whether the views can hold the addresses. Each lane has local memory of its own, and an address
 * of 32 bits might wrap within an allocation. */
static bool has_view(const access *self)
{
    const fy_ptx_space space = self->form->space;
    return space == FY_PTX_SHARED ||
           (space != FY_PTX_LOCAL && space != FY_PTX_PARAM && !self->address->narrow);
}

/* Adds the site, and narrows the context's mask to the guard until finish(). */
static access start(fy_ptx_writer *self, uint32_t index, const fy_ptx_operand *address, bool writes)
{
    const fy_ptx_instruction *instruction = fy_ptx_instruction_at(self, index);
    const fy_ptx_form *form = instruction->form;
    fy_text *text = &self->stretch.before;
    const unsigned bits = fy_ptx_width(&form->type);
    const uint32_t site = (uint32_t)self->translation->sites.count;
    const uint64_t offset = address->kind == FY_PTX_REGISTER ? address->value : 0;
    const access made = {instruction,
                         form,
                         address,
                         fy_ptx_shape_of(self->plan, address),
                         bits,
                         bits / 8 * form->vector,
                         site,
                         form->space == FY_PTX_SHARED ? fy_ptx_say("&c->shared")
                                                      : fy_ptx_say("&c->views[%u]", site),

                         ++self->variable_count};
    const fy_ptx_site facts = {form->space, made.size, writes, offset,
                               address->narrow ? UINT32_MAX : UINT64_MAX};
    if (FY_PTX_APPEND(self->translation->sites, facts) != FERRY_OK)
        self->status = FERRY_MEMORY_ERROR;
    if (made.shape.kind == FY_PTX_RAMP)
        fy_text_format(text, "const uint64_t b%u = (uint%d_t)(%s + 0x%" PRIx64 "UL);\n",
                       made.variable, address->narrow ? 32 : 64,
                       fy_ptx_ramp_part(self, address, 0).text, offset);
    return made;
}

static void open_guard(fy_ptx_writer *self, const access *of)
{
    const fy_ptx_operand guard = fy_ptx_guard_of(of->instruction);
    if (guard.index)
        fy_text_format(&self->stretch.before, "if ((c->mask = mask & %s)) {\n",
                       fy_ptx_as_mask(self, &guard).text);
}

static void close_guard(fy_ptx_writer *self, const access *of)
{
    if (of->instruction->guard)
        fy_text_add(&self->stretch.before, "}\nc->mask = mask;\n");
}

/* Whether a ramp's cells may turn out to lie one after another. */
static bool may_be_dense(const fy_ptx_writer *self, const access *of)
{
    const fy_ptx_shape *shape = &of->shape;
    const unsigned width = self->plan->row_width;
    return has_view(of) && shape->kind == FY_PTX_RAMP &&
           (width == 1 || shape->step_is_unknown[0] || shape->step[0] == of->size) &&
           (width == FY_PTX_LANES || shape->step_is_unknown[1] ||
            shape->step[1] == width * of->size);
}

static fy_ptx_phrase test_of_density(fy_ptx_writer *self, const access *of)
{
    return fy_ptx_say("is_dense(%u, %s) && is_within(%s, b%u, %u, %u)", of->size,
                      fy_ptx_steps(self, of->address).text, of->view.text, of->variable,
                      FY_PTX_LANES * of->size, of->size);
}

/* Whether the helpers for rows may serve. With one row they add nothing to the test of density. */
static bool may_have_plain_rows(const fy_ptx_writer *self, const access *of)
{
    const fy_ptx_shape *shape = &of->shape;
    const unsigned width = self->plan->row_width;
    return has_view(of) && of->size <= 8 && width > 1 &&
           (width < FY_PTX_LANES || shape->step_is_unknown[0]) &&
           (shape->step[0] == 0 || shape->step[0] == of->size);
}

/* A call that moves all the lanes' cells between memory and `values`. */
static fy_ptx_phrase transfer(fy_ptx_writer *self, const access *of, bool writes,
                              const char *values)
{
    const fy_ptx_phrase start = fy_ptx_say("c, %u, %s", of->site, values);
    if (of->shape.kind == FY_PTX_VARYING) {
        const fy_ptx_phrase addresses = fy_ptx_as_array(self, of->address, 1, 64);
        if (!has_view(of) || of->size > 16)
            return fy_ptx_say("c->services.access_each(%s, %s)", start.text, addresses.text);
        return fy_ptx_say("%s%u(%s, %s, 0x%" PRIx64 "UL, %s)", writes ? "scatter" : "gather",
                          of->size, start.text, addresses.text, of->address->value, of->view.text);
    }
    const fy_ptx_phrase ramp =
        fy_ptx_say("b%u, %s", of->variable, fy_ptx_steps(self, of->address).text);
    if (!may_have_plain_rows(self, of))
        return fy_ptx_say("c->services.access_ramp(%s, %s)", start.text, ramp.text);
    const bool is_tile = of->form->space == FY_PTX_SHARED && !fy_ptx_has_unknown_step(&of->shape);
    return fy_ptx_say("%s_rows%u(%s, %s, %s)",
                      writes    ? "store"
                      : is_tile ? "load_tile"
                                : "load",
                      of->size, start.text, ramp.text, of->view.text);
}

/* A varying address may need statements of its own, but it is never dense, so they follow no
 * `else`. */
static void write_transfer(fy_ptx_writer *self, const access *of, bool writes, const char *values)
{
    const fy_ptx_phrase call = transfer(self, of, writes, values);
    fy_text_format(&self->stretch.before, "OR_REFUSE(%s, %u);\n", call.text, self->stretch.first);
}

static void write_one_cell(fy_ptx_writer *self, const access *of)
{
    fy_text_format(
        &self->stretch.before,
        "uint%u_t *const q%u = (void *)locate_one(c, %s, %u, %u, b%u);\nOR_REFUSE(q%u, %u);\n",
        of->bits, of->variable, of->view.text, of->site, of->size, of->variable, of->variable,
        self->stretch.first);
}

static bool is_kernel_parameter(const fy_ptx_writer *self, const fy_ptx_form *form,
                                const fy_ptx_operand *address)
{
    const unsigned size = form->type.bits / 8U * form->vector;
    return form->space == FY_PTX_PARAM && address->kind == FY_PTX_IMMEDIATE &&
           address->value % size == 0 &&
           fy_range_fits(address->value - FY_PTX_KERNEL_PARAMETERS, size,
                         self->entry->kernel.parameter_bytes);
}

/* Returns the variable: q12 points at the one cell if `is_uniform`,
 * and otherwise p12 at them all. */
static uint32_t write_fetch(fy_ptx_writer *self, uint32_t index, const fy_ptx_operand *address,
                            bool is_uniform)
{
    const fy_ptx_form *form = fy_ptx_instruction_at(self, index)->form;
    fy_text *text = &self->stretch.before;
    if (is_uniform && is_kernel_parameter(self, form, address)) {
        fy_text_format(text, "const uint%u_t *const q%u = (const void *)(c->parameters + %u);\n",
                       form->type.bits, ++self->variable_count,
                       (unsigned)(address->value - FY_PTX_KERNEL_PARAMETERS));
        return self->variable_count;
    }
    const access load = start(self, index, address, false);
    if (is_uniform) {
        write_one_cell(self, &load);
        return load.variable;
    }
    self->stretch.buffer_bytes += FY_PTX_LANES * load.size;
    fy_text_format(text, "LANES_OF(uint%u_t, a%u, %u);\nconst uint%u_t *p%u = a%u;\n", load.bits,
                   load.variable, form->vector, load.bits, load.variable, load.variable);
    open_guard(self, &load);
    if (may_be_dense(self, &load))
        fy_text_format(text, "if (%s) p%u = (const void *)dense_cells(c, %s, b%u, %u);\nelse ",
                       test_of_density(self, &load).text, load.variable, load.view.text,
                       load.variable, load.size);
    write_transfer(self, &load, false, FY_PTX_SAY("a%u", load.variable));
    close_guard(self, &load);
    return load.variable;
}

void fy_ptx_write_load(fy_ptx_writer *self, uint32_t index)
{
    const fy_ptx_instruction *instruction = fy_ptx_instruction_at(self, index);
    const fy_ptx_form *form = instruction->form;
    const fy_ptx_operand *operands = fy_ptx_operands_of(self->plan->function, instruction);
    const fy_ptx_operand *address = &operands[form->vector];
    const fy_ptx_operand guard = fy_ptx_guard_of(instruction);
    if (fy_ptx_is_in_loop(self, address) || fy_ptx_is_in_loop(self, &guard))
        fy_ptx_cut(self, index);
    const bool is_uniform = fy_ptx_shape_of_load(self->plan, instruction).kind == FY_PTX_RAMP;
    const uint32_t variable = write_fetch(self, index, address, is_uniform);
    if (form->flags & FY_PTX_ORDERED)
        fy_text_add(&self->stretch.before, "fy_ptx_count_poll(c->share);\n");
    const size_t loaded = fy_ptx_instance_of(self, (fy_ptx_instance){form, "loaded", false, false});
    for (unsigned i = 0; i < form->vector; i++) {
        const uint32_t result = operands[i].index;
        if (operands[i].kind == FY_PTX_ABSENT)
            continue;
        fy_ptx_assign(
            self, result,
            is_uniform
                ? fy_ptx_from_uniform(self, result,
                                      FY_PTX_SAY("f%zu(q%u[%u], 0, 0, 0)", loaded, variable, i))
                : fy_ptx_from_lanes(self, instruction, result,
                                    FY_PTX_SAY("f%zu(p%u[l * %u + %u], 0, 0, 0)", loaded, variable,
                                               form->vector, i)));
    }
}

void fy_ptx_write_store(fy_ptx_writer *self, uint32_t index)
{
    const fy_ptx_operand *operands =
        fy_ptx_operands_of(self->plan->function, fy_ptx_instruction_at(self, index));
    fy_text *text = &self->stretch.before;
    fy_ptx_cut(self, index);
    const access store = start(self, index, operands, true);
    const fy_ptx_phrase values =
        fy_ptx_as_array(self, operands + 1, store.form->vector, store.bits);
    open_guard(self, &store);
    if (may_be_dense(self, &store))
        fy_text_format(text,
                       "if (c->mask == UINT32_MAX && %s) copy_cells(dense_cells(c, %s, b%u, %u), "
                       "%s, %u);\nelse ",
                       test_of_density(self, &store).text, store.view.text, store.variable,
                       store.size, values.text, FY_PTX_LANES * store.size);
    write_transfer(self, &store, true, values.text);
    close_guard(self, &store);
    fy_ptx_cut(self, index + 1);
}

void fy_ptx_write_update(fy_ptx_writer *self, uint32_t index)
{
    const fy_ptx_instruction *instruction = fy_ptx_instruction_at(self, index);
    const fy_ptx_operand *operands = fy_ptx_operands_of(self->plan->function, instruction);
    const bool returns = operands->written;
    const bool is_read = returns && operands->kind != FY_PTX_ABSENT &&
                         fy_ptx_is_needed(self, operands->index, index + 1);
    fy_text *text = &self->stretch.before;
    fy_ptx_cut(self, index);
    const access update = start(self, index, &operands[returns], true);
    const unsigned bits = FY_MAX(update.bits, 32U);
    const size_t form = fy_ptx_instance_of(self, (fy_ptx_instance){.form = update.form});
    const fy_ptx_phrase values = fy_ptx_as_array(self, update.address + 1, 1, bits);
    const fy_ptx_phrase replacements = update.form->operation == FY_PTX_CAS
                                           ? fy_ptx_as_array(self, update.address + 2, 1, bits)
                                           : values;
    fy_text_format(text, "LANES_OF(uint%u_t, a%u, 1);\n", bits, update.variable);
    open_guard(self, &update);
    if (fy_ptx_is_uniform(&update.shape)) {
        write_one_cell(self, &update);
        fy_text_format(text, "const bool changed = update_one_cell%u(c, &form%zu, q%u", bits, form,
                       update.variable);
    } else {
        const fy_ptx_phrase addresses = fy_ptx_as_array(self, update.address, 1, 64);
        fy_text_add(text, "unsigned char *cells[FY_PTX_LANES];\n");
        fy_text_format(text, "OR_REFUSE(%s(c, %u, cells, %s%s%s), %u);\n",
                       has_view(&update) ? "locate_in_view" : "c->services.locate_each",
                       update.site, addresses.text, has_view(&update) ? ", " : "",
                       has_view(&update) ? update.view.text : "", self->stretch.first);
        fy_text_format(text, "const bool changed = update_cells%u(c, &form%zu, cells", bits, form);
    }
    fy_text_format(text, ", %s, %s, %s);\n", values.text, replacements.text,
                   is_read ? FY_PTX_SAY("a%u", update.variable) : "NULL");
    if (returns)
        fy_text_add(text, "if (!changed) fy_ptx_count_poll(c->share);\n");
    close_guard(self, &update);
    if (is_read)
        fy_ptx_assign(self, operands->index,
                      fy_ptx_from_lanes(self, instruction, operands->index,
                                        FY_PTX_SAY("a%u[l]", update.variable)));
    fy_ptx_cut(self, index + 1);
}
