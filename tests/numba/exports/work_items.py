"""Kernels for Numba's former ROC target."""

from numba import int32, roc


@roc.jit(device=True)
def opposite(dim):
    return roc.get_local_size(dim) - 1 - roc.get_local_id(dim)


@roc.jit("void(int64[:, :, :])")
def positions(out):
    item = roc.get_global_id(1) * roc.get_global_size(0) + roc.get_global_id(0)
    for dim in range(out.shape[1]):
        out[item, dim, 0] = roc.get_global_id(dim)
        out[item, dim, 1] = roc.get_local_id(dim)
        out[item, dim, 2] = roc.get_group_id(dim)
        out[item, dim, 3] = roc.get_global_size(dim)
        out[item, dim, 4] = roc.get_local_size(dim)
        out[item, dim, 5] = roc.get_num_groups(dim)


@roc.jit("void(int32[:], int32[:])")
def reverse_groups(values, total):
    tile = roc.shared.array(shape=64, dtype=int32)
    i = roc.get_global_id(0)
    tile[roc.get_local_id(0)] = values[i]
    roc.barrier(roc.CLK_LOCAL_MEM_FENCE)
    values[i] = tile[opposite(0)]
    roc.mem_fence(roc.CLK_GLOBAL_MEM_FENCE)
    roc.barrier()
    roc.atomic.add(total, 0, values[i])
