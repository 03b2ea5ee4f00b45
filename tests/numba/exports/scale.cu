// Numba's ABI: the result goes through the first parameter, and the status is returned.
extern "C" __device__ int scale(float *result, float value, float factor)
{
    *result = value * factor;
    return 0;
}
