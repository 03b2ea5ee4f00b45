"""Kernels that show what they were given."""

import enum
from collections import namedtuple

import numpy as np
from numba import cuda, from_dtype, typeof, types
from numba.cuda.extending import overload
from numba.types import Array, CPointer, float32, float64, int32, int64

particle = np.dtype([("id", "i4"), ("mass", "f8"), ("position", "f4", (3,))], align=True)
packed = np.dtype([("value", "f8"), ("tag", "u1")])
pair = np.dtype([("value", "f4"), ("index", "i4")], align=True)
Point = namedtuple("Point", "x y")


class Colour(enum.IntEnum):
    RED = 1
    BLUE = 7


@cuda.jit("void(int64[::1], boolean, int8, int16, int32, int64, uint8, uint16, uint32, uint64)")
def integers(out, flag, i8, i16, i32, i64, u8, u16, u32, u64):
    out[0], out[1], out[2], out[3], out[4] = flag, i8, i16, i32, i64
    out[5], out[6], out[7], out[8] = u8, u16, u32, u64


@cuda.jit("void(complex128[::1], float16, float32, float64, complex64, complex128)")
def reals(out, f16, f32, f64, c64, c128):
    out[0], out[1], out[2], out[3], out[4] = float32(f16), f32, f64, c64, c128


NESTED = types.Tuple((types.int8, types.Tuple((float32[:], float64)), types.Tuple(())))


@cuda.jit((float64[::1], NESTED, typeof(Point(1, 2.0)), typeof(Colour.RED)))
def tuples(out, nested, point, colour):
    out[0], out[1], out[2] = nested[0], nested[1][0][1], nested[1][1]
    out[3], out[4], out[5] = point.x, point.y, colour.value
    nested[1][0][0] = -1


@cuda.jit("void(float32[::1], float32[::1], float32[::1])")
def add(a, b, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] + b[i]


@cuda.jit(
    [
        (int32[::1], float32[:]),
        (int32[::1], float32[::1]),
        (int32[::1], float64[::1]),
        (int32[::1], float32[:, ::1]),
        (int32[::1], float32[::1, :]),
    ]
)
def describe(out, array):
    out[0], out[1], out[2] = array.ndim, array.itemsize, array.size
    out[3], out[4] = array.shape[0], array.strides[0]


def signed_size(value):
    """The size of the value's type, negative for an integer."""


@overload(signed_size, target="cuda")
def _(value):
    size = value.bitwidth // (-8 if isinstance(value, types.Integer) else 8)
    return lambda value: size


@cuda.jit([(float64[::1], kind) for kind in (types.int8, int64, float32, float64)])
def store(out, value):
    out[0], out[1] = value, signed_size(value)


@cuda.jit("void(int32[:, :], int32)")
def add_to_any(array, amount):
    i, j = cuda.grid(2)
    if i < array.shape[0] and j < array.shape[1]:
        array[i, j] += amount


@cuda.jit("void(int32[::1, :])")
def number_fortran(array):
    i, j = cuda.grid(2)
    if i < array.shape[0] and j < array.shape[1]:
        array[i, j] = 10 * i + j


@cuda.jit((Array(int32, 1, "A", readonly=True), Array(int32, 0, "C")))
def total(values, out):
    i = cuda.grid(1)
    if i < values.size:
        cuda.atomic.add(out.reshape(1), 0, values[i])


@cuda.jit((from_dtype(particle), float32))
def move(one, step):
    one.id += 1
    for axis in range(3):
        one.position[axis] += step * one.mass


@cuda.jit((from_dtype(pair)[::1],))
def number_pairs(pairs):
    i = cuda.grid(1)
    pairs[i].value = 3
    pairs[i].index = i


@cuda.jit((from_dtype(packed)[:],))
def double_packed(records):
    records[cuda.grid(1)].value *= 2


@cuda.jit((CPointer(int32), int32))
def through_pointer(pointer, value):
    pointer[cuda.grid(1)] = value


@cuda.jit((types.NPDatetime("s")[::1], types.NPTimedelta("s")))
def postpone(times, delay):
    times[cuda.grid(1)] += delay


@cuda.jit("void(int64[::1])")
def geometry(out):
    cuda.atomic.add(out, 0, 1)
    out[1], out[2] = cuda.gridDim.x, cuda.blockDim.x


@cuda.jit("void(int64[::1], int64)")
def count_from(out, first):
    if cuda.grid(1) >= first:
        cuda.atomic.add(out, 0, 1)
        cuda.atomic.max(out, 1, cuda.grid(1))


@cuda.jit("void()")
def nothing():
    pass


@cuda.jit
def with_default(out, value=42):
    out[0] = value


with_default[1, 1](np.zeros(1, np.int32))
