"""Makes numba-cuda compile without a GPU, and keeps what it would forget.

Every reach into Numba's private parts that changes them is in this file.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numba
from numba import cuda
from numba.cuda import codegen, dispatcher, types
from numba.cuda.core import callconv
from numba.cuda.cudadrv import devices
from numba.cuda.typing.typeof import Purpose, typeof

from . import host, signatures

# A loop that waits for a kernel's result would never end, since no kernel runs.
# A statement may launch this often, and then go on launching for this long.
LAUNCHES_PER_STATEMENT = 1000
GRACE_SECONDS = 3


@dataclass(frozen=True)
class Raise:
    """What Numba knows of a raise site. `module` is the LLVM module that holds it."""

    module: Any
    type: type[BaseException] | None
    arguments: tuple[object, ...] | None
    place: tuple[str, str, int] | None


@dataclass(frozen=True)
class Generated:
    """What `reduce`, `vectorize` or `guvectorize` gives: kernels that Python has to drive."""

    maker: str

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise host.NeedsGpu(f"a function made by {self.maker} needs a GPU")


@dataclass
class Observer:
    """What the script has done. The site at index i of `raises` reports the code i + 1."""

    dispatchers: list[Any] = field(default_factory=list)
    any_layout: list[Any] = field(default_factory=list)
    raises: list[Raise] = field(default_factory=list)
    launched: bool = False
    launches: int = 0
    deadline: float = 0

    def start_statement(self) -> None:
        self.launches = 0

    def launch(self, kernel: Any, values: tuple[object, ...]) -> None:
        """Compiles for these arguments, with the globals as they are now, and runs nothing."""
        self.launched = True
        self.launches += 1
        if self.launches > LAUNCHES_PER_STATEMENT and time.monotonic() > self.deadline:
            raise host.NeedsGpu(f"it launches more than {LAUNCHES_PER_STATEMENT} times")
        known = len(kernel.overloads)
        self.compile(kernel, values)
        if self.launches == LAUNCHES_PER_STATEMENT or len(kernel.overloads) > known:
            self.deadline = time.monotonic() + GRACE_SECONDS

    def compile(self, kernel: Any, values: tuple[object, ...]) -> None:
        if not kernel._can_compile:
            return
        kinds = [typeof(value, Purpose.argument) for value in values]
        if kernel in self.any_layout:
            kinds = [k.copy(layout="A") if isinstance(k, types.Array) else k for k in kinds]
        kernel.compile(signatures.complete(kernel.py_func, kinds))


@dataclass
class _Numbering:
    """Numba numbers each function's exceptions from 1; this numbers the whole script's."""

    raises: list[Raise]
    module: Any

    def _add_exception(self, kind: Any, arguments: Any, place: Any) -> int:
        self.raises.append(Raise(self.module, kind, arguments, place))
        return len(self.raises)


def _replace_device(capability: tuple[int, int]) -> None:
    context = host.Context(capability)
    devices._runtime.get_or_create_context = lambda _: context
    devices._runtime.ensure_context = nullcontext
    cuda.gpus = devices.gpus = [context.device]
    # Left alone, Numba asks for sm_90a and the like, which no later GPU can run.
    codegen.CUDACodeLibrary._ensure_cc = lambda *_: capability
    dispatcher._Kernel.bind = host.do_nothing
    for name, function in host.CUDA_FUNCTIONS.items():
        setattr(cuda, name, function)
        setattr(cuda.api, name, function)


def _watch_kernels(observer: Observer) -> None:
    kernel_class = dispatcher.CUDADispatcher
    construct = kernel_class.__init__

    def construct_and_list(self: Any, *arguments: Any, **options: Any) -> None:
        construct(self, *arguments, **options)
        observer.dispatchers.append(self)

    def configure(self: Any, *_: object, **__: object) -> Callable[..., None]:
        return lambda *values: observer.launch(self, values)

    def specialize(self: Any, *values: object) -> Any:
        """A specialised copy would be a second kernel of the same name."""
        observer.compile(self, values)
        return self

    kernel_class.__init__ = construct_and_list
    kernel_class.specialize = specialize
    kernel_class.configure = kernel_class.forall = configure
    # A kernel from the disk cache would come without its raise sites.
    kernel_class.enable_caching = host.do_nothing
    callconv.MinimalCallConv._make_call_helper = lambda _, builder: _Numbering(
        observer.raises, builder.module
    )


def _mark_generated(maker: str) -> None:
    for_the_cpu = getattr(numba, maker)

    def decorator(*arguments: Any, **options: Any) -> Any:
        if options.get("target") in ("cuda", "roc", "hsa"):
            return lambda _: Generated(maker)
        return for_the_cpu(*arguments, **options)

    setattr(numba, maker, decorator)


def install(capability: tuple[int, int]) -> Observer:
    """Changes Numba for the rest of this process."""
    observer = Observer()
    _replace_device(capability)
    _watch_kernels(observer)
    cuda.reduce = cuda.Reduce = lambda _: Generated("reduce")
    _mark_generated("vectorize")
    _mark_generated("guvectorize")
    return observer
