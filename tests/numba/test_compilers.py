# needs: numpy numba nvcc
"""What must hold for the kernels of either compiler."""

import functools
import json
import os
import re
import struct
import subprocess
from pathlib import Path

import exporting
import numpy as np
import pytest
from exporting import SOURCE, run

RECORDED = SOURCE / "tests/numba/recorded"


@pytest.fixture(params=exporting.IMPORTS)
def export(request):
    if request.param == "numba-cuda-mlir":
        exporting.load_mlir()
    return functools.partial(exporting.export, compiler=request.param)


def is_mlir(export):
    return export.keywords["compiler"] == "numba-cuda-mlir"


def arguments_of(folder):
    return [np.load(path) for path in sorted(folder.glob("arg?.npy"))]


def recorded_script():
    """Defines each recorded kernel, and launches it as it was recorded."""
    script = ""
    for folder in sorted(RECORDED.iterdir()):
        source = (folder / "kernel.py").read_text()
        paths = [str(path) for path in sorted(folder.glob("arg?.npy"))]
        script += source[source.index("@cuda.jit") :]
        script += f"{folder.name}[1, 1](*(as_launched(np.load(p)) for p in {paths!r}))\n"
    return (
        "def as_launched(a):\n"
        "    names = a.dtype.names\n"
        "    aligned = names and np.dtype([(n, a.dtype[n]) for n in names], align=True)\n"
        "    return a.view(aligned) if names else a[()] if a.ndim == 0 else a\n"
    ) + script


def machine_code(ptx):
    Path("kernel.ptx").write_text(ptx)
    ptxas = Path(os.environ["CUDA_HOME"], "bin/ptxas")
    subprocess.run([ptxas, "-arch=sm_90", "kernel.ptx", "-o", "kernel.cubin"], check=True)
    data = Path("kernel.cubin").read_bytes()
    table, count = struct.unpack_from("<Q", data, 0x28)[0], struct.unpack_from("<H", data, 0x3C)[0]
    sections = (struct.unpack_from("<8xQ8xQQ", data, table + 64 * i) for i in range(count))
    return [data[start : start + size] for flags, start, size in sections if flags & 4]


def modules(result):
    text = result.text
    marks = re.finditer(r"^ptx (\d+):", text, re.MULTILINE)
    return [text[mark.end() : mark.end() + int(mark[1])] for mark in marks]


def test_the_recorded_kernels_give_numbas_results_and_lines_change_no_code(export):
    without_lines = modules(export(recorded_script(), "--no-lines", "--ptx-version", "8.0"))
    result = export(recorded_script(), "--ptx-version", "8.0")
    assert result.lines("ferry-kernels") == ["2" if is_mlir(export) else "1"]
    for folder in sorted(RECORDED.iterdir()):
        launch = json.loads((folder / "launch.json").read_text())
        grid, block = (",".join(map(str, launch[key])) for key in ("grid", "block"))
        outcome = run(folder.name, block, *arguments_of(folder), blocks=grid)
        if launch["raises"]:
            assert "raised ValueError in function 'checked_root', file script.py, line" in outcome
            assert outcome.endswith("tid=(5, 0, 0) ctaid=(1, 0, 0): negative input\n")
        for path in folder.glob("after?.npy"):
            got, expected = np.load(f"out/arg{path.stem[-1]}.npy"), np.load(path)
            if is_mlir(export) and expected.dtype.kind == "f":
                np.testing.assert_allclose(got, expected, rtol=32 * np.finfo(got.dtype).eps)
            else:
                assert all(np.array_equal(a, b) for a, b in zip(got, expected, strict=True))

    pairs = [p for p in zip(modules(result), without_lines, strict=True) if ", debug" not in p[0]]
    assert len(pairs) == 7
    for ptx, plain in pairs:
        assert '.file\t1 "script.py"' in ptx and ".loc" not in plain.replace(".local", "")
        assert machine_code(ptx) == machine_code(plain) != []


