"""What the rest of the exporter may ask of a compiler, and what its adapters have in common."""

from __future__ import annotations

import functools
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from .. import host
from ..model import RaiseSite
from ..observer import Observer
from ..ufuncs import Reducer, Ufunc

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

    def watch_ufuncs(self, vectorizers: Any, reduction: Any, sigutils: Any) -> None:
        """Takes the compiler's modules of these names. A dry run's script gets our own objects."""
        really_run = self.request.really_run

        def ufunc_of(builder: Any) -> Ufunc:
            if "ferry_ufunc" not in vars(builder):
                has_cores = isinstance(builder, vectorizers.CUDAGUFuncVectorize)
                cores = (builder.inputsig, builder.outputsig) if has_cores else None
                builder.ferry_ufunc = Ufunc(self, builder.py_func, cores)
            ufunc: Ufunc = builder.ferry_ufunc
            return ufunc

        def add(original: Any, builder: Any, sig: Any = None) -> None:
            if really_run:
                original(builder, sig)
            ufunc_of(builder).add(*sigutils.normalize_signature(sig))

        def build(original: Any, builder: Any) -> Any:
            ufunc = ufunc_of(builder)
            if really_run:
                ufunc.value = original(builder)
                vars(ufunc.value)["ferry_ufunc"] = ufunc
            return ufunc.value

        for maker in (vectorizers.CUDAVectorize, vectorizers.CUDAGUFuncVectorize):
            around(maker, "add")(add)
            around(maker, "build_ufunc")(build)

        def call_ufunc(call: Any, made: Any, *values: Any, **options: Any) -> Any:
            made.ferry_ufunc.note_call(values)
            return call(made, *values, **options)

        around(vectorizers.CUDAUFuncDispatcher, "__call__")(call_ufunc)
        around(vectorizers.CUDAGeneralizedUFunc, "__call__")(call_ufunc)

        @around(reduction.Reduce, "__init__")
        def _(construct: Any, made: Any, functor: Any) -> None:
            construct(made, functor)
            made.ferry_ufunc = Reducer(self, functor)
            made.ferry_ufunc.value = made

        @around(reduction.Reduce, "__call__")
        def _(call: Any, made: Any, arr: Any, *rest: Any, **options: Any) -> Any:
            if not really_run:
                return made.ferry_ufunc(arr, *rest, **options)
            made.ferry_ufunc.note_call([arr])
            return call(made, arr, *rest, **options)

        @around(vectorizers.CUDAUFuncDispatcher, "reduce")
        def _(reduce: Any, made: Any, arg: Any, *rest: Any, **options: Any) -> Any:
            made.ferry_ufunc.as_reducer().note_call([arg])
            return reduce(made, arg, *rest, **options)

    def result_type(self, function: Any, kinds: tuple[Any, ...]) -> Any:
        """What a device function that was compiled for these types returns."""
        return function.overloads[kinds].signature.return_type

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
