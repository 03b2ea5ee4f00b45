// Half precision and bfloat16 through the toolkit's headers, which are mostly inline PTX.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

extern "C" __global__ void half_arithmetic(__half2 *out, const float *in)
{
    const unsigned me = blockIdx.x * blockDim.x + threadIdx.x;
    const __half2 a = __floats2half2_rn(in[me], in[me ^ 1]), b = __lowhigh2highlow(a);
    const __half2 blend = __hfma2(a, b, __hmul2_rn(__hgt2(a, b), __habs2(a)));
    const __half whole = __int2half_rd(__half2int_rn(__low2half(a)) * 1001);
    out[2 * me] = __hmax2(blend, __shfl_down_sync(~0U, __hneg2(a), 1));
    out[2 * me + 1] = __halves2half2(whole, hfloor(__high2half(blend)));
}

extern "C" __global__ void bfloat_arithmetic(__nv_bfloat162 *out, const float *in)
{
    const unsigned me = blockIdx.x * blockDim.x + threadIdx.x;
    const __nv_bfloat162 a = __floats2bfloat162_rn(in[me], in[me ^ 1]);
    const __nv_bfloat162 b = __bfloat162bfloat162(__float2bfloat16_rz(in[me ^ 2]));
    out[2 * me] = __hfma2_relu(a, b, __hsub2_rn(a, b));
    out[2 * me + 1] =
        __hlt(__low2bfloat16(a), __high2bfloat16(b)) ? __hmin2(a, b) : __hmul2_rn(a, a);
}

// Sums of small whole numbers are exact, so their order does not matter.
extern "C" __global__ void half_atomics(__half *out, const unsigned *in)
{
    const unsigned value = in[blockIdx.x * blockDim.x + threadIdx.x];
    atomicAdd(out + value % 16, __uint2half_rn(value >> 30));
}