def test_a_fault_names_the_python_function_file_and_line(export, monkeypatch):
    Path("größe.py").write_text(
        exporting.IMPORTS[export.keywords["compiler"]]
        + "@cuda.jit(device=True)\ndef after(a, i):\n    return a[i + 1]\n"
    )
    result = export("""
        from größe import after

        @cuda.jit("void(float64[::1], float64[::1])")
        def shift(source, out):
            i = cuda.grid(1)
            out[i] = after(source, i)
    """)
    assert str(Path.cwd()) not in result.text
    monkeypatch.setenv("FERRY_BACKEND", "cpu")  # only it explains a fault
    message = run("shift", 4, np.zeros(4), np.zeros(4))
    assert "kernel 'shift', thread (3, 0, 0)" in message and "_Z" not in message
    assert f"(after at größe.py:6{'' if is_mlir(export) else ', from script.py:10'}; " in message


def test_boundscheck_catches_every_sort_of_array(export):
    result = export(
        """
        TABLE = np.arange(3.0)
        row = np.dtype([("v", "f8", (3,))], align=True)

        @cuda.jit(device=True)
        def pick(a, i):
            return a[i]

        @cuda.jit
        def index(a, rows, which, i):
            tile = cuda.shared.array(3, np.float64)
            own = cuda.local.array(3, np.float64)
            for k in range(3):
                tile[k] = own[k] = k
            if which == 0: a[1, 0] = a[0, i]
            if which == 1: a[0, i] = 2
            if which == 2: a[1, 0] = tile[i]
            if which == 3: a[1, 0] = own[i]
            if which == 4: a[1, 0] = TABLE[i]
            if which == 5: a[1, 0] = pick(a[0], i)
            if which == 6: a[1, 0] = a[:, i][0]
            if which == 7: a[1, 0] = rows[0].v[i]
            if which == 8: cuda.atomic.add(a, (0, i), 1)
            if which == 9: a[1, 0] = a[0, 3]

        index[1, 1](np.zeros((2, 3)), np.zeros(2, row), 0, 0)
        """,
        "--boundscheck",
    )
    assert result.status == 0, result.errors
    a, rows = np.tile(np.arange(3.0), (2, 1)), np.zeros(2, [("v", "f8", (3,))])
    rows["v"] = np.arange(3)
    for which in range(9):
        place = ("pick", 10) if which == 5 else ("index", 18 + which)
        for i in (3, -4):
            assert (
                "index raised IndexError in function '{}', file script.py, line {}, tid=(0, 0, 0)"
            ).format(*place) in run("index", 1, a, rows, which, i)
        for i in (2,) if is_mlir(export) and which in (7, 8) else (2, -1):
            after = run("index", 1, a, rows, which, i)
            assert not isinstance(after, str), after
            assert after[0][1][0] == (0 if which in (1, 8) else 2)
    assert "line 27" in run("index", 1, a, rows, 9, 0)


@pytest.mark.parametrize("options", ["", "debug=True, opt=False"])
def test_captured_device_arrays_are_bound_by_name(export, options):
    result = export(f"""
        TABLE = cuda.to_device(np.zeros((2, 2), np.int32))[:, 0]

        def make(weights):
            @cuda.jit(device=True, {options})
            def weigh(i):
                weights[0, 0] = -1
                return weights[1, i] * weights.shape[1]
            return weigh

        weigh = make(cuda.device_array((2, 2), order="F"))

        @cuda.jit(device=True, {options})
        def relay(i):
            return weigh(i)

        @cuda.jit("void(float64[::1])", {options})
        def user(a):
            a[0] = relay(2) + TABLE[TABLE.size - 1]
    """)
    assert result.lines("ferry-kernels") == ["2"]
    assert sorted(result.lines("captured")) == [
        "5:TABLE 8:int32[:]",
        "7:weights 15:float64[::1, :]",
    ]
    arrays = {
        "weights": np.asfortranarray([[0.0, 1, 2], [3, 4, 5]]),
        "TABLE": np.int32([0, 0, 100]),
    }
    assert run("user", 1, np.zeros(1), bind=arrays) == [[115]]
    assert np.load("out/bound0.npy")[0].tolist() == [-1, 1, 2]
    assert "user captured the device array" in run("user", 1, np.zeros(1))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("a[0] = TABLE[i]", "constant memory, with padding, for TABLE (80,000 bytes)"),
        ("a[0] = HUGE[i]", "for HUGE (80,000,000 bytes)"),
        (
            "t = cuda.shared.array(20000, float32); t[i] = 1; a[0] = t[i + 1]",
            "too much shared data",
        ),
    ],
)
def test_what_would_not_load_is_refused_by_its_python_name(export, body, words):
    result = export(f"""
        TABLE, HUGE = np.arange(1e4), np.zeros(10**7)

        @cuda.jit("void(float64[::1], int64)")
        def look(a, i):
            {body}
    """)
    result.refused(words)
    assert " look: " in result.errors and "_Z" not in result.errors


