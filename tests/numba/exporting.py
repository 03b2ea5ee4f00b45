"""Runs ferry-export for the tests beside this file, and reads what it wrote."""

import multiprocessing
import os
import re
import subprocess
import sys
import textwrap
from contextlib import redirect_stderr, redirect_stdout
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

# Each export changes Numba for good, so it gets a fork of this process, which has done the slow
# first compilation once.
cuda.compile_ptx(lambda: None, (), cc=(8, 0))

IMPORTS = "import math\nimport numpy as np\nfrom numba import cuda, float32, int32, types\n"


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
        assert self.status == 1 and not Path("script.ferry").exists()
        assert words in self.errors and "ferry_export/" not in self.errors, self.errors


def _child(arguments):
    with (
        open("listed", "w") as out,
        open("errors", "w") as errors,
        redirect_stdout(out),
        redirect_stderr(errors),
    ):
        sys.exit(main(arguments))


def export(script, *arguments):
    """Exports `script`, whose first line is line 5 of script.py, in the working folder."""
    Path("script.py").write_text(IMPORTS + textwrap.dedent(script))
    Path("script.ferry").unlink(missing_ok=True)
    child = multiprocessing.get_context("fork").Process(
        target=_child, args=(["script.py", *arguments],)
    )
    child.start()
    child.join(300)
    child.kill()
    listed = Path("listed").read_text().splitlines()
    return Result(child.exitcode, listed, Path("errors").read_text())


def _is_array(value):
    return isinstance(value, np.ndarray)


def run(entry, threads, *values, file="script.ferry", blocks=1):
    """Gives each array after `ferry run`, or the message of a failure."""
    for index, value in enumerate(values):
        np.save(f"in{index}.npy", value)
    options = ["--entry", entry, "--grid", str(blocks), "--block", str(threads), "--out", "out"]
    inputs = [f"in{index}.npy" for index in range(len(values))]
    done = subprocess.run(
        [BUILD / "tools/ferry", "run", file, *options, *inputs], capture_output=True, text=True
    )
    if done.returncode:
        return done.stderr
    return [np.load(f"out/arg{i}.npy").tolist() for i, v in enumerate(values) if _is_array(v)]
