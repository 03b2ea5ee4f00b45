"""Finds a script's kernels, and gives each a name that depends only on the script."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import captures, origins
from .captures import Capture
from .observer import Declared, Observer

# How the kernels that `vectorize` and `guvectorize` write for themselves are called.
_GENERATED = ("__vectorized_", "__gufunc_")


@dataclass(eq=False)
class Kernel:
    """Dispatchers that compile the same code, as a factory makes when it is asked twice."""

    members: list[Declared]
    captured: list[Capture]
    module: str
    builds: dict[tuple[Any, ...], Any] = field(default_factory=dict)  # by their types

    @property
    def declared(self) -> Declared:
        return self.members[0]

    @property
    def plain(self) -> str:
        return str(self.declared.function.__name__)

    @property
    def qualified(self) -> str:
        return str(self.declared.function.__qualname__).replace("<locals>.", "")

    @property
    def variable(self) -> str | None:
        """Its name in the module that defines it, with that module's."""
        own = {id(member.dispatcher) for member in self.members}
        names = self.declared.function.__globals__.items()
        return next((f"{self.module}.{name}" for name, value in names if id(value) in own), None)

    @property
    def aliases(self) -> set[str | None]:
        """What else selects it on the command line."""
        short = {self.plain, self.qualified}
        return {*short, *(f"{self.module}.{name}" for name in short), self.variable}


def _options_key(declared: Declared) -> Hashable:
    """A compiler adds to the options as it goes, so only those of the user's choosing count."""
    chosen = ("debug", "device", "fastmath", "launch_bounds", "link", "max_registers", "opt")
    more = ("cc", "opt_level", "shared_memory_carveout")
    return tuple(captures.digest(declared.options.get(name)) for name in (*chosen, *more))


def _gather(observer: Observer) -> list[Kernel]:
    # `specialize` and `forall` make dispatchers that share their parent's function and options.
    copies: dict[tuple[int, int], list[Declared]] = defaultdict(list)
    named = {id(value) for value in observer.names.values()}
    for each in list(observer.declared):
        is_internal = origins.is_built_in(each.function.__code__.co_filename)
        if id(each.dispatcher) in named or not (is_internal or each.options.get("device")):
            copies[id(each.function), id(each.options)].append(each)

    kernels: dict[Hashable, Kernel] = {}
    for members in copies.values():
        first = members[0]
        function = first.function
        builds = [build for each in members for build in each.compiler.builds(each.dispatcher)]
        captured = (
            observer.captures_of(builds[0].library) if builds else observer.captures_now(function)
        )
        code = function.__code__
        values = tuple((each.name, each.digest) for each in captured)
        key = first.compiler, code, code.co_filename, _options_key(first), values
        in_script = function.__globals__ is observer.names
        module = observer.request.script.stem if in_script else str(function.__module__)
        kernel = kernels.setdefault(key, Kernel([], captured, re.sub(r"[\s(]", "_", module)))
        kernel.members += members
        for build in builds:
            kernel.builds.setdefault(tuple(build.signature.args), build)
    return list(kernels.values())


def _spell(value: object) -> str | None:
    """A captured value as a part of a name, or None if it has no short and steady text."""
    if isinstance(value, tuple):
        members = [_spell(member) for member in value]
        return None if None in members else "x".join(map(str, members))
    if isinstance(value, int | float | complex | str | np.generic | np.dtype):
        text = str(value)
    else:
        text = getattr(value, "__name__", None) or getattr(value, "name", None) or ""
    return re.sub(r"[^\w.+-]+", "_", text)[:40] if text and isinstance(text, str) else None


def _variants(group: list[Kernel]) -> Callable[[Kernel], str]:
    """Gives a kernel's "[factor=2.0]": the values in which it differs from those with its code."""
    digests: dict[tuple[object, str], set[Hashable]] = defaultdict(set)
    for kernel in group:
        for each in {each.name: each for each in reversed(kernel.captured)}.values():
            digests[kernel.declared.function.__code__, each.name].add(each.digest)

    def variant(kernel: Kernel) -> str:
        code = kernel.declared.function.__code__
        texts = {each.name: _spell(each.value) for each in reversed(kernel.captured)}
        parts = [f"{n}={t}" for n, t in sorted(texts.items()) if t and len(digests[code, n]) > 1]
        return f"[{','.join(parts)}]" if parts else ""

    return variant


def _tell_apart(group: list[Kernel], namesakes: list[Kernel], found: dict[str, Kernel]) -> None:
    """Names each kernel of `group` by the first scheme under which no namesake has that name."""
    variant = _variants(namesakes)
    schemes: list[Callable[[Kernel], str | None]] = [
        lambda kernel: kernel.variable,
        lambda kernel: kernel.qualified,
        lambda kernel: f"{kernel.module}.{kernel.qualified}",
        lambda kernel: kernel.plain + variant(kernel),
        lambda kernel: kernel.qualified + variant(kernel),
        lambda kernel: f"{kernel.module}.{kernel.qualified}{variant(kernel)}",
    ]
    counts = [Counter(map(scheme, namesakes)) for scheme in schemes]
    for position, kernel in enumerate(group, 1):
        labels = ((scheme(kernel), count) for scheme, count in zip(schemes, counts, strict=True))
        unique = (n for n, count in labels if n and count[n] == 1 and n not in found)
        name = next(unique, f"{kernel.plain}[{position}]")
        while name in found:
            name += "_"
        found[name] = kernel


def _is_wanted(kernel: Kernel) -> bool:
    """For one that is no global of the script. One never launched can still be asked for."""
    if kernel.plain.startswith(_GENERATED):
        return False
    if kernel.builds:
        return True
    only_called = any(member.dispatcher.overloads for member in kernel.members)
    file = kernel.declared.function.__code__.co_filename
    return not only_called and origins.is_the_users(file)


def find_kernels(observer: Observer) -> dict[str, Kernel]:
    """By the script's names for them; then those in classes, functions and imported modules."""
    kernels = _gather(observer)
    by_dispatcher = {id(each.dispatcher): kernel for kernel in kernels for each in kernel.members}
    found = {
        name: by_dispatcher[id(value)]
        for name, value in observer.names.items()
        if id(value) in by_dispatcher
    }
    named = set(found.values())
    namesakes: dict[str, list[Kernel]] = defaultdict(list)
    for kernel in kernels:
        if kernel in named or _is_wanted(kernel):
            namesakes[kernel.plain].append(kernel)
    # Of several with one name, a lone compiled one keeps it.
    for compiled in (True, False):
        for plain, everyone in namesakes.items():
            group = [k for k in everyone if k not in named and bool(k.builds) == compiled]
            lone = len(group) == 1 and (compiled or len(everyone) == 1)
            if lone and plain not in found:
                found[plain] = group[0]
            elif group:
                _tell_apart(group, everyone, found)
    return found
