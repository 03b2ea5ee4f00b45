"""What `vectorize`, `guvectorize` and `reduce` make: compiling it, and calling it in a dry run."""

from __future__ import annotations

import functools
import inspect
import itertools
import linecache
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from . import host, model, origins, signatures, wrappers
from .captures import Capture, is_device_array
from .model import ExportError
from .wrappers import Operand, Wrapper

if TYPE_CHECKING:
    from .compilers.base import Compiler
    from .observer import Observer

MOST_OPERANDS = 30  # Python compiles a call with more arguments in a way that Numba cannot read

Cores = Sequence[Sequence[str]]  # the names of each operand's core dimensions

_serial = itertools.count()


@dataclass(eq=False)
class Loop:
    """The kernels for one signature, by their roles; or why there are none."""

    operands: list[Operand]
    builds: dict[str, Any] = field(default_factory=dict)
    captured: list[Capture] = field(default_factory=list)
    error: Exception | None = None

    @property
    def inputs(self) -> list[Operand]:
        return [operand for operand in self.operands if operand.is_input]


class Ufunc:
    """One use of `vectorize` or `guvectorize`. `value` is what the script got for it."""

    def __init__(
        self, compiler: Compiler, function: Any, cores: tuple[Cores, Cores] | None
    ) -> None:
        self.compiler = compiler
        self.function = getattr(function, "py_func", function)
        self.cores = cores  # of the inputs and of the results; None for `vectorize`
        self.loops: list[Loop] = []
        self.value: object = self
        self.called = False
        self.reducer: Reducer | None = None  # behind its method `reduce`
        self.__name__ = str(getattr(self.function, "__name__", "function")).strip("<>")
        compiler.observer.ufuncs.append(self)

    @property
    def aliases(self) -> set[str]:
        """What else selects it on the command line."""
        return {self.__name__}

    def _device_function(self, result: Any, kinds: Sequence[Any]) -> Any:
        signature = tuple(kinds) if result is None else result(*kinds)
        return self.compiler.cuda.jit(signature, device=True)(self.function)

    def _require_numbers(self, kinds: Sequence[Any]) -> None:
        for kind in kinds:
            described = signatures.describe_all(self.compiler, [kind])
            if not described or not isinstance(described[0], model.Scalar):
                raise ExportError(f"its elements must be numbers or times, not {kind}")

    def _build(self, wrapper: Wrapper, core: Any, element: Any) -> Any:
        types, cuda = self.compiler.types, self.compiler.cuda
        # As a part of the exporter, by its name, it is not taken for a kernel of the script's.
        file = f"{wrappers.__file__}-{next(_serial)}"
        linecache.cache[file] = (0, None, wrapper.source.splitlines(keepends=True), file)
        names = {name: getattr(types, name) for name in ("int64", "uint32", "uint64")}
        names |= {"__name__": "ferry", "cuda": cuda, "core": core, "element": element}
        exec(compile(wrapper.source, file, "exec"), names)
        # The function's own lines reach the PTX only through a kernel that has lines throughout.
        jit = functools.partial(cuda.jit, lineinfo=self.compiler.request.lines)
        if "locate" in names:
            names["locate"] = jit(device=True, forceinline=True)(names["locate"])
        return self.compiler.compile(jit()(names["kernel"]), wrapper.kinds)

    def _prepare(self, loop: Loop, result: Any) -> tuple[Any, list[Wrapper]]:
        types = self.compiler.types
        kinds = [operand.kind for operand in loop.operands]
        if not loop.inputs or (self.cores and not self.cores[1]):
            raise ExportError("it needs at least one input and one result")
        if len(kinds) + (not self.cores) > MOST_OPERANDS:
            raise ExportError(f"it may have at most {MOST_OPERANDS} inputs and results")
        self._require_numbers([*map(self._element, loop.operands)] if self.cores else kinds)
        if self.cores and not all(
            each.is_input or isinstance(each.kind, types.Array) for each in loop.operands
        ):
            raise ExportError("a result must be declared as an array, as in float64[:]")
        core = self._device_function(result, kinds)
        if self.cores:
            return core, wrappers.for_guvectorize(types, loop.operands)
        result = result or self.compiler.result_type(core, tuple(kinds))
        self._require_numbers([result])
        loop.operands.append(Operand(result, 0, False))
        return core, wrappers.for_vectorize(types, loop.operands)

    def _compile(self, operands: list[Operand], result: Any) -> Loop:
        """At once, since the globals may change. A failure matters only if the loop is used."""
        loop = Loop(operands)
        self.loops.append(loop)
        try:
            core, sources = self._prepare(loop, result)
            element = operands[0].kind
            loop.builds = {each.role: self._build(each, core, element) for each in sources}
            loop.captured = self.compiler.observer.captures_now(self.function)
        except Exception as error:  # the compilers raise many classes
            loop.error = error
        return loop

    def add(self, kinds: Sequence[Any], result: Any) -> None:
        """Compiles one of the decorator's signatures."""
        if not self.cores:
            self._compile([Operand(kind, 0, True) for kind in kinds], result)
            return
        types = self.compiler.types
        cores = [*self.cores[0], *self.cores[1]]
        ranks = [kind.ndim if isinstance(kind, types.Array) else 0 for kind in kinds]
        if len(ranks) != len(cores) or any(
            rank != len(core) and (rank, len(core)) != (1, 0)
            for rank, core in zip(ranks, cores, strict=True)
        ):
            raise TypeError(f"the types {tuple(kinds)} do not fit the layout {self.layout(0)}")
        # An item of a larger array is never in Fortran order.
        kinds = [k.copy(layout="A") if getattr(k, "layout", "") == "F" else k for k in kinds]
        inputs = len(self.cores[0])
        operands = [Operand(k, len(cores[i]), i < inputs) for i, k in enumerate(kinds)]
        self._compile(operands, types.void)

    def loop_for(self, kinds: Sequence[Any]) -> Loop:
        """The one whose inputs have these types, as they are listed."""
        given = signatures.describe_all(self.compiler, kinds)
        for loop in self.loops:
            if [kind for _, kind in self.describe(loop).inputs] == given:
                return loop
        known = (model.spell(self.describe(loop).inputs) for loop in self.loops)
        raise ExportError(f"its decorator has only the signatures ({'), ('.join(known)})")

    def layout(self, inputs: int) -> str:
        """As in "(m,n),(n)->(m)"."""
        sides = self.cores or ([()] * inputs, [()])
        return "->".join(",".join(f"({','.join(core)})" for core in side) for side in sides)

    def _element(self, operand: Operand) -> Any:
        is_array = isinstance(operand.kind, self.compiler.types.Array)
        return operand.kind.dtype if is_array else operand.kind

    def _parameter_names(self) -> list[str]:
        names = list(inspect.signature(self.function).parameters)
        return names + ["out"] * MOST_OPERANDS

    def describe(self, loop: Loop, role: str = "") -> model.Role:
        def kind_of(operand: Operand) -> model.Type:
            name = signatures.element(self.compiler, self._element(operand))
            axes = operand.core_axes
            return model.Array(name, axes, "A", False, True) if axes else model.Scalar(name)

        named = tuple(zip(self._parameter_names(), map(kind_of, loop.operands), strict=False))
        count = len(loop.inputs)
        return model.Role(role, self.layout(count), named[:count], named[count:])

    def note_call(self, values: Sequence[Any]) -> None:
        """The script calls it, in a dry run or in a real one."""
        self.called = True

    def _dtypes(self, operands: Sequence[Operand]) -> list[np.dtype[Any]]:
        return [self.compiler.numpy_support.as_dtype(self._element(each)) for each in operands]

    def _choose(self, values: Sequence[Any]) -> Loop:
        def misfit(loop: Loop) -> tuple[bool, bool]:
            pairs = [
                (value.dtype, dtype)
                for value, dtype in zip(values, self._dtypes(loop.inputs), strict=False)
                if isinstance(value, np.ndarray)
            ]
            return any(a != b for a, b in pairs), not all(np.can_cast(a, b) for a, b in pairs)

        if not self.loops:
            raise TypeError(f"{self.__name__} has no signature")
        loop = min(self.loops, key=misfit)
        if loop.error:
            with self.compiler.observer.compile_errors():
                raise loop.error
        return loop

    def __call__(self, *values: Any, out: Any = None, stream: object = 0) -> Any:
        """In a dry run: zeros of the results' shapes and dtypes, so that the script can go on."""
        observer = self.compiler.observer
        observer.before_launch(values)
        self.note_call(values)
        loop = self._choose(values)
        count = len(loop.inputs)
        given = [*values[count:], *(out if isinstance(out, tuple | list) else [out])]
        results = [each for each in given if each is not None]
        if not results:
            cores, made = self.cores or ([()] * count, [()])
            lengths: dict[str, int] = {}
            outer = []
            for shape, core in zip(map(np.shape, values), cores, strict=True):
                outer.append(shape[: len(shape) - len(core)])
                lengths.update(zip(core, shape[len(outer[-1]) :], strict=True))
            make = host.device_array if any(map(is_device_array, values)) else host.host_array
            results = [
                make((*np.broadcast_shapes(*outer), *(lengths[name] for name in core)), dtype)
                for core, dtype in zip(made, self._dtypes(loop.operands[count:]), strict=True)
            ]
        observer.after_launch(tuple(results))
        return results[0] if len(results) == 1 else tuple(results)

    def as_reducer(self) -> Reducer:
        self.reducer = self.reducer or Reducer(self.compiler, self.function, self)
        return self.reducer

    def reduce(self, arg: Any, stream: object = 0) -> Any:
        return self.as_reducer()(arg)


