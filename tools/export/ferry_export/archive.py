"""Writes the export format, which docs/kernels.md describes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .model import Overload

VERSION = 1


def _field(value: str | int) -> bytes:
    if isinstance(value, int):
        return b"%d" % value
    # C strings end at a NUL, and UTF-8 cannot hold a lone surrogate: both are spelled out.
    data = value.replace("\0", "\\x00").encode("utf-8", "backslashreplace")
    return b"%d:%s" % (len(data), data)


def _line(keyword: str, *fields: str | int) -> bytes:
    return b" ".join([keyword.encode(), *map(_field, fields)]) + b"\n"


def _lines(overload: Overload) -> Iterator[bytes]:
    yield _line("kernel", overload.name, overload.signature, overload.entry)
    for name, _ in overload.arguments:
        yield _line("argument", name)
    if overload.cooperative:
        yield _line("cooperative")
    if overload.max_registers is not None:
        yield _line("max_registers", overload.max_registers)
    if overload.carveout is not None and overload.carveout >= 0:
        yield _line("carveout", overload.carveout)
    for site in overload.raises:
        yield _line(
            "raise", site.code, site.type, site.message, site.function, site.file, site.line
        )
    for ptx in overload.modules:
        yield _line("ptx", ptx)


def write_archive(overloads: Iterable[Overload]) -> bytes:
    """The bytes of an export that holds these kernels."""
    body = [line for overload in overloads for line in _lines(overload)]
    return b"".join([_line("ferry-kernels", VERSION), *body, _line("end")])
