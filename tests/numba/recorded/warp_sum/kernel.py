from numba import cuda


@cuda.jit
def warp_sum(x, total):
    v = x[cuda.grid(1)]
    step = 16
    while step:
        v += cuda.shfl_down_sync(0xFFFFFFFF, v, step)
        step //= 2
    if cuda.laneid == 0:
        cuda.atomic.add(total, 0, v)
