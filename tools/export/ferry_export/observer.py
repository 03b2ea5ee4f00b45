"""What the script does with its kernels, as the compilers' adapters report it."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import FunctionType
from typing import TYPE_CHECKING, Any, NoReturn

from . import captures, origins
from .absent import Absent, refuse_absent
from .captures import Capture
from .host import NeedsGpu
from .model import ExportError, RaiseSite, Request, note

if TYPE_CHECKING:
    from .compilers.base import Compiler
    from .ufuncs import Ufunc

# A loop that waits for a kernel's result would never end in a dry run.
# A statement may launch this often, and then go on launching for this long.
LAUNCHES_PER_STATEMENT = 1000
GRACE_SECONDS = 3

# A compiler takes minutes to spell out an array of this size, and no GPU could hold it.
_HOPELESS_CONSTANT = 16 << 20


class EnoughLaunches(BaseException):
    """Ends the script as an interrupt would, so that its `with` blocks close their files."""


@dataclass(frozen=True, eq=False)
class Declared:
    """What one use of `@cuda.jit` made."""

    compiler: Compiler
    dispatcher: Any

    @property
    def function(self) -> Any:
        return self.dispatcher.py_func

    @property
    def options(self) -> dict[str, Any]:
        options: dict[str, Any] = self.dispatcher.targetoptions
        return options


class Observer:
    """One for the whole run. Its adapters change the compilers for the rest of the process."""

    def __init__(
        self, request: Request, names: dict[str, Any], capability: tuple[int, int]
    ) -> None:
        self.request = request
        self.names = names  # the script's globals
        self.folder = request.script.resolve().parent
        self.capability = capability
        self.compilers: list[Compiler] = []
        self.declared: list[Declared] = []
        self.ufuncs: list[Ufunc] = []  # and reducers
        self.history = captures.History()
        self.device_arrays: list[tuple[object, Any]] = []  # that were captured, with their types
        self.launches = 0
        self.stop: Callable[[], NoReturn] | None = None  # exports, and ends the process
        self._process = os.getpid()
        self._functions: dict[tuple[str, int], str] = {}
        self._own_captures: dict[FunctionType, list[Capture]] = {}
        self._all_captures: dict[int, tuple[object, list[Capture]]] = {}
        self._compile_error: Exception | None = None
        self._statement_launches = 0
        self._deadline = 0.0

    @property
    def launched(self) -> bool:
        return self.launches > 0

    def declare(self, compiler: Compiler, dispatcher: Any) -> None:
        self.declared.append(Declared(compiler, dispatcher))
        code = dispatcher.py_func.__code__
        for _, _, line in code.co_lines():
            self._functions[code.co_filename, line] = code.co_name

    def function_at(self, file: str, line: int) -> str | None:
        """The compilers forget whose a line was, once they have inlined it."""
        return self._functions.get((file, line))

    def start_statement(self) -> None:
        self._statement_launches = 0

    def before_launch(self, values: tuple[object, ...]) -> None:
        if self.stop and self.launches == self.request.launches:
            self.stop()  # the script caught EnoughLaunches, or this is another thread
        if self.request.really_run:
            return
        refuse_absent(values)
        self._statement_launches += 1
        if self._statement_launches == LAUNCHES_PER_STATEMENT:
            self._deadline = time.monotonic() + GRACE_SECONDS
        if self._statement_launches > LAUNCHES_PER_STATEMENT and time.monotonic() > self._deadline:
            raise NeedsGpu(f"it launches more than {LAUNCHES_PER_STATEMENT} times")

    def after_launch(self, values: tuple[object, ...]) -> None:
        if not self.request.really_run:
            if not self.launched:
                self.history.start(self.names, (each.function for each in self.declared))
            self.history.launched_with(values)
        self.launches += 1
        if self.launches == self.request.launches:
            raise EnoughLaunches

    def _check(self, function: FunctionType, own: list[Capture]) -> None:
        for name, value in captures.flatten(own):
            if isinstance(value, Absent):
                raise ExportError(f"{function.__name__} uses {name}, which is {value}")
            if captures.is_host_array(value) and value.nbytes > _HOPELESS_CONSTANT:
                raise ExportError(f"{function.__name__}: {explain_constant_memory(own)}")

    @contextmanager
    def compiling(self, function: FunctionType) -> Iterator[None]:
        """Around the compilation of a kernel or a device function, for one signature."""
        with self.compile_errors():
            if not origins.is_built_in(function.__code__.co_filename):
                if os.getpid() != self._process:
                    note(f"{function.__name__} is compiled in a child process, and left out")
                own = self._own_captures[function] = captures.find(function, self.history)
                self._check(function, own)
            yield
        self._deadline = time.monotonic() + GRACE_SECONDS

    @contextmanager
    def compile_errors(self) -> Iterator[None]:
        """Whatever is raised within counts as one, of any class."""
        try:
            yield
        except Exception as error:
            self._compile_error = error
            raise

    def is_compile_error(self, error: BaseException) -> bool:
        """Its message says it all, and no kernel's missing result can have caused it."""
        if error is self._compile_error or isinstance(error, ExportError):
            return True
        return any(isinstance(error, compiler.errors) for compiler in self.compilers)

    def captures_now(self, function: FunctionType) -> list[Capture]:
        """Those of the function and of all that it calls, each as it was last compiled."""
        found: list[Capture] = []
        functions = [function]
        for each in functions:
            own = self._own_captures.get(each) or captures.find(each, self.history)
            found += own
            for _, value in captures.flatten(own):
                callee = captures.function_of(value)
                if callee and callee not in functions:
                    functions.append(callee)
        return found

    def compiled(self, function: FunctionType, library: object) -> None:
        """Keeps what the code in a compiler's `library` captured."""
        if function in self._own_captures:
            self._all_captures[id(library)] = library, self.captures_now(function)

    def captures_of(self, library: object) -> list[Capture]:
        return self._all_captures.get(id(library), (None, []))[1]

    def number_device_array(self, array: object, kind: Any) -> int:
        for number, (known, known_kind) in enumerate(self.device_arrays):
            if known is array and known_kind == kind:
                return number
        self.device_arrays.append((array, kind))
        return len(self.device_arrays) - 1

    def raise_site(
        self,
        code: int,
        kind: type[BaseException] | None,
        arguments: tuple[object, ...] | None,
        place: tuple[str, str, int] | None,
    ) -> RaiseSite:
        function, file, line = place or ("", "", 0)
        # A bare `raise` has no class; outside a handler Python makes it a RuntimeError.
        name = (kind or RuntimeError).__name__
        message = ", ".join(map(str, arguments or ()))
        return RaiseSite(code, name, message, function, file and self.shorten(file), line)

    def shorten(self, file: str) -> str:
        return origins.shorten(file, self.folder)


def explain_constant_memory(captured: list[Capture]) -> str:
    arrays = {
        name: value.nbytes
        for name, value in captures.flatten(captured)
        if captures.is_host_array(value)
    }
    largest = sorted(arrays, key=lambda name: -arrays[name])
    listed = ", ".join(f"{name} ({arrays[name]:,} bytes)" for name in largest)
    return (
        "it needs more than the 65,536 bytes of a GPU's constant memory, with padding"
        f"{f', for {listed}' if listed else ''}. Pass a large table as an argument, or capture "
        "cuda.to_device() of it"
    )
