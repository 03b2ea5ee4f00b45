# needs: numpy numba nvcc
"""No kernel is dropped: namesakes, notebooks, missing packages, and every listed signature."""

import importlib.metadata
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from exporting import BUILD, export, export_file, run

FACTORY = """
    def scaler(factor, kind=float32):
        @cuda.jit
        def scale(x):
            x[0] *= kind(factor)
        return scale

    for factor in FACTORS:
        scaler(factor)[1, 1](np.ones(1))
"""


def names(result):
    assert result.status == 0, result.errors
    return [line.partition("(")[0] for line in result.listed]


def test_a_factorys_variants_are_named_by_what_they_captured():
    result = export(f"\n    FACTORS = 2.0, -5.0, 2.0{FACTORY}")
    assert names(result) == ["scale[factor=2.0]", "scale[factor=-5.0]"] and not result.errors
    assert run("scale[factor=-5.0]", 1, np.ones(1)) == [[-5]]

    reordered = f"\n    FACTORS = -5.0, 2.0{FACTORY}"
    assert export(reordered, "-k", "scale[factor=2.0](f4[:])").listed == [
        "scale[factor=2.0](float32[:])"
    ]
    assert run("scale[factor=2.0]", 1, np.float32([3])) == [[6]]
    assert names(export(reordered, "-k", "scale")) == ["scale[factor=-5.0]", "scale[factor=2.0]"]


def test_namesakes_get_their_modules_classes_or_numbers():
    step = '@cuda.jit("void(int32[::1])")\ndef step(x):\n    x[0] = {}\n'
    Path("other.py").write_text("from numba import cuda\n" + step.format(1))
    in_class = "class Wave:\n" + "".join(f"    {line}\n" for line in step.format(2).splitlines())
    script = "import other\n" + in_class + step.format(3) + step.format(4)
    expected = {"step": 4, "other.step": 1, "Wave.step": 2, "step[3]": 3}
    assert names(export(script)) == list(expected)
    for name, value in expected.items():
        assert run(name, 1, np.int32([0])) == [[value]]
    assert names(export(script, "-k", "other.step")) == ["other.step"]


def test_launches_from_a_thread_are_seen_and_those_of_a_process_are_noted():
    result = export("""
        import multiprocessing, threading, time

        def work():
            @cuda.jit
            def late(x):
                x[0] = 1
            time.sleep(0.2)
            late[1, 1](np.zeros(1))

        child = multiprocessing.get_context("fork").Process(target=work)
        child.start(), child.join()
        threading.Thread(target=work).start()
    """)
    assert names(result) == ["late"] and "late is compiled in a child process" in result.errors


def save_notebook(*cells, **options):
    listed = [
        {"cell_type": "markdown" if text.startswith("# ") else "code", "source": text}
        | ({"source": text.splitlines(keepends=True)} if index % 2 else {})
        for index, text in enumerate(cells)
    ]
    text = json.dumps({"nbformat": 4, "cells": listed}, indent=1, ensure_ascii=False)
    Path("script.ipynb").write_text(text, **options)


def test_a_notebook_is_exported_with_its_magics_passed_over(monkeypatch):
    save_notebook(
        "# Größe\nIt's text.",
        "!pip install it's \\\n  more\n%matplotlib inline\npip install numba\nfiles = !ls\ncuda?",
        "%%bash\nexit 1",
        "import numpy as np\nfrom numba import cuda\nN = (17\n% 10)\nif N:\n    !touch made",
        "%%time\n@cuda.jit\ndef fill(x):\n    x[1] = N",
        'if __name__ == "__main__":\n    %timeit -n 10 -r1 fill[1, 1](np.zeros(2))\ndisplay(N)',
        encoding="utf-8-sig",
        newline="\r\n",
    )
    assert export_file("script.ipynb").listed == ["fill(float64[::1])"]
    assert run("fill", 1, np.zeros(2)) == [[0, 7]]
    monkeypatch.setenv("FERRY_BACKEND", "cpu")  # only it explains a fault
    assert "(script.ipynb (cell 5):4; " in run("fill", 1, np.zeros(1))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"cells": [', "script.ipynb is a damaged notebook: Expecting value: line 1"),
        ("[]", "it has no list of cells"),
        ('{"cells": [{"cell_type": "code", "source": [1]}]}', "source of cell 1 is not text"),
        ('{"cells": [{"cell_type": "raw"}, 7]}', "cell 2 has no type"),
        ('{"cells": [{"cell_type": "code", "source": "def ("}]}', "read script.ipynb (cell 1)"),
        ('{"cells": [{"cell_type": "code", "source": "\\n1 / 0"}]}', "(cell 1):2: Traceback"),
    ],
)
def test_a_damaged_notebook_is_explained(text, words):
    Path("script.ipynb").write_text(text)
    export_file("script.ipynb").refused(words)


