// Built with --use_fast_math, which turns these into approximate, flushing instructions.
extern "C" __global__ void fast_maths(float *out, const float *in)
{
    const unsigned me = blockIdx.x * blockDim.x + threadIdx.x;
    const float x = in[me], positive = fabsf(x) + 1.5f;
    out[4 * me] = sinf(x) + cosf(x) + 4;
    out[4 * me + 1] = expf(x) / positive;
    out[4 * me + 2] = logf(positive) * rsqrtf(positive);
    out[4 * me + 3] = powf(positive, x) + sqrtf(positive);
}
