"""The peers' casts on the device, and NumPy's copies and casts on the host."""

import functools
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Request = dict[str, Any]


def measure(call: Callable[[], Any], drain: Callable[[], Any], request: Request) -> list[float]:
    """Microseconds for one call, in as many samples of as many calls as ferry had."""
    samples = []
    for _ in range(request["warm_ups"] + request["samples"]):
        start = time.perf_counter()
        for _ in range(request["calls"]):
            call()
        drain()
        samples.append((time.perf_counter() - start) / request["calls"] * 1e6)
    return samples[request["warm_ups"] :]


def on_device(
    name: str, module: Any, request: Request, to: Any, origin: Any, drain: Callable[[], Any]
) -> list[float] | None:
    """Numba has no cast. CuPy compiles a kernel for each pair, so it is not asked about all."""
    dst, src, shape = request["dst"], request["src"], request["shape"]
    if name == "PyTorch":

        def tensor(buffer: Any, side: Request) -> Any:
            items = buffer.view(getattr(module, side["dtype"]))
            return items.as_strided(shape, [step // items.itemsize for step in side["strides"]])

        return measure(
            functools.partial(tensor(to, dst).copy_, tensor(origin, src)), drain, request
        )
    if name != "CuPy" or request["one_of_many"]:
        return None
    target = module.ndarray(shape, dst["dtype"], to.data, dst["strides"])
    source = module.ndarray(shape, src["dtype"], origin.data, src["strides"])
    return measure(lambda: module.copyto(target, source, "unsafe"), drain, request)


@functools.lru_cache(maxsize=1)
def host_buffers(size: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The source has the same kind of bytes as ferry's."""
    block = np.random.default_rng(0).integers(0x40, 0x44, 1 << 20, np.uint8)
    return np.ones(size, np.uint8), np.tile(block, math.ceil(size / block.size))


def on_host(request: Request) -> list[float]:
    dst, src, shape = request["dst"], request["src"], request["shape"]
    to, origin = host_buffers(request["buffer_bytes"])
    target: NDArray[Any] = np.ndarray(shape, dst["dtype"], to, dst["offset"], dst["strides"])
    source: NDArray[Any] = np.ndarray(shape, src["dtype"], origin, src["offset"], src["strides"])
    return measure(lambda: np.copyto(target, source, "unsafe"), lambda: None, request)
