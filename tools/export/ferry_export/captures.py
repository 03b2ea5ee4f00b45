"""The values that a function takes from outside itself, which a compiler freezes into its code."""

from __future__ import annotations

import dis
import enum
import inspect
import sys
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from . import origins

_NUMBERS = (int, float, complex, np.number, np.bool_)
_LARGEST_COMPARED = 1 << 20  # bytes; constant memory holds far fewer


class Source(enum.Enum):
    GLOBAL = enum.auto()  # or an attribute of a module or a class
    CLOSURE = enum.auto()
    DEFAULT = enum.auto()


@dataclass(frozen=True, eq=False)
class Capture:
    """One value as it was at a compilation."""

    name: str  # as the function spells it: "TPB", "config.TPB"
    value: Any
    source: Source
    digest: Hashable
    stale: bool  # it may have been computed from the result of a launch that did not run


def is_device_array(value: object) -> bool:
    return not isinstance(value, type | ModuleType) and hasattr(value, "__cuda_array_interface__")


def is_host_array(value: object) -> bool:
    return isinstance(value, np.ndarray) and not is_device_array(value)


def function_of(value: object) -> FunctionType | None:
    """The Python behind something that a kernel can call, unless it is the compiler's own."""
    function = getattr(value, "py_func", None) if "Dispatcher" in type(value).__name__ else value
    if isinstance(function, FunctionType) and not origins.is_built_in(
        function.__code__.co_filename
    ):
        return function
    return None


def digest(value: Any) -> Hashable:
    """Equal for values that compile to the same code."""
    if isinstance(value, (*_NUMBERS, str, np.dtype, np.void)):
        return type(value).__name__, repr(value)
    if isinstance(value, tuple | list):
        return type(value), *map(digest, value)
    if is_host_array(value) and value.nbytes <= _LARGEST_COMPARED:
        return value.dtype, value.shape, value.strides, hash(value.tobytes())
    function = function_of(value)
    return function.__code__ if function else id(value)


def _is_data(value: object) -> bool:
    if isinstance(value, tuple):
        return any(map(_is_data, value))
    return isinstance(value, (*_NUMBERS, np.void)) or is_host_array(value)


def _is_namespace(value: object) -> bool:
    """A module or a class of the user's, as opposed to `math` or `cuda`."""
    module = sys.modules.get(value.__module__) if isinstance(value, type) else value
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return isinstance(file, str) and not origins.is_built_in(file)


def _cells(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:  # it has yet to be bound
            continue
    return values


class History:
    """Tells values from before a dry run's first launch from those that came after it."""

    def __init__(self) -> None:
        self._started = False
        self._spaces: set[int] = set()
        self._early: dict[tuple[int, str, int], tuple[object, Hashable]] = {}
        self._outputs: dict[int, object] = {}
        self._literals: dict[int, float] = {}

    def _remember(self, space: int, names: Mapping[str, Any]) -> None:
        for name, value in list(names.items()):
            if _is_data(value):
                self._early[space, name, id(value)] = value, digest(value)

    def trust_literals(self, constants: Iterable[object]) -> None:
        """A float that was written out keeps its identity, which an equal result cannot share."""
        for each in constants:
            if isinstance(each, float):
                self._literals[id(each)] = each
            elif isinstance(each, tuple):
                self.trust_literals(each)
            elif isinstance(each, CodeType):
                self.trust_literals(each.co_consts)

    def start(self, script: dict[str, Any], functions: Iterable[FunctionType]) -> None:
        """Called at the first launch. Local variables and closures share the space 0."""
        self._started = True
        spaces = [script, *(vars(m) for m in list(sys.modules.values()) if _is_namespace(m))]
        for names in spaces:
            self._spaces.add(id(names))
            self._remember(id(names), names)
            for value in list(names.values()):
                if isinstance(value, type) and value.__module__ == names.get("__name__"):
                    self._remember(id(value), vars(value))
        for function in functions:
            self._remember(0, _cells(function))
        frame = inspect.currentframe()
        while frame := frame and frame.f_back:
            self._remember(0, frame.f_locals)

    def trust(self, script: dict[str, Any], names: Iterable[str]) -> None:
        """These globals are known not to depend on any result."""
        self._remember(id(script), {name: script[name] for name in names})

    def launched_with(self, values: Iterable[Any]) -> None:
        """The launch would have written to its host arrays."""
        for given in values:
            value = given.value if type(given).__name__ in ("Out", "InOut") else given
            if is_host_array(value):
                base = getattr(value, "base", None)
                self._outputs[id(value if base is None else base)] = value

    def is_stale(self, owner: object, name: str, value: Any) -> bool:
        """`owner` is a module's globals, a class, or None for a closure."""
        if not self._started or not _is_data(value) or isinstance(value, enum.Enum):
            return False
        if id(value) in self._literals:
            return False
        if isinstance(owner, dict) and id(owner) not in self._spaces:
            return False  # a module that was imported later
        if id(value) in self._outputs or id(getattr(value, "base", None)) in self._outputs:
            return True
        early = self._early.get((0 if owner is None else id(owner), name, id(value)))
        return not early or early[1] != digest(value)


def _chains(code: CodeType) -> Iterator[tuple[bool, list[str]]]:
    """Each outside name that the code loads, with the attributes after it, and if it is global."""
    chain: list[str] = []
    is_global = False
    for instruction in dis.get_instructions(code):
        if chain and instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            chain.append(instruction.argval)
        elif instruction.opname != "EXTENDED_ARG":
            if chain:
                yield is_global, chain
            is_global = instruction.opname == "LOAD_GLOBAL"
            chain = [instruction.argval] if is_global or instruction.opname == "LOAD_DEREF" else []
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _chains(constant)


def find(function: FunctionType, history: History) -> list[Capture]:
    """What the function itself would capture now."""
    cells = _cells(function)
    found: dict[str, Capture] = {}
    for is_global, (key, *attributes) in _chains(function.__code__):
        names = function.__globals__ if is_global else cells
        if key not in names:
            continue
        owner: object = names if is_global else None
        name, value = key, names[key]
        for attribute in attributes:
            if not _is_namespace(value) or not hasattr(value, attribute):
                break
            owner = vars(value) if isinstance(value, ModuleType) else value
            name, key, value = f"{name}.{attribute}", attribute, getattr(value, attribute)
        source = Source.CLOSURE if owner is None else Source.GLOBAL
        if name not in found:
            stale = history.is_stale(owner, key, value)
            found[name] = Capture(name, value, source, digest(value), stale)
    defaults = (
        Capture(name, each.default, Source.DEFAULT, digest(each.default), False)
        for name, each in inspect.signature(function).parameters.items()
        if each.default is not each.empty
    )
    return [*found.values(), *defaults]


def flatten(captures: Iterable[Capture]) -> Iterator[tuple[str, Any]]:
    """Each name and value, with the members of a tuple apart: "SHAPE[0]"."""

    def members(name: str, value: Any) -> Iterator[tuple[str, Any]]:
        if not isinstance(value, tuple):
            yield name, value
            return
        fields = getattr(value, "_fields", None)
        for index, member in enumerate(value):
            yield from members(f"{name}.{fields[index]}" if fields else f"{name}[{index}]", member)

    for capture in captures:
        if capture.source is not Source.DEFAULT:
            yield from members(capture.name, capture.value)
