"""Stand-ins for the GPU's side of a script: its device, streams and arrays."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray


class NeedsGpu(Exception):
    """A statement of the script cannot go on, because nothing runs during a dry run."""


class Inert:
    """A stream or an event: with nothing queued, there is nothing to wait for."""

    def synchronize(self, *_: object, **__: object) -> None:
        pass

    record = wait = synchronize

    def elapsed_time(self, _: object) -> float:
        return math.nan

    def auto_synchronize(self) -> nullcontext[Inert]:
        return nullcontext(self)

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(name) if name.startswith("_") else NeedsGpu(f"{name} needs a GPU")


class Device(Inert, nullcontext[None]):
    """Has what is true of every GPU that can run the export, and what --device says."""

    id = 0
    name = "ferry-export"
    WARP_SIZE = 32
    MAX_THREADS_PER_BLOCK = 1024
    MAX_BLOCK_DIM_X = MAX_BLOCK_DIM_Y = 1024
    MAX_BLOCK_DIM_Z = 64
    MAX_GRID_DIM_X = 2**31 - 1
    MAX_GRID_DIM_Y = MAX_GRID_DIM_Z = 65535
    MAX_SHARED_MEMORY_PER_BLOCK = 48 * 1024

    def __init__(self, capability: tuple[int, int], given: Mapping[str, int | str]) -> None:
        super().__init__()
        self.compute_capability = capability
        self.COMPUTE_CAPABILITY_MAJOR, self.COMPUTE_CAPABILITY_MINOR = capability
        self.supports_float16 = True
        self.supports_bfloat16 = capability >= (8, 0)
        self.supports_fp8 = capability >= (8, 9)
        vars(self).update(given)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise NeedsGpu(f"{name} needs a GPU, or --device {name}=NUMBER")

    def query(self, name: str) -> Callable[..., object]:
        """Stands for a method whose answer only a GPU knows."""
        return lambda *_, **__: getattr(self, name)


class Gpus(list[Device]):
    """What `cuda.gpus` is. A script may name any GPU, though it counts only those it is told of."""

    def __getitem__(self, index: Any) -> Any:
        return super().__getitem__(index if isinstance(index, slice) else 0)

    @property
    def current(self) -> Any:
        return self[0]


class MemoryInfo(NamedTuple):
    free: object
    total: object


class Context(Inert):
    """What `cuda.current_context()` gives."""

    def __init__(self, capability: tuple[int, int], given: Mapping[str, int | str]) -> None:
        self.device = Device(capability, given)
        self.gpus = Gpus([self.device] * max(int(given.get("count", 1)), 1))

    def create_stream(self, *_: object, **__: object) -> Inert:
        return Inert()

    create_event = get_default_stream = create_stream
    get_legacy_default_stream = get_per_thread_default_stream = create_stream

    def defer_cleanup(self) -> nullcontext[None]:
        return nullcontext()

    def get_memory_info(self) -> MemoryInfo:
        size = self.device.query("get_memory_info")()
        return MemoryInfo(size, size)


class DeviceArray(np.ndarray[Any, Any]):
    """A host array that Numba takes for a device array."""

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return dict(self.__array_interface__)

    def copy_to_host(self, ary: NDArray[Any] | None = None, stream: object = 0) -> NDArray[Any]:
        if ary is None:
            return np.array(self)
        ary[...] = self
        return ary

    def copy_to_device(self, ary: NDArray[Any], stream: object = 0, context: object = None) -> None:
        self[...] = ary

    @property
    def alloc_size(self) -> int:
        return self.nbytes

    def is_c_contiguous(self) -> bool:
        return self.flags.c_contiguous

    def is_f_contiguous(self) -> bool:
        return self.flags.f_contiguous

    def bind(self, stream: object = 0) -> DeviceArray:
        return self

    def split(self, section: int, stream: object = 0) -> Iterator[Any]:
        return (self[start : start + section] for start in range(0, len(self), section))

    def getitem(self, item: Any, stream: object = 0) -> Any:
        return self[item]

    def setitem(self, key: Any, value: Any, stream: object = 0) -> None:
        self[key] = value


def to_device(obj: Any, *_: object, to: DeviceArray | None = None, **__: object) -> Any:
    """A structured scalar stays one, so that a launch sees a record and not a 0-d array."""
    if to is not None:
        to.copy_to_device(obj)
        return to
    return obj.copy() if isinstance(obj, np.void) else np.array(obj).view(DeviceArray)


def host_array(
    shape: Any,
    dtype: Any = np.float64,
    strides: object = None,
    order: Any = "C",
    *_: object,
    **__: object,
) -> NDArray[Any]:
    return np.zeros(shape, dtype, order)


def device_array(*arguments: Any, **options: Any) -> DeviceArray:
    return host_array(*arguments, **options).view(DeviceArray)


def device_array_like(ary: NDArray[Any], *_: object, **__: object) -> DeviceArray:
    return np.zeros_like(ary).view(DeviceArray)


@contextmanager
def mapped(*arrays: NDArray[Any], **_: object) -> Iterator[object]:
    views = [array.view(DeviceArray) for array in arrays]
    yield views[0] if len(views) == 1 else views


def do_nothing(*_: object, **__: object) -> nullcontext[None]:
    """Stands for a call that has no result, or that opens a `with` block."""
    return nullcontext()


CUDA_FUNCTIONS: dict[str, Callable[..., object]] = {
    "is_available": lambda: True,
    "detect": lambda: True,
    "event_elapsed_time": Inert.elapsed_time,
    "to_device": to_device,
    "device_array": device_array,
    "device_array_like": device_array_like,
    "mapped_array": device_array,
    "mapped_array_like": device_array_like,
    "managed_array": device_array,
    "pinned_array": host_array,
    "pinned_array_like": np.zeros_like,
    "mapped": mapped,
    "pinned": do_nothing,
    "close": do_nothing,
    "profiling": do_nothing,
    "profile_start": do_nothing,
    "profile_stop": do_nothing,
}
