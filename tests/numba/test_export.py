# needs: numpy numba nvcc
"""ferry-export on scripts as people write them."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from exporting import BUILD, SOURCE, export, require_abi_options, run

FILL = """
    @cuda.jit
    def fill(out, value=7):
        out[cuda.grid(1)] = value
"""


def test_exceptions_are_numbered_across_the_call_graph():
    result = export("""
        @cuda.jit(device=True, debug=True, opt=False)
        def leaf(x):
            if x == 1:
                raise KeyError("leaf")
            return x

        @cuda.jit(device=True)
        def branch(x):
            if x == 2:
                raise IndexError("branch", 2)
            return leaf(x)

        @cuda.jit("void(int32[:])", debug=True, opt=False, cache=True)
        def root(a):
            assert a[0] != 3, "root"
            a[0] = branch(a[0]) + leaf(a[0])

        @cuda.jit("void(int32)", debug=True, opt=False)
        def unrelated(a):
            raise OSError
    """)
    codes = [line.split()[0] for line in result.lines("raise")]
    assert len(codes) == len(set(codes)) == 4
    assert len(result.lines("ptx")) == 4
    assert "KeyError in function 'leaf', file script.py, line 8" in run("root", 1, np.int32([1]))
    assert run("root", 1, np.int32([2])).endswith("ctaid=(0, 0, 0): branch, 2\n")
    assert "AssertionError in function 'root'" in run("root", 1, np.int32([3]))
    assert run("root", 1, np.int32([4])) == [[8]]


def test_a_script_that_uses_the_gpu_at_import_is_exported_as_it_launches():
    result = export("""
        if not cuda.is_available():
            raise SystemExit("no GPU")
        cuda.select_device(0)
        WARP = cuda.get_current_device().WARP_SIZE
        stream = cuda.stream()
        x = cuda.to_device(np.ones((4, 6), np.float32), stream=stream)

        @cuda.jit(device=True)
        def twice(v):
            return 2 * v

        @cuda.jit
        def scale(a, factor):
            a[0, 0] = twice(factor) + WARP

        with cuda.gpus[0], stream.auto_synchronize():
            scale[1, 1, stream](x, np.int16(2))
            scale.forall(1)(x[:, ::2], 2.5)
        print("chatter", cuda.event_elapsed_time(cuda.event(), cuda.event()))
        assert x.copy_to_host()[0, 0] == 37
        while x[0, 0] < 2:
            scale[1, 1](cuda.In(np.ones((4, 6), np.float32)), np.int16(2))
        WARP = 0
        processors = cuda.get_current_device().MULTIPROCESSOR_COUNT

        @cuda.jit("void(int32[::1])")
        def later(a):
            a[0] = 1

        if __name__ == "__main__":
            raise RuntimeError("not for an import")
    """)
    assert result.listed == [
        "scale(float32[:, ::1], int16)",
        "scale(float32[:, :], float64)",
        "later(int32[::1])",
    ]
    assert "script.py:24: left unfinished: AssertionError" in result.errors
    assert "more than 1000 times" in result.errors
    assert "MULTIPROCESSOR_COUNT needs a GPU" in result.errors
    assert result.errors.count("left unfinished") == 3 and "not for an import" not in result.errors
    assert run("scale", 1, np.zeros((1, 1), np.float32), np.int16(3)) == [[[38]]]


def test_keep_going_passes_over_a_failure():
    script = f"\n    import absent_package{FILL}"
    export(script, "-k", "fill(i4[:])").refused("--keep-going")
    assert export(script, "-k", "fill(i4[:])", "--keep-going").listed == ["fill(int32[:])"]


def test_main_shows_the_launches_of_kernels_made_inside_functions():
    script = """
        def main():
            @cuda.jit
            def gather(out, *parts):
                out[0] = parts[0] + parts[1]
            gather[1, 1](cuda.device_array(1), 1, 2.0)

        if __name__ == "__main__":
            main()
    """
    export(script).refused("no kernel with a signature")
    assert export(script, "--main").listed == ["gather(float64[::1], int64, float64)"]
    assert run("gather", 1, np.zeros(1), 3, 0.5) == [[3.5]]


def test_the_decorators_options_are_kept():
    result = export("""
        def divide(a):
            a[0] = math.sin(a[0]) / a[1]

        exact = cuda.jit("void(float32[::1])")(divide)
        fast = cuda.jit("void(float32[::1])", fastmath=True, max_registers=24, launch_bounds=96,
                        shared_memory_carveout="MaxShared")(divide)
    """)
    exact, fast = result.text.split("kernel 4:fast ")
    assert "sin.approx" in fast and "sin.approx" not in exact
    assert ".maxntid 96" in fast and ".maxntid" not in exact
    assert result.lines("max_registers") == ["24"] and result.lines("carveout") == ["100"]


def test_the_code_suits_turing_unless_asked(monkeypatch):
    from cuda.bindings import nvrtc

    success, listed = nvrtc.nvrtcGetSupportedArchs()
    monkeypatch.setattr(nvrtc, "nvrtcGetSupportedArchs", lambda: (success, [50, 70, *listed]))
    assert ".target sm_75\n" in export(FILL, "-k", "fill(i4[:])").text
    asked = export(FILL, "-k", "fill(i4[:])", "--cc", "9.0", "--ptx-version", "7.8")
    assert ".version 7.8\n.target sm_90\n" in asked.text
    export(FILL, "--cc", "1.0").refused("compiles for")


def test_link_inputs_become_ptx():
    Path("triple.cu").write_text(
        'extern "C" __device__ int triple(float *out, float x) { *out = 3 * x; return 0; }'
    )
    result = export("""
        from numba.cuda.bf16 import bfloat16
        triple = cuda.declare_device("triple", "float32(float32)", link="triple.cu")
        negate = cuda.declare_device("negate", "float32(float32)")
        source = 'extern "C" __device__ int negate(float *o, float x) { *o = -x; return 0; }'

        @cuda.jit("void(float32[::1], float16[::1])", link=[cuda.CUSource(source)])
        def mixed(a, h):
            a[0] = negate(triple(a[0]))
            a[1] = float32(bfloat16(a[1]) * bfloat16(a[1]))
            a[2] = a.reshape(2, 2)[1, 1]
            h[0] = h[0] * h[1]
    """)
    assert len(result.lines("ptx")) >= 5
    assert run("mixed", 1, np.float32([1, 3, 0, 8]), np.float16([1.5, 4])) == [
        [-3, 9, 8, 8],
        [6, 4],
    ]


@pytest.mark.parametrize(
    ("link", "words"),
    [
        ("None", "user: nothing that it links defines helper"),
        ("'absent.cu'", "cannot read the link input absent.cu"),
        ("cuda.CUSource('int x = ;', 'bad.cu')", "bad.cu(1): error"),
        ("cuda.Cubin(b'ELF', 'old.cubin')", "old.cubin is neither PTX nor CUDA C"),
        ("cuda.PTXSource('', setup_callback=print)", "has a Python callback"),
    ],
)
def test_what_cannot_be_linked_is_refused(link, words):
    export(f"""
        helper = cuda.declare_device("helper", "int32()", link={link})

        @cuda.jit("void(int32[::1])")
        def user(a):
            a[0] = helper()
    """).refused(words)


def test_grid_sync_in_a_callee_is_launched_cooperatively():
    result = export("""
        @cuda.jit(device=True)
        def wait():
            cuda.cg.this_grid().sync()

        @cuda.jit("void(int32[::1])")
        def swap(a):
            i = cuda.grid(1)
            if i >= a.size:
                return
            other = a[a.size - 1 - i]
            wait()
            a[i] = other
    """)
    assert result.lines("cooperative") == [""]
    assert run("swap", 2, np.int32([1, 2, 3]), blocks=2) == [[3, 2, 1]]


def test_signatures_come_from_the_command_line():
    signatures = ["fill(int32[::1], int8)", "fill(float64[:], float64)", "fill(int32[::1])"]
    assert export(FILL, *(f"--kernel={each}" for each in signatures)).listed == signatures
    assert run("fill", 2, np.zeros(2), 0.5) == [[0.5, 0.5]]
    assert run("fill", 1, np.int32([0])) == [[7]]


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        ("fill", "give one as --kernel 'fill(TYPE_OF_out, TYPE_OF_value)'"),
        ("fil(int32[:])", "has no kernel fil; it has: fill"),
        ("fill(int33[:])", "'int33' is not defined"),
        ("fill(3)", "3 is not a Numba type"),
        ("fill()", "cannot take 0 arguments"),
        ("fill(int32)", "setitem"),
        ("fill(int32[:], optional(int32))", "argument value: a value of type OptionalType(int32)"),
    ],
)
def test_a_bad_choice_is_explained(choice, words):
    export(FILL, "-k", choice).refused(words)


def test_types_that_the_mangled_name_hides_are_spelled_out():
    result = export(
        """
        import collections, enum
        from numba import typeof
        inner = np.dtype([("tag", "S3"), (("title", "when"), "M8[ms]")], align=True)
        row = np.dtype({"names": ["b", "é'"], "formats": [inner, ("i2", (2, 2))],
                        "offsets": [16, 0], "itemsize": 40}, align=True)
        Size = typeof(collections.namedtuple("Size", "w h")(1, 2))
        Mode = typeof(enum.Enum("Mode", "ON OFF").ON)

        @cuda.jit
        def kinds(rows, size, mode, address):
            pass

        @cuda.jit
        def mark(rows):
            rows[0]["é'"][1, 0] = 5
        """,
        "-kkinds(row[:], Size, Mode, voidptr)",
        "-kmark(row[::1])",
    )
    inner = "[('tag', '|S3'), ('', '|V5'), ('when', '<M8[ms]')]"
    row = f"[(\"é'\", '<i2', (2, 2)), ('', '|V8'), ('b', {inner}), ('', '|V8')]"
    assert result.listed[0] == (
        f"kinds(dtype({row})[:], Tuple((int64, int64)), int64, CPointer(void))"
    )
    dtype = np.lib.format.descr_to_dtype(eval(row))
    assert not isinstance(run("mark", 1, np.zeros(1, dtype)), str)
    assert np.load("out/arg0.npy")["é'"].tolist() == [[[0, 0], [5, 0]]]


def test_bare_ptx_with_an_abi_name_still_has_its_signature_checked():
    from numba import cuda, float32

    require_abi_options()

    def double(a):
        a[0] *= 2

    ptx, _ = cuda.compile_ptx(double, (float32[::1],), cc=(8, 0), abi_info={"abi_name": "foo"})
    Path("foo.ptx").write_text(ptx)
    assert run("foo", 1, np.float32([2]), file="foo.ptx") == [[4]]
    assert "expected float32[::1]" in run("foo", 1, np.float64([2]), file="foo.ptx")


def test_ferry_run_compiles_cuda_c():
    Path("add.cu").write_text("__global__ void add(int *a, short n) { a[threadIdx.x] += n; }")
    assert run("add", 2, np.int32([1, 2]), np.int16(5), file="add.cu") == [[6, 7]]
    assert "expected 2 bytes" in run("add", 2, np.int32([1, 2]), np.int64(5), file="add.cu")


def test_roc_kernels_take_any_layout():
    result = export("""
        import numba.roc as roc
        from numba.roc import get_global_id, wavebarrier

        @roc.jit
        def number(a):
            a[get_global_id(0)] = roc.get_global_size(0) - get_global_id(0)

        a = roc.to_device(np.zeros(4, np.int32), stream=roc.stream())
        number[2, 2](a)
        number.configure(4, 2)(roc.coarsegrain_array(4, np.int32))
    """)
    assert result.listed == ["number(int32[:])"]
    assert run("number", 2, np.zeros(4, np.int32), blocks=2) == [[4, 3, 2, 1]]


@pytest.mark.parametrize("call", ["get_work_dim()", "wavebarrier()", "ds_bpermute(1, a[0])"])
def test_roc_calls_with_no_counterpart_are_refused_by_name(call):
    export(f"""
        from numba import roc

        @roc.jit("void(int32[:])")
        def user(a):
            roc.{call}
    """).refused(f"roc.{call.partition('(')[0]} has no counterpart")


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("def (", "cannot read script.py"),
        ("1 / 0", "script.py:4: Traceback"),
        ("exit(3)", "with 3"),
    ],
)
def test_a_broken_script_is_reported(script, words):
    export(script).refused(words)


def test_the_script_is_never_overwritten():
    export(FILL, "-o", "script.py").refused("must be different files")


def test_the_command_finds_its_package():
    command = [sys.executable, BUILD / "tools/ferry-export", "absent.py", "-k", "("]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and "expected NAME" in done.stderr


@pytest.mark.parametrize("name", ["raising", "work_items"])
def test_the_committed_exports_match_their_python(name):
    def described(text):
        return [line for line in text.splitlines() if line.startswith(("argument ", "raise "))]

    folder = SOURCE / "tests/numba/exports"
    Path(f"{name}.py").write_bytes((folder / f"{name}.py").read_bytes())
    fresh = export(f"from {name} import *").text
    assert described(fresh) == described((folder / f"{name}.ferry").read_text())
