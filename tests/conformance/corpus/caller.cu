// Uses a function and a variable of callee.cu. Both have a private function named "mix".
extern __device__ unsigned weights[4];
extern __device__ unsigned weighted(unsigned value, unsigned *remainder);

static __device__ __noinline__ unsigned mix(unsigned value)
{
    return value ^ value >> 15;
}

extern "C" __global__ void linked_modules(unsigned *out, const unsigned *in)
{
    const unsigned me = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned remainder;
    const unsigned result = weighted(mix(in[me]), &remainder);
    out[me] = result + weights[remainder];
}
