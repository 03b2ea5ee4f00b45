"""Has the toolkit assemble and link a kernel as a driver will, so that what exports also loads."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence

from cuda.bindings import nvjitlink

from . import ptx
from .model import note

# Only their prototypes matter here.
_GRID_SYNC = """
.version 7.0
.target sm_50
.address_size 64
.weak .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope) { trap; }
.weak .func (.param .b32 status) cudaCGSynchronize(.param .b64 handle, .param .b32 flags) { trap; }
"""


@functools.cache
def _is_installed() -> bool:
    try:
        nvjitlink.version()
    except Exception as error:  # the bindings have no one class for a missing library
        note(f"without nvJitLink it is not checked that the kernels load: {error}")
        return False
    return True


def _link(modules: Sequence[str], options: list[str]) -> str | None:
    handle = nvjitlink.create(len(options), options)
    try:
        for index, module in enumerate(modules):
            data = module.encode() + b"\0"
            nvjitlink.add_data(handle, nvjitlink.InputType.PTX, data, len(data), f"module {index}")
        nvjitlink.complete(handle)
    except nvjitlink.nvJitLinkError as error:
        log = bytearray(nvjitlink.get_error_log_size(handle))
        nvjitlink.get_error_log(handle, log)
        return log.rstrip(b"\0").decode(errors="replace").strip() or str(error)
    finally:
        nvjitlink.destroy(handle)
    return None


def objection(modules: Sequence[str], max_registers: int | None) -> str | None:
    """The log of a failure, for the oldest GPU that the modules are meant for."""
    if not _is_installed():
        return None
    text = "\n".join(modules)
    targets = re.findall(r"^\s*\.target\s+sm_(\d+)([a-z]?)", text, re.MULTILINE)
    number, suffix = max(targets, key=lambda target: (int(target[0]), target[1]))
    options = [f"-arch=sm_{number}{suffix}"]
    options += [f"-maxrregcount={max_registers}"] if max_registers else []
    modules = [*modules, _GRID_SYNC] if any(name in text for name in ptx.GRID_SYNC) else modules
    log = _link(modules, options)
    # The linker may be older than the compiler. ferry relabels for an older driver in the same way.
    if latest := re.search(r"Unsupported \.version .*current version is '(\d+)\.(\d+)'", log or ""):
        version = int(latest[1]), int(latest[2])
        return _link([ptx.relabel(module, version) for module in modules], options)
    return log
