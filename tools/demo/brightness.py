"""The demo's kernel. To renew the export, as PTX that any CUDA 12 driver reads:

ferry-export brightness.py && sed -i 's/^[.]version .*/.version 8.0/' brightness.ferry
"""

from numba import cuda


@cuda.jit("void(uint8[:, :, :], uint8[:, :])")
def brightness(image, grey):
    x, y = cuda.grid(2)
    if y < grey.shape[0] and x < grey.shape[1]:
        grey[y, x] = (77 * image[y, x, 0] + 150 * image[y, x, 1] + 29 * image[y, x, 2]) >> 8
