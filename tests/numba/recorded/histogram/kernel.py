from numba import cuda


@cuda.jit
def histogram(image, bins):
    for i in range(cuda.grid(1), image.shape[0], cuda.gridsize(1)):
        for j in range(image.shape[1]):
            cuda.atomic.add(bins, (image[i, j, 0] + image[i, j, 1] + image[i, j, 2]) // 48, 1)
