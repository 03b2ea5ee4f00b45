"""Arrays and streams shared with CuPy."""
# needs: shared gpu numpy cupy

import cupy
import numpy as np
import pytest
from binding import (
    CUDA,
    Array,
    Described,
    Tensor,
    delay,
    external_stream,
    from_dlpack,
    from_interface,
    new_stream,
    to_device,
)

GIVE = [lambda a: cupy.from_dlpack(Tensor(a, CUDA)), lambda a: cupy.asarray(Described(a))]
TAKE = [lambda a, stream=None: from_dlpack(a, stream, max_version=(1, 0)), from_interface]


@pytest.mark.parametrize("take", TAKE)
@pytest.mark.parametrize("key", [np.s_[::2], np.s_[:, 1:3], np.s_[:0]])
def test_ferry_reads_a_view(take, key):
    values = np.arange(12).reshape(3, 4)
    np.testing.assert_array_equal(take(cupy.asarray(values)[key]).numpy(), values[key], strict=True)


def test_ferry_reads_a_reversed_view():
    assert from_interface(cupy.arange(4)[::-1]).numpy().tolist() == [3, 2, 1, 0]


@pytest.mark.parametrize("give", GIVE)
def test_cupy_writes_into_a_reversed_view(give):
    array = to_device(np.zeros(5, np.int64))
    give(array["::-2"])[:] = cupy.arange(1, 4)
    assert array.numpy().tolist() == [3, 0, 2, 0, 1]


def test_cupy_takes_managed_memory():
    managed = Array("ferry_managed_array_like", from_dlpack(np.empty(3)), 0, None)
    cupy.from_dlpack(Tensor(managed, (13, 0))).fill(7)
    assert managed.numpy().tolist() == [7] * 3


@pytest.mark.parametrize("take", TAKE)
def test_ferry_waits_for_cupys_stream(take):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        values = cupy.zeros(4)
        values.fill(1)
        delay(external_stream(stream.ptr))
        values.fill(2)
        assert take(values, new_stream()).numpy().tolist() == [2] * 4


@pytest.mark.parametrize("give", GIVE)
def test_cupy_waits_for_ferrys_stream(give):
    stream = new_stream()
    array, ones = to_device(np.zeros(4), stream), to_device(np.ones(4))
    delay(stream)
    array.assign(ones)
    with cupy.cuda.Stream(non_blocking=True):
        assert give(array).get().tolist() == [1] * 4
