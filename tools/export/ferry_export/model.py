"""What an export holds. Nothing here needs Numba."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


class ExportError(Exception):
    """Something that cannot be exported, in words for the user."""


def note(text: str) -> None:
    print(f"ferry-export: note: {text}", file=sys.stderr)


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


def claim(name: str, taken: set[str]) -> str:
    """`name`, or if that has been given out, the first of name_2, name_3 ... that has not."""
    unique, number = name, 1
    while unique in taken:
        number += 1
        unique = f"{name}_{number}"
    taken.add(unique)
    return unique


@dataclass(frozen=True)
class Request:
    """What the command line asks for. `kernels` has the signatures given for each name."""

    script: Path
    kernels: Mapping[str, Sequence[str]]
    capability: tuple[int, int] | None
    ptx_version: tuple[int, int] | None
    as_main: bool
    keep_going: bool
    arguments: tuple[str, ...]  # the script's own
    really_run: bool
    launches: int | None  # after which to stop
    device: Mapping[str, int | str]  # what a dry run is to say about the GPU
    boundscheck: bool
    lines: bool


@dataclass(frozen=True)
class Scalar:
    """A number passed by value, with its dtype as signatures spell it."""

    dtype: str

    def __str__(self) -> str:
        return self.dtype


@dataclass(frozen=True)
class Array:
    """An array; `element` is a dtype as signatures spell it."""

    element: str
    ndim: int
    layout: str
    readonly: bool
    aligned: bool

    def __str__(self) -> str:
        if self.ndim and self.aligned and not self.readonly:
            axes = [":"] * self.ndim
            if self.layout != "A":
                axes[-1 if self.layout == "C" else 0] = "::1"
            # One dense axis is written the same way in both orders, and means the same.
            return f"{self.element}[{', '.join(axes)}]"
        options = ", readonly=True" * self.readonly + ", aligned=False" * (not self.aligned)
        return f"Array({self.element}, {self.ndim}, '{self.layout}'{options})"


@dataclass(frozen=True)
class Record:
    """One record, passed by its device address."""

    element: str

    def __str__(self) -> str:
        return self.element


@dataclass(frozen=True)
class Pointer:
    """A bare device address; `element` is "void" if it may point at anything."""

    element: str

    def __str__(self) -> str:
        return f"CPointer({self.element})"


@dataclass(frozen=True)
class Tuple:
    """A tuple or a named tuple."""

    members: tuple[Type, ...]

    def __str__(self) -> str:
        return f"Tuple(({', '.join(map(str, self.members))}{',' * (len(self.members) == 1)}))"


Type = Scalar | Array | Record | Pointer | Tuple


def spell(arguments: Sequence[tuple[str, Type]]) -> str:
    return ", ".join(str(kind) for _, kind in arguments)


@dataclass(frozen=True)
class RaiseSite:
    """A place where a debug kernel can raise, and the code that it reports."""

    code: int
    type: str
    message: str
    function: str
    file: str
    line: int


@dataclass(frozen=True)
class CapturedArray:
    """A device array from a global or a closure, for which C binds one of its own."""

    name: str
    type: Array
    identity: int  # equal in kernels that captured the same array


@dataclass(frozen=True)
class Constant:
    """A number that is compiled into a kernel."""

    name: str
    value: int | float
    single: bool  # it is a float32


@dataclass(frozen=True)
class Role:
    """What a kernel that the exporter wrote does for a ufunc or a reducer."""

    name: str  # "strided", "dense", "core" or "fold"
    layout: str  # the core dimensions, as in "(m,n),(n)->(m)"
    inputs: tuple[tuple[str, Type], ...]
    results: tuple[tuple[str, Type], ...]


@dataclass(frozen=True)
class Overload:
    """One kernel compiled for one signature."""

    name: str
    entry: str
    arguments: tuple[tuple[str, Type], ...]
    modules: tuple[str, ...]
    compiler: str = "numba-cuda"
    debug: bool = False
    raises: tuple[RaiseSite, ...] = ()
    cooperative: bool = False
    max_registers: int | None = None
    carveout: int | None = None
    captured: tuple[CapturedArray, ...] = ()
    constants: tuple[Constant, ...] = ()
    stale: tuple[str, ...] = ()  # what it captured that a dry run may have got wrong
    role: Role | None = None

    @property
    def signature(self) -> str:
        return spell(self.arguments)

    @property
    def listed(self) -> str:
        """The signature that the user knows: that of a ufunc has the types of its inputs."""
        return spell(self.role.inputs) if self.role else self.signature
