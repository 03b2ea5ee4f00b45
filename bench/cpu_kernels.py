"""The kernels that are timed on the CPU. cpu_kernels.cl has the same ones for PoCL.

Each takes two arrays of random numbers from 0 to 1, and an array of zeros for its result.
To renew the export: ferry-export --ptx-version 8.0 cpu_kernels.py
"""

import math
from typing import Any

from numba import cuda, float32, int32, uint64

VECTORS = "void(float32[::1], float32[::1], float32[::1])"
MATRICES = "void(float32[:, ::1], float32[:, ::1], float32[:, ::1])"
TILE = 16
BLOCK = 256


@cuda.jit(VECTORS)
def saxpy(a: Any, b: Any, out: Any) -> None:
    i = cuda.grid(1)
    if i < out.size:
        out[i] += float32(2.5) * a[i]


@cuda.jit(MATRICES)
def stencil(a: Any, b: Any, out: Any) -> None:
    x, y = cuda.grid(2)
    if 0 < y < a.shape[0] - 1 and 0 < x < a.shape[1] - 1:
        out[y, x] = float32(0.25) * (a[y - 1, x] + a[y + 1, x] + a[y, x - 1] + a[y, x + 1])


@cuda.jit(MATRICES)
def product(a: Any, b: Any, out: Any) -> None:
    left = cuda.shared.array((TILE, TILE), float32)
    right = cuda.shared.array((TILE, TILE), float32)
    x, y = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for tile in range(a.shape[1] // TILE):
        left[ty, tx] = a[y, tile * TILE + tx]
        right[ty, tx] = b[tile * TILE + ty, x]
        cuda.syncthreads()
        for k in range(TILE):
            total += left[ty, k] * right[k, tx]
        cuda.syncthreads()
    out[y, x] = total


@cuda.jit(MATRICES)
def escape(a: Any, b: Any, out: Any) -> None:
    x, y = cuda.grid(2)
    real = -2.0 + 3.0 * x / out.shape[1]
    imaginary = -1.5 + 3.0 * y / out.shape[0]
    u = v = 0.0
    steps = 0
    while steps < 200 and u * u + v * v < 4.0:
        u, v = u * u - v * v + real, 2.0 * u * v + imaginary
        steps += 1
    out[y, x] = steps


@cuda.jit("void(float32[::1], float32[::1], int32[::1])")
def histogram(a: Any, b: Any, out: Any) -> None:
    i = cuda.grid(1)
    if i < a.size:
        cuda.atomic.add(out, int32(a[i] * float32(256)), 1)


@cuda.jit(VECTORS)
def block_sums(a: Any, b: Any, out: Any) -> None:
    partial = cuda.shared.array(BLOCK, float32)
    t = cuda.threadIdx.x
    partial[t] = a[cuda.grid(1)]
    cuda.syncthreads()
    half = BLOCK // 2
    while half > 0:
        if t < half:
            partial[t] += partial[t + half]
        cuda.syncthreads()
        half //= 2
    if t == 0:
        out[cuda.blockIdx.x] = partial[0]


@cuda.jit(VECTORS)
def options(a: Any, b: Any, out: Any) -> None:
    i = cuda.grid(1)
    if i < out.size:
        price = float32(50) + float32(100) * a[i]
        years = float32(0.25) + b[i]
        spread = float32(0.3) * math.sqrt(years)
        d = (math.log(price / float32(100)) + float32(0.065) * years) / spread
        high = float32(1) + math.erf(d * float32(0.70710678))
        low = float32(1) + math.erf((d - spread) * float32(0.70710678))
        out[i] = float32(0.5) * price * high - float32(50) * math.exp(float32(-0.02) * years) * low


@cuda.jit(VECTORS)
def bodies(a: Any, b: Any, out: Any) -> None:
    i = cuda.grid(1)
    pull = float32(0)
    for j in range(a.size):
        dx, dy = a[j] - a[i], b[j] - b[i]
        square = dx * dx + dy * dy + float32(0.01)
        pull += dx / (square * math.sqrt(square))
    out[i] = pull


@cuda.jit(device=True)
def distance_to_sphere(origin: Any, way: Any, x: Any, y: Any, z: Any) -> Any:
    dx, dy, dz = x - origin[0], y - origin[1], z - origin[2]
    along = dx * way[0] + dy * way[1] + dz * way[2]
    inside = float32(0.25) - (dx * dx + dy * dy + dz * dz - along * along)
    if inside < 0:
        return float32(-1)
    return along - math.sqrt(inside)


@cuda.jit(device=True)
def centre_of(a: Any, sphere: Any) -> Any:
    scale, half = float32(6), float32(3)
    return a[0, sphere] * scale - half, a[1, sphere] * scale - half, a[2, sphere] * scale + half


@cuda.jit(MATRICES)
def rays(a: Any, b: Any, out: Any) -> None:
    column, row = cuda.grid(2)
    u = float32(column) / float32(out.shape[1]) - float32(0.5)
    v = float32(row) / float32(out.shape[0]) - float32(0.5)
    shrink = float32(1) / math.sqrt(u * u + v * v + float32(1))
    at = (float32(0), float32(0), float32(0))
    way = (u * shrink, v * shrink, shrink)
    light = float32(0)
    for _ in range(4):
        nearest, hit = float32(1e9), -1
        for sphere in range(32):
            x, y, z = centre_of(a, sphere)
            distance = distance_to_sphere(at, way, x, y, z)
            if float32(0.01) < distance < nearest:
                nearest, hit = distance, sphere
        if hit < 0:
            break
        x, y, z = centre_of(a, hit)
        at = (at[0] + nearest * way[0], at[1] + nearest * way[1], at[2] + nearest * way[2])
        nx, ny, nz = at[0] - x, at[1] - y, at[2] - z
        turn = float32(8) * (nx * way[0] + ny * way[1] + nz * way[2])
        way = (way[0] - turn * nx, way[1] - turn * ny, way[2] - turn * nz)
        light += b[0, hit]
    out[row, column] = light


@cuda.jit(MATRICES)
def life(a: Any, b: Any, out: Any) -> None:
    """Periodic edges, and x along the first axis, as Numba's manual writes its kernels."""
    x, y = cuda.grid(2)
    n = a.shape[0]
    neighbours = 0
    for dx in range(-1, 2):
        for dy in range(-1, 2):
            neighbours += a[(x + dx + n) % n, (y + dy + n) % n] > float32(0.5)
    out[x, y] = neighbours == 3 or (neighbours == 4 and a[x, y] > float32(0.5))


@cuda.jit(VECTORS)
def sparse(a: Any, b: Any, out: Any) -> None:
    """A sparse matrix of 1 to 16 entries a row, times a vector."""
    row = cuda.grid(1)
    total = float32(0)
    for k in range(row * 16, row * 16 + 1 + int32(b[row] * float32(16))):
        total += a[k] * a[int32(b[k] * float32(65536))]
    out[row] = total


@cuda.jit(VECTORS)
def darts(a: Any, b: Any, out: Any) -> None:
    """A Monte Carlo estimate of a circle's area, with an xorshift generator in each thread."""
    i = cuda.grid(1)
    state = uint64(i + 1) * uint64(0x9E3779B97F4A7C15)
    hits = 0
    for _ in range(256):
        state ^= state << uint64(13)
        state ^= state >> uint64(7)
        state ^= state << uint64(17)
        x = float32(int32(state >> uint64(40))) * float32(2.0**-24)
        y = float32(int32(state & uint64(0xFFFFFF))) * float32(2.0**-24)
        hits += x * x + y * y < float32(1)
    out[i] = hits
