"""The kernel of hsa_pipeline.c, as it was written for Numba's ROC target."""

from typing import Any

from numba import roc


@roc.jit("void(float32[:], float32)")
def scale(values: Any, factor: float) -> None:
    values[roc.get_global_id(0)] *= factor
