"""Runs the script in a child process, so that nothing it does can spoil the outputs."""

from __future__ import annotations

import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, NoReturn

from . import compilers
from .confine import confine
from .confine.libc import call
from .model import ExportError, Overload, Request, note

_PR_SET_PDEATHSIG = 1


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        if not stream.closed:
            stream.flush()


def _has_gpu() -> bool:
    """Asks in a child, because a script may choose its GPU or fork before it starts CUDA."""
    child = os.fork()
    if child == 0:
        status = 1
        try:
            from ctypes import CDLL

            status = CDLL(os.environ.get("NUMBA_CUDA_DRIVER", "libcuda.so.1")).cuInit(0)
        finally:
            os._exit(status != 0)
    return os.waitpid(child, 0)[1] == 0


def start_again_on_the_cpu_if_need_be(arguments: Sequence[str]) -> None:
    """Where there is no GPU, replaces this process with the same command under `ferry exec`."""
    if _has_gpu():
        return
    problem = "--run needs a GPU or `ferry exec`, and there is no GPU"
    if "libferry-front" in os.environ.get("LD_PRELOAD", ""):
        raise ExportError(f"{problem}; the driver of `ferry exec` does not start")
    folders = [str(Path(sys.argv[0]).resolve().parent), *os.get_exec_path()]
    ferry = shutil.which("ferry", path=os.pathsep.join(folders))
    if not ferry:
        raise ExportError(f"{problem}; `ferry` is neither beside this command nor on the PATH")
    trial = subprocess.run([ferry, "exec", "true"], capture_output=True, text=True)
    if trial.returncode != 0:
        raise ExportError(f"{problem}; {trial.stderr.strip()}")
    note("there is no GPU, so the script runs on the CPU, as under `ferry exec`")
    _flush()
    start = (
        "import runpy, sys; sys.path[0] = sys.argv.pop(1); "
        "runpy.run_module('ferry_export', run_name='__main__')"
    )
    folder = str(Path(__file__).parents[1])
    os.execv(ferry, [ferry, "exec", sys.executable, "-Bc", start, folder, *arguments])


def _prepare(request: Request, scratch: Path) -> Request:
    os.environ["MPLBACKEND"] = "agg"  # or a script that shows a plot would wait for its window
    if not sys.stderr.isatty():
        os.environ["NUMBA_DISABLE_ERROR_MESSAGE_HIGHLIGHTING"] = "1"
    if request.really_run:
        return request
    # Standard output is for the list of kernels.
    sys.stdout = sys.stderr
    os.dup2(2, 1)
    return replace(request, script=confine(scratch, request.script))


def _work(request: Request, scratch: Path, results: IO[bytes]) -> NoReturn:
    worker = os.getpid()

    def report(export: Callable[[], list[Overload]]) -> None:
        outcome: list[Overload] | str
        try:
            outcome = export()
        except (ExportError, ImportError, OSError) as error:
            outcome = str(error)
        except KeyboardInterrupt:
            outcome = "interrupted"
        if os.getpid() == worker:  # and not a fork of the script's that ran on to the end
            pickle.dump(outcome, results)
            results.flush()
        _flush()

    def stop(export: Callable[[], list[Overload]]) -> NoReturn:
        report(export)
        os._exit(0)

    def export() -> list[Overload]:
        prepared = _prepare(request, scratch)
        call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        # Imported late: NumPy starts threads, and only a process with none can be confined.
        from .kernels import export_kernels

        return export_kernels(prepared, stop)

    if not request.really_run:
        stop(export)
    # A real run ends as Python's would, with its exit functions run and its files flushed.
    report(export)
    raise SystemExit(0)


def _wait(child: int) -> int:
    """An interrupt from the terminal reaches the child too, which reports it."""
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    finally:
        signal.signal(signal.SIGINT, previous)


def compile_script(request: Request) -> list[Overload]:
    """The kernels that the request asks for."""
    compilers.require_one()
    _flush()
    scratch = Path(tempfile.mkdtemp(prefix="ferry-export-")).resolve()
    with open(os.memfd_create("results"), "w+b") as results:
        child = os.fork()
        if child == 0:
            _work(request, scratch, results)
        status = _wait(child)
        shutil.rmtree(scratch, ignore_errors=True)
        results.seek(0)
        data = results.read()
    if not data:
        how = (
            f"exit status {status}" if status >= 0 else f"the signal {signal.Signals(-status).name}"
        )
        raise ExportError(f"{request.script} ended its process with {how}")
    outcome: list[Overload] | str = pickle.loads(data)
    if isinstance(outcome, str):
        raise ExportError(outcome)
    return outcome
