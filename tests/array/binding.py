"""Just enough of ferry, through ctypes, to hold it against NumPy."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import dtype_to_descr
from numpy.typing import NDArray

Host = NDArray[Any]

READ_ONLY, ALIGNED, C_CONTIGUOUS, F_CONTIGUOUS = 1, 1 << 8, 1 << 9, 1 << 10
ORDERS = {"C": 0, "F": 1 << 16, "A": 2 << 16, "K": 3 << 16}
ALLOW_COPY = 1 << 18
SEED = int(os.environ.get("FERRY_TEST_SEED", "1"), 0)

library = ctypes.CDLL(str(Path(os.environ["FERRY_BUILD_DIR"], ".libs", "libferry.so")))
for _name, _result in {
    "status_name": c_char_p,
    "last_error": c_char_p,
    "dtype_name": c_char_p,
    "array_dtype": c_void_p,
    "array_shape": POINTER(c_int64),
    "array_strides": POINTER(c_int64),
    "array_flags": c_uint,
    "array_memory": c_void_p,
    "array_offset": c_size_t,
    "array_data": c_void_p,
}.items():
    getattr(library, f"ferry_{_name}").restype = _result


class FerryError(Exception):
    """A failed call, with the name of its class in `kind`."""

    def __init__(self, status: int) -> None:
        self.kind: str = library.ferry_status_name(status).decode()
        super().__init__(f"{self.kind}: {library.ferry_last_error().decode(errors='replace')}")


def call(name: str, *arguments: object) -> None:
    status = getattr(library, f"ferry_{name}")(*arguments)
    if status != 0:
        raise FerryError(status)


def lengths(values: Sequence[int]) -> ctypes.Array[c_int64]:
    return (c_int64 * len(values))(*values)


def axes(values: Sequence[int]) -> ctypes.Array[c_int]:
    return (c_int * len(values))(*values)


class Object:
    """The result of a call, released when Python is done with it."""

    def __init__(self, name: str, *arguments: object) -> None:
        self._as_parameter_ = c_void_p()
        call(name, *arguments, byref(self._as_parameter_))

    def __del__(self) -> None:
        library.ferry_release(self._as_parameter_)


def dtype_of(dtype: np.dtype[Any]) -> Object:
    return Object("dtype_parse", repr(dtype_to_descr(dtype)).encode())


class Array(Object):
    """A ferry array."""

    @staticmethod
    def wrap(host: Host) -> Array:
        """The caller keeps `host` alive."""
        layout = host.ndim, lengths(host.shape), lengths(host.strides)
        return Array("array_wrap", c_void_p(host.ctypes.data), dtype_of(host.dtype), *layout, 0)

    def ask(self, name: str) -> Any:
        return getattr(library, f"ferry_array_{name}")(self)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.ask("shape")[: self.ask("ndim")])

    @property
    def strides(self) -> tuple[int, ...]:
        return tuple(self.ask("strides")[: self.ask("ndim")])

    @property
    def dtype_name(self) -> str:
        return str(library.ferry_dtype_name(c_void_p(self.ask("dtype"))).decode())

    def values(self, dtype: np.dtype[Any]) -> Host:
        """A copy on the host. ferry refuses it unless `dtype` is the array's own."""
        host = np.zeros(self.shape, dtype)
        call("copy_to_host", self, Array.wrap(host), None)
        return host


def same_values(a: Host, b: Host) -> bool:
    """Bit for bit, but for the padding of records, which NumPy does not copy."""
    if a.dtype.names:
        return all(same_values(a[name], b[name]) for name in a.dtype.names)
    return a.shape == b.shape and a.tobytes() == b.tobytes()
