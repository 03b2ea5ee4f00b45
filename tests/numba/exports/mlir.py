"""Kernels of numba-cuda-mlir that show what they were given."""

import numpy as np
from numba_cuda_mlir import cuda, types
from numba_cuda_mlir.numba_cuda.np.numpy_support import from_dtype
from numba_cuda_mlir.types import Array, CPointer, complex64, float32, float64, int32

point = np.dtype([("x", "f4"), ("y", "f4"), ("z", "f4")], align=True)
packed = np.dtype([("value", "f8"), ("tag", "u1")])
NESTED = types.Tuple((types.int8, types.Tuple((float32[:], types.complex128))))


@cuda.jit("void(int64[::1], boolean, int8, int16, int32, int64, uint8, uint16, uint32, uint64)")
def integers(out, flag, i8, i16, i32, i64, u8, u16, u32, u64):
    out[0], out[1], out[2], out[3], out[4] = flag, i8, i16, i32, i64
    out[5], out[6], out[7], out[8] = u8, u16, u32, u64


@cuda.jit("void(complex128[::1], float16, float32, float64, complex64, complex128, complex128)")
def reals(out, f16, f32, f64, c64, c128, again):
    out[0], out[1], out[2], out[3], out[4], out[5] = float32(f16), f32, f64, c64, c128, again


@cuda.jit((float64[::1], NESTED))
def tuples(out, nested):
    out[0], out[1], out[2] = nested[0], nested[1][0][1], nested[1][1].imag


@cuda.jit("void(int32[:, :], int32)")
def add_to_any(array, amount):
    i, j = cuda.grid(2)
    if i < array.shape[0] and j < array.shape[1]:
        array[i, j] += amount


@cuda.jit([(complex64[:],)])
def conjugate(values):
    i = cuda.grid(1)
    values[i] = values[i].conjugate()


@cuda.jit([(complex64[:],), (Array(complex64, 1, "A", aligned=False),)])
def conjugate_any(values):
    i = cuda.grid(1)
    values[i] = values[i].conjugate()


@cuda.jit((from_dtype(point)[:], from_dtype(point), Array(float32, 0, "C")))
def records(points, one, out):
    points[1].z += one.y
    out[()] = points[2].x


@cuda.jit((from_dtype(packed)[:],))
def double_packed(values):
    values[cuda.grid(1)].value *= 2


@cuda.jit(
    (types.CharSeq(3)[:], CPointer(int32), types.NPTimedelta("s")[::1], types.NPTimedelta("s"))
)
def others(words, pointer, times, delay):
    pointer[0] = words.strides[0]
    pointer[1] = words.size
    times[0] = times[0] + delay


@cuda.jit(device=True)
def inner(value):
    if value == 2:
        raise KeyError("two")
    return value


@cuda.jit("void(int32[::1], int32[::1])", debug=True, opt=False)
def screen(values, out):
    i = cuda.grid(1)
    if values[i] == 1:
        raise ValueError("one is wrong")
    for _ in range(0, 1, values[i] - 3):
        out[i] = inner(values[i])
    out[i] = inner(values[i])


@cuda.jit("void(int32[::1])")
def unchecked(values):
    if values[0] == 1:
        raise ValueError
    values[0] = 5
