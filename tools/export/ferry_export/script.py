"""Runs a user's file or notebook, statement by statement."""

from __future__ import annotations
import __future__

import ast
import linecache
import os
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, ModuleType

from . import absent, compilers, confine, notebook, origins
from .host import NeedsGpu
from .model import ExportError, Request, first_line, note
from .observer import EnoughLaunches, Observer

_THREAD_SECONDS = 20


@dataclass(frozen=True)
class _Statement:
    """A top-level statement, compiled alone so that one can fail and the next still run."""

    place: str
    code: CodeType
    literals: tuple[str, ...]  # the names that it binds to values written out in the source


def _literal_names(node: ast.stmt) -> tuple[str, ...]:
    if not isinstance(node, ast.Assign | ast.AnnAssign) or not node.value:
        return ()
    plain = (ast.Constant, ast.Tuple, ast.UnaryOp, ast.BinOp, ast.operator, ast.unaryop, ast.Load)
    if not all(isinstance(part, plain) for part in ast.walk(node.value)):
        return ()
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    names = (part for target in targets for part in ast.walk(target) if isinstance(part, ast.Name))
    return tuple(name.id for name in names if isinstance(name.ctx, ast.Store))


def _split(source: bytes | str, shown: str, file: str) -> Iterator[_Statement]:
    try:
        tree = ast.parse(source, file)
        flags = compile(tree, file, "exec", dont_inherit=True).co_flags
    except (SyntaxError, ValueError) as error:
        raise ExportError(f"cannot read {shown}: {error}") from None
    flags &= __future__.annotations.compiler_flag
    for node in tree.body:
        # Compiled alone, any bare string would become the module's docstring.
        body = [node] if node is tree.body[0] else [ast.Pass(lineno=1, col_offset=0), node]
        code = compile(ast.Module(body, []), file, "exec", flags, dont_inherit=True)
        yield _Statement(f"{shown}:{node.lineno}", code, _literal_names(node))


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def _statements(request: Request) -> list[_Statement]:
    path = request.script
    if not is_notebook(path):
        return list(_split(path.read_bytes(), str(path), os.path.abspath(path)))
    statements: list[_Statement] = []
    for number, source in enumerate(notebook.read_cells(path), 1):
        file = f"{os.path.abspath(path)} (cell {number})"
        # Where tracebacks and the compilers look for a function's text.
        linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
        try:
            statements += _split(source, f"{path} (cell {number})", file)
        except ExportError as error:
            if not request.keep_going:
                raise
            note(str(error))
    return statements


def _traceback(error: BaseException) -> str:
    """As Python would print it, with none of the exporter's own frames."""
    story = traceback.TracebackException.from_exception(error)
    part: traceback.TracebackException | None = story
    while part:
        part.stack[:] = [each for each in part.stack if not origins.is_the_exporters(each.filename)]
        part = part.__cause__ or part.__context__
    return "".join(story.format())


def _failure(error: BaseException, observer: Observer) -> str:
    if observer.is_compile_error(error):
        return str(error)
    if isinstance(error, SystemExit):
        return f"the script exits with {error.code!r}. Its own arguments go after --."
    if isinstance(error, ModuleNotFoundError) and error.name in compilers.PACKAGES:
        return compilers.explain_absence(error.name)
    advice = "If the kernels do not need this statement, --keep-going passes over it."
    return _traceback(error) + advice


def _is_from_the_dry_run(error: BaseException, observer: Observer) -> bool:
    """Whether the statement might have worked, had the script really run."""
    if observer.request.really_run:
        return False
    return (
        observer.launched
        or isinstance(error, NeedsGpu)
        or type(error).__name__ == "CudaSupportError"  # each compiler has its own
        or (isinstance(error, OSError) and error.errno in confine.REFUSALS)
    )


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


def new_module(request: Request) -> ModuleType:
    """The module that the script will fill."""
    path = request.script
    as_main = request.as_main or request.really_run or is_notebook(path)
    module = ModuleType("__main__" if as_main else path.stem)
    module.__file__ = os.path.abspath(path)
    module.__package__ = _enter_package(path)
    if is_notebook(path):
        vars(module)["display"] = print
    # A script called random.py must not displace the library's module of that name.
    if as_main or module.__name__ not in (*sys.modules, *compilers.PACKAGES):
        sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.resolve().parent))
    sys.argv = [str(path), *request.arguments]
    return module


def _wait_for_threads(really_run: bool) -> None:
    """They may have kernels yet to launch. In a dry run one may wait for ever for a result."""
    if really_run:
        vars(threading)["_shutdown"]()
        return
    deadline = time.monotonic() + _THREAD_SECONDS
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join(max(deadline - time.monotonic(), 0))
            if thread.is_alive():
                note(f"the thread {thread.name} is left unfinished")


def run_script(observer: Observer) -> None:
    """Fills the observer's module.

    A dry run's launches do nothing, so once there has been one, a failure may only mean that a
    result is missing. Such a statement is left unfinished with a note, as is one that needs a GPU.
    """
    request = observer.request
    lenient = request.keep_going
    statements = _statements(request)
    observer.history.trust_literals(statement.code for statement in statements)
    if request.keep_going:
        absent.install()
    advice = "" if request.really_run else "; --run would run it"
    for statement in statements:
        observer.start_statement()
        try:
            exec(statement.code, observer.names)
            observer.history.trust(observer.names, statement.literals)
        except EnoughLaunches:
            return
        except (Exception, SystemExit) as error:
            if isinstance(error, SystemExit) and not error.code:
                break
            excused = _is_from_the_dry_run(error, observer)
            lenient |= excused
            if not lenient or observer.is_compile_error(error):
                raise ExportError(f"{statement.place}: {_failure(error, observer)}") from None
            summary = f"{type(error).__name__} {first_line(error)}".rstrip()
            note(f"{statement.place}: left unfinished: {summary}{advice if excused else ''}")
            advice = "" if excused else advice
    _wait_for_threads(request.really_run)
