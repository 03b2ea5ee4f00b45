"""The kernel of jacobi_mpi.c."""

from typing import Any

from numba import cuda


@cuda.jit("void(float64[:, ::1], float64[:, ::1])")
def relax(u: Any, out: Any) -> None:
    j, i = cuda.grid(2)
    if 0 < i < u.shape[0] - 1 and 0 < j < u.shape[1] - 1:
        out[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])
