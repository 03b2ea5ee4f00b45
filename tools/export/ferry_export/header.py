"""Writes a C header that embeds an export and has a typed function for each kernel.

No text of the user's reaches the header as it is. Identifiers are rebuilt from ASCII letters and
digits, strings are escaped, the export is a list of numbers, and comments are built from those.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from . import model
from .archive import write_archive
from .model import Overload, claim

_BYTES_PER_LINE = 24

# The C type of each dtype's parts, their size together, and the function that makes a value.
_NUMBERS = {
    "bool": ("bool", 1, "bool"),
    **{f"int{bits}": (f"int{bits}_t", bits // 8, "int") for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": (f"uint{bits}_t", bits // 8, "uint") for bits in (8, 16, 32, 64)},
    "float16": ("float", 2, "float"),
    "bfloat16": ("float", 2, "float"),
    "float32": ("float", 4, "float"),
    "float64": ("double", 8, "float"),
    "complex64": ("float", 8, "complex"),
    "complex128": ("double", 16, "complex"),
}


def _identifier(text: str) -> str:
    """Without double, leading or trailing underscores, which are reserved here or by C."""
    spelled = "".join(c if c.isascii() else f"_u{ord(c):x}_" for c in text)
    spelled = spelled.replace("=-", "=minus_")  # in the name of a factory's variant
    name = "_".join(re.findall(r"[A-Za-z0-9]+", spelled))
    return name if name[:1].isalpha() else f"k{name}"


def _string(text: str) -> str:
    data = text.encode("utf-8", "backslashreplace")
    return '"' + re.sub(rb"\W", lambda match: b"\\%03o" % match[0][0], data).decode() + '"'


@dataclass
class _Function:
    """One C prototype. Overloads that differ only in their arrays share it."""

    parameters: list[str] = field(default_factory=list)
    lists: list[str] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    taken: set[str] = field(default_factory=set)

    def parameter(self, declaration: str, name: str) -> str:
        """The trailing underscore keeps it clear of every keyword and macro of C and C++."""
        unique = claim(name, self.taken) + "_"
        self.parameters.append(declaration + unique)
        return unique

    def sequence(self, members: Sequence[tuple[str, model.Type]]) -> str:
        """Declares a list of arguments, and gives its count and its name."""
        values = [self.argument(name, kind) for name, kind in members]
        if not values:
            return "0, NULL"
        name = f"list{len(self.lists)}"
        items = "".join(f"        {value},\n" for value in values)
        self.lists.append(f"    const ferry_kernel_arg {name}[] = {{\n{items}    }};\n")
        return f"{len(values)}, {name}"

    def argument(self, name: str, kind: model.Type) -> str:
        if isinstance(kind, model.Tuple):
            members = [(f"{name}_{index}", member) for index, member in enumerate(kind.members)]
            return f"ferry_kernel_arg_tuple({self.sequence(members)})"
        if isinstance(kind, model.Pointer):
            return f"ferry_kernel_arg_memory({self.parameter('const ferry_memory *', name)})"
        if isinstance(kind, model.Array) and kind.readonly:
            return f"ferry_in({self.parameter('const ferry_array *', name)})"
        if not isinstance(kind, model.Scalar):
            return f"ferry_inout({self.parameter('ferry_array *', name)})"
        number = kind.dtype if kind.dtype in _NUMBERS else "int64"  # a time is a count of units
        self.numbers.append(number)
        c_type, size, maker = _NUMBERS[number]
        parts = [f"{name}_real", f"{name}_imag"] if maker == "complex" else [name]
        values = ", ".join(self.parameter(f"{c_type} ", part) for part in parts)
        return f"ferry_kernel_arg_value(ferry_value_{maker}({values}), {size})"


def _comment(overload: Overload) -> str:
    """A dtype that is spelled out holds the user's field names, so only a safe alphabet stays."""
    signature = re.sub(r"[^A-Za-z0-9_ ,:=<>|'()\[\]]", ".", overload.listed)
    return f"/* {_identifier(overload.name)}({signature}) */\n"


def _load(prefix: str, name: str, slot: int) -> str:
    return (
        f"    FERRY_TRY(ferry_kernel_load_once({prefix}_image, sizeof {prefix}_image,\n"
        f"                                     {_string(name)}, &{prefix}_loaded_[{slot}]));\n"
    )


