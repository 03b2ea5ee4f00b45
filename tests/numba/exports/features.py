"""Kernels that need more than their own PTX, or that use a resource."""

import numpy as np
from numba import cuda, float32, int32
from numba.cuda import random

scale = cuda.declare_device("scale", "float32(float32, float32)", link="scale.cu")
TABLE = np.arange(100, dtype=np.float64)


@cuda.jit("void(int32[:, ::1], int64, int64)")
def relay(rows, first, stop):
    """Each row is the one before it reversed, plus 1. Threads outside first:stop leave early."""
    i = cuda.grid(1)
    if i < first or i >= stop:
        return
    grid = cuda.cg.this_grid()
    opposite = first + stop - 1 - i
    for row in range(1, rows.shape[0]):
        if i % 3 == 0:
            rows[row, i] = rows[row - 1, opposite] + 1
            grid.sync()
        else:
            cuda.atomic.add(rows, (row, i), rows[row - 1, opposite] + 1)
            grid.sync()
            cuda.atomic.add(rows, (row, i), 0)


@cuda.jit((random.xoroshiro128p_type[::1], float32[:, ::1]))
def draw(states, out):
    i = cuda.grid(1)
    for j in range(out.shape[1]):
        out[i, j] = random.xoroshiro128p_uniform_float32(states, i)


@cuda.jit("void(float16, float16[::1], float16[::1])")
def half_axpy(a, x, y):
    i = cuda.grid(1)
    y[i] = a * x[i] + y[i]


@cuda.jit("void(float32[::1], float32)")
def linked(values, factor):
    i = cuda.grid(1)
    values[i] = scale(values[i], factor)


@cuda.jit("void(float64[::1])")
def from_constants(out):
    i = cuda.grid(1)
    out[i] = cuda.const.array_like(TABLE)[i]


@cuda.jit("void(int32[::1])", launch_bounds=64, shared_memory_carveout=50)
def reverse(values):
    tile = cuda.shared.array(64, int32)
    i = cuda.threadIdx.x
    tile[i] = values[i]
    cuda.syncthreads()
    values[i] = tile[cuda.blockDim.x - 1 - i]


@cuda.jit("void(int32[::1], int64)")
def through_dynamic_shared(values, start):
    tile = cuda.shared.array(0, int32)
    i = cuda.threadIdx.x
    tile[start + i] = values[i]
    cuda.syncthreads()
    values[i] = tile[start + cuda.blockDim.x - 1 - i]


@cuda.jit("void(int32[::1])", max_registers=32)
def through_local(values):
    squares = cuda.local.array(250, int32)
    for i in range(values.size):
        squares[i] = i * i
    for i in range(values.size):
        values[i] = squares[values[i]]
