/* What each instruction means to the checker, from its name and modifiers. */
#include <string.h>

#include "ptx/check/watch.h"

/* The instructions that may keep a pointer's home, or that move bits without mixing them. */
static const struct rule {
    const char *meaning;
    fy_ptx_spread spread;
    uint8_t data_sources, pointer_sources;
    bool only_copies;
} rules[] = {
    {"copy", FY_PTX_AS_MOVED, 1, 1, true},
    {"resize", FY_PTX_AS_MOVED, 1, 1, true},
    {"selp", FY_PTX_AS_MOVED, 2, 1 | 2, true},
    {"prmt", FY_PTX_AS_MOVED, 2, 0, true},
    {"bfi", FY_PTX_AS_MOVED, 2, 0, true},
    {"bfe", FY_PTX_AS_MOVED, 1, 0, false},
    {"bit_and", FY_PTX_AS_MOVED, 2, 0, false},
    {"bit_or", FY_PTX_AS_MOVED, 2, 0, false},
    {"bit_not", FY_PTX_AS_MOVED, 1, 0, false},
    {"brev", FY_PTX_AS_MOVED, 1, 0, false},
    {"shl", FY_PTX_AS_MOVED, 1, 0, false},
    {"shr", FY_PTX_AS_MOVED, 1, 0, false},
    {"funnel_left", FY_PTX_AS_MOVED, 2, 0, false},
    {"funnel_right", FY_PTX_AS_MOVED, 2, 0, false},
    {"bit_xor", FY_PTX_IN_PLACE, 2, 0, false},
    {"lop3", FY_PTX_IN_PLACE, 3, 0, false},
    {"to_generic", FY_PTX_TO_ALL_BITS, 0, 1, false},
    {"from_generic", FY_PTX_TO_ALL_BITS, 0, 1, false},
    {"add_wrapping", FY_PTX_TO_ALL_BITS, 0, 1 | 2, false},
    {"sub_wrapping", FY_PTX_TO_ALL_BITS, 0, 1, false},
    {"mad_lo", FY_PTX_TO_ALL_BITS, 0, 4, false},
    {"mad_wide", FY_PTX_TO_ALL_BITS, 0, 4, false},
};

static bool is_named(const fy_ptx_form *form, const char *name)
{
    return strcmp(form->row->name, name) == 0;
}

static bool has_modifier(const fy_ptx_form *form, const char *dotted)
{
    const size_t length = strlen(dotted);
    for (const char *at = form->mnemonic; (at = strstr(at, dotted)); at++)
        if (at[length] == '.' || at[length] == '\0')
            return true;
    return false;
}

static fy_ptx_site_facts classify_computation(const fy_ptx_form *form,
                                              const fy_ptx_operand *operands, uint32_t count)
{
    fy_ptx_site_facts facts = {.action = FY_PTX_COMPUTES, .subtracts = is_named(form, "sub")};
    for (const struct rule *rule = rules; rule < rules + FY_COUNT(rules); rule++) {
        if (!form->row->meaning || strcmp(rule->meaning, form->row->meaning) != 0)
            continue;
        facts.spread = (uint8_t)rule->spread;
        facts.data_sources = rule->data_sources;
        facts.pointer_sources = rule->pointer_sources;
        facts.only_copies = rule->only_copies;
    }
    /* A field is cleared before its value is put in, unless that is a constant of all ones. */
    facts.masks =
        form->type.kind == FY_PTX_BITS &&
        (is_named(form, "and") || (is_named(form, "or") && operands[2].kind == FY_PTX_IMMEDIATE));
    const char *letters = form->row->operands;
    if (form->type.parts == 2 && !letters[strspn(letters, "da")])
        facts.spread = FY_PTX_BY_HALVES;
    if (form->row->role == FY_PTX_MOVES_PARTS && (count > 2 || operands->parts > 1)) {
        facts.spread = FY_PTX_IN_PARTS;
        facts.pointer_sources = 0;
    }
    return facts;
}

