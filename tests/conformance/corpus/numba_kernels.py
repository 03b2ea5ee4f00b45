"""Numba kernels of the form kernel(out, source), and the types for which each is compiled."""

import cmath
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import (
    complex128,
    cuda,
    float32,
    float64,
    from_dtype,
    int32,
    int64,
    uint8,
    uint32,
    uint64,
)

Array = Any
Kernel = Callable[[Array, Array], None]

KERNELS: list[tuple[Kernel, tuple[Any, Any], dict[str, bool]]] = []

TAPS = np.array([1, -4, 6, -4, 1], dtype=np.int64)
SALE = np.dtype([("shop", "u1"), ("count", "i2"), ("price", "u4")], align=True)


def kernel(out: Any, source: Any, **options: bool) -> Callable[[Kernel], Kernel]:
    """List a kernel, with its element types and its options for compile_ptx."""

    def listed(function: Kernel) -> Kernel:
        KERNELS.append((function, (out[::1], source[::1]), options))
        return function

    return listed


@kernel(uint32, uint32)
def block_scan(out: Array, source: Array) -> None:
    sums = cuda.shared.array(128, uint32)
    me = cuda.threadIdx.x
    sums[me] = source[cuda.grid(1)]
    gap = 1
    while gap < cuda.blockDim.x:
        cuda.syncthreads()
        before = sums[me - gap] if me >= gap else uint32(0)
        cuda.syncthreads()
        sums[me] += before
        gap *= 2
    out[cuda.grid(1)] = sums[me]


@kernel(float32, float32)
def odd_even_sort(out: Array, source: Array) -> None:
    keys = cuda.shared.array(0, float32)
    me = cuda.threadIdx.x
    keys[me] = source[cuda.grid(1)]
    for phase in range(cuda.blockDim.x):
        cuda.syncthreads()
        if me % 2 == phase % 2 and me + 1 < cuda.blockDim.x and keys[me] > keys[me + 1]:
            keys[me], keys[me + 1] = keys[me + 1], keys[me]
    cuda.syncthreads()
    out[cuda.grid(1)] = keys[me]


@kernel(float32, float32)
def tiled_transpose(out: Array, source: Array) -> None:
    tile = cuda.shared.array((8, 9), float32)
    x, y = cuda.grid(2)
    width, height = cuda.gridsize(2)
    across, down = cuda.threadIdx.x, cuda.threadIdx.y
    tile[down, across] = source[y * width + x]
    cuda.syncthreads()
    out[(x - across + down) * height + y - down + across] = tile[across, down]


@kernel(float64, float64)
def periodic_stencil(out: Array, source: Array) -> None:
    x, y, z = cuda.grid(3)
    total = 0.0
    for step in (-1, 1):
        total += source[(z * 8 + y) * 8 + (x + step) % 8]
        total += source[(z * 8 + (y + step) % 8) * 8 + x]
        total += source[((z + step) % 8 * 8 + y) * 8 + x]
    out[(z * 8 + y) * 8 + x] = total / 6


@kernel(int64, int32, lineinfo=True)
def constant_filter(out: Array, source: Array) -> None:
    taps = cuda.const.array_like(TAPS)
    me = cuda.grid(1)
    for offset, tap in enumerate(taps):
        out[me] += tap * source[me - offset]


@kernel(uint32, uint32)
def local_median(out: Array, source: Array) -> None:
    window = cuda.local.array(9, uint32)
    me = cuda.grid(1)
    for filled in range(9):
        value = source[(me + filled) % source.size]
        place = filled
        while place > 0 and window[place - 1] > value:
            window[place] = window[place - 1]
            place -= 1
        window[place] = value
    out[me] = window[4]


@kernel(uint32, uint32)
def warp_compaction(out: Array, source: Array) -> None:
    me = cuda.grid(1)
    keep = source[me] % 3 == 0
    kept = cuda.ballot_sync(0xFFFFFFFF, keep)
    if keep:
        out[me - cuda.laneid + cuda.popc(uint32(kept & cuda.lanemask_lt()))] = source[me]