def test_link_inputs_and_grid_sync_reach_the_kernel_from_a_callee(export):
    exporting.require_abi_options()
    result = export("""
        source = cuda.CUSource('''
            extern "C" __device__ void touch(int value) {}
            extern "C" __device__ int triple(int *out, int x) { *out = 3 * x; return 0; }''')
        touch = cuda.declare_device("touch", "void(int32)", link=source, abi="c")
        triple = cuda.declare_device("triple", "int32(int32)", link=source)

        @cuda.jit(device=True)
        def wait(value):
            touch(value)
            cuda.cg.this_grid().sync()
            return triple(value)

        @cuda.jit("void(int32[::1])", max_registers=32, shared_memory_carveout="MaxShared")
        def swap(a):
            i = cuda.grid(1)
            a[i] = wait(a[1 - i])
    """)
    assert result.lines("max_registers") == ["32"] and result.lines("carveout") == ["100"]
    assert run("swap", 1, np.int32([1, 2]), blocks=2) == [[6, 3]]


def test_a_script_that_uses_the_device_is_exported_as_it_launches(export):
    script = """
        stream = cuda.stream()
        x = cuda.to_device(np.ones((4, 6), np.float32), stream=stream)

        @cuda.jit
        def scale(a, factor, offset=1):
            a[0, 0] = factor + offset

        scale[1, 1, stream](x, np.int16(2), 5)
        scale.forall(1)(x[:, ::2], 2.5, 5)
        stream.synchronize()
        x.copy_to_host()
    """
    result = export(script, "--cc", "9.0")
    assert result.listed == [
        "scale(float32[:, ::1], int16, int64)",
        "scale(float32[:, :], float64, int64)",
    ]
    assert not result.errors and result.text.count(".target sm_90\n") == 2
    assert export(script, "-k", "scale(f8[:, :], f4)").listed == ["scale(float64[:, :], float32)"]
    assert run("scale", 1, np.zeros((1, 1)), np.float32(3)) == [[[4]]]
    export(script, "-k", "scale(f8, f4)").refused("scale: ")


def test_bare_ptx_is_recognised(export):
    """The exporter only lends the compiler its pretended device here."""
    result = export("""
        def scale(a, z):
            a[1] *= z.imag

        print(cuda.compile_ptx(scale, (float32[:], types.complex128), cc=(7, 5))[0], end="//end")
    """)
    Path("bare.ptx").write_text(result.errors.partition("//end")[0])
    assert run("scale", 1, np.float32([1, 2]), 4j, file="bare.ptx") == [[1, 8]]
    assert "expected float32[:]" in run("scale", 1, np.zeros(2), 4j, file="bare.ptx")


def test_a_launch_that_does_not_compile_is_never_passed_over(export):
    export("""
        @cuda.jit
        def good(a):
            a[0] = 1

        @cuda.jit
        def bad(a):
            a[0] = a.nonsense

        good[1, 1](np.zeros(1))
        bad[1, 1](np.zeros(1))
    """).refused("nonsense")
