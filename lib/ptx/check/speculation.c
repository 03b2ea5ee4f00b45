/*
 * Loads that the compiler has moved out of a branch. `if (t == 0) total += s[0]` becomes a load and
 * an addition in all threads, and a selp that throws the sum away in all but one. Only the lanes
 * that keep the value have read it in the source, so only they can race.
 *
 * The code after a load is searched once for the conditions that all uses of its value depend on.
 * They are evaluated each time that the load runs. In an unrolled loop one selp may serve the loads
 * of several turns, so the search goes on past branches, in the order of the text.
 */
#include <string.h>

#include "ptx/check/watch.h"

enum {
    REACH = 1024,    /* instructions after the load */
    MAX_DEPTH = 5,   /* of the computation of a predicate */
    MAX_FOUND = 32,  /* a set of conditions has a bit for each */
    MAX_DERIVED = 32 /* registers; compilers move only short computations */
};

/* A register whose value depends on the load's, in the lanes where all of `conditions` hold. */
typedef struct derived {
    uint32_t index;
    uint32_t conditions;
} derived;

/* Instructions are given by their distance from the load. */
typedef struct search {
    const fy_ptx_function *function;
    const fy_ptx_instruction *load;
    bool has_branched;
    bool has_passed_effects; /* such as a store or a barrier */
    fy_ptx_condition found[MAX_FOUND];
    unsigned found_count;
    derived derived[MAX_DERIVED];
    unsigned derived_count;
    uint32_t common; /* the conditions of all uses so far */
} search;

static bool means(const fy_ptx_instruction *instruction, const char *meaning)
{
    const char *own = instruction->form->row->meaning;
    return own && strcmp(own, meaning) == 0;
}

static bool is_pure(const fy_ptx_instruction *instruction)
{
    const fy_ptx_row *row = instruction->form->row;
    return !instruction->guard && (!row->execute || row->role == FY_PTX_MOVES_PARTS);
}

static bool branches(const fy_ptx_instruction *instruction)
{
    const fy_ptx_role role = instruction->form->row->role;
    return role == FY_PTX_BRANCHES || role == FY_PTX_SWITCHES || role == FY_PTX_LEAVES;
}

static bool reads(const fy_ptx_operand *operand, uint32_t index)
{
    return !operand->written && fy_ptx_has_shadow(operand) && operand->index == index;
}

/* The last instruction from the load up to `end` that writes the operand's register, or NULL. */
static const fy_ptx_instruction *find_writer(const fy_ptx_function *function,
                                             const fy_ptx_instruction *load,
                                             const fy_ptx_instruction *end,
                                             const fy_ptx_operand *operand)
{
    while (fy_ptx_has_shadow(operand) && end > load) {
        const fy_ptx_operand *operands = fy_ptx_operands_of(function, --end);
        for (uint32_t i = 0; i < end->operand_count; i++)
            if (operands[i].written && operands[i].index == operand->index)
                return end;
    }
    return NULL;
}

static const fy_ptx_operand *predicate_of(const fy_ptx_function *function,
                                          const fy_ptx_instruction *load,
                                          const fy_ptx_condition *condition)
{
    return &fy_ptx_operands_of(function, load + condition->distance)[condition->operand];
}

/* The condition's bit, or 0 if there is no room for it. */
static uint32_t intern(search *self, fy_ptx_condition condition, const fy_ptx_instruction *writer)
{
    const fy_ptx_operand *predicate = predicate_of(self->function, self->load, &condition);
    for (unsigned i = 0; i < self->found_count; i++) {
        const fy_ptx_condition *known = &self->found[i];
        const fy_ptx_operand *other = predicate_of(self->function, self->load, known);
        if (other->index == predicate->index && known->holds == condition.holds &&
            find_writer(self->function, self->load, self->load + known->distance, other) == writer)
            return 1U << i;
    }
    if (self->found_count == MAX_FOUND)
        return 0;
    self->found[self->found_count] = condition;
    return 1U << self->found_count++;
}

