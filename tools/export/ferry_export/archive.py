"""Writes the export format, which docs/export-format.md describes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .model import Overload, spell

# The kinds of line that format 1 lacks. An export with none of them loads in every release.
_SINCE_FORMAT_2 = {b"captured", b"compiler", b"debug", b"ufunc"}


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
    if role := overload.role:
        yield _line("ufunc", role.name, role.layout, spell(role.inputs), spell(role.results))
    else:
        yield from (_line("argument", name) for name, _ in overload.arguments)
    for array in overload.captured:
        yield _line("captured", array.name, str(array.type))
    if overload.compiler != "numba-cuda":
        yield _line("compiler", overload.compiler)
        if overload.debug:  # numba-cuda's code shows that by itself
            yield _line("debug")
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
    version = 2 if any(line.split(None, 1)[0] in _SINCE_FORMAT_2 for line in body) else 1
    return b"".join([_line("ferry-kernels", version), *body, _line("end")])
