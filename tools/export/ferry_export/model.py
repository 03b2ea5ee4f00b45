"""What an export holds. Nothing here needs Numba."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


class ExportError(Exception):
    """Something that cannot be exported, in words for the user."""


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
class Overload:
    """One kernel compiled for one signature."""

    name: str
    entry: str
    arguments: tuple[tuple[str, Type], ...]
    modules: tuple[str, ...]
    raises: tuple[RaiseSite, ...] = ()
    cooperative: bool = False
    max_registers: int | None = None
    carveout: int | None = None

    @property
    def signature(self) -> str:
        return ", ".join(str(kind) for _, kind in self.arguments)
