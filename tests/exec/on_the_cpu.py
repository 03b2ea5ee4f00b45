"""Ordinary tests of CUDA code, which test_python.py runs under `ferry exec` in one process."""

import ctypes
import os
import subprocess

import numpy as np
import pytest
from cuda import core
from cuda.bindings import driver
from cuda.core import (
    Device,
    LaunchConfig,
    Linker,
    LinkerOptions,
    ObjectCode,
    Program,
    ProgramOptions,
    launch,
)
from numba import cuda

pytestmark = pytest.mark.filterwarnings("ignore")

TRIPLE = 'extern "C" __device__ int triple(int x) { return 3 * x; }'
CALLER = """
extern "C" __device__ int triple(int x);
extern "C" __global__ void call(int *x) { x[threadIdx.x] = triple(x[threadIdx.x] + threadIdx.x); }
"""


def compiled(source, form):
    lto = True if form == "ltoir" else None
    options = ProgramOptions(arch="sm_80", relocatable_device_code=True, link_time_optimization=lto)
    return Program(source, "c++", options).compile(form)


def linked(*parts):
    lto = any(form == "ltoir" for _, form in parts) or None
    options = LinkerOptions(arch="sm_80", link_time_optimization=lto)
    return Linker(*(compiled(*part) for part in parts), options=options).link("cubin")


@cuda.jit
def store(x, index):
    x[index] = 7


def test_a_fault_is_an_error_with_a_report_and_the_context_lives_on(capfd):
    x = cuda.to_device(np.zeros(3, np.int32))
    store[1, 1](x, 3)
    with pytest.raises(Exception, match="CUDA_ERROR_ILLEGAL_ADDRESS"):
        x.copy_to_host()
    assert "kernel 'store', thread (0, 0, 0) of block (0, 0, 0): a write" in capfd.readouterr().err
    store[1, 1](x, 2)
    assert x.copy_to_host().tolist() == [0, 0, 7]


@pytest.mark.parametrize("caller", ["ptx", "ltoir"])
@pytest.mark.parametrize("callee", ["ptx", "ltoir", "cubin"])
def test_cuda_core_links_any_mixture_and_runs_it_on_pooled_memory(caller, callee):
    device = Device()
    device.set_current()
    stream = device.create_stream()
    kernel = linked((CALLER, caller), (TRIPLE, callee)).get_kernel("call")
    buffer = device.allocate(16, stream=stream)
    buffer.fill(0, stream=stream)
    launch(stream, LaunchConfig(grid=1, block=4), kernel, buffer)
    stream.sync()
    result = np.empty(4, np.int32)
    driver.cuMemcpyDtoH(result.ctypes.data, buffer.handle, 16)
    buffer.close(stream)
    assert result.tolist() == [0, 3, 6, 9]


@pytest.mark.parametrize("form", ["ptx", "ltoir"])
def test_a_link_names_what_is_undefined(form):
    with pytest.raises(Exception, match="triple"):
        linked((CALLER, form))


def test_a_link_refuses_machine_code():
    parts = compiled(CALLER, "ptx"), ObjectCode.from_cubin(b"\x7fELF" + bytes(60), name="triple")
    with pytest.raises(Exception, match="'triple' has no plain PTX"):
        Linker(*parts, options=LinkerOptions(arch="sm_80")).link("cubin")


@pytest.mark.parametrize("kind", ["LegacyPinned", "Pinned", "Managed"])
def test_cuda_core_runs_what_it_takes_for_a_cubin_on_memory_that_the_host_sees(kind):
    device = Device()
    device.set_current()
    stream = device.default_stream
    buffer = getattr(core, f"{kind}MemoryResource")().allocate(8, stream=stream)
    buffer.fill(0, stream=stream)
    kernel = compiled(TRIPLE + CALLER, "cubin").get_kernel("call")
    launch(stream, LaunchConfig(grid=1, block=2), kernel, buffer)
    stream.sync()
    assert list((ctypes.c_int32 * 2).from_address(int(buffer.handle))) == [0, 3]
    buffer.close(stream)


def test_a_graph_builder_that_is_refused_leaves_no_capture_open():
    device = Device()
    device.set_current()
    builder = device.create_graph_builder()
    with pytest.raises(Exception, match="CUDA_ERROR_NOT_SUPPORTED"):
        builder.begin_building().end_building().complete()
    cuda.synchronize()


def test_a_debug_kernel_calls_cuda_c_and_raises():
    triple = cuda.declare_device("triple", "int32(int32)", link=cuda.CUSource(TRIPLE), abi="c")

    @cuda.jit(debug=True, opt=False)
    def kernel(x):
        x[0] = triple(x[0])
        if x[0] > 10:
            raise ValueError("too large")

    x = np.int32([2])
    kernel[1, 1](x)
    assert x[0] == 6
    with pytest.raises(ValueError, match="too large"):
        kernel[1, 1](x)


@pytest.mark.parametrize("lto", [False, True])
def test_a_grid_synchronises(lto):
    @cuda.jit(lto=lto)
    def mirror(x, out):
        i = cuda.grid(1)
        x[i] = i
        cuda.cg.this_grid().sync()
        out[i] = x[x.size - 1 - i]

    out = np.zeros(128)
    mirror[4, 32](np.zeros(128), out)
    assert out.tolist() == list(range(127, -1, -1))


def test_what_a_kernel_prints_is_out_by_the_next_wait(capfd):
    cuda.jit(lambda: print(42))[1, 1]()
    cuda.synchronize()
    assert capfd.readouterr().out == "42\n"


def test_a_fatbin_runs_if_its_ptx_is_plain(tmp_path):
    if not os.environ["NVCC"]:
        pytest.skip("needs nvcc")
    (tmp_path / "a.cu").write_text(TRIPLE + CALLER)
    command = [os.environ["NVCC"], "-fatbin", "-arch=compute_80", "--no-compress", "a.cu"]
    subprocess.run(command, cwd=tmp_path, check=True)
    x = cuda.to_device(np.int32([5]))
    _, module = driver.cuModuleLoad(bytes(tmp_path / "a.fatbin"))
    _, function = driver.cuModuleGetFunction(module, b"call")
    address = np.uint64([x.__cuda_array_interface__["data"][0]])
    values = np.uint64([address.ctypes.data])
    driver.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, values.ctypes.data, 0)
    assert x[0] == 15
