"""The peers' part of bench/reductions.c."""

import importlib
import math
import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from typing import Any

Call = Callable[[], Any]
Request = dict[str, Any]

COMPILERS = 10
SLOW = 0.01  # seconds of work on the device that are not worth timing twice
TORCH_NAMES = {"min": "amin", "max": "amax"}  # its own min and max find indices too

buffers: dict[tuple[str, bool], Any] = {}


def buffer_for(peer: Any, dtype: str) -> Any:
    """Random truth values, or bytes that make ordinary numbers of any other dtype."""
    key = peer.name, dtype == "bool"
    if key not in buffers:
        buffers[key] = peer.upload(peer.source & 1 if key[1] else peer.source & 0xBF | 0x30)
    return buffers[key]


def reducer(module: Any, buffer: Any, request: Request) -> Call:
    name, dtype = str(request["operation"]), request["dtype"]
    shape, strides, offset = request["shape"], request["strides"], request["offset"]
    axes = request["axes"][0] if len(request["axes"]) == 1 else tuple(request["axes"]) or None
    if module.__name__ != "torch":
        memory = (buffer, offset) if module.__name__ == "numpy" else (buffer.data + offset,)
        array = module.ndarray(shape, dtype, *memory, strides)
        return lambda: getattr(module, name)(array, axes)

    items = buffer.view(getattr(module, dtype))
    size = items.element_size()
    tensor = items.as_strided(shape, [stride // size for stride in strides], offset // size)
    function = getattr(module, TORCH_NAMES.get(name, name))
    inexact = tensor.is_floating_point() or tensor.is_complex()
    options = {"dtype": module.float64} if name == "mean" and not inexact else {}
    if axes is None:
        return lambda: function(tensor, **options)
    return lambda: function(tensor, axes, **options)


@cache
def compilers() -> ProcessPoolExecutor:
    """CuPy compiles a kernel for nearly every case: half a minute in turn, and threads do not help.
    These processes put the kernels into its cache on disk."""
    return ProcessPoolExecutor(COMPILERS, multiprocessing.get_context("spawn"))


def compile_for_cupy(request: Request, size: int) -> None:
    cupy = importlib.import_module("cupy")
    reducer(cupy, cupy.empty(size, "uint8"), request)()


def sample(call: Call, drain: Call, batch: int) -> float:
    start = time.perf_counter()
    for _ in range(batch):
        call()
    drain()
    return (time.perf_counter() - start) / batch


def race(peer: Any, request: Request) -> list[float] | None:
    """Microseconds for one call; None for a request to prepare, or a peer that does not reduce."""
    if peer.name not in ("CuPy", "PyTorch", "NumPy"):
        return None
    if request.get("prepare"):
        if peer.name == "CuPy" and request["dtype"] != "bfloat16":
            compilers().submit(compile_for_cupy, request, peer.source.size)
        if peer.name == "CuPy" and request["prepare"] == "last":
            compilers().shutdown()
        return None

    queue = reducer(peer.module, buffer_for(peer, request["dtype"]), request)
    call: Call = (lambda: queue().item()) if request["for_value"] else queue
    call()
    waited = sample(lambda: None, peer.drain, 1)
    if waited > SLOW:
        return [waited * 1e6]
    batch = math.ceil(2e-3 / sample(call, peer.drain, 1))
    samples: list[float] = []
    end = time.perf_counter() + request["seconds"]
    while not samples or time.perf_counter() < end:
        samples.append(sample(call, peer.drain, batch) * 1e6)
    return samples
