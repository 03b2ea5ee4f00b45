"""What export format 2 holds: a ufunc, a reducer, and a kernel with a captured device array."""

import numpy as np
from numba import cuda, vectorize

table = cuda.to_device(np.zeros(4, np.int32))


@vectorize(["int32(int32, int32)"], target="cuda")
def subtract(a, b):
    return a - b


@cuda.reduce
def total(a, b):
    return a + b


@cuda.jit("void(int32[::1])")
def look_up(x):
    i = cuda.grid(1)
    if i < x.size:
        x[i] = table[x[i]]


total(table)
