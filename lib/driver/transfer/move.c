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
