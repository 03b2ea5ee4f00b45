# needs: numpy numba nvcc
"""Scripts that are programs and parts of packages, exported and then run."""

import re
from pathlib import Path

import numpy as np
from exporting import export, require_abi_options, run
from numba import cuda, float32


def test_a_script_gets_its_own_arguments():
    script = """
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("--main", type=int, required=True)
        VALUE = parser.parse_args().main

        @cuda.jit("void(int32[::1])")
        def fill(out):
            out[0] = VALUE
    """
    export(script).refused("Its own arguments go after --")
    assert export(script, "--", "--main", "12").listed == ["fill(int32[::1])"]
    assert run("fill", 1, np.int32([0])) == [[12]]


def test_a_module_of_a_package_imports_its_siblings(monkeypatch):
    Path("model/physics").mkdir(parents=True)
    Path("model/__init__.py").write_text("GRAVITY = 10\n")
    monkeypatch.chdir("model/physics")
    Path("__init__.py").touch()
    Path("forces.py").write_text(
        "from numba import cuda\n@cuda.jit(device=True)\ndef half(v):\n    return v / 2\n"
    )
    result = export("""
        from model import GRAVITY
        from .forces import half

        @cuda.jit("void(float64[::1])")
        def fall(t):
            t[0] = half(GRAVITY * t[0] ** 2)
    """)
    assert result.listed == ["fall(float64[::1])"]
    assert run("fall", 1, np.float64([3])) == [[45]]


def test_a_kernel_in_a_class_can_be_named_though_it_was_never_launched():
    script = """
        class Counter:
            @staticmethod
            @cuda.jit
            def step(a):
                a[0] += 1
    """
    export(script).refused("give one with --kernel 'step(...)'")
    assert export(script, "-k", "step(int32[::1])").listed == ["step(int32[::1])"]


def test_a_launch_after_a_long_loop_is_seen():
    result = export("""
        @cuda.jit
        def step(a):
            a[0] += 1

        @cuda.jit
        def finish(a):
            a[0] *= 2

        def main():
            a = cuda.device_array(4).bind(cuda.stream())
            assert a.is_c_contiguous() and a.alloc_size == 32
            quick = step.specialize(a)
            for _ in range(1100):
                quick[1, 1](a)
            for part in a.split(2):
                finish[1, 1](part)

        main()
    """)
    assert result.listed == ["step(float64[::1])", "finish(float64[::1])"]
    assert not result.errors


def test_ferry_run_passes_0d_arrays_and_tuples():
    export("""
        point = np.dtype([("a, 'b", np.float64), ("x", np.float64)])

        @cuda.jit
        def area(origin, scale, shape, out):
            out[()] += origin.x + scale * shape[0] * shape[1]

        area[1, 1](np.zeros(1, point)[0], 1.0, (1, 1), np.array(0.0))
    """)
    origin = np.array((0, 100), [("a, 'b", np.float64), ("x", np.float64)])
    assert run("area", 1, origin, 0.5, (3, 4), np.array(1.0)) == [(0, 100), 107]
    assert "argument 2 (shape)" in run("area", 1, origin, 0.5, (3, 4, 5), np.array(1.0))


def test_a_kernel_may_allocate(monkeypatch):
    monkeypatch.setattr(cuda.config, "CUDA_ENABLE_NRT", True)
    export("""
        @cuda.jit("void(float64[:, ::1], float64[::1])")
        def norms(rows, out):
            i = cuda.grid(1)
            squares = np.zeros(rows.shape[1])
            for k in range(squares.size):
                squares[k] = rows[i, k] ** 2
            out[i] = squares.sum()
    """)
    assert run("norms", 2, np.float64([[1, 2], [3, 4]]), np.zeros(2))[1] == [5, 25]


def test_a_device_function_gives_a_status_and_its_result_through_a_pointer():
    ptx, _ = cuda.compile_ptx(lambda a, b: a - b, (float32, float32), device=True, cc=(8, 0))
    function = re.search(r"\.func\s+\(.*\) (\w+)\(", ptx)[1]
    Path("caller.ptx").write_text(
        f"""{ptx}
    .visible .entry caller(.param .u64 result, .param .u64 status)
    {{
        .reg .b64 %address;
        .reg .b32 %code;
        .param .b64 out;
        .param .b32 a, b, returned;
        ld.param.u64 %address, [result];
        st.param.b64 [out], %address;
        st.param.f32 [a], 5.0;
        st.param.f32 [b], 1.5;
        call (returned), {function}, (out, a, b);
        ld.param.b32 %code, [returned];
        ld.param.u64 %address, [status];
        st.u32 [%address], %code;
    }}""".replace("NumbaEnv", "Unusable")
    )
    assert run("caller", 1, np.float32([0]), np.int32([-1]), file="caller.ptx") == [[3.5], [0]]


def test_sources_from_windows_give_an_export_that_survives_tidying():
    require_abi_options()

    def save(name, text):
        Path(name).write_text(text, "utf-8-sig", newline="\r\n")

    save(
        "TRIPLE.CU",
        'extern "C" __device__\nint triple(float *o, float x) { *o = 3 * x; return 0; }',
    )
    ptx, _ = cuda.compile_ptx(
        lambda x: -x, (float32,), device=True, cc=(8, 0), abi_info={"abi_name": "negate"}
    )
    save("negate.ptx", ptx[ptx.index(".version") :])
    save(
        "kernels.py",
        """# größe
from numba import cuda
triple = cuda.declare_device("triple", "float32(float32)", link="TRIPLE.CU")
negate = cuda.declare_device("negate", "float32(float32)", link="negate.ptx")
@cuda.jit("void(float32[::1])")
def both(a):
    a[0] = negate(triple(a[0]))
""",
    )
    result = export("from kernels import both", "--cc", "8.0")
    assert result.status == 0, result.errors
    lines = Path("script.ferry").read_bytes().decode().splitlines()
    save("script.ferry", "\n".join(line.rstrip() for line in lines))
    assert run("both", 1, np.float32([2])) == [[-6]]

    save("ONE.CU", 'extern "C" __global__ void one(int *x)\n{ *x = 1; }')
    assert run("one", 1, np.int32([0]), file="ONE.CU") == [[1]]