def _functions(
    overloads: Sequence[Overload], prefix: str, slot: int, taken: set[str]
) -> Iterator[str]:
    groups: dict[tuple[str, ...], tuple[_Function, str, list[Overload]]] = {}
    for overload in overloads:
        function = _Function()
        call = function.sequence([(_identifier(name), kind) for name, kind in overload.arguments])
        key = (*function.parameters, *function.lists)
        groups.setdefault(key, (function, call, []))[2].append(overload)

    name = overloads[0].name
    kernel = f"{prefix}_loaded_[{slot}]"
    for function, call, members in groups.values():
        suffixes = function.numbers if len(groups) > 1 else []
        c_name = claim("_".join([prefix, _identifier(name), *suffixes]), taken)
        parameters = ",\n    ".join(["ferry_launch_config config", *function.parameters])
        yield (
            "".join(map(_comment, members))
            + f"static inline FERRY_CHECKED ferry_status {c_name}(\n    {parameters})\n{{\n"
            + "".join(function.lists)
            + _load(prefix, name, slot)
            + f"    return ferry_kernel_call({kernel}, config, {call});\n}}\n"
        )


def _ufunc_functions(
    overloads: Sequence[Overload], role: model.Role, prefix: str, slot: int, taken: set[str]
) -> Iterator[str]:
    """One serves all the signatures. A reducer has a second, for a result in a C variable."""
    function = _Function()
    inputs = list(role.inputs)
    if role.name == "fold":
        inputs = [("array", model.Array("", 1, "A", True, True)), ("init", model.Scalar(""))]
        del inputs[role.layout.count(",") + 1 :]
    values = ", ".join(
        f"ferry_value_array({function.parameter('const ferry_array *', _identifier(name))})"
        if isinstance(kind, model.Array)
        else function.parameter("ferry_value ", _identifier(name))
        for name, kind in inputs
    )
    first = [*function.parameters, "ferry_stream *stream"]
    results = [function.parameter("ferry_array **", _identifier(name)) for name, _ in role.results]
    name = overloads[0].name

    def define(suffix: str, last: list[str], body: str) -> str:
        c_name = claim(f"{prefix}_{_identifier(name)}{suffix}", taken)
        parameters = ",\n    ".join(first + last)
        return (
            "".join(dict.fromkeys(map(_comment, overloads)))
            + f"static inline FERRY_CHECKED ferry_status {c_name}(\n    {parameters})\n{{\n"
            + f"    const ferry_value inputs[] = {{{values}}};\n"
            + _load(prefix, name, slot)
            + f"{body}}}\n"
        )

    call = f"{prefix}_loaded_[{slot}], {len(inputs)}, inputs, stream"
    body = f"    return ferry_kernel_apply({call}, 1, {results[0]});\n"
    if len(results) > 1:
        body = (
            f"    if ({' || '.join(f'!{each}' for each in results)})\n"
            f"        return ferry_kernel_apply({call}, {len(results)}, NULL);\n"
            f"    ferry_array *results[] = {{{', '.join(f'*{each}' for each in results)}}};\n"
            f"    FERRY_TRY(ferry_kernel_apply({call}, {len(results)}, results));\n"
            + "".join(f"    *{each} = results[{index}];\n" for index, each in enumerate(results))
            + "    return FERRY_OK;\n"
        )
    yield define("", function.parameters[len(inputs) :], body)
    if role.name == "fold":
        into = ["const ferry_dtype *dtype", "size_t size", "void *out"]
        yield define("_value", into, f"    return ferry_kernel_reduce({call}, dtype, size, out);\n")


