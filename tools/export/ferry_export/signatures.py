"""Numba's argument types, read from the command line and reduced to what C passes."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numba.cuda import types
from numba.cuda.np.numpy_support import as_dtype, from_dtype

from . import model
from .model import ExportError

_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_INEXACT = ["float16", "bfloat16", "float32", "float64", "complex64", "complex128"]
_NUMBERS = {types.boolean: "bool"} | {getattr(types, name): name for name in _INTEGERS + _INEXACT}


def _as_type(value: object) -> Any:
    if isinstance(value, np.dtype):
        return from_dtype(value)
    if isinstance(value, tuple):
        return types.Tuple([_as_type(member) for member in value])
    if not isinstance(value, types.Type):
        raise TypeError(f"{value!r} is not a Numba type")
    return value


def parse(text: str, script: Mapping[str, object]) -> list[Any]:
    """The types in "float32, float32[::1]". The script's own dtypes and types may be named."""
    names = dict(script)
    names |= {name: _as_type(value) for name, value in script.items() if _is_record(value)}
    names |= {name: getattr(types, name) for name in dir(types) if _names_a_type(name)}
    names |= {"bool": types.boolean, "from_dtype": from_dtype}
    try:
        return [_as_type(value) for value in eval(f"[{text}]", names)]
    except Exception as error:
        raise ExportError(f"cannot read the signature ({text}): {error}") from None


def _is_record(value: object) -> bool:
    return isinstance(value, np.dtype) and value.names is not None and not value.hasobject


def _names_a_type(name: str) -> bool:
    value = getattr(types, name)
    return isinstance(value, types.Type) or (
        isinstance(value, type) and issubclass(value, types.Type)
    )


def complete(function: Any, given: Sequence[Any]) -> tuple[Any, ...]:
    """One type for each parameter: defaults are compiled in, and *args becomes a tuple."""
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


def _element(kind: Any) -> str:
    if kind in _NUMBERS:
        return _NUMBERS[kind]
    spelled_out = (
        types.Record | types.CharSeq | types.UnicodeCharSeq | types.NPDatetime | types.NPTimedelta
    )
    if not isinstance(kind, spelled_out):
        raise ExportError(f"ferry has no dtype for {kind}")
    return f"dtype({_fields(as_dtype(kind))!r})"


def _describe(kind: Any) -> model.Type:
    if isinstance(kind, types.Array):
        return model.Array(
            _element(kind.dtype), kind.ndim, kind.layout, not kind.mutable, kind.aligned
        )
    if isinstance(kind, types.Record):
        return model.Record(_element(kind))
    if isinstance(kind, types.BaseTuple):
        return model.Tuple(tuple(map(_describe, kind)))
    if isinstance(kind, types.EnumMember):
        return _describe(kind.dtype)
    if isinstance(kind, types.NPDatetime | types.NPTimedelta):
        return model.Scalar(_element(kind))
    if isinstance(kind, types.CPointer):
        return model.Pointer("void" if kind.dtype == types.void else _element(kind.dtype))
    if kind == types.voidptr:
        return model.Pointer("void")
    if kind in _NUMBERS:
        return model.Scalar(_NUMBERS[kind])
    raise ExportError(f"a value of type {kind} cannot be passed from C")


def arguments(function: Any, kinds: Sequence[Any]) -> Iterator[tuple[str, model.Type]]:
    """The name and type of each argument that a C caller passes."""
    parameters = inspect.signature(function).parameters.values()
    for parameter, kind in zip(parameters, kinds, strict=True):
        try:
            if parameter.kind is parameter.VAR_POSITIONAL:
                for index, member in enumerate(kind):
                    yield f"{parameter.name}{index}", _describe(member)
            elif not isinstance(kind, types.Omitted):
                yield parameter.name, _describe(kind)
        except ExportError as error:
            raise ExportError(f"argument {parameter.name}: {error}") from None
