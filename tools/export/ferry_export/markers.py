"""Marks that the adapters leave in compiled code, and what each becomes in an export.

A mark is inline PTX whose meaning is in a comment. So the code is still right for Python to launch
under --run, and is compiled only once.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from . import ptx

_CAPTURED = re.compile(r"mov\.u64 (%\w+), -?\d+; // ferry-captured (\d+) (\d+)")
_RAISE = re.compile(r"// ferry-raise (\d+)")
_CHECK = re.compile(r"// ferry-check (\d+) ([01]) (\S+) (\S+)")

_LOCATION = re.compile(r"\.loc\s+(\d+) (\d+) ([1-9]\d*)$", re.MULTILINE)

_POSITIONS = [(kind, axis) for kind in ("tid", "ctaid") for axis in "xyz"]


def parts_of(array: Any, itemsize: int) -> list[int]:
    """A device array's address, lengths and strides in bytes."""
    interface = array.__cuda_array_interface__
    shape = interface["shape"]
    dense = (itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    return [interface["data"][0] or 0, *shape, *(interface.get("strides") or dense)]


def captured(array: int, slot: int, value: int) -> str:
    """Gives `value`, which is that parameter of the device array with this number."""
    return f"mov.u64 $0, {value}; // ferry-captured {array} {slot}"


def raising(code: int) -> str:
    """Comes before the compiler's own code for a raise statement."""
    return f"// ferry-raise {code}"


def index_check(code: int, wraps: bool) -> str:
    """Takes an index and a length. `wraps` says that a negative index counts from the end."""
    return f"// ferry-check {code} {int(wraps)} $0 $1"


def captured_arrays(modules: Sequence[str]) -> list[int]:
    """The numbers of those that the code uses."""
    return sorted({int(mark[2]) for module in modules for mark in _CAPTURED.finditer(module)})


def pass_captured(modules: Sequence[str], entry: str, sizes: Mapping[int, int]) -> list[str]:
    """Makes the captured arrays further parameters of the entry, and of callees that need them.

    `sizes` has the number of parameters that each array takes. As parameters they cost no wait to
    bind, and ferry sees each launch's use of them.
    """
    if not sizes:
        return list(modules)
    functions = [each for module in modules for each in ptx.functions(module)]
    needy = {each.name for each in functions if _CAPTURED.search(each.body)}
    while callers := {
        each.name
        for each in functions
        if each.name not in needy and needy & {c["name"] for c in ptx.CALL.finditer(each.body)}
    }:
        needy |= callers
    every = [f"ferry_captured_{a}_{slot}" for a, size in sizes.items() for slot in range(size)]
    marks = (mark for module in modules for mark in _CAPTURED.finditer(module))
    used = sorted({f"ferry_captured_{mark[2]}_{mark[3]}" for mark in marks})

    def declare(head: re.Match[str]) -> str:
        names = every if head["name"] == entry else used if head["name"] in needy else []
        return ptx.extend_list(head, [f".param .u64 {name}" for name in names])

    def forward(call: re.Match[str]) -> str:
        if call["name"] not in needy:
            return call[0]
        copies = "".join(
            f".reg .b64 {name}_value;\n\t.param .b64 {name}_passed;\n\t"
            f"ld.param.u64 {name}_value, [{name}];\n\t"
            f"st.param.b64 [{name}_passed], {name}_value;\n\t"
            for name in used
        )
        return copies + ptx.extend_list(call, [f"{name}_passed" for name in used])

    return [
        _CAPTURED.sub(
            r"ld.param.u64 \1, [ferry_captured_\2_\3];",
            ptx.CALL.sub(forward, ptx.HEAD.sub(declare, module)),
        )
        for module in modules
    ]


def name_callees(module: str, callees: Sequence[tuple[str, str]]) -> str:
    """Gives each source line whose column is a callee's number, from 1, that name and file."""
    used = sorted({int(mark[3]) for mark in _LOCATION.finditer(module)})
    first = 1 + max(map(int, re.findall(r"\.file\s+(\d+)", module)), default=0)
    numbers = {column: first + index for index, column in enumerate(used)}

    def locate(mark: re.Match[str]) -> str:
        # The line of the call is not known, and is given as 0.
        number, call = numbers[int(mark[3])], f"{mark[1]} 0 0"
        inlining = f"function_name $L__callee{number}, inlined_at {call}"
        return f".loc\t{call}\n\t.loc\t{number} {mark[2]} 0, {inlining}"

    files = "".join(f"\t.file\t{numbers[c]} {ptx.quote(callees[c - 1][1])}\n" for c in used)
    names = "".join(
        f"$L__callee{numbers[c]}:\n.b8 {','.join(map(str, [*callees[c - 1][0].encode(), 0]))}\n"
        for c in used
    )
    tables = f"\n{files}\t.section\t.debug_str\n\t{{\n{names}\t}}\n" if used else ""
    return _LOCATION.sub(locate, module) + tables


def report_exceptions(module: str, entry: str, variable: str) -> tuple[str, list[int]]:
    """Has the first thread that raises leave its code in `variable`, and its position as
    numba-cuda's kernels do. Gives the new text, and the codes that it can leave.
    """

    def report(code: str) -> list[str]:
        lines = [
            ".reg .b32 ferry_word;",
            ".reg .pred ferry_first;",
            f"atom.global.cas.b32 ferry_word, [{variable}], 0, {code};",
            "setp.eq.u32 ferry_first, ferry_word, 0;",
        ]
        for kind, axis in _POSITIONS:
            lines.append(f"mov.u32 ferry_word, %{kind}.{axis};")
            lines.append(f"@ferry_first st.global.u32 [{entry}__{kind}{axis}__], ferry_word;")
        return lines

    def check(mark: re.Match[str]) -> str:
        code, wraps, index, length = mark.groups()
        lines = [".reg .pred ferry_inside;", f"setp.lo.u64 ferry_inside, {index}, {length};"]
        if wraps == "1":
            lines += [
                ".reg .b64 ferry_wrapped;",
                f"add.s64 ferry_wrapped, {index}, {length};",
                f"setp.lo.or.u64 ferry_inside, ferry_wrapped, {length}, ferry_inside;",
            ]
        return block([*lines, "@ferry_inside bra ferry_ok;", *report(code), "exit;", "ferry_ok:"])

    def block(lines: list[str]) -> str:
        return "\n\t".join(["{", *lines, "}"])

    codes = {int(mark[1]) for marks in (_RAISE, _CHECK) for mark in marks.finditer(module)}
    variables = "".join(
        f"\n.visible .global .align 4 .u32 {entry}__{kind}{axis}__;" for kind, axis in _POSITIONS
    )
    module = module.replace(".address_size 64", ".address_size 64" + variables * bool(codes), 1)
    module = _RAISE.sub(lambda mark: block(report(mark[1])), _CHECK.sub(check, module))
    return module, sorted(codes)
