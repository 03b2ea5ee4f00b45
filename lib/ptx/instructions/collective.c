/* Shuffles, votes, matches and reductions within a warp. Each lane offers its value and waits for
 * the lanes that it names, which may come from another place in the code; then all get their
 * results. */
#include "ptx/instructions/lanewise.h"

static bool is_collecting(const fy_ptx_path *path)
{
    return path->lanes && path->state == FY_PTX_COLLECTING;
}

/* The waiting lanes whose partners have all come with the same mask, or have ended. */
static uint32_t find_complete(fy_ptx_warp *warp, uint32_t waiting)
{
    uint32_t complete = 0;
    while (waiting) {
        uint32_t members = warp->members[fy_ptx_first_lane(waiting)];
        uint32_t group = 0;
        FY_PTX_EACH_LANE (lane, waiting)
            group |= (uint32_t)(warp->members[lane] == members) << lane;
        waiting &= ~group;
        if (members & warp->live & ~group)
            continue;
        complete |= group;
        FY_PTX_EACH_LANE (lane, group)
            warp->partners[lane] = group & members;
    }
    return complete;
}

void fy_ptx_settle_collectives(fy_ptx_warp *warp)
{
    uint32_t waiting = 0;
    for (unsigned i = 0; i < warp->path_count; i++)
        waiting |= is_collecting(&warp->paths[i]) ? warp->paths[i].lanes : 0;
    warp->released = find_complete(warp, waiting);
    for (fy_ptx_path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (is_collecting(path) && path->lanes & warp->released)
            fy_ptx_resume(warp, fy_ptx_split(warp, path, path->lanes & warp->released));
}

/* The value is the first operand that is read, and the mask of lanes the last. The forms without
 * .sync, which targets before sm_70 have, take the lanes that are there. */
static void offer(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                  uint32_t mask)
{
    fy_ptx_lanes scratch[2];
    const uint64_t *values =
        fy_ptx_read(warp, &operands[strspn(form->row->operands, "drq|")], scratch[0]);
    const uint64_t *members =
        fy_ptx_read(warp, &operands[warp->instruction->operand_count - 1], scratch[1]);
    bool has_mask = strstr(form->row->modifiers, "sync");
    FY_PTX_EACH_LANE (lane, mask) {
        warp->offered[lane] = values[lane];
        warp->members[lane] = has_mask ? (uint32_t)members[lane] : mask;
    }
    fy_ptx_split(warp, warp->path, mask)->state = FY_PTX_COLLECTING;
    fy_ptx_settle_collectives(warp);
}

typedef enum shuffle_mode {
    UP,
    DOWN,
    BUTTERFLY,
    INDEXED
} shuffle_mode;

/* The lane to read from, or -1 if that is outside the lane's segment. */
static inline int source_lane(shuffle_mode mode, int lane, int offset, int control)
{
    int segment = control >> 8 & 31;
    int bound = (lane & segment) | (control & 31 & ~segment);
    int source = (lane & segment) | (offset & ~segment);
    if (mode == UP)
        return lane - offset >= bound ? lane - offset : -1;
    if (mode != INDEXED)
        source = mode == DOWN ? lane + offset : lane ^ offset;
    return source <= bound ? source : -1;
}

static inline void shuffle(fy_ptx_warp *warp, shuffle_mode mode, const fy_ptx_operand *operands,
                           uint32_t mask)
{
    fy_ptx_lanes scratch[2];
    const uint64_t *offsets = fy_ptx_read(warp, &operands[3], scratch[0]);
    const uint64_t *controls = fy_ptx_read(warp, &operands[4], scratch[1]);
    uint64_t *result = fy_ptx_written(warp, &operands[0]);
    uint64_t *in_range = fy_ptx_written(warp, &operands[1]);
    FY_PTX_EACH_LANE (lane, mask) {
        int source =
            source_lane(mode, (int)lane, (int)(offsets[lane] & 31), (int)(controls[lane] & 0x1FFF));
        unsigned read = source < 0 ? lane : (unsigned)source;
        result[lane] = warp->released >> read & 1 ? warp->offered[read] : 0;
        in_range[lane] = source >= 0;
    }
}

#define SHUFFLE(name, mode)                                                                      \
    static void name(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands, \
                     uint32_t mask)                                                              \
    {                                                                                            \
        (void)form;                                                                              \
        shuffle(warp, mode, operands, mask);                                                     \
    }

SHUFFLE(shuffle_up, UP)
SHUFFLE(shuffle_down, DOWN)
SHUFFLE(shuffle_butterfly, BUTTERFLY)
SHUFFLE(shuffle_indexed, INDEXED)

/* An expression in the lane's `partners`, and those of them that said `yes`. */
#define VOTE(name, expression)                                                                   \
    static void name(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands, \
                     uint32_t mask)                                                              \
    {                                                                                            \
        (void)form;                                                                              \
        uint32_t votes = fy_ptx_ballot(warp->offered);                                           \
        FY_PTX_EACH_LANE (lane, mask) {                                                          \
            uint32_t partners = warp->partners[lane];                                            \
            uint32_t yes = votes & partners;                                                     \
            fy_ptx_written(warp, operands)[lane] = (expression);                                 \
        }                                                                                        \
    }

VOTE(vote_all, yes == partners)
VOTE(vote_any, yes != 0)
VOTE(vote_uniform, yes == partners || yes == 0)
VOTE(vote_ballot, yes)

static uint32_t matching(const fy_ptx_warp *warp, const fy_ptx_form *form, unsigned lane)
{
    uint32_t same = 0;
    FY_PTX_EACH_LANE (other, warp->partners[lane])
        same |= (uint32_t) !((warp->offered[other] ^ warp->offered[lane]) & form->type.mask)
                << other;
    return same;
}

static void match_any(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                      uint32_t mask)
{
    FY_PTX_EACH_LANE (lane, mask)
        fy_ptx_written(warp, operands)[lane] = matching(warp, form, lane);
}

static void match_all(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                      uint32_t mask)
{
    FY_PTX_EACH_LANE (lane, mask) {
        bool all = matching(warp, form, lane) == warp->partners[lane];
        fy_ptx_written(warp, &operands[0])[lane] = all ? warp->partners[lane] : 0;
        fy_ptx_written(warp, &operands[1])[lane] = all;
    }
}

static void reduce(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                   uint32_t mask)
{
    uint32_t reduced = 0;
    uint64_t total = 0;
    FY_PTX_EACH_LANE (lane, mask) {
        uint32_t partners = warp->partners[lane];
        if (partners && partners != reduced) {
            total = warp->offered[fy_ptx_first_lane(partners)];
            FY_PTX_EACH_LANE (other, partners & (partners - 1))
                total = fy_ptx_combine(form, total, warp->offered[other]);
            reduced = partners;
        }
        fy_ptx_written(warp, operands)[lane] = total;
    }
}

static void elect(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                  uint32_t mask)
{
    (void)form;
    FY_PTX_EACH_LANE (lane, mask) {
        unsigned leader = fy_ptx_first_lane(warp->partners[lane] | 1U << lane);
        fy_ptx_written(warp, &operands[0])[lane] = leader;
        fy_ptx_written(warp, &operands[1])[lane] = leader == lane;
    }
}

static void active_mask(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                        uint32_t mask)
{
    (void)form;
    fy_ptx_broadcast(fy_ptx_written(warp, operands), mask, mask);
}

const fy_ptx_row fy_ptx_collective_rows[] = {
    {"shfl", "sync up b32", "d|auuu", .execute = offer, .resume = shuffle_up},
    {"shfl", "sync down b32", "d|auuu", .execute = offer, .resume = shuffle_down},
    {"shfl", "sync bfly b32", "d|auuu", .execute = offer, .resume = shuffle_butterfly},
    {"shfl", "sync idx b32", "d|auuu", .execute = offer, .resume = shuffle_indexed},
    {"vote", "sync all pred", "qpu", .execute = offer, .resume = vote_all},
    {"vote", "sync any pred", "qpu", .execute = offer, .resume = vote_any},
    {"vote", "sync uni pred", "qpu", .execute = offer, .resume = vote_uniform},
    {"vote", "sync ballot b32", "dpu", .execute = offer, .resume = vote_ballot},
    {"shfl", "up b32", "d|auu", .execute = offer, .resume = shuffle_up},
    {"shfl", "down b32", "d|auu", .execute = offer, .resume = shuffle_down},
    {"shfl", "bfly b32", "d|auu", .execute = offer, .resume = shuffle_butterfly},
    {"shfl", "idx b32", "d|auu", .execute = offer, .resume = shuffle_indexed},
    {"vote", "all pred", "qp", .execute = offer, .resume = vote_all},
    {"vote", "any pred", "qp", .execute = offer, .resume = vote_any},
    {"vote", "uni pred", "qp", .execute = offer, .resume = vote_uniform},
    {"vote", "ballot b32", "dp", .execute = offer, .resume = vote_ballot},
    {"match", "any sync b32|b64", "rau", .execute = offer, .resume = match_any},
    {"match", "all sync b32|b64", "r|au", .execute = offer, .resume = match_all},
    {"redux", "sync add|min|max u32|s32", "dau", .execute = offer, .resume = reduce},
    {"redux", "sync and|or|xor b32", "dau", .execute = offer, .resume = reduce},
    {"elect", "sync", "r|u", .execute = offer, .resume = elect},
    {"bar", "warp sync", "u", .execute = offer},
    {"activemask", "b32", "d", .execute = active_mask},
    {0},
};
