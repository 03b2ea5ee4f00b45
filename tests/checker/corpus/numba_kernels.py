"""Kernels that have a fault when `bad` is not 0, and are correct when it is. See cases.txt."""

from numba import cuda, float32, int32

FULL = 0xFFFFFFFF
kernel = cuda.jit("void(int32, int64, int32[::1], int32[::1], int32[::1], int32[::1])")
debug_kernel = cuda.jit(
    "void(int32, int64, int32[::1], int32[::1], int32[::1], int32[::1])", debug=True, opt=False
)


@kernel
def reverse_without_barrier(bad, gap, x, state, fresh, out):
    tile = cuda.shared.array(64, int32)
    t = cuda.threadIdx.x
    tile[t] = x[t]
    if not bad:
        cuda.syncthreads()
    out[t] = tile[63 - t]


@kernel
def tile_reused_early(bad, gap, x, state, fresh, out):
    tile = cuda.shared.array((8, 8), int32)
    u, v = cuda.threadIdx.x % 8, cuda.threadIdx.x // 8
    total = 0
    for _ in range(x[2]):
        tile[v, u] = 1  # the same values each time, so the result is right in any order
        cuda.syncthreads()
        for j in range(8):
            total += tile[j, u]
        if not bad:
            cuda.syncthreads()
    out[cuda.threadIdx.x] = total


@kernel
def tree_sum_without_barrier(bad, gap, x, state, fresh, out):
    part = cuda.shared.array(128, int32)
    t = cuda.threadIdx.x
    part[t] = x[t]
    cuda.syncthreads()
    step = 64
    while step > 0:
        if t < step:
            part[t] += part[t + step]
        if not bad:
            cuda.syncthreads()
        step //= 2
    if t == 0:
        out[0] = part[0]


@kernel
def warp_sum_without_sync(bad, gap, x, state, fresh, out):
    part = cuda.shared.array(32, int32)
    t = cuda.threadIdx.x
    part[t] = x[t]
    cuda.syncthreads()
    step = 16
    while step > 0:
        if t < step:
            part[t] += part[t + step]
        if not bad:
            cuda.syncwarp(FULL)
        step //= 2
    if t == 0:
        out[0] = part[0]


@kernel
def scan_in_place(bad, gap, x, state, fresh, out):
    sums = cuda.shared.array(64, int32)
    t = cuda.threadIdx.x
    sums[t] = x[t]
    step = 1
    while step < 64:
        cuda.syncthreads()
        before = sums[t - step] if t >= step else 0
        if not bad:
            cuda.syncthreads()
        sums[t] += before
        step *= 2
    out[t] = sums[t]


@kernel
def shared_counter_not_atomic(bad, gap, x, state, fresh, out):
    count = cuda.shared.array(1, int32)
    count[0] = 0
    cuda.syncthreads()
    if bad:
        count[0] += 1
    else:
        cuda.atomic.add(count, 0, 1)
    cuda.syncthreads()
    out[0] = count[0]


@kernel
def bins_cleared_without_barrier(bad, gap, x, state, fresh, out):
    bins = cuda.shared.array(4, int32)
    t = cuda.threadIdx.x
    if t < 4:
        bins[t] = 0
    if not bad:
        cuda.syncthreads()
    cuda.atomic.add(bins, x[t] & 3, 1)
    cuda.syncthreads()
    out[t] = bins[t & 3]


@kernel
def maximum_read_early(bad, gap, x, state, fresh, out):
    best = cuda.shared.array(1, float32)
    t = cuda.threadIdx.x
    if t == 0:
        best[0] = 0
    cuda.syncthreads()
    cuda.atomic.max(best, 0, float32(x[t]))
    if not bad:
        cuda.syncthreads()
    out[t] = best[0]


@kernel
def histogram_not_atomic(bad, gap, x, state, fresh, out):
    i = cuda.grid(1)
    if bad:
        out[x[i] & 3] += 1
    else:
        cuda.atomic.add(out, x[i] & 3, 1)


@kernel
def stencil_in_place(bad, gap, x, state, fresh, out):
    i = cuda.grid(1)
    if 0 < i < x.size - 1:
        mean = (x[i - 1] + x[i + 1]) // 2  # x[i] already
        if bad:
            x[i] = mean
        out[i] = mean


@kernel
def block_index_forgotten(bad, gap, x, state, fresh, out):
    i = cuda.grid(1)
    out[cuda.threadIdx.x if bad else i] = x[i]


