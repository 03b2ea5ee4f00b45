"""The kernels behind kernels.ferry and kernels.h."""

from numba import cuda


@cuda.jit("void(float32, float32[::1], float32[::1])")
def saxpy(a, x, y):
    i = cuda.grid(1)
    if i < y.size:
        y[i] += a * x[i]


@cuda.jit("void(int32[:, :], int32)", debug=True, opt=False)
def divide(table, divisor):
    i, j = cuda.grid(2)
    if divisor == 0:
        raise ValueError("nothing to divide by")
    table[i, j] //= divisor
