/*
 * The order in which the paths of a warp take their turns. Lanes that have parted meet again only
 * if the ones behind go first, and the text does not say who is behind: compilers move rare blocks
 * to the end. So instructions are ranked along the flow of control, with a loop's body before its
 * exits.
 *
 * Tarjan's search sorts the strongly connected components. Each is a loop, and is sorted in turn
 * with the edges to its head left out.
 */
#include "ptx/parse/parser.h"

/* Deeper loops keep the order of the search, which bounds the time. */
enum {
    MAX_LOOP_DEPTH = 16
};

#define NOWHERE UINT32_MAX

typedef struct node {
    uint32_t visit; /* 0 before the search reaches it; NOWHERE once it is placed */
    uint32_t lowest;
    uint32_t parent;
    uint32_t below; /* on the stack of nodes that await their places */
    uint32_t edge;  /* the next one to follow */
    uint32_t loop_size;
} node;

typedef struct sorter {
    fy_ptx_function *function;
    node *nodes;
    uint32_t *order;
    uint32_t stack;
    uint32_t visits;
    uint32_t unplaced_end; /* places are filled from the end */
} sorter;

bool fy_ptx_falls_through(const fy_ptx_instruction *instruction)
{
    fy_ptx_role role = instruction->form->row->role;
    return instruction->guard || (role != FY_PTX_BRANCHES && role != FY_PTX_SWITCHES &&
                                  role != FY_PTX_TRAPS && role != FY_PTX_LEAVES);
}

const fy_ptx_operand *fy_ptx_jumps_of(const fy_ptx_function *function, uint32_t index,
                                      uint32_t *count)
{
    const fy_ptx_instruction *instruction = &function->code.items[index];
    const fy_ptx_operand *operands = fy_ptx_operands_of(function, instruction);
    fy_ptx_role role = instruction->form->row->role;
    *count = role == FY_PTX_SWITCHES ? operands[1].index : role == FY_PTX_BRANCHES;
    return role == FY_PTX_SWITCHES ? &function->operands.items[operands[1].value] : operands;
}

/* Jumps come first, so that they are placed after the code that they skip. */
static uint32_t next_successor(const sorter *self, uint32_t index)
{
    uint32_t count;
    const fy_ptx_operand *jumps = fy_ptx_jumps_of(self->function, index, &count);
    uint32_t edge = self->nodes[index].edge++;
    if (edge < count)
        return (uint32_t)jumps[edge].value;
    return edge == count && fy_ptx_falls_through(&self->function->code.items[index]) ? index + 1
                                                                                     : NOWHERE;
}

static uint32_t enter(sorter *self, uint32_t index, uint32_t parent)
{
    self->visits++;
    self->nodes[index] = (node){self->visits, self->visits, parent, self->stack, 0, 0};
    self->stack = index;
    return index;
}

static uint32_t leave(sorter *self, uint32_t index)
{
    node *left = &self->nodes[index];
    if (left->lowest < left->visit)
        self->nodes[left->parent].lowest = FY_MIN(self->nodes[left->parent].lowest, left->lowest);
    else
        while (left->visit != NOWHERE) {
            self->order[--self->unplaced_end] = self->stack;
            self->nodes[self->stack].visit = NOWHERE;
            self->stack = self->nodes[self->stack].below;
            left->loop_size++;
        }
    return left->parent;
}

/* Places the unvisited nodes that `head` reaches before `end`, and returns the place of `head`. */
static uint32_t search(sorter *self, uint32_t head, uint32_t end)
{
    self->unplaced_end = end;
    self->visits = 0;
    for (uint32_t at = enter(self, head, NOWHERE); at != NOWHERE;) {
        uint32_t next = next_successor(self, at);
        if (next == NOWHERE)
            at = leave(self, at);
        else if (!self->nodes[next].visit)
            at = enter(self, next, at);
        else if (next != head)
            self->nodes[at].lowest = FY_MIN(self->nodes[at].lowest, self->nodes[next].visit);
    }
    return self->unplaced_end;
}

static uint32_t sort(sorter *self, uint32_t head, uint32_t end, unsigned depth)
{
    uint32_t start = search(self, head, end);
    for (uint32_t place = start + 1; place < end && depth < MAX_LOOP_DEPTH;) {
        uint32_t first = self->order[place];
        uint32_t size = self->nodes[first].loop_size;
        if (size > 1) {
            for (uint32_t i = place; i < place + size; i++)
                self->nodes[self->order[i]].visit = 0;
            sort(self, first, place + size, depth + 1);
        }
        place += size;
    }
    return start;
}

ferry_status fy_ptx_rank_code(fy_ptx_function *function)
{
    uint32_t count = (uint32_t)function->code.count;
    uint64_t edges = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t jumps;
        fy_ptx_jumps_of(function, i, &jumps);
        edges += jumps;
        function->code.items[i].rank = i;
    }
    /* Many jumps through one long table would take quadratic time;
     * the text's order is correct too. */
    if (!edges || edges > 4 * function->operands.count)
        return FERRY_OK;

    FY_AUTO_FREE node *nodes = fy_calloc(count, sizeof *nodes);
    FY_AUTO_FREE uint32_t *order = fy_calloc(count, sizeof *order);
    if (!nodes || !order)
        return FERRY_MEMORY_ERROR;
    sorter self = {.function = function, .nodes = nodes, .order = order};
    for (uint32_t place = sort(&self, 0, count, 0); place < count; place++)
        function->code.items[order[place]].rank = place;
    return FERRY_OK;
}
