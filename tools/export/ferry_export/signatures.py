"""Numba's argument types, read from the command line and reduced to what C passes."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from . import model
from .model import ExportError

if TYPE_CHECKING:
    from .compilers.base import Compiler

_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_INEXACT = ["float16", "float32", "float64", "complex64", "complex128"]


def _number_name(compiler: Compiler, kind: Any) -> str | None:
    types = compiler.types
    if kind == types.boolean:
        return "bool"
    names = (name for name in _INTEGERS + _INEXACT if kind == getattr(types, name))
    return next(names, "bfloat16" if str(kind) in ("bf16", "__nv_bfloat16") else None)


def _with_alignment(dtype: np.dtype[Any], aligned: bool) -> np.dtype[Any]:
    """The same bytes. Numba takes a record's alignment from a flag, which its listing lacks."""
    if dtype.subdtype:
        return np.dtype((_with_alignment(dtype.base, aligned), dtype.shape))
    if dtype.fields is None or dtype.names is None:
        return dtype
    layout = {
        "names": dtype.names,
        "formats": [_with_alignment(dtype.fields[name][0], aligned) for name in dtype.names],
        "offsets": [dtype.fields[name][1] for name in dtype.names],
        "itemsize": dtype.itemsize,
    }
    with suppress(ValueError):
        return np.dtype(layout, align=aligned)  # type: ignore[call-overload,no-any-return]
    return dtype


def _notation(compiler: Compiler) -> dict[str, Any]:
    """The names in a signature that mean the compiler's types, with those that a listing uses."""
    types, support = compiler.types, compiler.numpy_support

    def dtype(spec: Any, **options: Any) -> Any:
        listed = isinstance(spec, list) and not options
        made = np.lib.format.descr_to_dtype(spec) if listed else np.dtype(spec, **options)
        return support.from_dtype(made if options else _with_alignment(made, True))

    def array(element: Any, ndim: int, layout: str, readonly: bool = False, **options: Any) -> Any:
        if isinstance(element, types.Record) and options.get("aligned") is False:
            element = support.from_dtype(_with_alignment(support.as_dtype(element), False))
        return types.Array(element, ndim, layout, readonly, **options)

    def is_type(value: object) -> bool:
        return issubclass(value if isinstance(value, type) else type(value), types.Type)

    return {
        **{name: getattr(types, name) for name in dir(types) if is_type(getattr(types, name))},
        **compiler.named_types(),
        "bool": types.boolean,
        "dtype": dtype,
        "from_dtype": lambda value: value if is_type(value) else support.from_dtype(value),
        "Array": array,
        "CPointer": lambda to: types.voidptr if to == types.void else types.CPointer(to),
    }


def parse(compiler: Compiler, text: str, script: Mapping[str, object]) -> list[Any]:
    """The types in "float32, float32[::1]". The script's own dtypes and types may be named."""

    def as_type(value: object) -> Any:
        if isinstance(value, np.dtype):
            return compiler.numpy_support.from_dtype(value)
        if isinstance(value, tuple):
            return compiler.types.Tuple([as_type(member) for member in value])
        if not isinstance(value, compiler.types.Type):
            raise TypeError(f"{value!r} is not a Numba type")
        return value

    names = dict(script)
    for name, value in script.items():
        if isinstance(value, np.dtype) and value.names is not None and not value.hasobject:
            names[name] = as_type(value)
    names |= _notation(compiler)
    # The script's own variable of this name still serves, unless the signature calls it.
    if "dtype" in script and not re.search(r"\bdtype\s*\(", text):
        names["dtype"] = script["dtype"]
        with suppress(TypeError):
            names["dtype"] = as_type(script["dtype"])
    try:
        return [as_type(value) for value in eval(f"[{text}]", names)]
    except Exception as error:
        raise ExportError(f"cannot read the signature ({text}): {error}") from None