/* The set of a condition and those that follow from it: if `a && b` holds, so do a and b. */
static uint32_t with_consequences(search *self, fy_ptx_condition condition, unsigned depth)
{
    const fy_ptx_operand *predicate = predicate_of(self->function, self->load, &condition);
    if (predicate->kind != FY_PTX_REGISTER)
        return 0;
    const fy_ptx_instruction *writer =
        find_writer(self->function, self->load, self->load + condition.distance, predicate);
    uint32_t set = intern(self, condition, writer);
    if (!writer || !is_pure(writer) || depth == MAX_DEPTH)
        return set;
    const bool negates = means(writer, "bit_not");
    if (negates || means(writer, condition.holds ? "bit_and" : "bit_or"))
        for (uint8_t i = 1; i < writer->operand_count; i++)
            set |= with_consequences(self,
                                     (fy_ptx_condition){.distance = (uint16_t)(writer - self->load),
                                                        .operand = i,
                                                        .holds = condition.holds != negates},
                                     depth + 1);
    return set;
}

/* The conditions on which a pure instruction's result depends on one of its sources. */
static uint32_t conditions_of_source(search *self, uint16_t distance, uint32_t source)
{
    const fy_ptx_instruction *instruction = self->load + distance;
    fy_ptx_condition condition = {.distance = distance};
    if (means(instruction, "selp") && source < 3) {
        condition.operand = 3;
        condition.holds = source == 1;
        condition.is_presumed_false = !self->has_passed_effects;
    } else if (instruction->form->type.kind == FY_PTX_PREDICATE &&
               (means(instruction, "bit_and") || means(instruction, "bit_or"))) {
        condition.operand = (uint8_t)(3 - source);
        condition.holds = means(instruction, "bit_and");
    } else {
        return 0;
    }
    return with_consequences(self, condition, 0);
}

static derived *find_derived(search *self, uint32_t index)
{
    for (unsigned i = 0; i < self->derived_count; i++)
        if (self->derived[i].index == index)
            return &self->derived[i];
    return NULL;
}

static void derive(search *self, derived value)
{
    if (self->derived_count < MAX_DERIVED)
        self->derived[self->derived_count++] = value;
    else
        self->common &= value.conditions;
}

static void follow(search *self, uint16_t distance)
{
    const fy_ptx_instruction *instruction = self->load + distance;
    const fy_ptx_operand *operands = fy_ptx_operands_of(self->function, instruction);
    const bool pure = is_pure(instruction);
    const derived *guard = instruction->guard ? find_derived(self, instruction->guard) : NULL;
    uint32_t conditions = guard ? guard->conditions : UINT32_MAX;
    bool depends = false;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const derived *source = find_derived(self, operands[i].index);
        if (!source || !reads(&operands[i], source->index))
            continue;
        conditions &= source->conditions | (pure ? conditions_of_source(self, distance, i) : 0);
        depends = true;
    }
    if (!pure)
        self->common &= conditions;
    self->has_passed_effects |= !pure && instruction->form->row->role != FY_PTX_LOADS;
    for (uint32_t i = 0; i < instruction->operand_count && !instruction->guard; i++) {
        if (!operands[i].written || operands[i].kind != FY_PTX_REGISTER)
            continue;
        derived *old = find_derived(self, operands[i].index);
        const uint32_t own = pure && depends ? conditions : UINT32_MAX;
        /* After a branch, a lane may skip this instruction and keep the register's old value. */
        if (old && self->has_branched)
            old->conditions &= own;
        else if (old)
            *old = self->derived[--self->derived_count];
        if (pure && depends && !(old && self->has_branched))
            derive(self, (derived){operands[i].index, conditions});
    }
    self->has_branched |= branches(instruction);
}

/* Whether the value may be read in a way that has not been followed: outside the instructions
 * before `end`, or in the next turn of a loop. */
