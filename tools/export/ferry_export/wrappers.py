"""The source of the kernels that apply a ufunc's or a reducer's function to arrays.

docs/export-format.md lists their parameters, and compat/numba/ufunc/ launches them. Nothing of the
user's is in this text: it calls the function as `core`. Both compilers must accept it.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

AXES = 6  # that a strided kernel walks
ITEMS = 4  # that a thread loads before it stores any, to keep enough loads in flight
FOLD_ITEMS = 8
FOLD_THREADS = 256

_POSITION = "int64(cuda.blockIdx.x) * int64(cuda.blockDim.x) + int64(cuda.threadIdx.x)"

Parameters = list[tuple[str, Any]]  # names and the compiler's types


@dataclass(frozen=True)
class Operand:
    """An input or a result. `kind` is the type that the function has for it."""

    kind: Any
    core_axes: int
    is_input: bool


@dataclass(frozen=True)
class Wrapper:
    """The text of a function called `kernel`, and of a device function `locate` if it needs one."""

    role: str
    source: str
    kinds: tuple[Any, ...]


def _function(name: str, parameters: str, body: Iterable[str]) -> str:
    return f"def {name}({parameters}):\n" + "".join(f"    {line}\n" for line in body)


def _wrapper(role: str, parameters: Parameters, body: Iterable[str], helper: str = "") -> Wrapper:
    source = helper + _function("kernel", ", ".join(name for name, _ in parameters), body)
    return Wrapper(role, source, tuple(kind for _, kind in parameters))


def _pointer(types: Any, kind: Any) -> Any:
    """numba-cuda cannot load a bool through a pointer, so `_load` reads one as a byte."""
    return types.CPointer(types.uint8 if kind == types.boolean else kind)


def _load(types: Any, kind: Any, item: str) -> str:
    return f"({item} != 0)" if kind == types.boolean else item


def _places(types: Any, operands: Sequence[Operand]) -> Parameters:
    """What both sorts of kernel start with. A core is an item of an array with one more axis."""
    parameters = [("count", types.int64), ("items", types.int64), ("numbers", types.int64)]
    for index, operand in enumerate(operands):
        kind = operand.kind
        if isinstance(kind, types.Array):
            array = types.Array(kind.dtype, operand.core_axes + 1, kind.layout)
            parameters += [(f"data{index}", array), (f"origin{index}", types.int64)]
        else:
            parameters.append((f"data{index}", _pointer(types, kind)))
            parameters += [(f"number{index}", kind)] * operand.is_input
    return parameters


def _walk(types: Any, count: int) -> tuple[Parameters, str]:
    """The tuple that turns a position into each operand's offset, and the function that reads it.

    It divides by multiplying and shifting, since a GPU has no instruction for a division.
    """
    members = (f"walk[{index}]" for index in itertools.count())
    splits = next(members)
    offsets = [f"at{index}" for index in range(count)]
    body = ["rest = uint32(position)", *(f"{offset} = int64(0)" for offset in offsets)]
    for axis in range(AXES - 1):
        length, factor, shift = (f"uint64(uint32({next(members)}))" for _ in range(3))
        lines = [
            f"outer = uint32((uint64(rest) * {factor}) >> {shift})",
            f"inner = int64(uint32(uint64(rest) - uint64(outer) * {length}))",
            *(f"{offset} += inner * {next(members)}" for offset in offsets),
            "rest = outer",
        ]
        indent = "    " * axis
        body += [f"{indent}if {splits} > {axis}:", *(f"{indent}    {line}" for line in lines)]
    body.append("return " + ", ".join(f"{at} + int64(rest) * {next(members)}" for at in offsets))
    kind = types.UniTuple(types.int64, 1 + 3 * (AXES - 1) + AXES * count)
    return [("walk", kind)], _function("locate", "position, walk", body)


def _input(types: Any, operands: Sequence[Operand], index: int, offset: str) -> str:
    item = _load(types, operands[index].kind, f"data{index}[{offset}]")
    return f"number{index} if (numbers & {1 << index}) != 0 else {item}"


def _elementwise(
    types: Any, operands: Sequence[Operand], conditions: Sequence[str]
) -> Iterator[str]:
    """Uses the offsets `atITEM_OPERAND`. An item that is left out has the first one's."""
    *inputs, result = range(len(operands))
    for item in range(ITEMS):
        for index in inputs:
            yield f"value{item}_{index} = {_input(types, operands, index, f'at{item}_{index}')}"
    for item, condition in enumerate(conditions):
        values = ", ".join(f"value{item}_{index}" for index in inputs)
        yield f"if {condition}:"
        yield f"    data{result}[at{item}_{result}] = core({values})"


