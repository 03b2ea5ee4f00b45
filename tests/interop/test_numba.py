"""Arrays and streams shared with Numba, in the same primary context."""
# needs: shared gpu numpy numba

import numpy as np
from binding import Described, call, delay, from_interface, new_stream, to_device

np.row_stack = np.vstack  # numba-cuda 0.30 still looks for it, and NumPy 2.5 has dropped it
from numba import cuda  # noqa: E402


@cuda.jit
def negate(values):
    values[cuda.grid(1)] *= -1


def test_a_numba_kernel_runs_on_a_ferry_view():
    array = to_device(np.arange(6.0))
    negate[1, 3](Described(array["1::2"]))
    assert array.numpy().tolist() == [0, -1, 2, -3, 4, -5]


def test_ferry_downloads_a_strided_numba_view():
    view = cuda.to_device(np.arange(100), cuda.stream())[::2]
    assert from_interface(view).numpy().tolist() == list(range(0, 100, 2))


def test_numba_waits_for_ferrys_stream():
    stream = new_stream()
    array, ones = to_device(np.zeros(4), stream), to_device(np.ones(4))
    delay(stream)
    array.assign(ones)
    assert cuda.as_cuda_array(Described(array)).copy_to_host(stream=cuda.stream()).sum() == 4


def test_closing_ferry_leaves_numba_working():
    values = cuda.to_device(np.arange(3))
    assert from_interface(values).numpy().tolist() == [0, 1, 2]
    call("ferry_close")
    negate[1, 3](values)
    assert values.copy_to_host().tolist() == [0, -1, -2]