@kernel
def barrier_across_blocks(bad, gap, x, state, fresh, out):
    i = cuda.grid(1)
    state[i] = x[i]
    cuda.syncthreads()
    out[i] = state[i ^ (64 if bad else 32)]


@kernel
def total_cleared_in_kernel(bad, gap, x, state, fresh, out):
    i = cuda.grid(1)
    if bad and i == 0:
        out[0] = 0
    cuda.atomic.add(out, 0, x[i])


@kernel
def lock_without_fence(bad, gap, x, state, fresh, out):
    while cuda.atomic.compare_and_swap(state, 0, 1) != 0:
        pass
    cuda.threadfence()
    out[0] += 1
    if not bad:
        cuda.threadfence()
    cuda.atomic.exch(state, 0, 0)


@kernel
def grid_sync_missing(bad, gap, x, state, fresh, out):
    i = cuda.grid(1)
    state[i] = x[i]
    if not bad:
        cuda.cg.this_grid().sync()
    out[i] = state[255 - i]


@cuda.jit(device=True)
def swap(values, i, j):
    values[i], values[j] = values[j], values[i]


@kernel
def pairs_swapped_twice(bad, gap, x, state, fresh, out):
    t = cuda.threadIdx.x
    if bad or t < 32:
        swap(x, t, 63 - t)


@kernel
def counted_into_device_array(bad, gap, x, state, fresh, out):
    t = cuda.threadIdx.x
    if t < 4 and not bad:
        fresh[t] = 0
    cuda.syncthreads()
    cuda.atomic.add(fresh, x[t] & 3, 1)
    cuda.syncthreads()
    out[t] = fresh[t & 3]


@kernel
def halo_not_loaded(bad, gap, x, state, fresh, out):
    tile = cuda.shared.array(33, int32)
    t = cuda.threadIdx.x
    tile[t] = x[t]
    if t == 0 and not bad:
        tile[32] = x[32]
    cuda.syncthreads()
    out[t] = tile[t] + tile[t + 1]


@kernel
def added_to_device_array(bad, gap, x, state, fresh, out):
    i = cuda.grid(1)
    if not bad:
        fresh[i] = 0
    fresh[i] += x[i]


@kernel
def shared_bins_not_cleared(bad, gap, x, state, fresh, out):
    bins = cuda.shared.array(4, int32)
    t = cuda.threadIdx.x
    if not bad:
        bins[t & 3] = 0
    cuda.syncthreads()
    cuda.atomic.add(bins, x[t] & 3, 1)
    cuda.syncthreads()
    out[t] = bins[t & 3]


@debug_kernel
def debug_branch_on_unwritten(bad, gap, x, state, fresh, out):
    t = cuda.threadIdx.x
    if not bad:
        fresh[t] = t
    if fresh[t] > 3:
        out[t] = 1


@kernel
def halo_past_shared_array(bad, gap, x, state, fresh, out):
    first = cuda.shared.array(32, int32)
    second = cuda.shared.array(32, int32)
    t = cuda.threadIdx.x
    second[t] = 100
    cuda.syncthreads()
    first[t + bad] = x[t]
    cuda.syncthreads()
    out[t] = first[t | 1] + second[t]


@kernel
def index_into_other_argument(bad, gap, x, state, fresh, out):
    t = cuda.threadIdx.x
    x[t + gap * bad] = t


@debug_kernel
def debug_index_into_other_argument(bad, gap, x, state, fresh, out):
    t = cuda.threadIdx.x
    state[t] = x[t + gap * bad]


@kernel
def last_block_not_guarded(bad, gap, x, state, fresh, out):
    i = cuda.grid(1)
    if bad or i < out.size:
        out[i] = i


@kernel
def dynamic_shared_too_small(bad, gap, x, state, fresh, out):
    tile = cuda.shared.array(0, int32)
    t = cuda.threadIdx.x
    tile[t * (1 + bad)] = x[t]
    cuda.syncthreads()
    out[t] = tile[0]


@kernel
def lane_outside_mask(bad, gap, x, state, fresh, out):
    t = cuda.threadIdx.x
    out[t] = cuda.shfl_sync(0xFFFF if bad else FULL, x[t], 0)


@kernel
def sum_of_half_a_warp(bad, gap, x, state, fresh, out):
    t = cuda.threadIdx.x
    if t < 16:
        total = x[t]
        step = 16 if bad else 8
        while step > 0:
            total = int32(total + cuda.shfl_down_sync(0xFFFF, total, step))
            step //= 2
        if t == 0:
            out[0] = total
