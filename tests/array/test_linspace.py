"""ferry_linspace() gives NumPy's bits."""

# needs: numpy shared

import random
from ctypes import c_double, c_int64

import numpy as np
import pytest
from binding import SEED, Array, dtype_of, same_values

NO_ENDPOINT = 1 << 21


@pytest.mark.parametrize("name", ["float64", "float32", "float16", "int32", "complex64"])
def test_the_bits_are_numpy_s(name):
    rng, dtype = random.Random(SEED), np.dtype(name)
    ends = [(0, 5e-324), (3, 3), *[(rng.uniform(-99, 99), rng.uniform(-99, 99)) for _ in range(99)]]
    for start, stop in ends:
        count, endpoint = rng.choice([0, 1, 2, 7, 50, 301]), rng.random() < 0.5
        flags = 0 if endpoint else NO_ENDPOINT
        got = Array(
            "linspace", c_double(start), c_double(stop), c_int64(count), dtype_of(dtype), flags
        )
        expected = np.linspace(start, stop, count, endpoint, dtype=dtype)
        assert same_values(got.values(dtype), expected), (start, stop, count, endpoint)
