"""The timed kernels. To renew the export: ferry-export --ptx-version 8.0 kernels.py"""

from typing import Any

from numba import cuda, float32


@cuda.jit("void(float32[::1], float32[::1], float32[::1])")
def add(x: Any, y: Any, z: Any) -> None:
    i = cuda.grid(1)
    if i < y.size:
        z[i] = x[i] + y[i]


@cuda.jit("void(float32, float32[::1], float32[::1])")
def saxpy(a: float, x: Any, y: Any) -> None:
    i = cuda.grid(1)
    if i < y.size:
        y[i] += a * x[i]


@cuda.jit("void(float32[:, ::1], float32[:, ::1])")
def stencil(old: Any, new: Any) -> None:
    x, y = cuda.grid(2)
    if 0 < y < old.shape[0] - 1 and 0 < x < old.shape[1] - 1:
        new[y, x] = (old[y - 1, x] + old[y + 1, x] + old[y, x - 1] + old[y, x + 1]) * float32(0.25)
