// The other half of caller.cu.
__device__ unsigned weights[4] = {3, 50, 700, 9000};

static __device__ __noinline__ unsigned mix(unsigned value)
{
    return value * 2654435761U;
}

__device__ unsigned weighted(unsigned value, unsigned *remainder)
{
    *remainder = value % 4;
    return mix(value) / weights[value >> 30];
}
