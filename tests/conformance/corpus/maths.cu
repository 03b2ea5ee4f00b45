// The inlined maths library. Each thread applies sixteen functions to its input and its
// neighbour's.
template <typename Real> static __device__ void apply_functions(Real *out, const Real *in)
{
    const unsigned me = blockIdx.x * blockDim.x + threadIdx.x;
    const Real x = in[me], y = in[me ^ 1];
    const Real results[] = {exp(x),     log(x),   sin(x),  cos(x),  tanh(x),  atan2(x, y),
                            pow(x, y),  cbrt(x),  erf(x),  asin(x), log1p(x), hypot(x, y),
                            fmod(x, y), round(x), sqrt(x), x / y};
    for (int i = 0; i < 16; i++)
        out[16 * me + i] = results[i];
}

extern "C" __global__ void maths_float(float *out, const float *in)
{
    apply_functions(out, in);
}

extern "C" __global__ void maths_double(double *out, const double *in)
{
    apply_functions(out, in);
}
