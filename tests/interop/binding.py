"""Just enough of ferry, through ctypes, to hand arrays to Python's libraries and take theirs."""

import ctypes as c
import os

import numpy as np

ferry = c.CDLL(os.path.join(os.environ["FERRY_BUILD_DIR"], ".libs", "libferry.so"))
ferry.ferry_last_error.restype = c.c_char_p
ferry.ferry_dtype_name.restype = c.c_char_p
ferry.ferry_array_dtype.restype = c.c_void_p
ferry.ferry_array_data.restype = c.c_void_p
ferry.ferry_stream_handle.restype = c.c_void_p
ferry.ferry_array_shape.restype = c.POINTER(c.c_int64)

python = c.pythonapi
python.PyCapsule_New.restype = c.py_object
python.PyCapsule_GetName.restype = c.c_char_p
python.PyCapsule_GetPointer.restype = c.c_void_p

# A capsule borrows its name, so these stay alive.
LEGACY, VERSIONED = b"dltensor", b"dltensor_versioned"
USED = {LEGACY: b"used_dltensor", VERSIONED: b"used_dltensor_versioned"}
CPU, CUDA = (1, 0), (2, 0)
NON_BLOCKING = 1
AS_HOST = 1 << 25


class FerryError(Exception):
    pass


class Interface(c.Structure):
    _fields_ = (
        ("version", c.c_int),
        ("ndim", c.c_int),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("typestr", c.c_char_p),
        ("descr", c.c_char_p),
        ("data", c.c_void_p),
        ("read_only", c.c_bool),
        ("mask", c.c_void_p),
        ("stream", c.c_void_p),
    )


def call(name, *arguments):
    if getattr(ferry, name)(*arguments) != 0:
        raise FerryError(ferry.ferry_last_error().decode())


def result(name, *arguments):
    out = c.c_void_p()
    call(name, *arguments, c.byref(out))
    return out


class Object:
    """Holds the new reference that a call gives."""

    _as_parameter_ = None

    def __init__(self, name, *arguments):
        self._as_parameter_ = result(name, *arguments)

    def __del__(self, release=ferry.ferry_release):
        release(self._as_parameter_)


def new_stream():
    return Object("ferry_stream_create", None, NON_BLOCKING)


def external_stream(handle):
    return None if handle is None else Object("ferry_external_stream", None, c.c_void_p(handle))


class Array(Object):
    def __getitem__(self, expression):
        return Array("ferry_array_index", self, expression.encode())

    def assign(self, source, stream=None):
        call("ferry_array_assign", self, source, stream)

    def numpy(self):
        """The values, by a way that involves neither protocol."""
        shape = ferry.ferry_array_shape(self)[: ferry.ferry_array_ndim(self)]
        dtype = ferry.ferry_dtype_name(c.c_void_p(ferry.ferry_array_dtype(self))).decode()
        values = np.empty(shape, dtype)
        call(
            "ferry_download", self, c.c_void_p(values.ctypes.data), c.c_size_t(values.nbytes), None
        )
        return values


def from_dlpack(producer, stream=None, **options):
    if stream is not None:
        options["stream"] = ferry.ferry_stream_handle(stream)
    capsule = c.py_object(producer.__dlpack__(**options))
    name = python.PyCapsule_GetName(capsule)
    tensor = c.c_void_p(python.PyCapsule_GetPointer(capsule, name))
    function = "ferry_from_dlpack" if name == VERSIONED else "ferry_from_dlpack_legacy"
    array = Array(function, tensor, 0, stream)
    python.PyCapsule_SetName(capsule, USED[name])
    return array


def to_device(values, stream=None):
    return Array("ferry_to_device", from_dlpack(values), stream)


class Tensor:
    """Offers an array through DLPack."""

    def __init__(self, array, device=CPU, versioned=True, flags=0):
        self.array, self.device, self.versioned, self.flags = array, device, versioned, flags

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, stream=None, max_version=None, **_):
        versioned = self.versioned and max_version is not None
        function = "ferry_to_dlpack" if versioned else "ferry_to_dlpack_legacy"
        tensor = result(function, self.array, self.flags, external_stream(stream))
        return python.PyCapsule_New(tensor, VERSIONED if versioned else LEGACY, None)


class Described:
    """Offers an array through the CUDA array interface."""

    def __init__(self, array):
        self.array = array
        out = Interface()
        call("ferry_to_cuda_array_interface", array, c.byref(out))
        self.__cuda_array_interface__ = {
            "version": out.version,
            "shape": tuple(out.shape[: out.ndim]),
            "strides": tuple(out.strides[: out.ndim]) if out.strides else None,
            "typestr": out.typestr.decode(),
            "data": (out.data or 0, out.read_only),
            "stream": out.stream,
        }


def from_interface(producer, stream=None):
    entries = producer.__cuda_array_interface__
    ndim = len(entries["shape"])
    axes = c.c_int64 * ndim
    description = Interface(
        version=entries["version"],
        ndim=ndim,
        shape=axes(*entries["shape"]),
        strides=axes(*entries["strides"]) if entries.get("strides") else None,
        typestr=entries["typestr"].encode(),
        data=entries["data"][0],
        read_only=entries["data"][1],
        stream=entries.get("stream"),
    )
    array = Array("ferry_from_cuda_array_interface", c.byref(description), 0, None, None, stream)
    array.producer = producer
    return array


def delay(stream):
    """Holds a stream back, so that work which fails to wait for it goes wrong."""
    libc = c.CDLL(None)
    handle = c.c_void_p(ferry.ferry_stream_handle(stream))
    assert c.CDLL("libcuda.so.1").cuLaunchHostFunc(handle, libc.usleep, c.c_void_p(100_000)) == 0
