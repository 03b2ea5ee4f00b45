// Threads that cooperate: shared memory, barriers, atomics and warp collectives.
#include <cooperative_groups.h>

#define KERNEL extern "C" __global__ void

namespace cg = cooperative_groups;

static __device__ unsigned thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

KERNEL dynamic_shared_sum(float *out, const float *in)
{
    extern __shared__ float partial[];
    partial[threadIdx.x] = in[thread_index()];
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        out[blockIdx.x] = partial[0];
}

KERNEL bitonic_sort(unsigned *out, const unsigned *in)
{
    __shared__ unsigned keys[128];
    const unsigned me = threadIdx.x;
    keys[me] = in[thread_index()];
    for (unsigned run = 2; run <= blockDim.x; run *= 2)
        for (unsigned gap = run / 2; gap > 0; gap /= 2) {
            __syncthreads();
            const unsigned other = me ^ gap, mine = keys[me], theirs = keys[other];
            __syncthreads();
            keys[me] = (me < other) == ((me & run) == 0) ? min(mine, theirs) : max(mine, theirs);
        }
    out[thread_index()] = keys[me];
}

// Lanes of one warp contend for the lock, so the holder has to run while the others spin.
KERNEL spin_lock(unsigned *out, const unsigned *in)
{
    volatile unsigned *totals = out + 1;
    const unsigned value = in[thread_index()];
    while (atomicCAS(out, 0, 1) != 0) {
    }
    __threadfence();
    totals[value % 7] = totals[value % 7] + value;
    __threadfence();
    atomicExch(out, 0);
}

// Each block waits for the running total of the one that started before it.
KERNEL chained_blocks(unsigned *out, const unsigned *in)
{
    __shared__ unsigned ticket, sum;
    if (threadIdx.x == 0) {
        ticket = atomicAdd(out, 1);
        sum = 0;
    }
    __syncthreads();
    atomicAdd(&sum, in[ticket * blockDim.x + threadIdx.x] % 1000 + 1);
    __syncthreads();
    if (threadIdx.x == 0) {
        volatile unsigned *totals = out + 1;
        while (ticket > 0 && totals[ticket - 1] == 0)
            __nanosleep(20);
        totals[ticket] = sum + (ticket > 0 ? totals[ticket - 1] : 0);
    }
}

// Warps hand a token backwards through shared memory, with no barrier between them.
KERNEL warp_relay(unsigned *out, const unsigned *in)
{
    __shared__ volatile unsigned turn, token;
    const unsigned warp = threadIdx.x / 32;
    if (threadIdx.x == 0) {
        turn = blockDim.x / 32 - 1;
        token = 1;
    }
    __syncthreads();
    if (threadIdx.x % 32 == 0) {
        while (turn != warp) {
        }
        out[thread_index() / 32] = token = token * 31 + in[thread_index()];
        __threadfence_block();
        turn = warp - 1;
    }
}

KERNEL compare_and_swap_maximum(double *out, const double *in)
{
    auto *cell = reinterpret_cast<unsigned long long *>(out + threadIdx.x % 8);
    const double value = in[thread_index()];
    unsigned long long seen = *cell, assumed;
    do {
        assumed = seen;
        seen = atomicCAS(cell, assumed,
                         __double_as_longlong(fmax(value, __longlong_as_double(assumed))));
    } while (seen != assumed);
}

KERNEL barrier_votes(unsigned *out, const unsigned *in)
{
    unsigned value = in[thread_index()], rounds = 0;
    while (__syncthreads_or(value > 1000)) {
        value /= 3;
        rounds += __syncthreads_count(value & 1) + 1000 * __syncthreads_and(value < 100000);
    }
    out[thread_index()] = rounds + value;
}

// A whole warp and part of another are gone before the barriers.
KERNEL early_return(unsigned *out, const unsigned *in)
{
    __shared__ unsigned values[75];
    if (threadIdx.x >= 75)
        return;
    values[threadIdx.x] = in[thread_index()];
    __syncthreads();
    const unsigned mirrored = values[74 - threadIdx.x];
    out[thread_index()] = mirrored + __syncthreads_count(mirrored & 1);
}

KERNEL named_barriers(unsigned *out, const unsigned *in)
{
    __shared__ unsigned mailbox[64];
    const unsigned slot = threadIdx.x % 64;
    unsigned digest = 0;
    for (unsigned round = 0; round < 4; round++) {
        if (threadIdx.x < 64) {
            mailbox[slot] = in[thread_index()] >> round;
            asm volatile("bar.arrive 1, 128;\nbar.sync 2, 128;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 128;" ::: "memory");
            digest = digest * 33 + mailbox[63 - slot];
            asm volatile("bar.arrive 2, 128;" ::: "memory");
        }
    }
    out[thread_index()] = digest;
}

KERNEL divergent_shuffles(unsigned *out, const unsigned *in)
{
    const unsigned value = in[thread_index()], odd = __ballot_sync(~0U, value & 1);
    unsigned result;
    if (value & 1)
        result = __shfl_sync(odd, value, __ffs(odd) - 1) + __popc(__match_any_sync(odd, value & 6));
    else
        result = __shfl_sync(~odd, value, 31 - __clz(~odd)) + __any_sync(~odd, value % 22 == 0);
    __syncwarp();
    out[thread_index()] = result ^ __shfl_xor_sync(~0U, result, 3, 8) >> 1;
}

KERNEL tiled_groups(unsigned *out, const unsigned *in)
{
    const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    unsigned sum = in[thread_index()];
    for (unsigned gap = 1; gap < tile.size(); gap *= 2) {
        const unsigned before = tile.shfl_up(sum, gap);
        sum += tile.thread_rank() >= gap ? before : 0;
    }
    out[thread_index()] = sum + tile.ballot(sum & 1) + tile.meta_group_rank();
}

KERNEL grid_sync(unsigned *out, const unsigned *in)
{
    const cg::grid_group grid = cg::this_grid();
    const unsigned me = grid.thread_rank();
    out[me] = in[me];
    for (unsigned round = 1; round <= 3; round++) {
        grid.sync();
        const unsigned distant = out[(me + 131 * round) % grid.size()];
        grid.sync();
        out[me] = out[me] * 3 + distant;
    }
}

// The last warp of each block, and part of the one before, never reach the grid's barrier.
KERNEL grid_sync_after_return(unsigned *out, const unsigned *in)
{
    if (threadIdx.x >= 80)
        return;
    const unsigned me = blockIdx.x * 80 + threadIdx.x, count = gridDim.x * 80;
    out[me] = in[me] / 3;
    cg::this_grid().sync();
    out[count + me] = out[count - 1 - me];
}

// Tiles of two warps meet in shared memory that the driver reserves.
KERNEL wide_tiles(unsigned *out, const unsigned *in)
{
    const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    const unsigned value = in[thread_index()];
    out[thread_index()] = tile.shfl(value, 45) + tile.any(value % 64 == 0);
}

// The compiler moves the unlikely branch to the end, yet the lanes meet again after it.
KERNEL reconvergence(unsigned *out, const unsigned *in)
{
    const unsigned value = in[thread_index()];
    if (__builtin_expect(value % 8 == 0, 0))
        atomicAdd(out + 512 + value / 8 % 4, __popc(__activemask()));
    out[thread_index()] = __activemask();
}
