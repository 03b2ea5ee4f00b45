"""The kernel of image_mean.c."""

from typing import Any

from numba import cuda


@cuda.jit("void(uint8[:, :, ::1], float64[::1])")
def mean(image: Any, result: Any) -> None:
    row, column = cuda.grid(2)
    if row < image.shape[0] and column < image.shape[1]:
        total = 0
        for channel in range(image.shape[2]):
            total += image[row, column, channel]
        cuda.atomic.add(result, 0, total / image.size)
