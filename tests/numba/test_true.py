# needs: numpy numba nvcc
"""What a dry run admits that it cannot know, and --run."""

import subprocess
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from exporting import BUILD, export, load_mlir, run
from ferry_export import worker

CENTRE = """
    @cuda.jit
    def total(x, out):
        cuda.atomic.add(out, 0, x[cuda.grid(1)])

    x, out = np.arange(4.0), np.zeros(1)
    total[1, 4](x, out)
    MEAN = out[0] / 4

    @cuda.jit
    def centre(x):
        x[cuda.grid(1)] -= MEAN

    if __name__ == "__main__":
        centre.forall(4, 4)(x)
        with open("log", "w") as log:
            log.write(f"{MEAN}")
"""


def has_gpu():
    info = subprocess.run([BUILD / "tools/ferry", "info"], capture_output=True, text=True).stdout
    return "back end: cuda" in info and "stand-in" not in info


def pretend_device(devices):
    context = SimpleNamespace(device=SimpleNamespace(compute_capability=(9, 0), id=0))
    devices._runtime.get_or_create_context = lambda _: context
    devices._runtime.ensure_context = nullcontext
    worker._has_gpu = lambda: True


def pretend_gpu():
    """An sm_90 device with no driver, on which each launch adds 6 to its last argument."""
    from numba.cuda import dispatcher
    from numba.cuda.cudadrv import devices

    def launch(self, values, *_):
        values[-1][:] += 6

    pretend_device(devices)
    dispatcher._Kernel.bind = lambda _: None
    dispatcher._Kernel.launch = launch


@pytest.fixture(params=["pretended", "real"])
def gpu(request):
    if request.param == "real" and not has_gpu():
        pytest.skip("there is no GPU")
    return pretend_gpu if request.param == "pretended" else lambda: None


def test_run_compiles_with_real_results_for_any_gpu(gpu):
    result = export(CENTRE, "--run", prepare=gpu)
    assert result.listed == ["total(float64[::1], float64[::1])", "centre(float64[::1])"]
    assert "ferry-export" not in result.errors and Path("log").read_text() == "1.5"
    assert result.text.count(".target sm_75\n") == 2
    assert run("centre", 2, np.float64([0, 4])) == [[-1.5, 2.5]]


@pytest.mark.parametrize("handler", ["ValueError", "BaseException"])
def test_run_stops_after_the_launches_asked_for(gpu, handler):
    script = f"""
        @cuda.jit
        def add(x):
            x[0] += 6

        x = np.zeros(1)
        while True:
            try:
                add[1, 1](x)
            except {handler}:
                pass
            finally:
                with open("log", "w") as log:
                    log.write(str(x[0]))
    """
    assert export(script, "--run", "--launches", "3", prepare=gpu).listed == ["add(float64[::1])"]
    assert Path("log").read_text() == "18.0"


def test_run_takes_numba_cuda_mlir_too():
    load_mlir()

    def prepare():
        from numba_cuda_mlir import descriptor
        from numba_cuda_mlir.numba_cuda.cudadrv import devices

        def launch(self, *values):
            self._dispatcher.compile_for(*values)
            values[-1][:] += 6

        pretend_device(devices)
        descriptor._ArgMarshaller.__call__ = launch

    result = export(CENTRE, "--run", "--launches=2", compiler="numba-cuda-mlir", prepare=prepare)
    assert result.text.count(".target sm_75\n") == 2 and not Path("log").exists()
    assert run("centre", 2, np.float64([0, 4])) == [[-1.5, 2.5]]


def test_run_forgives_no_failure():
    export(CENTRE + "        1 / 0", "--run", prepare=pretend_gpu).refused("ZeroDivisionError")


def test_run_says_that_it_needs_a_gpu_or_ferry_exec(monkeypatch):
    monkeypatch.setenv("NUMBA_CUDA_DRIVER", "/no/such/driver.so")
    monkeypatch.setenv("PATH", "/no/such/folder")
    export("open('log', 'w')", "--run").refused("`ferry` is neither beside this command nor on")
    assert not Path("log").exists()


def test_a_dry_run_names_what_was_bound_after_a_launch():
    result = export("""
        EARLY, SAME, EDITED, WRITTEN = 1.0, 0, np.zeros(2), np.zeros(2)

        @cuda.jit
        def first(x):
            x[0] = EARLY

        first[1, 1](WRITTEN[1:])
        SAME = np.int64(WRITTEN[0])
        EDITED[0] = WRITTEN[0] + 1
        LITERAL = 32 * 8

        @cuda.jit(device=True)
        def helper():
            return SAME + LITERAL + math.pi

        def make(norm, half):
            @cuda.jit
            def second(x):
                x[0] = EARLY + helper() + EDITED[0] + WRITTEN[0] + norm + half
            return second

        make(float(WRITTEN[0]), 0.5)[1, 1](np.zeros(1))
    """)
    assert len(result.listed) == 2 and result.errors.count("note") == 1
    assert "second captured EDITED, WRITTEN, norm, SAME, bound after a launch" in result.errors
    assert "--run" in result.errors


def test_a_dry_run_takes_the_devices_attributes_from_an_option():
    script = """
        with cuda.gpus[1]:
            BLOCKS = cuda.get_current_device().MULTIPROCESSOR_COUNT * len(cuda.gpus)

        @cuda.jit("void(int32[::1])")
        def meet(x):
            x[0] = 1

        most = meet.overloads[(int32[::1],)].max_cooperative_grid_blocks(32)

        @cuda.jit
        def count(x):
            x[0] = BLOCKS + most

        count[most, 1](np.zeros(1))
    """
    unknown = export(script)
    assert unknown.listed == ["meet(int32[::1])"]
    assert "or --device MULTIPROCESSOR_COUNT=NUMBER; --run would" in unknown.errors
    assert "max_cooperative_grid_blocks needs a GPU" in unknown.errors
    given = ["MULTIPROCESSOR_COUNT=132", "count=2", "max_cooperative_grid_blocks=1000"]
    assert not export(script, *(f"--device={each}" for each in given)).errors
    assert run("count", 1, np.zeros(1)) == [[1264]]
