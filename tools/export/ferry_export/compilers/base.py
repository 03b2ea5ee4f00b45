"""What the rest of the exporter may ask of a compiler, and what its adapters have in common."""

from __future__ import annotations

import functools
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NoReturn

from .. import host
from ..model import RaiseSite
from ..observer import Observer

# What only the GPU that loads a kernel can say about it.
_RESOURCE_QUERIES = (
    "get_const_mem_size",
    "get_local_mem_per_thread",
    "get_max_threads_per_block",
    "get_regs_per_thread",
    "get_shared_mem_per_block",
)


@dataclass(frozen=True)
class Code:
    """What a compiler made of one kernel for one signature."""

    entry: str
    modules: tuple[str, ...]  # PTX, with the kernel's own first
    link: tuple[Any, ...]  # paths, and the compiler's objects for CUDA C and PTX
    raises: tuple[RaiseSite, ...]
    debug: bool  # a call must wait for it, and ask what it raised
    cooperative: bool


@dataclass(frozen=True)
class Generated:
    """What `reduce`, `vectorize` or `guvectorize` gives: kernels that Python has to drive."""

    maker: str

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise host.NeedsGpu(f"a function made by {self.maker} needs a GPU")


def around(owner: object, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replaces a function or a method with the decorated one, which gets the original first."""

    def replace(wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def replacement(*arguments: Any, **options: Any) -> Any:
            return wrapper(original, *arguments, **options)

        setattr(owner, name, replacement)

    return replace


class Compiler(ABC):
    """Making one changes its compiler for the rest of the process.

    A "build" is the compiler's own object for a kernel compiled for one signature.
    """

    name: str
    errors: tuple[type[Exception], ...]
    array_header: int  # the parameters of an array that come before its lengths and strides

    # The compiler's modules of these names, of which numba-cuda-mlir has its own copies.
    cuda: Any
    types: Any
    numpy_support: Any

    def __init__(self, observer: Observer, dispatcher_class: type) -> None:
        self.observer = observer
        self.request = observer.request

        @around(dispatcher_class, "__init__")
        def _(construct: Any, dispatcher: Any, *arguments: Any, **options: Any) -> None:
            construct(dispatcher, *arguments, **options)
            observer.declare(self, dispatcher)

        # A kernel from the disk cache would come without its raise sites and captures.
        setattr(dispatcher_class, "enable_caching", host.do_nothing)  # noqa: B010
        if self.request.lines:
            warnings.filterwarnings("ignore", "Could not find source for function")

    def stand_in_for_the_gpu(
        self, devices: ModuleType, modules: Iterable[ModuleType], dispatcher_class: Any
    ) -> host.Context:
        """For a dry run. `modules` are those that offer `to_device` and the like."""
        context = host.Context(self.observer.capability, self.request.device)
        devices._runtime.get_or_create_context = lambda _: context
        devices._runtime.ensure_context = nullcontext
        for module in (devices, *modules):
            vars(module)["gpus"] = context.gpus
        for module in modules:
            vars(module).update(host.CUDA_FUNCTIONS, list_devices=lambda: context.gpus)
            vars(module).update(dict.fromkeys(["reduce", "Reduce"], lambda _: Generated("reduce")))

        def configure(dispatcher: Any, *_: object, **__: object) -> Callable[..., None]:
            def launch(*values: object) -> None:
                self.observer.before_launch(values)
                self.compile_for_values(dispatcher, values)
                self.observer.after_launch(values)

            return launch

        def specialize(dispatcher: Any, *values: object) -> Any:
            self.compile_for_values(dispatcher, values)
            return dispatcher

        dispatcher_class.configure = dispatcher_class.forall = configure
        dispatcher_class.specialize = specialize
        for query in _RESOURCE_QUERIES:
            setattr(dispatcher_class, query, context.device.query(query))
        return context

    def maker_of(self, value: object) -> str | None:
        """Which of `reduce`, `vectorize` and `guvectorize` made the value, if any did."""
        makers = {
            "Reduce": "reduce",
            "CUDAUFuncDispatcher": "vectorize",
            "CUDAGeneralizedUFunc": "guvectorize",
        }
        if isinstance(value, Generated):
            return value.maker
        kind = type(value)
        return makers.get(kind.__name__) if kind.__module__.startswith("numba") else None

    def place_of(self, lower: Any, location: Any) -> tuple[str, str, int]:
        """The function, file and line of a statement that is being lowered."""
        name = self.observer.function_at(location.filename, location.line)
        return name or lower.func_ir.func_id.func_name, location.filename, location.line

    def is_omitted(self, kind: Any) -> bool:
        """Whether an argument of this type takes no parameter, so that C passes nothing."""
        return isinstance(kind, self.types.Omitted)

    @abstractmethod
    def named_types(self) -> Mapping[str, Any]:
        """The types that a signature may name, beyond those of `types`."""

    @abstractmethod
    def include_folders(self) -> Sequence[object]:
        """Where the compiler has NVRTC look for headers. Some may be None."""

    @abstractmethod
    def compile_for_values(self, kernel: Any, values: tuple[object, ...]) -> None:
        """Compiles what a launch with these arguments would, and runs nothing."""

    @abstractmethod
    def compile(self, kernel: Any, kinds: tuple[Any, ...]) -> Any:
        """A new build, with a type for each parameter. It needs no GPU."""

    @abstractmethod
    def builds(self, kernel: Any) -> list[Any]:
        """Those so far. Each has a `signature.args` and a `library`."""

    @abstractmethod
    def code(self, build: Any) -> Code:
        """For the observer's capability, whatever GPU the build was made for."""