static bool is_read_elsewhere(const search *self, uint32_t index, const fy_ptx_instruction *end)
{
    const fy_ptx_function *function = self->function;
    const fy_ptx_operand value = {.kind = FY_PTX_REGISTER, .index = index};
    for (size_t i = 0; i < function->result_count; i++)
        if (fy_ptx_has_shadow(&function->signature.items[i]) &&
            function->signature.items[i].index == index)
            return true;
    for (size_t i = 0; i < function->code.count; i++) {
        const fy_ptx_instruction *other = &function->code.items[i];
        bool is_read = other->guard && other->guard == index;
        for (uint32_t j = 0; j < other->operand_count; j++)
            is_read |= reads(&fy_ptx_operands_of(function, other)[j], index);
        if (is_read && (other >= end || !find_writer(function, self->load, other, &value)))
            return true;
    }
    return false;
}

void fy_ptx_find_conditions(const fy_ptx_function *function, const fy_ptx_instruction *load,
                            fy_ptx_site_facts *facts)
{
    search self = {.function = function, .load = load, .common = UINT32_MAX};
    for (const fy_ptx_operand *result = fy_ptx_operands_of(function, load); result->written;
         result++)
        if (result->kind == FY_PTX_REGISTER)
            derive(&self, (derived){.index = result->index});
    const size_t left = function->code.count - (size_t)(load - function->code.items);
    uint16_t end = 1;
    while (end < FY_MIN(left, REACH) && self.common)
        follow(&self, end++);
    for (unsigned i = 0; self.found_count && i < self.derived_count; i++)
        if (self.common & ~self.derived[i].conditions &&
            is_read_elsewhere(&self, self.derived[i].index, load + end))
            self.common &= self.derived[i].conditions;
    /* A value that nothing uses has all the bits still, and its load is an ordinary one. */
    if (self.common == UINT32_MAX)
        return;
    for (unsigned i = 0; i < self.found_count; i++)
        if (self.common >> i & 1 && facts->condition_count < FY_PTX_MAX_CONDITIONS)
            facts->conditions[facts->condition_count++] = self.found[i];
}

/* What an operand of an instruction after the running load will hold, or NULL if that takes more
 * than a short computation from the registers. */
static const uint64_t *foresee(const fy_ptx_warp *warp, const fy_ptx_instruction *reader,
                               const fy_ptx_operand *operand, uint64_t *scratch, unsigned depth)
{
    const fy_ptx_function *function = warp->frame->function;
    const fy_ptx_instruction *writer = find_writer(function, warp->instruction, reader, operand);
    if (!writer)
        return fy_ptx_read(warp, operand, scratch);
    const fy_ptx_row *row = writer->form->row;
    const fy_ptx_operand *operands = fy_ptx_operands_of(function, writer);
    if (!is_pure(writer) || depth == MAX_DEPTH || operand->kind != FY_PTX_REGISTER ||
        operands->index != operand->index || (row->execute && writer->operand_count > 2))
        return NULL;
    static const fy_ptx_lanes zeros;
    fy_ptx_lanes inputs[4];
    const uint64_t *sources[4] = {zeros, zeros, zeros, zeros};
    const unsigned results = row->compute_second ? 2 : 1;
    for (unsigned i = 0; i < 4 && results + i < writer->operand_count; i++) {
        sources[i] = foresee(warp, writer, &operands[results + i], inputs[i], depth + 1);
        if (!sources[i])
            return NULL;
    }
    row->compute(writer->form, scratch, sources, 0, FY_PTX_LANES);
    return scratch;
}

uint32_t fy_ptx_lanes_that_keep(const fy_ptx_warp *warp, const fy_ptx_site_facts *facts)
{
    uint32_t lanes = UINT32_MAX;
    for (unsigned i = 0; i < facts->condition_count; i++) {
        const fy_ptx_condition *condition = &facts->conditions[i];
        fy_ptx_lanes scratch;
        const uint64_t *predicate =
            foresee(warp, warp->instruction + condition->distance,
                    predicate_of(warp->frame->function, warp->instruction, condition), scratch, 0);
        if (predicate)
            lanes &= condition->holds ? fy_ptx_ballot(predicate) : ~fy_ptx_ballot(predicate);
        else if (condition->is_presumed_false)
            return 0;
    }
    return lanes;
}
