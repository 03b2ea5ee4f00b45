"""Times a small test suite under `ferry exec` and on Numba's simulator.

    small_suite.py FERRY

Each test is timed with its compilation, and the whole with Python's start.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda

TILE = 16
RUNS = 3


def saxpy() -> None:
    def kernel(a: float, x: Any, y: Any) -> None:
        i = cuda.grid(1)
        if i < x.size:
            y[i] += a * x[i]

    x, y = np.arange(10_000.0), np.ones(10_000)
    cuda.jit(kernel)[40, 256](2.0, x, y)
    np.testing.assert_array_equal(y, 2 * x + 1)


def histogram() -> None:
    def kernel(values: Any, counts: Any) -> None:
        for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
            cuda.atomic.add(counts, values[i], 1)

    values, counts = np.random.default_rng(1).integers(0, 64, 50_000), np.zeros(64, np.int32)
    cuda.jit(kernel)[8, 128](values, counts)
    np.testing.assert_array_equal(counts, np.bincount(values))


def block_sum() -> None:
    def kernel(x: Any, sums: Any) -> None:
        partial = cuda.shared.array(128, np.float64)
        i = cuda.threadIdx.x
        partial[i] = x[cuda.grid(1)]
        step = 64
        while step:
            cuda.syncthreads()
            if i < step:
                partial[i] += partial[i + step]
            step //= 2
        if i == 0:
            sums[cuda.blockIdx.x] = partial[0]

    x, sums = np.arange(2048.0), np.zeros(16)
    cuda.jit(kernel)[16, 128](x, sums)
    np.testing.assert_array_equal(sums, x.reshape(16, 128).sum(1))


def matmul() -> None:
    def kernel(a: Any, b: Any, out: Any) -> None:
        row, column = cuda.grid(2)
        total = 0.0
        for k in range(a.shape[1]):
            total += a[row, k] * b[k, column]
        out[row, column] = total

    a, b = np.random.default_rng(2).random((2, 64, 64))
    out = np.zeros((64, 64))
    cuda.jit(kernel)[(64 // TILE, 64 // TILE), (TILE, TILE)](a, b, out)
    np.testing.assert_allclose(out, a @ b)


def diffusion() -> None:
    def kernel(old: Any, new: Any) -> None:
        i = cuda.grid(1)
        new[i] = (old[i - 1] + old[(i + 1) % old.size]) / 2

    expected = np.random.default_rng(3).random(512)
    old, new, step = cuda.to_device(expected), cuda.device_array(512), cuda.jit(kernel)
    for _ in range(20):
        step[4, 128](old, new)
        old, new = new, old
        expected = (np.roll(expected, 1) + np.roll(expected, -1)) / 2
    np.testing.assert_array_equal(old.copy_to_host(), expected)


TESTS: list[Callable[[], None]] = [saxpy, histogram, block_sum, matmul, diffusion]


def run_tests() -> None:
    seconds = {}
    for test in TESTS:
        start = time.perf_counter()
        test()
        seconds[test.__name__] = time.perf_counter() - start
    print(json.dumps(seconds))


def measure(prefix: list[str], simulated: bool) -> dict[str, float]:
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": str(int(simulated))}
    start, before = time.perf_counter(), sum(os.times()[2:4])
    command = [*prefix, sys.executable, "-W", "ignore", __file__, "--tests"]
    seconds: dict[str, float] = json.loads(subprocess.check_output(command, env=environment))
    seconds["whole process"] = time.perf_counter() - start
    seconds["its CPU time"] = sum(os.times()[2:4]) - before
    return seconds


def main(ferry: str) -> None:
    ways = [([ferry, "exec"], False), ([], True)]
    columns = [[measure(*way) for _ in range(RUNS)] for way in ways]
    print(f"| Seconds, the median of {RUNS} | `ferry exec` | Numba's simulator |\n|---|---|---|")
    for row in columns[0][0]:
        medians = [np.median([run[row] for run in runs]) for runs in columns]
        print(f"| {row} | {medians[0]:.2f} | {medians[1]:.2f} |")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if sys.argv[1] == "--tests":
        run_tests()
    else:
        main(sys.argv[1])
