#include "driver/transfer/move.h"

#include "layout/dtype/convert.h"

int64_t fy_move_src_run(const fy_move *move)
{
    return move->purpose == FY_TO_CAST ? fy_scalar_size(move->src_type) : move->plan.run;
}

void fy_move_pack(const fy_move *move, bool near_is_src, fy_packing *out)
{
    fy_packing_make(out, &move->plan, move->purpose, fy_move_src_run(move), near_is_src);
}

ferry_status fy_move_wait(const fy_move *move, const fy_work *work)
{
    fy_resource *resources[] = {fy_location_resource(&move->dst), fy_location_resource(&move->src)};
    return fy_work_wait_for_turn(work, resources, 2);
}
