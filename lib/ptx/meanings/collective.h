/* Shuffles and votes. */
#ifndef FY_PTX_MEANINGS_COLLECTIVE_H
#define FY_PTX_MEANINGS_COLLECTIVE_H

#include "ptx/meanings/numbers.h"

/* The last lane of the lane's segment, or for a shuffle up its first. */
static inline int segment_bound(int lane, uint64_t control)
{
    int segment = control >> 8 & 31;
    return (lane & segment) | (int)(control & 31 & ~segment);
}

static inline uint32_t if_at_most(int source, int bound)
{
    return (uint32_t)(source <= bound ? source : -1);
}

/* The lane that lane `a` reads, given the instruction's `b` and `c`; UINT32_MAX if that is outside
 * its segment. */
FY_PTX_MEANING(shuffle_up, (int)a - (int)(b & 31) >= segment_bound((int)a, c)
                               ? (uint32_t)(a - (b & 31))
                               : UINT32_MAX)
FY_PTX_MEANING(shuffle_down, if_at_most((int)a + (int)(b & 31), segment_bound((int)a, c)))
FY_PTX_MEANING(shuffle_butterfly, if_at_most((int)a ^ (int)(b & 31), segment_bound((int)a, c)))
FY_PTX_MEANING(shuffle_indexed,
               if_at_most((int)((a & c >> 8) | (b & 31 & ~(c >> 8))), segment_bound((int)a, c)))

/* `b` is the lanes that vote together, and `a` those of them that said yes. */
FY_PTX_MEANING(vote_all, a == b)
FY_PTX_MEANING(vote_any, a != 0)
FY_PTX_MEANING(vote_uniform, a == b || a == 0)
FY_PTX_MEANING(vote_ballot, a)

#endif
