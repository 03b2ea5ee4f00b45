"""Runs a user's file far enough to define its kernels."""

from __future__ import annotations
import __future__

import ast
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from numba.core.errors import NumbaError
from numba.cuda.core.errors import NumbaError as NumbaCudaError
from numba.cuda.cudadrv.error import CudaSupportError, NvvmError, NvvmSupportError

from .host import NeedsGpu
from .model import ExportError, Request
from .offline import Observer

# Their messages say it all, and no kernel's missing result can cause one.
COMPILE_ERRORS = (ExportError, NumbaError, NumbaCudaError, NvvmError, NvvmSupportError)


def note(text: str) -> None:
    print(f"ferry-export: note: {text}", file=sys.stderr)


def _statements(path: Path) -> list[tuple[int, CodeType]]:
    """Each top-level statement, compiled alone so that one can fail and the next still run."""
    try:
        tree = ast.parse(path.read_bytes(), str(path))
        flags = compile(tree, str(path), "exec", dont_inherit=True).co_flags
    except (SyntaxError, ValueError) as error:
        raise ExportError(f"cannot read {path}: {error}") from None
    flags &= __future__.annotations.compiler_flag
    return [
        (node.lineno, compile(ast.Module([node], []), str(path), "exec", flags, dont_inherit=True))
        for node in tree.body
    ]


def _failure(error: BaseException) -> str:
    if isinstance(error, COMPILE_ERRORS):
        return str(error)
    if isinstance(error, SystemExit):
        return f"the script exits with {error.code!r}. Its own arguments go after --."
    frames = error.__traceback__.tb_next if error.__traceback__ else None
    story = "".join(traceback.format_exception(type(error), error, frames))
    return f"{story}If the kernels do not need this statement, --keep-going passes over it."


@contextmanager
def _protect_files(observer: Observer) -> Iterator[None]:
    """After a launch, what a script saves would be made of results that were never computed."""
    active = True

    def audit(event: str, details: tuple[Any, ...]) -> None:
        if event != "open" or not active or not observer.launched or isinstance(details[0], int):
            return
        name = os.fsdecode(details[0])
        harmless = name.startswith("/dev/") or "__pycache__" in name
        if details[2] & (os.O_WRONLY | os.O_RDWR) and not harmless:
            raise PermissionError(f"{name} is not written, because no kernel has run")

    sys.addaudithook(audit)  # which can never be removed
    try:
        yield
    finally:
        active = False


def _enter_package(path: Path) -> str:
    """The name of the package that holds the file, if any, which is made importable."""
    parts: list[str] = []
    folder = path.resolve().parent
    while folder.name.isidentifier() and (folder / "__init__.py").is_file():
        parts.insert(0, folder.name)
        folder = folder.parent
    if parts:
        sys.path.insert(0, str(folder))
    return ".".join(parts)


def _new_module(request: Request) -> ModuleType:
    path, as_main = request.script, request.as_main
    module = ModuleType("__main__" if as_main else path.stem)
    module.__file__ = str(path)
    module.__package__ = _enter_package(path)
    # A script called random.py must not displace the library's module of that name.
    if as_main or module.__name__ not in sys.modules:
        sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.resolve().parent))
    sys.argv = [str(path), *request.arguments]
    return module


def run_script(request: Request, observer: Observer) -> dict[str, Any]:
    """Gives the script's globals.

    Launches do nothing, so once there has been one, a failure may only mean that a result is
    missing. Such a statement is left unfinished with a note, as is one that needs a real GPU.
    """
    path = request.script
    names = vars(_new_module(request))
    lenient = request.keep_going
    with redirect_stdout(sys.stderr), _protect_files(observer):
        for line, code in _statements(path):
            observer.start_statement()
            try:
                exec(code, names)
            except (Exception, SystemExit) as error:
                if isinstance(error, SystemExit) and not error.code:
                    break
                lenient |= observer.launched or isinstance(error, NeedsGpu | CudaSupportError)
                if not lenient or isinstance(error, COMPILE_ERRORS):
                    raise ExportError(f"{path}:{line}: {_failure(error)}") from None
                summary = str(error).strip().partition("\n")[0]
                note(f"{path}:{line}: left unfinished: {type(error).__name__} {summary}".rstrip())
    return names
