/* Moves that the host makes alone. */
#include "driver/transfer/move.h"

#include <string.h>

#include "layout/loops/loops.h"

static void run_loop(const fy_move *move, char *dst, const char *src, const fy_plan *plan)
{
    if (move->purpose == FY_TO_CAST)
        fy_loop_convert(dst, move->dst_type, src, move->src_type, plan);
    else
        fy_loop_copy(dst, src, plan);
}

static ferry_status move_through_temporary(const fy_move *move)
{
    fy_packing packing;
    fy_move_pack(move, true, &packing);
    FERRY_AUTO ferry_memory *temporary = NULL;
    FERRY_TRY(fy_memory_allocate_pageable((size_t)packing.size, &temporary));

    fy_plan plan;
    fy_packing_plan(&packing, FY_NEAR, 0, packing.size, &plan);
    fy_loop_copy(fy_memory_host(temporary), move->src.host, &plan);
    fy_packing_plan(&packing, FY_FAR, 0, packing.size, &plan);
    run_loop(move, move->dst.host, fy_memory_host(temporary), &plan);
    return FERRY_OK;
}

ferry_status fy_move_on_host(const fy_move *move, bool overlaps)
{
    const fy_plan *plan = &move->plan;
    if (!overlaps)
        run_loop(move, move->dst.host, move->src.host, plan);
    else if (plan->rank == 0 && move->purpose == FY_TO_COPY)
        memmove(move->dst.host + plan->dst_offset, move->src.host + plan->src_offset,
                (size_t)plan->run);
    else
        return move_through_temporary(move);
    return FERRY_OK;
}
