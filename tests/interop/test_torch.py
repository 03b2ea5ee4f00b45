"""Arrays and streams shared with PyTorch."""
# needs: shared gpu numpy torch

import threading

import numpy as np
import pytest
import torch
from binding import (
    CUDA,
    Described,
    FerryError,
    Tensor,
    call,
    delay,
    external_stream,
    from_dlpack,
    from_interface,
    new_stream,
    to_device,
)


@pytest.mark.parametrize("take", [from_dlpack, from_interface])
def test_ferry_reads_and_writes_a_strided_tensor(take):
    tensor = torch.arange(12.0, device="cuda").reshape(3, 4)
    array = take(tensor.t()[::2])
    assert array.numpy().tolist() == [[0, 4, 8], [2, 6, 10]]
    array["1"].assign(to_device(np.array([-1, -2, -3], np.float32)))
    assert tensor[:, 2].tolist() == [-1, -2, -3]


@pytest.mark.parametrize(
    "give",
    [
        lambda array: torch.from_dlpack(Tensor(array, CUDA)),
        lambda array: torch.from_dlpack(Tensor(array, CUDA, versioned=False)),
        lambda array: torch.as_tensor(Described(array), device="cuda"),
    ],
)
def test_torch_writes_into_a_ferry_view(give):
    array = to_device(np.arange(6, dtype=np.int32))
    give(array["::2"]).mul_(10)
    torch.cuda.synchronize()
    assert array.numpy().tolist() == [0, 1, 20, 3, 40, 5]


def test_bfloat16_and_pinned_tensors_round_trip():
    for tensor in torch.ones(3, dtype=torch.bfloat16, device="cuda"), torch.ones(3).pin_memory():
        device = CUDA if tensor.is_cuda else (1, 0)
        again = torch.from_dlpack(Tensor(from_dlpack(tensor), device))
        assert (again.data_ptr(), again.dtype) == (tensor.data_ptr(), tensor.dtype)


def test_torch_gets_its_memory_back():
    before = torch.cuda.memory_allocated()
    array = from_dlpack(torch.ones(1 << 20, device="cuda"))
    assert torch.cuda.memory_allocated() > before
    del array
    call("ferry_synchronize")
    assert torch.cuda.memory_allocated() == before


def test_ferry_waits_for_torchs_stream():
    tensor = torch.zeros(4, device="cuda").add_(1)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        delay(external_stream(torch.cuda.current_stream().cuda_stream))
        array = from_dlpack(tensor.add_(1), new_stream())
    assert array.numpy().tolist() == [2] * 4


def test_torch_waits_for_ferrys_stream():
    stream = new_stream()
    array, ones = to_device(np.zeros(4), stream), to_device(np.ones(4))
    delay(stream)
    array.assign(ones)
    with torch.cuda.stream(torch.cuda.Stream()):
        assert torch.from_dlpack(Tensor(array, CUDA)).tolist() == [1] * 4


def test_ferry_works_on_its_own_streams_while_torch_captures():
    def work():
        stream = new_stream()
        for size in 10, 1 << 22:
            results.append(to_device(np.full(size, size), stream)["::-1"].numpy()[0])
        call("ferry_synchronize")
        call("ferry_trim", None)

    results, tensor, graph = [], torch.zeros(4, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        tensor.add_(1)
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    graph.replay()
    graph.replay()
    assert results == [10, 1 << 22]
    assert tensor.tolist() == [2] * 4


def test_torch_captures_ferrys_work_on_its_stream():
    source, target = torch.arange(4.0, device="cuda"), torch.zeros(4, device="cuda")
    reverse, into, graph = from_dlpack(source)["::-1"], from_dlpack(target), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        stream = external_stream(torch.cuda.current_stream().cuda_stream)
        source.add_(10)
        into.assign(reverse, stream)
        with pytest.raises(FerryError, match="capturing"):
            call("ferry_stream_synchronize", stream)
    assert target.tolist() == [0] * 4
    graph.replay()
    graph.replay()
    assert target.tolist() == [23, 22, 21, 20]
