"""Ufuncs and reducers from a script to their results: by `ferry run`, and by a header."""

# needs: numba numpy shared

import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "numba"))
from exporting import BUILD, SOURCE, export, load_mlir

DECORATORS = {
    "numba-cuda": "from numba import guvectorize, vectorize\n",
    "numba-cuda-mlir": "from numba_cuda_mlir.numba_cuda import guvectorize, vectorize\n",
}

SCRIPT = """
LIMIT = 3

@vectorize(["boolean(float32, boolean)"], target="cuda")
def exceeds(x, wanted):
    return wanted and x > LIMIT

LIMIT = 1000

@guvectorize(["void(int32[::1], int32, int32[:], int32[:])"], "(n),()->(n),()", target="cuda")
def shift(row, by, moved, last):
    for i in range(row.shape[0]):
        moved[i] = row[i] + by
    last[0] = row[row.shape[0] - 1]

@cuda.reduce
def total(a, b):
    return a + b

never_called = cuda.reduce(lambda a, b: a * b)

@cuda.jit
def clear(cells):
    cells[0, 0] = 0

moved, last = shift(cuda.to_device(np.zeros((2, 3), np.int32)), 1)
clear[1, 1](moved)
total(last)
"""

PROGRAM = r"""
#include <stdio.h>
#include <ferry.h>
#include "made.h"

int main(void)
{
    int32_t cells[] = {1, 2, 3, 4, 5, 6};
    ferry_array *rows = NULL, *moved = NULL, *last = NULL, *flags = NULL, *sum = NULL;
    int corner = 0, all = 0, again = 0;
    bool flag = false;
    ferry_status status =
        ferry_upload(cells, ferry_int32, FERRY_SHAPE(2, 3), NULL, &rows) ||
        made_shift(rows, FERRY_VALUE(10), NULL, &moved, &last) ||
        ferry_array_get(moved, FERRY_AT(1, 2), NULL, FERRY_INTO(corner)) ||
        made_total_value(last, FERRY_VALUE(100), NULL, FERRY_INTO(all)) ||
        made_total(last, FERRY_VALUE(0), NULL, &sum) ||
        ferry_array_get(sum, 0, NULL, NULL, FERRY_INTO(again)) ||
        made_exceeds(FERRY_VALUE(3.5), FERRY_VALUE((bool)true), NULL, &flags) ||
        ferry_array_get(flags, 0, NULL, NULL, FERRY_INTO(flag));
    printf("%d %d %d %d %s", corner, all, again, flag, status ? ferry_last_error() : "done");
    ferry_array *arrays[] = {rows, moved, last, flags, sum};
    for (int i = 0; i < 5; i++)
        ferry_release(arrays[i]);
    made_unload();
    return 0;
}
"""


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(entry, *values, file="script.ferry", options=()):
    """Gives the results of `ferry run` with no grid, or the message of a failure."""
    for index, value in enumerate(values):
        np.save(f"in{index}.npy", value)
    inputs = [f"in{index}.npy" for index in range(len(values))]
    folder = Path(f"{entry}{len(list(Path().iterdir()))}")
    command = [BUILD / "tools/ferry", "run", file, "--entry", entry, "--out", folder, *options]
    done = subprocess.run([*command, *inputs], capture_output=True, text=True)
    if done.returncode:
        assert not folder.exists()
        return done.stderr
    return [np.load(folder / f"out{i}.npy").tolist() for i in range(len(list(folder.iterdir())))]


def run_program():
    Path("main.c").write_text(PROGRAM)
    compiler, flags, link = (
        shlex.split(os.environ.get(n, "")) for n in ("CC", "CFLAGS", "LDFLAGS")
    )
    strict = ["-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{SOURCE}/include"]
    library = [f"-L{BUILD}/.libs", f"-Wl,-rpath,{BUILD}/.libs", "-lferry"]
    subprocess.run([*(compiler or ["cc"]), *flags, *strict, "main.c", *link, *library], check=True)
    return subprocess.run(["./a.out"], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("compiler", DECORATORS)
def test_all_three_are_exported_beside_a_kernel_and_run(compiler):
    if compiler != "numba-cuda":
        load_mlir()
    outputs = "--header", "made.h", "-o", "script.ferry"
    result = export(DECORATORS[compiler] + SCRIPT, *outputs, compiler=compiler)
    assert result.listed == [
        "clear(int32[:, ::1])",
        "exceeds(float32, bool)",
        "shift(int32[:], int32)",
        "total(int32)",
    ], result.errors
    assert "never_called is left out" in result.errors and result.lines("ferry-kernels") == ["2"]
    assert '"script.py"' in result.text and str(SOURCE) not in result.text

    x, rows = np.float32([2, 4, 6]), np.int32([[1, 2, 3], [4, 5, 6]])
    assert run("exceeds", x, np.True_) == [[False, True, True]]
    assert run("exceeds", x, [[True], [False]]) == [[[False, True, True], [False] * 3]]
    assert run("shift", rows.T, np.int32([0, 10, 20])) == [[[1, 4], [12, 15], [23, 26]], [4, 5, 6]]
    assert run("total", np.arange(1000, dtype="i4")) == [499500]
    assert run("total", np.int32([]), 8) == [8]
    assert "ValueError" in (message := run("exceeds", x, [True, False])) and "(3,) (2,)" in message
    assert "--grid is missing" in run("clear", rows)
    assert "leave out --grid" in run("total", rows[0], options=["--grid", "1", "--block", "1"])
    assert run_program() == "16 109 9 1 done"


def test_a_signature_is_chosen_or_given_on_the_command_line():
    script = """
    import numba

    @numba.vectorize(["i2(i2)", "(f8,)"], target="cuda")
    def halve(x):
        return x / 2

    @numba.vectorize(["i4(i4)"], target="cuda")
    def broken(x):
        return x.no_such_attribute

    either = cuda.reduce(lambda a, b: a or b)
    """
    chosen = export(script, "-k", "halve(float64)", "-k", "either(bool)")
    assert chosen.listed == ["halve(float64)", "either(bool)"], chosen.errors
    assert run("halve", np.int16([3, 5])) == [[1.5, 2.5]]
    assert run("either", np.arange(600) == 555) == [True]
    script = script[script.index("\n    either") :]
    export(script, "-k", "either").refused("either: it has no signature: give its dtype")


def test_a_function_that_does_not_compile_is_refused_by_name():
    script = """
    import numba

    @numba.vectorize(["i4(i4)"], target="cuda")
    def broken(x):
        return x.no_such_attribute
    """
    export(script).refused("broken: ")
    export(script.replace("i4(i4)", "i4(i4[:])")).refused("must be numbers or times, not array")


def test_a_generalized_functions_result_cannot_be_a_number():
    script = """
    import numba

    @numba.guvectorize(["void(f8[:], f8)"], "(n)->()", target="cuda")
    def first(row, out):
        out = row[0]
    """
    export(script).refused("a result must be declared as an array")


def test_index_checks_reach_into_a_generalized_function():
    script = """
    import numba

    @numba.guvectorize(["f4[:], i8, f4[:]"], "(n),()->()", target="cuda")
    def pick(row, index, out):
        out[0] = row[index]
    """
    assert export(script, "--boundscheck").listed == ["pick(float32[:], int64)"]
    rows = np.float32([[1, 2], [3, 4]])
    assert run("pick", rows, [1, -2]) == [[2, 3]]
    assert "IndexError in function 'pick', file script.py, line 9" in run("pick", rows, [2, 0])
