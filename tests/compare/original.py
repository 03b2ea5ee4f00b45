"""The original of port.c, exported with --main --no-lines --ptx-version 8.0."""

import collections
import sys

import numpy as np
from numba import cuda, vectorize

BODY = np.dtype([("tag", "u1"), ("position", "f8", (2,))], align=True)
Step = collections.namedtuple("Step", "dt turns")


@cuda.jit
def scale(out, column, factor):
    i = cuda.grid(1)
    if i < column.size:
        out[i] = factor * column[i]


@cuda.jit
def subtract(out, a, b):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] - b[i]


@cuda.jit
def move(bodies, speeds, step):
    i = cuda.grid(1)
    if i < bodies.size:
        bodies[i].position[1] += speeds[i] * step.dt * step.turns


@cuda.jit
def stamp(image, phase):
    i = cuda.grid(1)
    if i < image.shape[0]:
        image[i, 0] = 100 * phase.imag


def launch_numbas_own(table):
    @vectorize(["f8(f8)"], target="cuda")
    def negate(x):
        return -x

    negate(table)
    cuda.reduce(lambda a, b: a + b)(table[0])
    table.transpose()


def main():
    table = cuda.to_device(np.arange(24.0).reshape(8, 3))
    if "ufuncs" in sys.argv:
        launch_numbas_own(table)
    scaled, gap = cuda.device_array(8), cuda.device_array(8)
    scale[1, 8](scaled, table[:, 1], 0.1)

    offsets = cuda.to_device(np.ones(8))
    offsets[2:4] = 5  # a kernel of Numba's own
    subtract[2, 4](gap, scaled, offsets)

    bodies = np.full(8 * BODY.itemsize, 0x55, np.uint8).view(BODY)
    bodies["tag"], bodies["position"] = 7, 0
    move.forall(8)(cuda.to_device(bodies), gap, Step(0.5, 2))

    offsets.copy_to_device(np.full(8, 2.0))
    subtract[2, 4](gap, scaled, offsets)

    stamp[1, 32](cuda.device_array((4, 8), np.uint8), 1 + 2j)


if __name__ == "__main__":
    main()
