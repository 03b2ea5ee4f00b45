"""Debug kernels. The tests know the lines of these raise statements."""

from numba import cuda


class Rejected(Exception):
    pass


@cuda.jit(device=True, debug=True, opt=False)
def inner(value):
    if value == 3:
        raise Rejected('three is "wrong" */ ??/ é')
    return value


@cuda.jit(device=True, debug=True, opt=False)
def outer(value):
    if value == 2:
        raise IndexError
    return inner(value)


@cuda.jit("void(int32[::1], int32[::1])", debug=True, opt=False)
def screen(values, out):
    i = cuda.blockIdx.y * 4 + cuda.threadIdx.z * 2 + cuda.threadIdx.x
    if values[i] == 1:
        raise ValueError("one is wrong")
    out[i] = 60 // outer(values[i])
