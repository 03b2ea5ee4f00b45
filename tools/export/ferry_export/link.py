"""The toolkit's NVRTC: the GPUs that it compiles for, and a kernel's link inputs as PTX."""

from __future__ import annotations

import codecs
import functools
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cuda import pathfinder
from cuda.bindings import nvrtc

from .model import ExportError

if TYPE_CHECKING:
    from .compilers.base import Compiler

# Below this, float16 and warp matches do not compile, and a float64 atomic add becomes a loop.
_OLDEST_BY_DEFAULT = (7, 5)


def _checked(result: tuple[Any, ...]) -> tuple[Any, ...]:
    if result[0] != nvrtc.nvrtcResult.NVRTC_SUCCESS:
        raise ExportError(f"NVRTC failed with {result[0].name}")
    return result[1:]


def choose_capability(wanted: tuple[int, int] | None) -> tuple[int, int]:
    try:
        (numbers,) = _checked(nvrtc.nvrtcGetSupportedArchs())
    except Exception as error:  # the bindings have no one class for a missing library
        raise ExportError(f"the CUDA Toolkit's NVRTC is needed (set CUDA_HOME): {error}") from None
    supported = [divmod(int(number), 10) for number in numbers]
    if wanted and wanted not in supported:
        known = ", ".join(f"{major}.{minor}" for major, minor in supported)
        raise ExportError(f"this CUDA Toolkit compiles for {known}, not {wanted[0]}.{wanted[1]}")
    return wanted or min(each for each in supported if each >= _OLDEST_BY_DEFAULT)


def _include_folders(compiler: Compiler) -> list[str]:
    cccl = pathfinder.locate_nvidia_header_directory("cccl")
    return [str(each) for each in (*compiler.include_folders(), cccl and cccl.abs_path) if each]


def _fetch(program: Any, get_size: Any, get_text: Any) -> str:
    (size,) = _checked(get_size(program))
    text = bytearray(size)
    _checked(get_text(program, text))
    return text.rstrip(b"\0").decode(errors="replace")


@functools.cache
def _compile(compiler: Compiler, source: bytes, name: str, capability: tuple[int, int]) -> str:
    """Calls NVRTC directly, because Numba's way to it asks the driver for its version."""
    options = [
        f"--gpu-architecture=compute_{capability[0]}{capability[1]}",
        "--relocatable-device-code=true",
        *(f"--include-path={folder}" for folder in _include_folders(compiler)),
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


def _to_ptx(compiler: Compiler, item: Any, folder: Path, capability: tuple[int, int]) -> str:
    if isinstance(item, str | Path):
        path = Path(item) if Path(item).exists() else folder / item
        name, kind = str(path), path.suffix.lower()
        try:
            data = path.read_bytes()
        except OSError as error:
            raise ExportError(f"cannot read the link input {item}: {error.strerror}") from None
    else:
        name = item.name
        kinds = {compiler.cuda.CUSource: ".cu", compiler.cuda.PTXSource: ".ptx"}
        kind = next((kinds[base] for base in kinds if isinstance(item, base)), "")
        data = item.data.encode() if isinstance(item.data, str) else bytes(item.data)
        # Numba's own callback, on its float16 functions, only warns.
        callbacks = filter(None, (item.setup_callback, item.teardown_callback))
        if any(
            not callback.__module__.startswith(("numba.", "numba_cuda")) for callback in callbacks
        ):
            raise ExportError(f"the link input {name} has a Python callback, which C cannot run")
    data = data.removeprefix(codecs.BOM_UTF8)
    if kind == ".cu":
        return _compile(compiler, data, name, capability)
    if kind == ".ptx":
        return data.rstrip(b"\0").decode(errors="replace")
    raise ExportError(f"the link input {name} is neither PTX nor CUDA C (.ptx or .cu)")


def link_inputs(
    compiler: Compiler, items: Iterable[Any], folder: Path, capability: tuple[int, int]
) -> list[str]:
    """The PTX of each input. A relative path is tried here first, and then in `folder`."""
    return sorted({_to_ptx(compiler, item, folder, capability) for item in items})
