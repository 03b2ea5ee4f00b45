"""The demo's kernel. To renew the export: ferry-export --ptx-version 8.0 brightness.py"""

from typing import Any

from numba import cuda


@cuda.jit("void(uint8[:, :, :], uint8[:, :])")
def brightness(image: Any, grey: Any) -> None:
    x, y = cuda.grid(2)
    if y < grey.shape[0] and x < grey.shape[1]:
        grey[y, x] = (77 * image[y, x, 0] + 150 * image[y, x, 1] + 29 * image[y, x, 2]) >> 8
