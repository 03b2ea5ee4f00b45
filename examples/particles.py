"""A Numba program with records, a column slice and a debug kernel. particles.c is its port."""

from typing import Any

import numpy as np
from numba import cuda

PARTICLE = np.dtype([("id", "i4"), ("mass", "f8"), ("position", "f4", (3,))], align=True)


@cuda.jit(debug=True, opt=False)
def push(particles: Any, forces: Any, dt: float) -> None:
    i = cuda.grid(1)
    if i < particles.size:
        if particles[i].mass <= 0:
            raise ValueError("mass must be positive")
        particles[i].position[2] += dt * forces[i] / particles[i].mass


def main() -> None:
    particles = np.array([(i, i + 1, (0, 0, 10)) for i in range(4)], PARTICLE)
    d_particles = cuda.to_device(particles)
    d_forces = cuda.to_device(np.arange(12.0).reshape(4, 3))

    push[1, 32](d_particles, d_forces[:, 2], 0.5)
    for particle in d_particles.copy_to_host():
        print(f"particle {particle['id']} is at height {particle['position'][2]:.3f}")

    d_particles[2]["mass"] = 0
    try:
        push[1, 32](d_particles, d_forces[:, 2], 0.5)
    except ValueError as error:
        print(f"{type(error).__name__}: {str(error).rpartition(': ')[2]}")


if __name__ == "__main__":
    main()
