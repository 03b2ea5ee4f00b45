"""Reads the code of a Jupyter notebook as plain Python."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator
from pathlib import Path

from .model import ExportError

# Under these the Python still runs, and is often a launch.
_WRAPPERS = "time|timeit|capture|prun"
_OPTIONS = r"(?:\s+-[nrpl]\s*\d+|\s+--?[a-zA-Z][\w-]*(?=\s))*"
_WRAPPED = re.compile(rf"(\s*(?:[\w, ]+=\s*)?)%(?:{_WRAPPERS})\b{_OPTIONS}\s+(\S.*)")
_MAGIC = re.compile(
    r"\s*(?:[\w, ]+=\s*)?[%!?].*"  # !ls, files = !ls, %matplotlib inline, ?cuda
    r"|\s*[\w.]+\?\??\s*"
    r"|\s*(?:cd|conda|env|ls|mkdir|pip)\s.*"  # IPython takes these without the %
)


def _replace_magic(lines: list[str], index: int) -> bool:
    line = lines[index]
    if wrapped := _WRAPPED.fullmatch(line):
        lines[index] = wrapped[1] + wrapped[2]
        return True
    if not _MAGIC.fullmatch(line):
        return False
    lines[index] = line[: len(line) - len(line.lstrip())] + "pass"
    while line.endswith("\\") and index + 1 < len(lines):
        index += 1
        line, lines[index] = lines[index], ""
    return True


def _as_python(source: str) -> str:
    """Lines keep their numbers. Only Python's parser can tell a magic from `% 2` in brackets."""
    lines = source.replace("\r\n", "\n").split("\n")
    first = next((index for index, line in enumerate(lines) if line.strip()), 0)
    if lines[first].lstrip().startswith("%%"):
        if not re.match(rf"\s*%%({_WRAPPERS})\b", lines[first]):
            return ""
        lines[first] = ""
    # IPython takes the first line's indentation off every line.
    margin = re.match(r"[ \t]*", lines[first])
    lines = [line.removeprefix(margin[0] if margin else "") for line in lines]
    while True:
        text = "\n".join(lines)
        try:
            ast.parse(text)
        except SyntaxError as error:
            if _replace_magic(lines, min(error.lineno or 1, len(lines)) - 1):
                continue
        except ValueError:
            pass  # the caller parses it again, and reports that
        return text


def _sources(notebook: object) -> Iterator[str]:
    match notebook:
        case {"cells": list(cells)} | {"worksheets": [{"cells": list(cells)}]}:
            pass
        case _:
            raise ValueError("it has no list of cells")
    for number, cell in enumerate(cells, 1):
        match cell:
            case {"cell_type": "code", "source": code} | {"cell_type": "code", "input": code}:
                lines = code if isinstance(code, list) else [code]
                if not all(isinstance(line, str) for line in lines):
                    raise ValueError(f"the source of cell {number} is not text")
                yield "".join(lines)
            case {"cell_type": str(kind)} if kind != "code":
                yield ""
            case _:
                raise ValueError(f"cell {number} has no type or no source")


def read_cells(path: Path) -> list[str]:
    """The Python of each cell, which is empty for a cell of text."""
    try:
        return [_as_python(source) for source in _sources(json.loads(path.read_bytes()))]
    except (ValueError, RecursionError) as error:
        raise ExportError(f"{path} is a damaged notebook: {error}") from None
