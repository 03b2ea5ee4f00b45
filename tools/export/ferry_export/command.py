"""The command line of ferry-export."""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from .archive import write_archive
from .header import write_header
from .model import ExportError, Overload, Request


def _kernel(text: str) -> tuple[str, str | None]:
    match = re.fullmatch(r"\s*([^\s(]+)\s*(?:\((.*)\))?\s*", text, re.DOTALL)
    if not match:
        raise argparse.ArgumentTypeError(f"expected NAME or 'NAME(TYPE, ...)', not {text!r}")
    return match[1], match[2]


def _version(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(?:sm_)?(\d+)\.?(\d)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"expected a number like 8.0, not {text!r}")
    return int(match[1]), int(match[2])


def _prefix(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", text):
        raise argparse.ArgumentTypeError(f"expected a C identifier, not {text!r}")
    return text


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ferry-export",
        usage="%(prog)s [OPTION...] SCRIPT.py [-- ARGUMENT...]",
        description="Compile the @cuda.jit and @roc.jit kernels of a Python file for ferry. "
        "The file is run, with launches that do nothing. Needs numba-cuda, but no GPU.",
        epilog="What follows -- is the script's own command line.",
    )
    parser.add_argument("script", type=Path, metavar="SCRIPT.py")
    parser.add_argument(
        "-k",
        "--kernel",
        type=_kernel,
        action="append",
        default=[],
        metavar="'NAME[(TYPE, ...)]'",
        help="export this kernel, for this signature; may be repeated, for one name too "
        "(default: every kernel, as the script declares or launches it)",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="the export to write (default, unless --header is given: SCRIPT.ferry, here)",
    )
    parser.add_argument(
        "--header",
        type=Path,
        metavar="FILE.h",
        help="write a C header with the kernels embedded and a typed function for each",
    )
    parser.add_argument(
        "--prefix",
        type=_prefix,
        metavar="NAME",
        help="start the header's functions with NAME_ (default: the header's own name)",
    )
    parser.add_argument(
        "--cc",
        type=_version,
        metavar="X.Y",
        help="the oldest compute capability to run on (default: the toolkit's oldest)",
    )
    parser.add_argument(
        "--ptx-version",
        type=_version,
        metavar="X.Y",
        help="label the PTX with this version, for a driver older than the toolkit",
    )
    parser.add_argument(
        "--keep-going",
        action="store_true",
        help="pass over top-level statements of the script that fail",
    )
    parser.add_argument(
        "--main",
        action="store_true",
        help='also run the script\'s `if __name__ == "__main__"` part, to see its launches',
    )
    return parser


def _compile(options: argparse.Namespace) -> list[Overload]:
    chosen: dict[str, list[str]] = {}
    for name, signature in options.kernel:
        chosen.setdefault(name, []).extend([] if signature is None else [signature])
    os.environ.pop("NUMBA_ENABLE_CUDASIM", None)
    os.environ["MPLBACKEND"] = "agg"  # or a script that shows a plot would wait for its window
    if not sys.stderr.isatty():
        os.environ["NUMBA_DISABLE_ERROR_MESSAGE_HIGHLIGHTING"] = "1"
    # Imported late, so that --help and mistakes on the command line need no Numba.
    try:
        import numpy

        # NumPy 2.5 dropped this alias, which numba-cuda 0.30 still looks up.
        vars(numpy).setdefault("row_stack", numpy.vstack)
        from .kernels import export_kernels
    except ImportError as error:
        raise ExportError(f"numba-cuda is needed, and {sys.executable} says: {error}") from None
    return export_kernels(
        Request(
            options.script,
            chosen,
            options.cc,
            options.ptx_version,
            options.main,
            options.keep_going,
            options.arguments,
        )
    )


def _export(options: argparse.Namespace) -> None:
    output = options.output or (None if options.header else Path(f"{options.script.stem}.ferry"))
    # Resolved first, because the script may change the working folder.
    paths = [path and path.resolve() for path in (options.script, output, options.header)]
    if any(path and paths.count(path) > 1 for path in paths):
        raise ExportError("the script, the export and the header must be different files")
    _, output, header = paths
    overloads = _compile(options)
    if output:
        output.write_bytes(write_archive(overloads))
    if header:
        header.write_text(write_header(overloads, options.prefix or options.header.stem), "ascii")
    for overload in overloads:
        print(f"{overload.name}({overload.signature})")


def main(arguments: Sequence[str] | None = None) -> int:
    """Lists what was exported and gives 0, or explains a failure and gives 1."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    end = words.index("--") if "--" in words else len(words)
    options = _parser().parse_args(words[:end])
    options.arguments = tuple(words[end + 1 :])
    try:
        _export(options)
    except (ExportError, OSError) as error:
        print(f"ferry-export: {error}", file=sys.stderr)
        return 1
    return 0