def _dense(types: Any, operands: Sequence[Operand]) -> Iterator[str]:
    """A thread's items are a block's width apart."""
    yield "threads = int64(cuda.blockDim.x)"
    yield "start = int64(cuda.blockIdx.x) * threads * items"
    yield "stop = min(start + threads * items, count)"
    yield "position = start + int64(cuda.threadIdx.x)"
    yield "if position >= stop:"
    yield "    return"
    conditions = [f"position + {item} * threads < stop" for item in range(ITEMS)]
    for item, condition in enumerate(conditions):
        offsets = " = ".join(f"at{item}_{index}" for index in range(len(operands)))
        yield f"{offsets} = position + {item} * threads if {condition} else position"
    yield from _elementwise(types, operands, conditions)


def _strided(types: Any, operands: Sequence[Operand]) -> Iterator[str]:
    """A thread's items are at even steps, so that it walks only once for all of them."""
    indices = range(len(operands))
    yield f"position = {_POSITION}"
    yield "if position >= count:"
    yield "    return"
    yield f"{', '.join(f'at0_{index}' for index in indices)} = locate(position, walk)"
    for item in range(1, ITEMS):
        yield f"item = int64({item} if items > {item} else 0)"
        yield from (f"at{item}_{index} = at0_{index} + item * steps[{index}]" for index in indices)
    yield from _elementwise(types, operands, [f"items > {item}" for item in range(ITEMS)])


def for_vectorize(types: Any, operands: Sequence[Operand]) -> list[Wrapper]:
    places = _places(types, operands)
    walk, locate = _walk(types, len(operands))
    steps = ("steps", types.UniTuple(types.int64, len(operands)))
    return [
        _wrapper("strided", [*places, *walk, steps], _strided(types, operands), locate),
        _wrapper("dense", places, _dense(types, operands)),
    ]


def for_guvectorize(types: Any, operands: Sequence[Operand]) -> list[Wrapper]:
    def argument(index: int, operand: Operand) -> str:
        if not isinstance(operand.kind, types.Array):
            if operand.is_input:
                return _input(types, operands, index, f"at{index}")
            return _load(types, operand.kind, f"data{index}[at{index}]")
        item = f"origin{index} + at{index}"
        return f"data{index}[{item}]" if operand.core_axes else f"data{index}[{item} : {item} + 1]"

    walk, locate = _walk(types, len(operands))
    offsets = ", ".join(f"at{index}" for index in range(len(operands)))
    body = [
        f"position = {_POSITION}",
        "if position < count:",
        f"    {offsets} = locate(position, walk)",
        *(f"    value{index} = {argument(index, each)}" for index, each in enumerate(operands)),
        f"    core({', '.join(f'value{index}' for index in range(len(operands)))})",
    ]
    return [_wrapper("core", _places(types, operands) + walk, body, locate)]


def _pairwise(values: Sequence[str]) -> str:
    half = len(values) // 2
    return f"core({_pairwise(values[:half])}, {_pairwise(values[half:])})" if half else values[0]


def for_reduce(types: Any, kind: Any) -> list[Wrapper]:
    """Each block leaves one value. The function has no known identity, so idle threads add none."""
    parameters = [
        ("count", types.int64),
        ("step", types.int64),
        ("has_initial", types.int64),
        ("source", _pointer(types, kind)),
        ("results", _pointer(types, kind)),
        ("initial", kind),
    ]
    items = range(FOLD_ITEMS)
    loads = [_load(types, kind, f"source[(position + {i} * threads) * step]") for i in items]
    body = [
        f"totals = cuda.shared.array({FOLD_THREADS}, element)",
        "thread = int64(cuda.threadIdx.x)",
        f"start = int64(cuda.blockIdx.x) * {FOLD_THREADS}",
        f"threads = int64(cuda.gridDim.x) * {FOLD_THREADS}",
        "position = start + thread",
        "if position < count:",
        f"    total = {loads[0]}",
        "    position += threads",
        f"    while position + {FOLD_ITEMS - 1} * threads < count:",
        *(f"        value{item} = {loads[item]}" for item in items),
        f"        total = core(total, {_pairwise([f'value{item}' for item in items])})",
        f"        position += {FOLD_ITEMS} * threads",
        "    while position < count:",
        f"        total = core(total, {loads[0]})",
        "        position += threads",
        "    totals[thread] = total",
        f"width = int64({FOLD_THREADS // 2})",
        "while width > 0:",
        "    cuda.syncthreads()",
        "    if thread < width and start + thread + width < count:",
        "        totals[thread] = core(totals[thread], totals[thread + width])",
        "    width >>= 1",
        "if thread == 0:",
        "    if count == 0:",
        "        results[0] = initial",
        "    elif has_initial != 0:",
        "        results[0] = core(totals[0], initial)",
        "    else:",
        "        results[int64(cuda.blockIdx.x)] = totals[0]",
    ]
    return [_wrapper("fold", parameters, body)]