def complete(compiler: Compiler, function: Any, given: Sequence[Any]) -> tuple[Any, ...]:
    """One type for each parameter: defaults are compiled in, and *args becomes a tuple."""
    types = compiler.types
    signature = inspect.signature(function)
    try:
        bound = signature.bind(*given).arguments
    except TypeError as error:
        raise ExportError(
            f"{function.__name__}{signature} cannot take {len(given)} arguments: {error}"
        ) from None
    return tuple(
        types.StarArgTuple(bound.get(name, ()))
        if parameter.kind is parameter.VAR_POSITIONAL
        else bound.get(name, types.Omitted(parameter.default))
        for name, parameter in signature.parameters.items()
    )


def _fields(dtype: np.dtype[Any]) -> object:
    """A dtype as a .npy header has it: no titles or metadata, and gaps as unnamed bytes."""
    if dtype.fields is None or dtype.names is None:
        return dtype.str
    members = sorted((dtype.fields[name][1], name) for name in dtype.names)
    fields: list[tuple[object, ...]] = []
    end = 0
    for offset, name in members:
        if offset < end:
            raise ExportError(f"the field {name!r} of {dtype} overlaps the one before it")
        if offset > end:
            fields.append(("", f"|V{offset - end}"))
        member = dtype.fields[name][0]
        fields.append((name, _fields(member.base), *([member.shape] if member.shape else [])))
        end = offset + member.itemsize
    return fields + [("", f"|V{dtype.itemsize - end}")] * (dtype.itemsize > end)


def element(compiler: Compiler, kind: Any) -> str:
    types = compiler.types
    if name := _number_name(compiler, kind):
        return name
    spelled_out = (
        types.Record | types.CharSeq | types.UnicodeCharSeq | types.NPDatetime | types.NPTimedelta
    )
    if not isinstance(kind, spelled_out):
        raise ExportError(f"ferry has no dtype for {kind}")
    return f"dtype({_fields(compiler.numpy_support.as_dtype(kind))!r})"


def describe_array(compiler: Compiler, kind: Any) -> model.Array:
    # One axis is dense in both orders or in neither, and is listed the same way.
    layout = "C" if kind.layout == "F" and kind.ndim < 2 else kind.layout
    return model.Array(
        element(compiler, kind.dtype), kind.ndim, layout, not kind.mutable, kind.aligned
    )


def describe(compiler: Compiler, kind: Any) -> model.Type:
    types = compiler.types
    if isinstance(kind, types.Array):
        return describe_array(compiler, kind)
    if isinstance(kind, types.Record):
        return model.Record(element(compiler, kind))
    if isinstance(kind, types.BaseTuple):
        return model.Tuple(tuple(describe(compiler, member) for member in kind))
    if isinstance(kind, types.EnumMember):
        return describe(compiler, kind.dtype)
    if isinstance(kind, types.NPDatetime | types.NPTimedelta) or _number_name(compiler, kind):
        return model.Scalar(element(compiler, kind))
    if isinstance(kind, types.CPointer) and kind.dtype != types.void:
        return model.Pointer(element(compiler, kind.dtype))
    if isinstance(kind, types.CPointer) or kind == types.voidptr:
        return model.Pointer("void")
    raise ExportError(f"a value of type {kind} cannot be passed from C")


def describe_all(compiler: Compiler, kinds: Sequence[Any]) -> list[model.Type] | None:
    """None if C cannot pass one of them."""
    try:
        return [describe(compiler, kind) for kind in kinds]
    except ExportError:
        return None


def passed(compiler: Compiler, function: Any, kinds: Sequence[Any]) -> Iterator[tuple[str, Any]]:
    """The name and the compiler's type of each argument that a C caller passes."""
    parameters = inspect.signature(function).parameters.values()
    for parameter, kind in zip(parameters, kinds, strict=True):
        if parameter.kind is parameter.VAR_POSITIONAL:
            yield from ((f"{parameter.name}{index}", member) for index, member in enumerate(kind))
        elif not compiler.is_omitted(kind):
            yield parameter.name, kind


def arguments(
    compiler: Compiler, function: Any, kinds: Sequence[Any]
) -> tuple[tuple[str, model.Type], ...]:
    described = []
    for name, kind in passed(compiler, function, kinds):
        try:
            described.append((name, describe(compiler, kind)))
        except ExportError as error:
            raise ExportError(f"argument {name}: {error}") from None
    return tuple(described)
