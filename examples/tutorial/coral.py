"""Two chemicals react and spread, and grow into a coral: python coral.py SIZE ROUNDS"""

import sys
from typing import Any

import numpy as np
from numba import cuda

TILE = 16  # threads along each side of a block
STEPS = 20  # in each round


@cuda.jit
def react(old: Any, new: Any, feed: float, kill: float) -> None:
    x, y = cuda.grid(2)
    n = old.shape[1]
    if x < n and y < n:
        left, right, up, down = (x - 1) % n, (x + 1) % n, (y - 1) % n, (y + 1) % n
        u, v = old[0, y, x], old[1, y, x]
        around_u = old[0, y, left] + old[0, y, right] + old[0, up, x] + old[0, down, x]
        around_v = old[1, y, left] + old[1, y, right] + old[1, up, x] + old[1, down, x]
        new[0, y, x] = u + 0.16 * (around_u - 4 * u) - u * v * v + feed * (1 - u)
        new[1, y, x] = v + 0.08 * (around_v - 4 * v) + u * v * v - (feed + kill) * v


@cuda.jit
def find_peak(v: Any, peak: Any) -> None:
    x, y = cuda.grid(2)
    if x < v.shape[1] and y < v.shape[0]:
        cuda.atomic.max(peak, 0, v[y, x])


@cuda.jit
def paint(v: Any, peak: Any, image: Any) -> None:
    x, y = cuda.grid(2)
    if x < v.shape[1] and y < v.shape[0]:
        shade = v[y, x] / peak[0]
        image[y, x, 0] = 10 + 245 * shade
        image[y, x, 1] = 40 + 130 * shade * shade
        image[y, x, 2] = 80 + 40 * shade


def main(n: int, rounds: int) -> None:
    start = np.zeros((2, n, n), np.float32)
    start[0] = 1
    start[1, n // 4 : n // 2, n // 3 : n // 2] = 0.25
    blocks = (n + TILE - 1) // TILE
    grid = (blocks, blocks), (TILE, TILE)

    a = cuda.to_device(start)
    b = cuda.device_array_like(a)
    for _ in range(rounds * STEPS // 2):
        react[grid](a, b, 0.055, 0.062)
        react[grid](b, a, 0.055, 0.062)

    peak = cuda.to_device(np.zeros(1, np.float32))
    image = cuda.device_array((n, n, 3), np.uint8)
    find_peak[grid](a[1], peak)
    paint[grid](a[1], peak, image)
    with open("python.ppm", "wb") as file:
        file.write(b"P6 %d %d 255\n" % (n, n) + image.copy_to_host().tobytes())


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
