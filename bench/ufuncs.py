"""The timed ufuncs. To renew the export: ferry-export --no-lines --ptx-version 8.0 ufuncs.py"""

import math
from typing import Any

import numpy as np
from numba import cuda, float32, guvectorize, vectorize


@vectorize(["float32(float32, float32)"], target="cuda")
def add(a: float, b: float) -> float:
    return a + b


@guvectorize(["void(float32[:], float32[:])"], "(n)->()", target="cuda")
def norm(row: Any, out: Any) -> None:
    squares = float32(0)
    for i in range(row.shape[0]):
        squares += row[i] * row[i]
    out[0] = math.sqrt(squares)


@cuda.reduce
def total(a: float, b: float) -> float:
    return a + b


total(np.zeros(1, np.float32))