class Reducer(Ufunc):
    """One use of `reduce`, or the method `reduce` of a ufunc, which has no initial value."""

    def __init__(self, compiler: Compiler, function: Any, owner: Ufunc | None = None) -> None:
        super().__init__(compiler, function, ([("n",)] if owner else [("n",), ()], [()]))
        self.owner = owner
        self.__name__ += ".reduce" * bool(owner)

    def _prepare(self, loop: Loop, result: Any) -> tuple[Any, list[Wrapper]]:
        self._require_numbers([result])
        core = self._device_function(result, (result, result))
        return core, wrappers.for_reduce(self.compiler.types, result)

    def loop_for(self, kinds: Sequence[Any]) -> Loop:
        if len(kinds) != 1:
            raise ExportError("a reducer's signature is one dtype, as in (int64)")
        kind = self._element(Operand(kinds[0], 0, True))
        known = (loop for loop in self.loops if loop.operands[0].kind == kind)
        return next(known, None) or self._compile(
            [Operand(kind, 0, True), Operand(kind, 0, False)], kind
        )

    def _parameter_names(self) -> list[str]:
        return ["array", "result"]

    def note_call(self, values: Sequence[Any]) -> None:
        self.called = True
        self.loop_for([self.compiler.numpy_support.from_dtype(values[0].dtype)])

    def __call__(  # type: ignore[override]
        self, arr: Any, size: object = None, res: Any = None, init: Any = 0, stream: object = 0
    ) -> Any:
        observer = self.compiler.observer
        observer.before_launch((arr,))
        self.note_call([arr])
        observer.after_launch(())
        return arr.dtype.type(init) if res is None else None


def find_ufuncs(observer: Observer, taken: Collection[str]) -> dict[str, Ufunc]:
    """By the script's names for them, or else by their functions'. `taken` has the kernels'."""
    plain = [each for each in observer.ufuncs if not getattr(each, "owner", None)]
    by_value = {id(each.value): each for each in plain}
    found = {n: by_value[id(value)] for n, value in observer.names.items() if id(value) in by_value}
    namesakes: dict[str, list[Ufunc]] = defaultdict(list)
    for each in plain:
        code = getattr(each.function, "__code__", None)
        is_wanted = each.called or (code and origins.is_the_users(code.co_filename))
        if is_wanted and each not in found.values():
            variables = getattr(each.function, "__globals__", {}).items()
            name = next((n for n, value in variables if value is each.value), each.__name__)
            namesakes[name].append(each)
    for name, group in namesakes.items():
        lone = len(group) == 1 and name not in found and name not in taken
        for position, each in enumerate(group, 1):
            label = name if lone else f"{name}[{position}]"
            while label in found or label in taken:
                label += "_"
            found[label] = each
    for name, each in list(found.items()):
        if each.reducer or (not each.cores and f"{name}.reduce" in observer.request.kernels):
            found[f"{name}.reduce"] = each.as_reducer()
    return found
