"""Stand-ins for packages that are not installed, so that code which only mentions them runs."""

from __future__ import annotations

import ast
import builtins
import functools
import inspect
import linecache
import sys
from types import FrameType
from typing import Any, NoReturn

from . import compilers, origins
from .model import first_line, note


class Missing(Exception):
    """The script needs a real value from a package that is not installed."""


class Absent:
    """A missing module, or anything made from one."""

    def __init__(self, package: str) -> None:
        self._package = package

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return []
        if name.startswith("_") and name != "__version__":
            raise AttributeError(name)
        return self

    def __call__(self, *arguments: object, **_: object) -> Any:
        """As a decorator it changes nothing."""
        match arguments:
            case [subject] if inspect.isfunction(subject) or inspect.isclass(subject):
                return subject
        return self

    def _same(self, *_: object) -> Absent:
        return self

    __getitem__ = __or__ = __ror__ = __enter__ = _same

    def __exit__(self, *_: object) -> None:
        pass

    def __mro_entries__(self, _: object) -> tuple[type, ...]:
        return ()

    def refuse(self, *_: object) -> NoReturn:
        raise Missing(f"it needs {self._package}, which cannot be imported")

    __bool__ = __iter__ = __len__ = __index__ = __float__ = refuse

    def __repr__(self) -> str:
        return f"<from the missing package {self._package}>"


def refuse_absent(values: tuple[object, ...]) -> None:
    for value in values:
        if isinstance(value, Absent):
            value.refuse()


@functools.cache
def _guarded_lines(file: str) -> set[int]:
    """Those under a `try` with a handler, where the code has its own plan for a failure."""
    tree = ast.parse("".join(linecache.getlines(file)))
    return {
        line
        for node in ast.walk(tree)
        if isinstance(node, ast.Try) and node.handlers
        for line in range(node.body[0].lineno, node.handlers[0].lineno)
    }


def _may_stand_in(importer: FrameType, package: str) -> bool:
    file = importer.f_code.co_filename
    return (
        package not in compilers.PACKAGES
        and origins.is_the_users(file)
        and importer.f_lineno not in _guarded_lines(file)
    )


def install() -> None:
    """Only the user's own imports get stand-ins. Libraries must see that a package is missing."""
    real_import = builtins.__import__
    noted: set[str] = set()

    def lenient_import(name: str, *arguments: Any, **options: Any) -> Any:
        try:
            return real_import(name, *arguments, **options)
        except ImportError as error:
            package = name.partition(".")[0]
            if not package or not _may_stand_in(sys._getframe(1), package):
                raise
            if package not in noted:
                noted.add(package)
                note(f"going on without {package}: {first_line(error)}")
            return Absent(package)

    builtins.__import__ = lenient_import
