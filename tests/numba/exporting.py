"""Runs ferry-export for the tests beside this file, and reads what it wrote."""

import importlib.util
import inspect
import multiprocessing
import os
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

SOURCE = Path(os.environ["FERRY_SOURCE_DIR"])
BUILD = Path(os.environ["FERRY_BUILD_DIR"])

sys.path.insert(0, str(SOURCE / "tools/export"))
if not hasattr(np, "row_stack"):  # numba-cuda 0.30 still names it
    np.row_stack = np.vstack
pytest.importorskip("numba_cuda")

from ferry_export.command import main  # noqa: E402
from numba import cuda  # noqa: E402

# Each export changes the compiler for good, so it gets a fork of this process, which has done the
# slow first compilation once.
cuda.compile_ptx(lambda: None, (), cc=(8, 0))

# The first three lines of a script, for each compiler.
IMPORTS = {
    "numba-cuda": "import math\nimport numpy as np\n"
    "from numba import cuda, float32, int32, types\n",
    "numba-cuda-mlir": "import math, numpy as np\nfrom numba_cuda_mlir import cuda, types\n"
    "from numba_cuda_mlir.types import float32, int32\n",
}


def require_abi_options():
    if "abi" not in inspect.signature(cuda.declare_device).parameters:
        pytest.skip("this numba-cuda cannot choose a function's name or ABI")


def load_mlir():
    """Does the same for numba-cuda-mlir, or skips the test."""
    if not importlib.util.find_spec("numba_cuda_mlir"):
        required = "numba_cuda_mlir" in os.environ.get("FERRY_TEST_REQUIRE", "").split(",")
        (pytest.fail if required else pytest.skip)("numba-cuda-mlir is not installed")
    importlib.import_module("numba_cuda_mlir.descriptor").mlir_target.ensure_initialized()
    importlib.import_module("numba_cuda_mlir.install_registry").register_lowering()


@dataclass
class Result:
    status: int
    listed: list[str]
    errors: str

    @property
    def text(self):
        assert self.status == 0, self.errors
        return Path("script.ferry").read_text()

    def lines(self, keyword):
        return re.findall(rf"^{keyword}\b ?(.*)", self.text, re.MULTILINE)

    def refused(self, words):
        assert self.status == 1 and not Path("script.ferry").exists(), self.errors
        assert words in self.errors and "ferry_export/" not in self.errors, self.errors


def _child(arguments, prepare):
    for number, name in ((1, "listed"), (2, "errors")):
        os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND, 0o666), number)
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    prepare()
    sys.exit(main(arguments))


def export_file(*arguments, prepare=lambda: None):
    """`prepare` is called first, in the exporter's process."""
    Path("script.ferry").unlink(missing_ok=True)
    child = multiprocessing.get_context("fork").Process(target=_child, args=(arguments, prepare))
    child.start()
    child.join(300)
    child.kill()
    listed = Path("listed").read_text().splitlines()
    return Result(child.exitcode, listed, Path("errors").read_text())


def export(script, *arguments, compiler="numba-cuda", **options):
    """Exports `script`, whose first line is line 5 of script.py, in the working folder."""
    Path("script.py").write_text(IMPORTS[compiler] + textwrap.dedent(script))
    return export_file("script.py", *arguments, **options)


def _is_array(value):
    return isinstance(value, np.ndarray)


def run(entry, threads, *values, file="script.ferry", blocks=1, bind=None):
    """Gives each array after `ferry run`, or the message of a failure."""
    for index, value in enumerate(values):
        np.save(f"in{index}.npy", value)
    options = ["--entry", entry, "--grid", str(blocks), "--block", str(threads), "--out", "out"]
    for index, (name, value) in enumerate((bind or {}).items()):
        np.save(f"bound{index}.npy", value)
        options += ["--bind", f"{name}=bound{index}.npy"]
    inputs = [f"in{index}.npy" for index in range(len(values))]
    done = subprocess.run(
        [BUILD / "tools/ferry", "run", file, *options, *inputs], capture_output=True, text=True
    )
    if done.returncode:
        return done.stderr
    return [np.load(f"out/arg{i}.npy").tolist() for i, v in enumerate(values) if _is_array(v)]
