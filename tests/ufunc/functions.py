"""What the tests call. To renew the export: ferry-export --no-lines --ptx-version 8.0 FILE"""

import numpy as np
from numba import cuda, guvectorize, vectorize

TABLE = cuda.to_device(np.zeros(4, np.int32))


@vectorize(["i1(i1, i1)", "i4(i4, i4)", "f4(f4, f4)", "f8(f8, f8)", "c16(c16, c16)"], target="cuda")
def subtract(a, b):
    return a - b


@vectorize(["f4(b1, f4, u1)"], target="cuda")
def choose(flag, yes, no):
    return yes if flag else no


@vectorize(["i4(i4)"], target="cuda")
def look_up(index):
    return TABLE[index]


@guvectorize(["f8[:, :], f8[:, :], f8[:, :]"], "(m,n),(n,p)->(m,p)", target="cuda")
def matmul(a, b, product):
    for i in range(a.shape[0]):
        for j in range(b.shape[1]):
            total = 0.0
            for k in range(a.shape[1]):
                total += a[i, k] * b[k, j]
            product[i, j] = total


@guvectorize(["i4[::1], i4, i4[:], i8[:]"], "(n),()->(n),()", target="cuda")
def running(row, start, sums, total):
    so_far = np.int64(start)
    for i in range(row.shape[0]):
        so_far += row[i]
        sums[i] = so_far
    total[0] = so_far


@guvectorize(["f4[:], f4[:], f4[:]"], "(n),()->(n)", target="cuda")
def keep_above(row, limit, kept):
    for i in range(row.shape[0]):
        if row[i] > limit[0]:
            kept[i] = row[i]


@cuda.reduce
def total(a, b):
    return a + b


largest = cuda.reduce(lambda a, b: max(a, b))

total(np.zeros(1, np.int64))
total(np.zeros(1, np.float32))
largest(np.zeros(1, np.int32))


@vectorize(["u1(u1, u1)"], target="cuda")
def least(a, b):
    return min(a, b)


least.reduce(np.zeros(1, np.uint8))
