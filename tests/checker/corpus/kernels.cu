/* Kernels that have a fault when `bad` is not 0, and are correct when it is. See cases.txt. */
#include <cooperative_groups.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda_pipeline.h>

#define KERNEL(name) \
    extern "C" __global__ void name(int bad, long gap, int *x, int *state, int *fresh, int *out)
#define FULL 0xffffffffu
#define T threadIdx.x
#define I (blockIdx.x * blockDim.x + threadIdx.x)

__device__ void sum_in_last_block(int *x, int *state, int *out, int fence)
{
    __shared__ bool is_last;
    if (T == 0) {
        state[1 + blockIdx.x] = x[I];
        if (fence == 1)
            __threadfence_block();
        if (fence == 2)
            __threadfence();
        is_last = atomicInc((unsigned *)state, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last && T < gridDim.x)
        atomicAdd(out, state[1 + T]);
    if (is_last && T == 0)
        state[0] = 0;
}

KERNEL(last_block_without_fence)
{
    sum_in_last_block(x, state, out, bad ? 0 : 2);
}

KERNEL(last_block_with_block_fence)
{
    sum_in_last_block(x, state, out, bad ? 1 : 2);
}

KERNEL(flag_set_before_data)
{
    volatile int *flag = state;
    if (T == 32) {
        if (!bad)
            state[1] = 7;
        __threadfence();
        *flag = 1;
        if (bad)
            state[1] = 7;
    } else if (T == 0) {
        while (!*flag)
            continue;
        __threadfence();
        out[0] = state[1];
    }
}

KERNEL(relaxed_flag)
{
    cuda::atomic_ref<int, cuda::thread_scope_device> flag(*state);
    if (I == 0) {
        state[1] = 7;
        flag.store(1, bad ? cuda::memory_order_relaxed : cuda::memory_order_release);
    } else if (T == 0) {
        while (!flag.load(cuda::memory_order_acquire))
            continue;
        out[blockIdx.x] = state[1];
    }
}

KERNEL(block_atomic_across_blocks)
{
    if (bad)
        atomicAdd_block(out, x[I]);
    else
        atomicAdd(out, x[I]);
}

KERNEL(two_locks_for_one_sum)
{
    int *lock = &state[bad ? blockIdx.x % 2 : 0];
    if (T == 0) {
        while (atomicCAS(lock, 0, 1))
            continue;
        __threadfence();
        out[0] += 1;
        __threadfence();
        atomicExch(lock, 0);
    }
}

KERNEL(warp_sync_for_a_block)
{
    __shared__ int tile[64];
    tile[T] = x[T];
    __syncwarp();
    out[T] = tile[T ^ (bad ? 32 : 16)];
}

KERNEL(tile_sync_too_narrow)
{
    namespace cg = cooperative_groups;
    __shared__ int tile[32];
    tile[T] = x[T];
    cg::tiled_partition<8>(cg::this_thread_block()).sync();
    out[T] = tile[T ^ (bad ? 8 : 4)];
}

KERNEL(shuffle_as_barrier)
{
    __shared__ int tile[32];
    tile[T] = x[T];
    int first = __shfl_sync(FULL, x[T], 0);
    if (!bad)
        __syncwarp();
    out[T] = first + tile[31 - T];
}

KERNEL(wrong_named_barrier)
{
    __shared__ int tile[128];
    tile[T] = x[T];
    asm volatile("bar.sync %0, 64;" ::"r"(1 + T / 64) : "memory");
    out[T] = tile[T ^ (bad ? 64 : 32)];
}

KERNEL(written_after_arriving)
{
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> gate;
    __shared__ int tile[64];
    if (T == 0)
        init(&gate, blockDim.x);
    __syncthreads();
    for (int round = 0; round < x[3]; round++) {
        if (!bad)
            tile[T] = x[T] + round;
        auto token = gate.arrive();
        if (bad)
            tile[T] = x[T] + round;
        gate.wait(std::move(token));
        out[T] += tile[63 - T];
        gate.arrive_and_wait();
    }
}

KERNEL(async_copy_without_barrier)
{
    __shared__ int tile[64];
    __pipeline_memcpy_async(&tile[T], &x[T], sizeof(int));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    if (!bad)
        __syncthreads();
    out[T] = tile[63 - T];
}

KERNEL(bytes_written_as_words)
{
    if (bad)
        out[T / 4] |= 1 << T % 4 * 8;
    else
        ((char *)out)[T] = 1;
}

KERNEL(vectors_overlap)
{
    if (T < 32)
        ((int4 *)out)[T] = make_int4(1, 2, 3, T);
    else
        out[bad ? 127 : 96 + T] = -1;
}

KERNEL(winner_not_agreed)
{
    __shared__ int winner;
    if (x[T] % 8 == 0)
        winner = bad ? T : 1;
    __syncthreads();
    out[T] = winner;
}

__device__ int tickets;

KERNEL(ticket_not_atomic)
{
    if (T == 0)
        out[(bad ? tickets++ : atomicAdd(&tickets, 1)) % 4] = 1;
}

KERNEL(local_sums_not_cleared)
{
    int sums[8];
    for (int j = 0; j < (bad ? 4 : 8); j++)
        sums[j] = 0;
    for (int j = 0; j < 16; j++)
        sums[x[j] & 7] += 1;
    out[T] = sums[T & 7];
}

struct record {
    char tag;
    int count;
    short kind;
};

KERNEL(field_never_set)
{
    __shared__ record records[32];
    records[T].tag = 1;
    records[T].kind = 2;
    if (!bad)
        records[T].count = T;
    __syncthreads();
    memcpy(&state[3 * T], &records[31 - T], sizeof(record));
    out[T] = 3 * records[31 - T].count;
}

KERNEL(partial_tile_summed)
{
    __shared__ float part[64];
    if (T < 50 || !bad)
        part[T] = T < 50 ? x[T] : 0;
    for (int step = 32; step; step /= 2) {
        __syncthreads();
        if (T < step)
            part[T] += part[T + step];
    }
    if (T == 0)
        out[0] = part[0];
}

KERNEL(unwritten_tile_copied_out)
{
    __shared__ int tile[64];
    if (T < 32 || !bad)
        tile[T] = x[T];
    __syncthreads();
    out[T] = tile[63 - T];
}

KERNEL(unwritten_index)
{
    if (!bad)
        fresh[T] = T;
    out[T] = x[fresh[T] & 255];
}

__device__ __noinline__ void find_even(int value, int *found, bool always)
{
    if (value % 2 == 0 || always)
        *found = value;
}

KERNEL(result_not_always_set)
{
    int found[2];
    find_even(x[T], &found[x[1] & 1], !bad);
    out[T] = found[x[3] & 1] + 1;
}

KERNEL(index_before_shared_array)
{
    __shared__ int left[32], right[32];
    left[T] = right[T] = x[T];
    __syncthreads();
    int before = (int)T - 1;
    out[T] = left[31 - T] + (bad || before >= 0 ? right[before] : 0);
}

KERNEL(static_into_dynamic_shared)
{
    __shared__ int fixed[32];
    extern __shared__ int rest[];
    rest[T] = fixed[T] = x[T];
    __syncthreads();
    out[T] = rest[31 - T] + fixed[bad ? T + 1 : 31 - T];
}

__device__ __noinline__ void put(int *row, long index, int value)
{
    row[index] = value;
}

KERNEL(callee_into_other_argument)
{
    put(x, T + gap * bad, T);
}

KERNEL(ballot_outside_mask)
{
    out[T] = __ballot_sync(bad ? 0xffff : FULL, x[T] & 1);
}

KERNEL(shuffle_from_ended_lane)
{
    if (T >= 20)
        return;
    int next = __shfl_down_sync(FULL, x[T], 1);
    out[T] = bad || T < 19 ? next : 0;
}
