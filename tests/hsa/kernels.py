"""The kernels of the HSA tests. To renew the export: ferry-export --ptx-version 8.0 kernels.py"""

from numba import roc

NUMBERS = ["int16", "int32", "float32", "float64", "complex64", "complex128"]


@roc.jit("void()")
def nothing():
    pass


@roc.jit("void(int32[:], int32[:])")
def add_one(result, values):
    i = roc.get_global_id(0)
    result[i] = values[i] + 1


@roc.jit([f"void({number}[:], {number})" for number in NUMBERS])
def set_to(result, value):
    result[roc.get_global_id(0)] = value


@roc.jit("void(int32[:, :])")
def number_plane(result):
    x, y = roc.get_global_id(0), roc.get_global_id(1)
    result[x, y] = x * roc.get_global_size(1) + y


@roc.jit("void(int32[:, :, :])")
def number_box(result):
    x, y, z = roc.get_global_id(0), roc.get_global_id(1), roc.get_global_id(2)
    result[x, y, z] = (x * roc.get_global_size(1) + y) * roc.get_global_size(2) + z


@roc.jit("void(int32[:])")
def count_items(totals):
    roc.atomic.add(totals, 0, 1)
    totals[1] = roc.get_local_size(0)
