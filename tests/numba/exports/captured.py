"""Kernels that use device arrays from outside their arguments."""

import numpy as np
from numba import cuda

table = cuda.to_device(np.zeros(4, np.int32))
counts = cuda.to_device(np.zeros((2, 2), np.int64))[:, 0]


@cuda.jit("void(int32[::1])")
def look_up(x):
    x[0] = table[table.size - 1]


@cuda.jit("void(int32[::1])")
def count(x):
    cuda.atomic.add(counts, 0, table[x[0]])


@cuda.jit
def weigh(x):
    x[0] = weights[0]


for dtype in (np.int32, np.float64):
    weights = cuda.to_device(np.zeros(1, dtype))
    weigh[1, 1](cuda.device_array(1, dtype))