def _binders(kernels: dict[str, list[Overload]], prefix: str, taken: set[str]) -> Iterator[str]:
    """One function for each captured array, which binds it in every kernel that has it."""
    users: dict[str, dict[tuple[int, str], set[int]]] = defaultdict(lambda: defaultdict(set))
    for slot, (kernel, overloads) in enumerate(kernels.items()):
        for array in (array for overload in overloads for array in overload.captured):
            users[array.name][slot, kernel].add(array.identity)
    for name, holders in users.items():
        shared = len({frozenset(identities) for identities in holders.values()}) == 1
        for group in [list(holders)] if shared else [[each] for each in holders]:
            owner = [] if shared else [_identifier(group[0][1])]
            c_name = claim("_".join([prefix, *owner, "bind", _identifier(name)]), taken)
            body = "".join(
                _load(prefix, kernel, slot)
                + f"    FERRY_TRY(ferry_kernel_bind_array({prefix}_loaded_[{slot}], "
                + f"{_string(name)}, array));\n"
                for slot, kernel in group
            )
            yield (
                "/* Stands for a device array that the Python captured. */\n"
                f"static inline FERRY_CHECKED ferry_status {c_name}(const ferry_array *array)\n"
                f"{{\n{body}    return FERRY_OK;\n}}\n"
            )


def _literal(constant: model.Constant) -> str:
    value = constant.value
    if isinstance(value, int):
        text = (
            "-9223372036854775807 - 1" if value == -(2**63) else f"{value}{'u' * (value >= 2**63)}"
        )
    elif math.isfinite(value):
        text = repr(value) + "f" * constant.single
    else:
        text = "NAN" if math.isnan(value) else "-" * (value < 0) + "INFINITY"
    return f"({text})" if text.startswith("-") else text


def _constants(overloads: Sequence[Overload], prefix: str, taken: set[str]) -> str:
    """A name that has several values gets each kernel's name too."""
    values: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for overload in overloads:
        for constant in overload.constants:
            values[constant.name].setdefault(overload.name, []).append(_literal(constant))
    lines = []
    for name, by_kernel in values.items():
        distinct = {literal for literals in by_kernel.values() for literal in literals}
        owners = {"": list(distinct)} if len(distinct) == 1 else by_kernel
        for kernel, literals in owners.items():
            parts = [prefix, *([_identifier(kernel)] if kernel else []), _identifier(name)]
            if len(set(literals)) == 1:
                lines.append(f"#define {claim('_'.join(parts), taken)} {literals[0]}\n")
            else:
                lines.append(f"/* {'_'.join(parts)} was captured with several values. */\n")
    text = "".join(lines)
    if re.search(r"[ -](NAN|INFINITY)\)?$", text, re.MULTILINE):
        text = f"#include <math.h>\n{text}"
    return text and f"/* The numbers that are compiled into the kernels. */\n{text}\n"


def _image(data: bytes) -> str:
    lines = (data[at : at + _BYTES_PER_LINE] for at in range(0, len(data), _BYTES_PER_LINE))
    return "".join(",".join(map(str, line)) + ",\n" for line in lines)


def write_header(overloads: Sequence[Overload], name: str) -> str:
    """The header's text, in ASCII. What it declares starts with `name` and an underscore."""
    prefix = _identifier(name)
    kernels: dict[str, list[Overload]] = {}
    for overload in overloads:
        kernels.setdefault(overload.name, []).append(overload)
    taken = {f"{prefix}_image", f"{prefix}_unload"}
    functions = "\n".join(
        text
        for slot, group in enumerate(kernels.values())
        for text in (
            _ufunc_functions(group, group[0].role, prefix, slot, taken)
            if group[0].role
            else _functions(group, prefix, slot, taken)
        )
    )
    functions += "".join(f"\n{text}" for text in _binders(kernels, prefix, taken))
    return f"""\
/* Written by ferry-export. Each function loads its kernel at its first call. */
#ifndef FERRY_EXPORT_{prefix}_H
#define FERRY_EXPORT_{prefix}_H

#include <ferry/{"ufunc" if any(each.role for each in overloads) else "numba"}.h>

{_constants(overloads, prefix, taken)}/* The export, for ferry_kernel_load_image(). */
static const unsigned char {prefix}_image[] = {{
{_image(write_archive(overloads))}}};

static ferry_kernel *{prefix}_loaded_[{len(kernels)}];

{functions}
/* Releases the kernels that this source file has loaded. No call may be under way. */
static inline void {prefix}_unload(void)
{{
    for (int i = 0; i < {len(kernels)}; i++)
        ferry_clear(&{prefix}_loaded_[i]);
}}

#endif
"""
