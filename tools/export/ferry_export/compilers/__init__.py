"""The compilers that the exporter knows, each behind one adapter.

An adapter reaches into its compiler's private parts, so it is installed only for a version that it
was written for. That happens when the script first imports the compiler: a script may use either,
and may set environment variables first.
"""

from __future__ import annotations

import importlib
import importlib.abc
import importlib.machinery
import importlib.metadata
import importlib.util
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ..model import ExportError

if TYPE_CHECKING:
    from ..observer import Observer


class Unsupported(ExportError, ImportError):
    """It is an ImportError too, for a script that tries one compiler and then the other."""


@dataclass(frozen=True)
class _Known:
    name: str
    adapter: str
    oldest: tuple[int, ...]
    newest: tuple[int, int]  # with all of its patch releases

    @property
    def supported(self) -> str:
        first, last = (".".join(map(str, each)) for each in (self.oldest, self.newest))
        return f"{self.name} {first} to {last}.x"

    def objection(self) -> str | None:
        try:
            version = importlib.metadata.version(self.name)
        except importlib.metadata.PackageNotFoundError:
            return f"{self.name} is not installed"
        numbers = tuple(map(int, re.findall(r"\d+", version)))
        supported = self.oldest <= numbers and numbers[:2] <= self.newest
        return None if supported else f"{self.name} is {version}"

    def explain(self) -> str:
        return f"{self.supported} is needed, but for {sys.executable}, {self.objection()}"


# By the package that scripts import.
PACKAGES = {
    "numba": _Known("numba-cuda", "numba_cuda", (0, 26), (0, 30)),
    "numba_cuda_mlir": _Known("numba-cuda-mlir", "mlir", (0, 6, 1), (0, 6)),
}


def require_one() -> None:
    objections = [known.objection() for known in PACKAGES.values()]
    if all(objections):
        wanted = " or ".join(known.supported for known in PACKAGES.values())
        found = " and ".join(map(str, objections))
        raise ExportError(f"{wanted} is needed, but for {sys.executable}, {found}")


def explain_absence(package: str) -> str:
    known = PACKAGES[package]
    return known.explain() if known.objection() else f"{sys.executable} cannot import {package}"


class _Hook(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Installs a compiler's adapter as soon as its package has been imported."""

    def __init__(self, observer: Observer, path: list[str]) -> None:
        self.observer = observer
        self.path = path
        self.loaders: dict[str, Any] = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        # Plain Numba is left alone, for the script's CPU code. Only its GPU targets are refused.
        package = "numba" if name in ("numba.cuda", "numba.roc", "numba.hsa") else name
        if package not in PACKAGES:
            return None
        known = PACKAGES[package]
        if known.objection():
            if name == "numba":
                return None
            raise Unsupported(known.explain())
        if name != package:
            return None
        for finder in sys.meta_path:
            if finder is self or not hasattr(finder, "find_spec"):
                continue
            where = self.path if finder is importlib.machinery.PathFinder else path
            if spec := finder.find_spec(name, where, target):
                self.loaders[name], spec.loader = spec.loader, self
                return spec
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        loader = module.__loader__ = module.__spec__.loader = self.loaders[module.__name__]
        # A file of the user's called random.py or types.py must not displace the library's.
        scripts_path, sys.path = sys.path, list(self.path)
        try:
            os.environ.pop("NUMBA_ENABLE_CUDASIM", None)
            loader.exec_module(module)
            self.install(module.__name__)
        finally:
            sys.path = scripts_path

    def install(self, package: str) -> None:
        known = PACKAGES[package]
        try:
            adapter = importlib.import_module(f"{__name__}.{known.adapter}").Adapter(self.observer)
        except (AttributeError, ImportError) as error:
            raise Unsupported(f"{known.name} cannot be used: {error}") from None
        self.observer.compilers.append(adapter)


def watch_imports(observer: Observer, path: list[str]) -> None:
    """`path` is sys.path as it was before the script's folder was put on it."""
    import numpy

    # NumPy 2.5 dropped this alias, which numba-cuda 0.30 still looks up.
    vars(numpy).setdefault("row_stack", numpy.vstack)
    hook = _Hook(observer, path)
    sys.meta_path.insert(0, hook)
    for package, known in PACKAGES.items():
        if package in sys.modules and not known.objection():
            hook.install(package)
