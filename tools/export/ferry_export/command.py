"""The command line of ferry-export."""

from __future__ import annotations

import argparse
import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from .archive import write_archive
from .header import write_header
from .model import ExportError, Overload, Request, note
from .worker import compile_script, start_again_on_the_cpu_if_need_be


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


def _count(text: str) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]*", text):
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)


def _attribute(text: str) -> tuple[str, int | str]:
    match = re.fullmatch(r"(name)=(.*)|([A-Za-z]\w*)=([0-9]+)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"expected NAME=NUMBER or name=TEXT, not {text!r}")
    return (match[1], match[2]) if match[1] else (match[3], int(match[4]))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ferry-export",
        usage="%(prog)s [OPTION...] SCRIPT.py [-- ARGUMENT...]",
        description="Compile the @cuda.jit and @roc.jit kernels of a Python file or a Jupyter "
        "notebook for ferry. The file is run, with launches that do nothing and with no lasting "
        "change to any file. Needs numba-cuda or numba-cuda-mlir, but no GPU.",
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
        help="the oldest compute capability to run on (default: 7.5)",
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
        help="pass over top-level statements that fail, and imports of missing packages",
    )
    parser.add_argument(
        "--main",
        action="store_true",
        help='also run the script\'s `if __name__ == "__main__"` part, to see its launches',
    )
    parser.add_argument(
        "--run",
        action="store_true",
        help="really run the script, on a GPU or else the CPU, and export what it compiles",
    )
    parser.add_argument(
        "--launches", type=_count, metavar="N", help="stop the script after its Nth launch"
    )
    parser.add_argument(
        "--device",
        type=_attribute,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="tell a dry run what a GPU would, such as MULTIPROCESSOR_COUNT=132; may be repeated",
    )
    parser.add_argument(
        "--boundscheck",
        action="store_true",
        help="compile index checks into the kernels, so that a bad index is an IndexError",
    )
    parser.add_argument(
        "--no-lines", action="store_true", help="leave out the source's file names and lines"
    )
    return parser


def _request(options: argparse.Namespace) -> Request:
    chosen: dict[str, list[str]] = {}
    for name, signature in options.kernel:
        chosen.setdefault(name, []).extend([] if signature is None else [signature])
    # Before 7.2, PTX cannot say that a line was inlined.
    too_old = options.ptx_version is not None and options.ptx_version < (7, 2)
    return Request(
        script=options.script,
        kernels=chosen,
        capability=options.cc,
        ptx_version=options.ptx_version,
        as_main=options.main,
        keep_going=options.keep_going,
        arguments=options.arguments,
        really_run=options.run,
        launches=options.launches,
        device=dict(options.device),
        boundscheck=options.boundscheck,
        lines=not options.no_lines and not too_old,
    )


def _write(outputs: Mapping[Path, bytes]) -> None:
    """All or nothing: each file takes its place only once every one is whole."""
    drafts = {
        path: path.resolve().with_name(f".ferry-export-{os.getpid()}-{index}")
        for index, path in enumerate(outputs)
        if path.is_file() or not path.exists()  # a pipe or a device cannot be replaced
    }
    try:
        for path, data in outputs.items():
            try:
                drafts.get(path, path).write_bytes(data)
            except OSError as error:
                raise ExportError(f"cannot write {path}: {error.strerror}") from None
        for path, draft in drafts.items():
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path.resolve())
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _advise(overloads: Sequence[Overload]) -> None:
    notes = [
        f"{overload.name} captured {', '.join(overload.stale)}, bound after a launch that did not "
        "run: if that depends on a result, it is wrong, and --run would get it right"
        for overload in overloads
        if overload.stale
    ] + [
        f"{overload.name} captured the device array {array.name}: C must bind that name "
        f"to an array of the type {array.type}"
        for overload in overloads
        for array in overload.captured
    ]
    for text in dict.fromkeys(notes):
        note(text)


def _export(options: argparse.Namespace, words: Sequence[str]) -> None:
    script, header = options.script, options.header
    output = options.output or (None if header else Path(f"{script.stem}.ferry"))
    paths = [path.resolve() for path in (script, output, header) if path]
    if len(set(paths)) < len(paths):
        raise ExportError("the script, the export and the header must be different files")
    # Found now, and not after a long run.
    for path in filter(None, (output, header)):
        if path.is_dir() or not path.parent.is_dir():
            reason = "it is a folder" if path.is_dir() else f"there is no folder {path.parent}"
            raise ExportError(f"cannot write {path}: {reason}")
    if options.run and options.device:
        raise ExportError("--device is for a dry run: --run asks the device")
    if options.run:
        start_again_on_the_cpu_if_need_be(words)

    overloads = compile_script(_request(options))
    outputs = {output: write_archive(overloads)} if output else {}
    if header:
        outputs[header] = write_header(overloads, options.prefix or header.stem).encode("ascii")
    _write(outputs)
    _advise(overloads)
    for overload in overloads:
        if not overload.role or overload.role.name != "dense":  # a signature's second kernel
            print(f"{overload.name}({overload.listed})")


def main(arguments: Sequence[str] | None = None) -> int:
    """Lists what was exported and gives 0, or explains a failure and gives 1."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    end = words.index("--") if "--" in words else len(words)
    options = _parser().parse_args(words[:end])
    options.arguments = tuple(words[end + 1 :])
    try:
        _export(options, words)
    except (ExportError, OSError) as error:
        print(f"ferry-export: {error}", file=sys.stderr)
        return 1
    return 0
