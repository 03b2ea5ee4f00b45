"""Turns a kernel's link inputs into PTX, and checks that nothing is left undefined."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from cuda import pathfinder
from cuda.bindings import nvrtc
from numba import cuda
from numba.cuda import config
from numba.cuda.cuda_paths import get_cuda_paths

from .model import ExportError

# The driver has the first four, and ferry supplies grid sync.
_SUPPLIED = {
    "vprintf",
    "malloc",
    "free",
    "__assertfail",
    "cudaCGGetIntrinsicHandle",
    "cudaCGSynchronize",
}

_SYMBOL = re.compile(
    r"^\s*\.(?P<linkage>extern|visible|weak|common)\s+"
    r"(?:\.func\s*(?:\.attribute\([^)]*\)\s*)?(?:\([^)]*\)\s*)?"
    r"|\.(?:global|const)\s+(?:\.\S+\s+(?:\d+\s+)?)*)"
    r"(?P<name>[\w$]+)",
    re.MULTILINE,
)


def _checked(result: tuple[Any, ...]) -> tuple[Any, ...]:
    if result[0] != nvrtc.nvrtcResult.NVRTC_SUCCESS:
        raise ExportError(f"NVRTC failed with {result[0].name}")
    return result[1:]


def _include_folders() -> list[str]:
    """Where Numba itself has NVRTC look."""
    package = Path(cuda.__file__).parent
    major, _ = _checked(nvrtc.nvrtcVersion())
    cccl = pathfinder.locate_nvidia_header_directory("cccl")
    folders = [
        package / "include" / str(major),
        get_cuda_paths()["include_dir"].info,
        cccl and cccl.abs_path,
        package / "memory_management",
        *(config.CUDA_NVRTC_EXTRA_SEARCH_PATHS or "").split(":"),
    ]
    return [str(folder) for folder in folders if folder]


def _fetch(program: Any, get_size: Any, get_text: Any) -> str:
    (size,) = _checked(get_size(program))
    text = bytearray(size)
    _checked(get_text(program, text))
    return text.rstrip(b"\0").decode(errors="replace")


def _compile(source: bytes, name: str, capability: tuple[int, int]) -> str:
    """Calls NVRTC directly, because Numba's way to it asks the driver for its version."""
    options = [
        f"--gpu-architecture=compute_{capability[0]}{capability[1]}",
        "--relocatable-device-code=true",
        *(f"--include-path={folder}" for folder in _include_folders()),
    ]
    (program,) = _checked(nvrtc.nvrtcCreateProgram(source, name.encode(), 0, [], []))
    try:
        (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [o.encode() for o in options])
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            log = _fetch(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog)
            raise ExportError(f"{name} does not compile:\n{log}")
        return _fetch(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX)
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def _to_ptx(item: Any, folder: Path, capability: tuple[int, int]) -> str:
    if isinstance(item, str | Path):
        path = Path(item) if Path(item).exists() else folder / item
        name, kind = str(path), path.suffix.lower()
        try:
            data = path.read_bytes()
        except OSError as error:
            raise ExportError(f"cannot read the link input {item}: {error.strerror}") from None
    else:
        name = item.name
        kinds = {cuda.CUSource: ".cu", cuda.PTXSource: ".ptx"}
        kind = next((kinds[base] for base in kinds if isinstance(item, base)), "")
        data = item.data.encode() if isinstance(item.data, str) else bytes(item.data)
        # Numba's own callback, on its float16 functions, only warns.
        callbacks = filter(None, (item.setup_callback, item.teardown_callback))
        if any(not callback.__module__.startswith("numba.") for callback in callbacks):
            raise ExportError(f"the link input {name} has a Python callback, which C cannot run")
    data = data.removeprefix(codecs.BOM_UTF8)
    if kind == ".cu":
        return _compile(data, name, capability)
    if kind == ".ptx":
        return data.rstrip(b"\0").decode(errors="replace")
    raise ExportError(f"the link input {name} is neither PTX nor CUDA C (.ptx or .cu)")


def link_inputs(items: Iterable[Any], folder: Path, capability: tuple[int, int]) -> list[str]:
    """The PTX of each input. A relative path is tried here first, and then in `folder`."""
    return sorted({_to_ptx(item, folder, capability) for item in items})


def trim(ptx: str) -> str:
    """Leaves nothing at the ends of lines for git or an editor to tidy: the export counts bytes."""
    return "\n".join(line.rstrip() for line in ptx.split("\n"))


def relabel(ptx: str, version: tuple[int, int] | None) -> str:
    """A compiler claims its own PTX version whatever it uses, and older drivers refuse that."""
    if version is None:
        return ptx
    directive = f".version {version[0]}.{version[1]}"
    return re.sub(r"^\.version \d+\.\d+", directive, ptx, count=1, flags=re.MULTILINE)


def require_resolved(modules: Sequence[str]) -> None:
    symbols = [match for ptx in modules for match in _SYMBOL.finditer(ptx)]
    needed = {match["name"] for match in symbols if match["linkage"] == "extern"}
    defined = {match["name"] for match in symbols if match["linkage"] != "extern"}
    if missing := needed - defined - _SUPPLIED:
        raise ExportError(f"nothing that it links defines {', '.join(sorted(missing))}")
