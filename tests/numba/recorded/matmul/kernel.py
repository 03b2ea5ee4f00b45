from numba import cuda, float32


@cuda.jit
def matmul(a, b, c):
    ta = cuda.shared.array((8, 8), float32)
    tb = cuda.shared.array((8, 8), float32)
    x, y = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    acc = float32(0)
    for k in range(a.shape[1] // 8):
        ta[tx, ty] = a[x, k * 8 + ty]
        tb[tx, ty] = b[k * 8 + tx, y]
        cuda.syncthreads()
        for m in range(8):
            acc += ta[tx, m] * tb[m, ty]
        cuda.syncthreads()
    c[x, y] = acc
