import math

from numba import cuda


@cuda.jit
def damped_wave(t, out):
    i = cuda.grid(1)
    if i < t.size:
        out[i] = math.exp(-t[i]) * math.sin(40 * t[i]) + math.sqrt(t[i]) * math.log1p(t[i])