def test_a_missing_package_loses_no_kernel_that_only_mentions_it():
    Path("helpers.py").write_text("from absent_images import *\nimport absent_images\nTWO = 2\n")
    script = """
        import absent_tensors.nn as nn, helpers
        from absent_tensors import Tensor, no_grad
        try:
            import absent_fallback
            ONE = 0
        except ImportError:
            ONE = 1

        class Layer(nn.Module):
            @staticmethod
            @cuda.jit
            def fill(x: Tensor | None):
                x[0] = ONE + helpers.TWO

        @no_grad()
        def main():
            Layer.fill[1, 1](np.zeros(1))
            Layer.fill[1, 1](Tensor(1))

        main()
    """
    result = export(script, "--keep-going")
    assert names(result) == ["fill"] and run("fill", 1, np.zeros(1)) == [[3]]
    assert "left unfinished: Missing it needs absent_tensors" in result.errors
    uses = script.replace("ONE + helpers.TWO", "nn")
    export(uses, "--keep-going").refused("fill uses nn, which is <from the missing package")


def test_every_listed_signature_can_be_asked_for():
    kernel = """
        inner = np.dtype([("tag", "S3"), ("when", "M8[ms]")], align=True)
        row = np.dtype([("a", "u1"), ("b", inner), ("c", "f4", (2, 2))], align=True)
        packed = np.dtype([("value", "f8"), ("count", "i8")])

        @cuda.jit
        def take(*anything):
            pass
    """
    given = [
        "take(row[:, ::1], row, packed[:], xoroshiro128p_type[::1])",
        "take(Array(f4, 0, 'C'), Array(i2, 2, 'F', readonly=True), CharSeq(3)[:], voidptr)",
        "take(CPointer(i4), boolean, bfloat16, NPDatetime('s'), (c8, (), (u1[:],)))",
    ]
    listed = export(kernel, *(f"-k{each}" for each in given)).listed
    assert len(listed) == 3 and "aligned=False" in listed[0]
    assert export(kernel, *(f"-k{each}" for each in listed)).listed == listed


def test_a_listed_signature_selects_a_launch_with_a_named_tuple():
    script = """
        import collections
        Point = collections.namedtuple("Point", "x y")

        @cuda.jit
        def place(out, point):
            out[0] = point.y

        place[1, 1](np.zeros(1), Point(1, 2)), place[1, 1](np.zeros(1), Point(1.0, 2.0))
    """
    wanted = "place(float64[::1], Tuple((int64, int64)))"
    assert export(script, "-k", wanted).listed == [wanted]


def test_a_new_process_installs_the_adapter_when_the_script_imports_numba():
    Path("random.py").write_text(
        "import os\nos.environ['NUMBA_ENABLE_CUDASIM'] = '1'\nimport numba.cuda\n"
        "numba.cuda.jit('void()')(lambda: None)\n"
    )
    command = [sys.executable, BUILD / "tools/ferry-export", "random.py"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("<lambda>()\n", "")


@pytest.mark.parametrize(
    ("versions", "compiler", "words"),
    [
        ({}, "numba-cuda", "numba-cuda 0.26 to 0.30.x or numba-cuda-mlir 0.6.1 to 0.6.x is needed"),
        ({"numba-cuda": "0.24.0"}, "numba-cuda", "numba-cuda is 0.24.0 and numba-cuda-mlir is not"),
        ({"numba-cuda": "1.0", "numba-cuda-mlir": "0.6.1"}, "numba-cuda", "numba-cuda is 1.0"),
        ({"numba-cuda": "0.30.0", "numba-cuda-mlir": "0.6.0"}, "numba-cuda-mlir", "mlir is 0.6.0"),
    ],
)
def test_an_unsupported_compiler_is_named_with_the_range(versions, compiler, words):
    def version(name):
        if name not in versions:
            raise importlib.metadata.PackageNotFoundError(name)
        return versions[name]

    def prepare():
        importlib.metadata.version = version
        sys.modules.pop("numba_cuda_mlir", None)
        if compiler == "numba-cuda":
            del sys.modules["numba.cuda"], sys.modules["numba"].cuda

    export("", compiler=compiler, prepare=prepare).refused(words)
