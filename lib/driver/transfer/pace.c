#include "driver/transfer/pace.h"

#include "base/arithmetic.h"
#include "driver/transfer/ring.h"

static int64_t clamp(int64_t value, size_t least, size_t most)
{
    return FY_MAX((int64_t)least, FY_MIN(value, (int64_t)most));
}

fy_pace fy_choose_pace(const fy_packing *packing)
{
    const int64_t size = packing->size;
    int64_t offset;
    fy_pace pace = {.depth = 4, .queues = 2, .enough_lanes = 5};
    pace.piece =
        fy_packing_stretch(packing, clamp(size / 64 / 4096 * 4096, 64 * FY_KIB, 256 * FY_KIB));
    pace.slots = (int)(FY_RING_BYTES / pace.piece);
    pace.batch = (int)FY_MAX(1, clamp(size / 8, 256 * FY_KIB, 2 * FY_MIB) / pace.piece);
    pace.lanes = (int)clamp(size / pace.piece, 1, 13);
    pace.bypass_cache = size >= (int64_t)(4 * FY_MIB);
    pace.zero_copy = size <= (int64_t)(256 * FY_KIB);
    (void)offset;
    return pace;
}
