from numba import cuda


@cuda.jit
def drift(p, dt):
    i = cuda.grid(1)
    if i < p.size and p[i].alive:
        for k in range(3):
            p[i].pos[k] += dt * p[i].id / p[i].mass
