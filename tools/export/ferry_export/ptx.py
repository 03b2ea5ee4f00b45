"""Small changes to the text of PTX, as NVVM writes it."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from .model import ExportError

# The head of a function's declaration or definition, and a call.
HEAD = re.compile(
    r"^(?:\.(?P<linkage>extern|visible|weak)\s+)?\.(?:entry|func)\s*(?:\.attribute\([^)]*\)\s*)?"
    r"(?P<result>\([^)]*\)\s*)?(?P<name>[\w$]+)\s*\((?P<list>[^)]*)\)",
    re.MULTILINE,
)
CALL = re.compile(
    r"\bcall(?:\.uni)?\s+(?:\((?P<result>\w+)\),\s*)?(?P<name>[\w$]+),\s*\((?P<list>[^)]*)\)\s*;"
)

_SYMBOL = re.compile(
    r"^\s*\.(?P<linkage>extern|visible|weak|common)\s+"
    r"(?:\.func\s*(?:\.attribute\([^)]*\)\s*)?(?:\([^)]*\)\s*)?"
    r"|\.(?:global|const)\s+(?:\.\S+\s+(?:\d+\s+)?)*)"
    r"(?P<name>[\w$]+)",
    re.MULTILINE,
)
_FILE = re.compile(r'^(\s*\.file\s+\d+\s+)"((?:[^"\\\n]|\\.)*)"', re.MULTILINE)

GRID_SYNC = ("cudaCGGetIntrinsicHandle", "cudaCGSynchronize")  # which ferry supplies
_SUPPLIED = {"vprintf", "malloc", "free", "__assertfail", *GRID_SYNC}


@dataclass(frozen=True)
class Function:
    name: str
    body: str  # all up to the next function


def functions(module: str) -> Iterator[Function]:
    heads = list(HEAD.finditer(module))
    ends = [*(head.start() for head in heads[1:]), len(module)]
    for head, end in zip(heads, ends, strict=False):
        yield Function(head["name"], module[head.end() : end])


def extend_list(match: re.Match[str], items: Sequence[str]) -> str:
    """The text of a HEAD or a CALL, with more parameters."""
    if not items:
        return match[0]
    start, end = (position - match.start() for position in match.span("list"))
    present = [match["list"].strip()] if match["list"].strip() else []
    return match[0][:start] + "\n\t" + ",\n\t".join([*present, *items]) + "\n" + match[0][end:]


def trim(module: str) -> str:
    """Leaves nothing at the ends of lines for git or an editor to tidy: the export counts bytes."""
    return "\n".join(line.rstrip() for line in module.split("\n"))


def relabel(module: str, version: tuple[int, int] | None) -> str:
    """A compiler claims its own PTX version whatever it uses, and older drivers refuse that."""
    if version is None:
        return module
    directive = f".version {version[0]}.{version[1]}"
    return re.sub(r"^\.version \d+\.\d+", directive, module, count=1, flags=re.MULTILINE)


def quote(path: str) -> str:
    """As C would spell it, which PTX follows."""
    spelled = re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03o" % byte[0][0], os.fsencode(path))
    return f'"{spelled.decode()}"'


def rename_files(module: str, rename: Callable[[str], str]) -> str:
    """Changes the paths of the source files."""

    def replace(match: re.Match[str]) -> str:
        path = os.fsdecode(codecs.decode(match[2], "unicode_escape").encode("latin-1", "replace"))
        return match[1] + quote(rename(path))

    return _FILE.sub(replace, module)


def drop_false_results(modules: Sequence[str]) -> list[str]:
    """numba-cuda declares a void function of the C ABI with a result, which no linker accepts."""
    heads = [head for module in modules for head in HEAD.finditer(module)]
    void = {head["name"] for head in heads if head["linkage"] != "extern" and not head["result"]}
    false = {
        head["name"] for head in heads if head["linkage"] == "extern" and head["result"]
    } & void
    if not false:
        return list(modules)

    def declare(head: re.Match[str]) -> str:
        return head[0].replace(head["result"] or "", "", 1) if head["name"] in false else head[0]

    def call(match: re.Match[str]) -> str:
        if match["name"] not in false:
            return match[0]
        return f"call.uni {match['name']}, ({match['list']});"

    with_its_load = re.compile(CALL.pattern + r"(?:\s*ld\.param\S*\s[^;]*;)*")
    return [with_its_load.sub(call, HEAD.sub(declare, module)) for module in modules]


def require_resolved(modules: Sequence[str]) -> None:
    symbols = [match for module in modules for match in _SYMBOL.finditer(module)]
    needed = {match["name"] for match in symbols if match["linkage"] == "extern"}
    defined = {match["name"] for match in symbols if match["linkage"] != "extern"}
    if missing := needed - defined - _SUPPLIED:
        raise ExportError(f"nothing that it links defines {', '.join(sorted(missing))}")
