"""DLPack in both directions with NumPy, from version 2.1."""
# needs: shared numpy

import weakref

import numpy as np
import pytest
from binding import AS_HOST, Array, FerryError, Tensor, ferry, from_dlpack, to_device

pytestmark = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="NumPy has no versioned tensors"
)
NEW = {"max_version": (1, 0)}
VIEWS = {
    "dense": lambda a: a,
    "reversed": lambda a: a[::-1, :, ::-2],
    "permuted": lambda a: a.transpose(2, 0, 1),
    "scalar": lambda a: a[1, 2, 3, ...],
    "empty": lambda a: a[:, :0],
}


@pytest.mark.parametrize("versioned", [True, False])
@pytest.mark.parametrize("view", VIEWS)
def test_a_view_goes_in_and_out_without_a_copy(view, versioned):
    original = VIEWS[view](np.arange(24.0).reshape(2, 3, 4))
    array = from_dlpack(original, **(NEW if versioned else {}))
    np.testing.assert_array_equal(array.numpy(), original, strict=True)

    again = np.from_dlpack(Tensor(array, versioned=versioned))
    np.testing.assert_array_equal(again, original, strict=True)
    if original.size:
        assert (again.ctypes.data, again.strides) == (original.ctypes.data, original.strides)


@pytest.mark.parametrize("dtype", "?bhiqBHIQefdFD")
def test_each_dtype_survives_the_device(dtype):
    original = np.arange(7).astype(dtype)
    back = Array("ferry_to_host", to_device(original), None)
    np.testing.assert_array_equal(np.from_dlpack(Tensor(back)), original, strict=True)


def test_ferry_writes_only_the_viewed_elements():
    values = np.zeros(6, np.int32)
    from_dlpack(values[::-2]).assign(to_device(np.array([1, 2, 3], np.int32)))
    assert values.tolist() == [0, 3, 0, 2, 0, 1]


def test_read_only_is_kept():
    original = np.broadcast_to(np.arange(3), (2, 3))
    array = from_dlpack(original, **NEW)
    with pytest.raises(FerryError, match="read-only"):
        array.assign(array)
    assert not np.from_dlpack(Tensor(array)).flags.writeable


def test_the_original_lives_as_long_as_its_last_user():
    original = np.arange(5)
    alive = weakref.ref(original)
    again = np.from_dlpack(Tensor(from_dlpack(original, **NEW)["::-1"]))
    del original
    assert alive() is not None
    assert again.tolist() == [4, 3, 2, 1, 0]
    del again
    assert alive() is None


@pytest.mark.parametrize("flags", [0, AS_HOST])
def test_numpy_uses_pinned_memory_in_place(flags):
    pinned = Array("ferry_pinned_array_like", from_dlpack(np.empty(4)))
    np.from_dlpack(Tensor(pinned, flags=flags))[:] = [1, 2, 3, 4]
    assert np.from_dlpack(Tensor(pinned)).ctypes.data == ferry.ferry_array_data(pinned)
    assert pinned.numpy().tolist() == [1, 2, 3, 4]


def test_numpy_does_not_take_device_memory_for_its_own():
    with pytest.raises((BufferError, RuntimeError), match="device"):
        np.from_dlpack(Tensor(to_device(np.arange(3))))
