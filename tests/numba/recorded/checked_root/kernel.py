import math

from numba import cuda


@cuda.jit(debug=True, opt=False)
def checked_root(x, out):
    i = cuda.grid(1)
    if x[i] < 0:
        raise ValueError("negative input")
    out[i] = math.sqrt(x[i])
