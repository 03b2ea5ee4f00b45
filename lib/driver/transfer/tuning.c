/* The figures come from sweeps on a 16-core Xeon with PCIe 5. */
#include "driver/transfer/tuning.h"

#include "base/arithmetic.h"
#include "base/pages.h"
#include "base/workers.h"
#include "driver/transfer/ring.h"
#include "layout/loops/vector.h"

enum {
    KIB = 1 << 10,
    MIB = 1 << 20,
    STAGED_UPLOAD_BYTES = 160 * KIB,  /* below this no number of threads beats the driver */
    PAIRED_DOWNLOAD_BYTES = 16 * MIB, /* from this on, two threads always do */
    CACHED_BYTES_A_LANE = 2 * MIB,
    MANY_LANES = 8,     /* enough that the bus, and not the cores, sets the speed */
    SHARING_LANES = 12, /* the same, if they pack into the shared cache */
    SHARING_LEAD = 2 * MIB
};

static int64_t clamp(int64_t value, int least, int most)
{
    return FY_MAX(least, FY_MIN(value, most));
}

/*
 * Slots that stay in the shared cache spare main memory two of an upload's three passes, and the
 * bus runs a fifth faster. But a core fills them at half the speed, so it takes more lanes.
 */
static bool packs_into_shared_cache(const fy_packing *packing)
{
    int64_t offset;
    return packing->near_is_src && packing->size >= 8 * (int64_t)MIB &&
           fy_packing_is_dense(packing, FY_NEAR, &offset) && fy_can_demote();
}

/* Each lane takes a moment to join and to leave, and dense packing needs fewer to fill the bus. */
static int choose_lanes(const fy_packing *packing)
{
    const int64_t size = packing->size;
    if (size <= 64 * (int64_t)KIB)
        return 1;
    int64_t offset;
    int useful = 16;
    if (fy_packing_is_dense(packing, FY_NEAR, &offset)) {
        if (!packing->near_is_src &&
            (size <= FY_TRAY_BYTES || (size <= FY_WAKING_BYTES && !fy_workers_in_demand())))
            return 1;
        if (size <= 32 * (int64_t)MIB && !packs_into_shared_cache(packing))
            useful = 12;
        useful = (int)clamp(size / KIB / 40, 1, useful);
    }
    int available = fy_workers_available();
    return FY_MIN(useful, available);
}

/*
 * The bus is slow to read or write a line that sits in a core's own cache. So an upload packs with
 * stores that bypass it, and a download pushes each slot out after reading it, if it has cores to
 * spare for that.
 */
static fy_caching choose_caching(const fy_packing *packing, int lanes)
{
    if (lanes >= SHARING_LANES && packs_into_shared_cache(packing))
        return FY_INTO_SHARED_CACHE;
    if (packing->near_is_src)
        return FY_BYPASS_CACHE;
    if (lanes < MANY_LANES)
        return packing->size <= MIB ? FY_THROUGH_CACHE : FY_BYPASS_CACHE;
    return FY_BYPASS_AND_DEMOTE;
}

fy_tuning fy_choose_tuning(const fy_packing *packing)
{
    const int64_t size = packing->size;
    fy_tuning tuning = {.lanes = choose_lanes(packing), .zero_copy = size <= 2 * (int64_t)MIB};
    tuning.caching = choose_caching(packing, tuning.lanes);

    /* Small pieces start the bus early and end the work evenly. A caller with few helpers packs
     * too, and wants large ones, between which it calls the driver. */
    int64_t piece = tuning.lanes < FY_ENOUGH_LANES
                        ? clamp(size / 4 / tuning.lanes, 64 * KIB, 512 * KIB)
                        : clamp(size / 256, 32 * KIB, 256 * KIB);
    tuning.suits_tray = !packing->near_is_src && tuning.lanes == 1 && size <= FY_TRAY_BYTES;
    tuning.piece =
        size <= piece || tuning.suits_tray ? size : fy_packing_stretch(packing, piece & -4096);
    tuning.slots = (int)FY_MIN(FY_RING_BYTES / tuning.piece, FY_MAX_SLOTS);
    tuning.lead = tuning.lanes + (int)(SHARING_LEAD / tuning.piece);

    /* A core reads main memory at half the speed at which it copies from the shared cache, where
     * the bus leaves what it has just written. So few lanes keep a download's slots few. */
    bool stays_cached = !packing->near_is_src && tuning.lanes < FY_ENOUGH_LANES;
    if (stays_cached)
        tuning.slots = (int)clamp(FY_MAX(tuning.lanes, 2) * CACHED_BYTES_A_LANE / tuning.piece, 2,
                                  tuning.slots);

    /* An upload sends what is ready, so its batches grow by themselves. A download's are all full,
     * and nothing is unpacked before the first has landed. */
    int64_t batch =
        packing->near_is_src ? size : FY_MAX(size / 16, FY_MIN(size / 4, 256 * (int64_t)KIB));
    batch = clamp(batch, 128 * KIB, size < 128 * (int64_t)MIB ? 2 * MIB : 4 * MIB);
    tuning.batch =
        (int)clamp(batch / tuning.piece, 1, stays_cached ? tuning.slots / 4 : tuning.slots);

    /* With two, one batch's kernel runs beside the next one's copy. */
    int64_t offset;
    tuning.queues = tuning.zero_copy || fy_packing_is_dense(packing, FY_FAR, &offset) ? 1 : 2;
    return tuning;
}

/*
 * One thread packs an upload no faster than the driver does, and unpacks a download faster only
 * while that fits its cache. A second thread is sure to help only in a longer transfer. A
 * destination whose pages do not exist yet is staged, since that faults them in together.
 */
bool fy_driver_is_as_quick(bool upload, char *host, size_t size)
{
    if (size <= FY_WAKING_BYTES)
        return upload && (size < STAGED_UPLOAD_BYTES || !fy_workers_in_demand() ||
                          fy_workers_available() <= 2);
    int lanes = fy_workers_available();
    if (upload)
        return lanes == 1;
    return (lanes == 1 || (lanes == 2 && size < PAIRED_DOWNLOAD_BYTES)) &&
           !fy_page_is_absent(host + size / 2);
}
