/* Shuffles, votes, matches and reductions within a warp. Each lane offers its value and waits for
 * the lanes that it names, which may come from another place in the code; then all get their
 * results. */
#include "ptx/meanings/collective.h"
#include "ptx/check/check.h"
#include "ptx/instructions/rows.h"
#include "ptx/meanings/formats.h"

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
    if (warp->block->watch && warp->released)
        fy_ptx_watch_collective(warp);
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

static void shuffle(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                    uint32_t mask)
{
    const fy_ptx_operand inputs[] = {fy_ptx_lane_number, operands[3], operands[4]};
    fy_ptx_lanes sources;
    fy_ptx_apply(warp, form, form->row->compute, sources, inputs, FY_COUNT(inputs), mask);
    uint64_t *result = fy_ptx_written(warp, &operands[0]);
    uint64_t *in_range = fy_ptx_written(warp, &operands[1]);
    FY_PTX_EACH_LANE (lane, mask) {
        uint64_t read = sources[lane] < FY_PTX_LANES ? sources[lane] : lane;
        result[lane] = warp->released >> read & 1 ? warp->offered[read] : 0;
        in_range[lane] = sources[lane] < FY_PTX_LANES;
    }
}

static void vote(fy_ptx_warp *warp, const fy_ptx_form *form, const fy_ptx_operand *operands,
                 uint32_t mask)
{
    const uint32_t votes = fy_ptx_ballot(warp->offered);
    fy_ptx_lanes yes;
    fy_ptx_lanes partners;
    const uint64_t *const sources[] = {yes, partners, yes, yes};
    FY_PTX_EACH_LANE (lane, mask) {
        partners[lane] = warp->partners[lane];
        yes[lane] = votes & partners[lane];
        form->row->compute(form, fy_ptx_written(warp, operands), sources, lane, lane + 1);
    }
}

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

#define SHUFFLE(name) \
    FY_PTX_MEANS(name), .execute = offer, .resume = shuffle, .role = FY_PTX_SHUFFLES
#define VOTE(name) FY_PTX_MEANS(name), .execute = offer, .resume = vote, .role = FY_PTX_VOTES

const fy_ptx_row fy_ptx_collective_rows[] = {
    {"shfl", "sync up b32", "d|auuu", SHUFFLE(shuffle_up)},
    {"shfl", "sync down b32", "d|auuu", SHUFFLE(shuffle_down)},
    {"shfl", "sync bfly b32", "d|auuu", SHUFFLE(shuffle_butterfly)},
    {"shfl", "sync idx b32", "d|auuu", SHUFFLE(shuffle_indexed)},
    {"vote", "sync all pred", "qpu", VOTE(vote_all)},
    {"vote", "sync any pred", "qpu", VOTE(vote_any)},
    {"vote", "sync uni pred", "qpu", VOTE(vote_uniform)},
    {"vote", "sync ballot b32", "dpu", VOTE(vote_ballot)},
    {"shfl", "up b32", "d|auu", SHUFFLE(shuffle_up)},
    {"shfl", "down b32", "d|auu", SHUFFLE(shuffle_down)},
    {"shfl", "bfly b32", "d|auu", SHUFFLE(shuffle_butterfly)},
    {"shfl", "idx b32", "d|auu", SHUFFLE(shuffle_indexed)},
    {"vote", "all pred", "qp", VOTE(vote_all)},
    {"vote", "any pred", "qp", VOTE(vote_any)},
    {"vote", "uni pred", "qp", VOTE(vote_uniform)},
    {"vote", "ballot b32", "dp", VOTE(vote_ballot)},
    {"match", "any sync b32|b64", "rau", .execute = offer, .resume = match_any},
    {"match", "all sync b32|b64", "r|au", .execute = offer, .resume = match_all},
    {"redux", "sync add|min|max u32|s32", "dau", .execute = offer, .resume = reduce},
    {"redux", "sync and|or|xor b32", "dau", .execute = offer, .resume = reduce},
    {"elect", "sync", "r|u", .execute = offer, .resume = elect},
    {"bar", "warp sync", "u", .execute = offer, .role = FY_PTX_GATHERS_LANES},
    {"activemask", "b32", "d", .execute = active_mask, .role = FY_PTX_TELLS_LANES},
    {0},
};
