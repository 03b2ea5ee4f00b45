// Products and sums that the compiler leaves apart, and that the assembler may fuse.
#include <cuda_fp16.h>

template <typename Real> static __device__ void combine(Real *out, Real a, Real b, Real c, Real d)
{
    out[0] = a * b - c * d;
    const Real twiddled = b * c;
    out[1] = a + twiddled;
    out[2] = a - twiddled;
    out[3] = d - a * c;
}

template <typename Real, typename Source> static __device__ void each(Real *out, const Source *in)
{
    const unsigned me = blockIdx.x * blockDim.x + threadIdx.x;
    combine<Real>(out + 4 * me, in[me], in[me ^ 1], in[me ^ 2], in[me ^ 3]);
}

extern "C" __global__ void products_half(__half *out, const float *in)
{
    each(out, in);
}

extern "C" __global__ void products_float(float *out, const float *in)
{
    each(out, in);
}

extern "C" __global__ void products_double(double *out, const double *in)
{
    each(out, in);
}