@kernel(float64, float64)
def warp_argmax(out: Array, source: Array) -> None:
    where = cuda.grid(1)
    best = source[where]
    for gap in (16, 8, 4, 2, 1):
        rival = cuda.shfl_xor_sync(0xFFFFFFFF, best, gap)
        place = cuda.shfl_xor_sync(0xFFFFFFFF, where, gap)
        if rival > best:
            best, where = rival, place
    if cuda.laneid == 0:
        out[cuda.grid(1) // 16] = best
        out[cuda.grid(1) // 16 + 1] = where


@kernel(float32, float32)
def float_atomics(out: Array, source: Array) -> None:
    me = cuda.grid(1)
    cuda.atomic.max(out, me % 4, source[me])
    cuda.atomic.nanmin(out, 4 + me % 4, source[me])
    cuda.atomic.add(out, 8 + me % 4, math.floor(source[me]))
    cuda.atomic.sub(out, 12 + me % 4, math.ceil(source[me]))


@kernel(uint64, uint64)
def integer_atomics(out: Array, source: Array) -> None:
    value = source[cuda.grid(1)]
    cuda.atomic.xor(out, 0, value)
    cuda.atomic.or_(out, 1, value & (value >> uint64(9)) & uint64(0xF0F0F0F0F0))
    cuda.atomic.max(out, 2, value)
    cuda.atomic.add(out, 3, value)
    cuda.atomic.inc(out, 4, 99)
    cuda.atomic.dec(out, 5, 77)


@kernel(uint32, uint8)
def byte_histogram(out: Array, source: Array) -> None:
    bins = cuda.shared.array(64, uint32)
    if cuda.threadIdx.x >= 64:
        return
    bins[cuda.threadIdx.x] = 0
    cuda.syncthreads()
    for index in range(cuda.blockIdx.x * 64 + cuda.threadIdx.x, source.size, cuda.gridDim.x * 64):
        cuda.atomic.add(bins, source[index] // 4, 1)
    busy = cuda.syncthreads_count(int32(index % 3 == 0))
    cuda.atomic.add(out, cuda.threadIdx.x, bins[cuda.threadIdx.x] + 1000 * busy)


@kernel(int64, int64)
def floor_division(out: Array, source: Array) -> None:
    me = cuda.grid(1)
    a = source[me]
    b = (source[me ^ 1] >> (a & 63)) | 1
    quotient, remainder = divmod(a, b)
    out[me] = quotient * 3 + remainder + a // -7 + (a % 11) ** 5


@kernel(int32, uint32)
def collatz(out: Array, source: Array) -> None:
    value = int64(source[cuda.grid(1)] % 10000) + 1
    steps = 0
    while value != 1:
        value = 3 * value + 1 if value & 1 else value >> 1
        steps += 1
    out[cuda.grid(1)] = steps


@kernel(uint32, uint64)
def bit_tricks(out: Array, source: Array) -> None:
    value = source[cuda.grid(1)]
    checksum = uint32(cuda.brev(value) >> uint64(13))
    for _ in range(8):
        checksum = uint32((checksum >> 1) ^ cuda.selp(checksum & 1 == 1, 0xEDB88320, 0))
    out[cuda.grid(1)] = checksum + cuda.clz(value >> (value & uint64(63))) + 64 * cuda.ffs(value)


@kernel(int32, float64)
def mandelbrot(out: Array, source: Array) -> None:
    me = cuda.grid(1)
    point = complex(source[me] / 4 - 0.5, source[me ^ 1] / 4)
    orbit = 0j
    while out[me] < 40 and orbit.real**2 + orbit.imag**2 < 4:
        orbit = orbit * orbit + point
        out[me] += 1


@kernel(float64, complex128)
def complex_functions(out: Array, source: Array) -> None:
    me = cuda.grid(1)
    z = source[me]
    out[2 * me] = abs(cmath.exp(z) / (z + 5))
    out[2 * me + 1] = cmath.phase(cmath.sqrt(z))


@kernel(int64, from_dtype(SALE))
def record_totals(out: Array, source: Array) -> None:
    sale = source[cuda.grid(1)]
    cuda.atomic.add(out, sale.shop % 16, sale.count * int64(sale.price))


@kernel(float64, float64)
def option_prices(out: Array, source: Array) -> None:
    me = cuda.grid(1)
    spot, spread = 100 + 5 * source[me], 0.3 * math.sqrt(5 + source[me ^ 1])
    upper = math.log(spot / 100) / spread + spread / 2
    out[me] = spot * math.erfc(-upper / 2**0.5) + 100 * math.erfc((spread - upper) / 2**0.5)


@kernel(float32, float32, fastmath=True)
def fast_softmax(out: Array, source: Array) -> None:
    me = cuda.grid(1)
    total = float32(0)
    for value in source[me - me % 8 : me - me % 8 + 8]:
        total += math.exp(value)
    out[me] = math.exp(source[me]) / total


@kernel(int64, float64)
def roundings(out: Array, source: Array) -> None:
    value = source[cuda.grid(1)] * 64
    fraction, exponent = math.frexp(value)
    whole = round(value) + 3 * int(value) + 5 * int(value // 0.75) + 7 * int(value % -2.5)
    out[cuda.grid(1)] = whole + exponent + int(math.ldexp(fraction, 20)) + uint8(int(value))


@kernel(int32, int32, debug=True, opt=False)
def checked_quotients(out: Array, source: Array) -> None:
    me = cuda.grid(1)
    out[me] = source[me] // (source[me ^ 1] % 4)


@kernel(int32, float64)
def printing(out: Array, source: Array) -> None:
    for index in range(3):
        out[index] = source[index] * 1000
        print("item", index, source[index], float32(source[index]), out[index], out[index] > 0)


@kernel(float64, float64)
def lorenz_orbit(out: Array, source: Array) -> None:
    """Chaotic, so a sum that is fused on one back end and not on the other shows in every bit."""
    me = cuda.grid(1)
    x, y, z = source[me], source[me ^ 1], 20 + source[me ^ 2]
    for _ in range(source.size // 4):
        x, y, z = x + 0.1 * (y - x), y + 0.01 * (x * (28 - z) - y), z + 0.01 * (x * y - 8 / 3 * z)
    out[me] = x * y - z * z