static fy_ptx_site_facts classify_access(const fy_ptx_entry_point *entry,
                                         const fy_ptx_function *function,
                                         const fy_ptx_instruction *instruction)
{
    const fy_ptx_form *form = instruction->form;
    const fy_ptx_role role = form->row->role;
    const bool strong = form->flags & FY_PTX_ORDERED || role == FY_PTX_UPDATES;
    fy_ptx_site_facts facts = {
        .action = FY_PTX_ACCESSES,
        .use_kind = (uint8_t)((strong ? FY_PTX_STRONG_READ : 0) + (role != FY_PTX_LOADS)),
        .narrow = has_modifier(form, ".cta"),
        .swaps = form->operation == FY_PTX_CAS,
        .releases = has_modifier(form, ".release") || has_modifier(form, ".acq_rel"),
        .acquires = strong && role != FY_PTX_STORES && !is_named(form, "red"),
    };
    if (facts.use_kind == FY_PTX_PLAIN_READ && fy_ptx_window(form->space) != FY_PTX_LOCAL_WINDOW &&
        form->space != FY_PTX_PARAM) {
        facts.swaps = fy_ptx_leads_to_a_swap(entry, function, instruction);
        fy_ptx_find_conditions(function, instruction, &facts);
    }
    return facts;
}

static fy_ptx_site_facts classify_barrier_object(const fy_ptx_form *form)
{
    const bool waits = strstr(form->mnemonic, "_wait");
    const bool arrives = strstr(form->mnemonic, ".arrive");
    if (has_modifier(form, ".pending_count"))
        return (fy_ptx_site_facts){.action = FY_PTX_DECIDES};
    return (fy_ptx_site_facts){.action = FY_PTX_ACCESSES,
                               .use_kind = waits     ? FY_PTX_STRONG_READ
                                           : arrives ? FY_PTX_STRONG_WRITE
                                                     : FY_PTX_PLAIN_WRITE,
                               .narrow = true,
                               .releases = arrives,
                               .acquires = waits,
                               .is_barrier_object = true};
}

static fy_ptx_action action_of(const fy_ptx_form *form)
{
    if (form->row->role == FY_PTX_HINTS || has_modifier(form, ".proxy"))
        return FY_PTX_IGNORED;
    if (is_named(form, "membar") || is_named(form, "fence"))
        return FY_PTX_FENCES;
    if (is_named(form, "cp"))
        return FY_PTX_COPIES;
    if (is_named(form, "$malloc") || is_named(form, "$free"))
        return FY_PTX_USES_HEAP;
    if (form->row->operands[0] == '*')
        return FY_PTX_CALLS;
    const bool gathers =
        form->row->role == FY_PTX_GATHERS_LANES ||
        (form->row->resume && !is_named(form, "bar") && !is_named(form, "barrier"));
    return gathers ? FY_PTX_GATHERS : FY_PTX_DECIDES;
}

fy_ptx_site_facts fy_ptx_classify(const fy_ptx_entry_point *entry, const fy_ptx_function *function,
                                  const fy_ptx_instruction *instruction)
{
    const fy_ptx_form *form = instruction->form;
    const fy_ptx_role role = form->row->role;
    if (!form->row->execute || role == FY_PTX_MOVES_PARTS || is_named(form, "lop3"))
        return classify_computation(form, fy_ptx_operands_of(function, instruction),
                                    instruction->operand_count);
    if (role == FY_PTX_LOADS || role == FY_PTX_STORES || role == FY_PTX_UPDATES)
        return classify_access(entry, function, instruction);
    if (strstr(form->mnemonic, "mbarrier"))
        return classify_barrier_object(form);
    return (fy_ptx_site_facts){.action = (uint8_t)action_of(form),
                               .narrow = has_modifier(form, ".cta")};
}
