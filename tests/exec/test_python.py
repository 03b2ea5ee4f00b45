# needs: exec numba numpy
"""Unchanged Python under `ferry exec`, and the exporter's use of it."""

import importlib.util
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

TOOLS = Path(os.environ["FERRY_BUILD_DIR"]) / "tools"


def run(*command, status=0, **environment):
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def script(text, imports="from numba import cuda"):
    Path("script.py").write_text(f"import numpy as np\n{imports}\n" + textwrap.dedent(text))
    return sys.executable, "script.py"


def test_a_suite_of_cuda_tests_passes():
    suite = Path(__file__).with_name("on_the_cpu.py")
    run(TOOLS / "ferry", "exec", sys.executable, "-m", "pytest", "-p", "no:cacheprovider", suite)


def test_check_finds_a_race_in_a_script_and_names_its_line():
    source = """
        @cuda.jit(lineinfo=True)
        def count(x):
            x[0] += cuda.grid(1)

        count[1, 64](np.zeros(1))
    """
    done = run(TOOLS / "ferry", "exec", "--check", *script(source), status=1)
    assert re.search(r"^ferry exec: kernel 'count'.* a data race.*script\.py:6", done.stderr, re.M)
    assert "CUDA_ERROR_LAUNCH_FAILED" in done.stderr


def test_check_fails_a_script_that_never_waits_for_its_race():
    source = """
        @cuda.jit
        def count(x):
            x[0] += cuda.grid(1)

        count[1, 64](cuda.to_device(np.zeros(1)))
        print("the end")
    """
    done = run(TOOLS / "ferry", "exec", "--check", *script(source), status=1)
    assert done.stdout == "the end\n"
    assert "a data race" in done.stderr and "never waited" in done.stderr


def test_numba_cuda_mlir_runs_too():
    if not importlib.util.find_spec("numba_cuda_mlir"):
        pytest.skip("numba-cuda-mlir is not installed")
    source = """
        @cuda.jit
        def square(x):
            x[cuda.grid(1)] **= 2

        x = cuda.to_device(np.arange(4.0))
        square[2, 2](x)
        print(x.copy_to_host().tolist())
    """
    done = run(TOOLS / "ferry", "exec", *script(source, "from numba_cuda_mlir import cuda"))
    assert done.stdout == "[0.0, 1.0, 4.0, 9.0]\n"


def test_check_finds_races_and_uninitialised_values_and_passes_what_is_ordered():
    source = """
        @cuda.jit(lineinfo=True)
        def add(x, y):
            y[cuda.threadIdx.x] += x[cuda.threadIdx.x]

        x, y = cuda.to_device(np.ones(8)), cuda.to_device(np.zeros(8))
        first, second, event = cuda.stream(), cuda.stream(), cuda.event()
        add[1, 8, first](x, y)
        event.record(first)
        event.wait(second)
        add[1, 8, second](x, y)
        second.synchronize()
        add[1, 8, first](x, y)
        add[1, 8](x, y)
        print(y.copy_to_host()[0], file=sys.stderr, flush=True)
        add[1, 8, first](x, y)
        add[1, 8, second](x, y)
        cuda.synchronize()
        add[2, 8](x, y)
        add[1, 8](cuda.device_array(8), y)
    """
    python, name = script(source, "import sys\nfrom numba import cuda")
    command = TOOLS / "ferry", "exec", "--check", python, "-W", "ignore", name
    lines = run(*command, FERRY_CHECK_CONTINUE="1").stderr.splitlines()
    assert len(lines) == 5, lines
    assert lines[0] == "4.0"
    assert "a race between streams" in lines[1]
    assert "a data race" in lines[2] and "of argument 1 races" in lines[2]
    assert "uninitialised" in lines[3] and "of argument 0 (" in lines[3]
    assert "script.py:7" in lines[3]
    assert lines[4] == "ferry: 3 distinct findings"


def test_the_exporter_runs_a_script_on_the_cpu_where_there_is_no_gpu():
    source = """
        @cuda.jit
        def total(x, out):
            cuda.atomic.add(out, 0, x[cuda.grid(1)])

        out = np.zeros(1)
        total[1, 4](np.arange(4.0), out)
        print("the total is", out[0], sys.argv[1:])
    """
    python, name = script(source, "import sys\nfrom numba import cuda")
    command = python, TOOLS / "ferry-export", name, "--run", "--", "a b"
    done = run(*command, CUDA_VISIBLE_DEVICES="", NUMBA_CUDA_DRIVER="libcuda.so.1")
    assert done.stdout == "the total is 6.0 ['a b']\ntotal(float64[::1], float64[::1])\n"
    assert "runs on the CPU" in done.stderr
    assert ".target sm_75" in Path("script.ferry").read_text()
