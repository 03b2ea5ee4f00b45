"""Whose code a file holds, and what to call it in an export."""

from __future__ import annotations

import functools
import os
import sys
import sysconfig
from pathlib import Path

_EXPORTER = Path(__file__).parent
_TOOLS = ("numba", "numba.cuda", "numba_cuda", "numba_cuda_mlir", "numpy")


def is_the_exporters(file: str) -> bool:
    return Path(file).is_relative_to(_EXPORTER)


@functools.cache
def _is_installed(file: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


@functools.cache
def _is_pythons(file: str) -> bool:
    in_library = Path(file).is_relative_to(sysconfig.get_path("stdlib"))
    return file.startswith("<frozen") or (in_library and not _is_installed(file))


def is_built_in(file: str) -> bool:
    """Whether it is a part of Python, NumPy, a compiler or the exporter."""
    folders = (path for name in _TOOLS for path in getattr(sys.modules.get(name), "__path__", ()))
    return (
        any(file.startswith(folder + os.sep) for folder in folders)
        or _is_pythons(file)
        or is_the_exporters(file)
    )


def is_the_users(file: str) -> bool:
    """Whether it is neither built in nor a part of an installed package."""
    return not _is_installed(file) and not is_built_in(file)


def shorten(file: str, folder: Path) -> str:
    """The path from the script's folder or from its package's, which is the same on any machine."""
    paths = [Path(os.path.abspath(file)), Path(file).resolve()]
    roots = [folder, *(Path(os.path.normpath(each)) for each in sys.path if os.path.isabs(each))]
    if _is_installed(file):
        roots.sort(key=lambda root: -len(root.parts))
    shorter = (path.relative_to(r) for r in roots for path in paths if path.is_relative_to(r))
    return str(next(shorter, file))
