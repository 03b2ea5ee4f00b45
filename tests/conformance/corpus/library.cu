// CUB and libcu++, whose inline PTX is written by hand and so differs from the compiler's.
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/atomic>

extern "C" __global__ void cub_radix_sort(unsigned *out, const unsigned *in)
{
    const unsigned me = 2 * (blockIdx.x * blockDim.x + threadIdx.x);
    unsigned keys[] = {in[me], in[me + 1]};
    cub::BlockRadixSort<unsigned, 128, 2>().Sort(keys);
    out[me] = keys[0];
    out[me + 1] = keys[1];
}

extern "C" __global__ void cub_scan_and_reduce(double *out, const double *in)
{
    const unsigned me = blockIdx.x * blockDim.x + threadIdx.x;
    cub::BlockScan<double, 128>().ExclusiveSum(in[me], out[me]);
    const float total = cub::BlockReduce<float, 128>().Sum(float(in[me]), 100);
    if (threadIdx.x == 0)
        out[me] = total;
}

extern "C" __global__ void scoped_atomics(unsigned *out, const unsigned *in)
{
    const unsigned value = in[blockIdx.x * blockDim.x + threadIdx.x];
    cuda::atomic_ref<unsigned, cuda::thread_scope_device> sum(out[0]), product(out[1]);
    sum.fetch_add(value, cuda::memory_order_acq_rel);
    unsigned seen = product.load(cuda::memory_order_acquire);
    while (value % 16 == 0 &&
           !product.compare_exchange_weak(seen, seen * (value | 1) + (value | 1) - 1)) {
    }
    cuda::atomic_ref<unsigned, cuda::thread_scope_system>(out[2 + value % 2]).fetch_max(value);
}
