"""Chooses a script's kernels, compiles them, and gathers what their PTX lacks."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType
from typing import Any

from numba.cuda import dispatcher
from numba.cuda.cudadrv import nvrtc

from . import link, offline, roc, signatures
from .model import ExportError, Overload, RaiseSite, Request
from .script import COMPILE_ERRORS, note, run_script


@dataclass(frozen=True)
class _Script:
    folder: Path
    start: Path  # the working folder before the script ran
    names: Mapping[str, Any]
    observer: offline.Observer
    capability: tuple[int, int]
    ptx_version: tuple[int, int] | None


def _compiled(kernel: Any) -> list[Any]:
    """A kernel that others also call as a device function has overloads of both sorts."""
    return [each for each in kernel.overloads.values() if isinstance(each, dispatcher._Kernel)]


def _candidates(script: _Script) -> dict[str, Any]:
    """By the script's names for them; then those in classes, functions and imported modules."""
    kinds = dispatcher.CUDADispatcher | offline.Generated
    found = {name: value for name, value in script.names.items() if isinstance(value, kinds)}
    for kernel in script.observer.dispatchers:
        if not _compiled(kernel) or kernel in found.values():
            continue
        if found.setdefault(kernel.__name__, kernel) is not kernel:
            note(f"another kernel is also called {kernel.__name__}: give it a global name")
    # One that was never launched can still be asked for, with a signature.
    for kernel in script.observer.dispatchers:
        if not kernel.overloads and kernel not in found.values() and _is_the_users(kernel, script):
            found.setdefault(kernel.__name__, kernel)
    return found


def _is_the_users(kernel: Any, script: _Script) -> bool:
    file = Path(kernel.py_func.__code__.co_filename)
    in_folder = (script.start / file).resolve().is_relative_to(script.folder)
    return (
        in_folder and "site-packages" not in file.parts and not kernel.targetoptions.get("device")
    )


def _variable_holding(array: object, script: _Script) -> str:
    for kernel in script.observer.dispatchers:
        function: FunctionType = kernel.py_func
        for name, value in inspect.getclosurevars(function).nonlocals.items():
            if value is array:
                return name
        for name, value in function.__globals__.items():
            if value is array or (isinstance(value, tuple) and any(v is array for v in value)):
                return name
            if inspect.ismodule(value):
                for attribute in function.__code__.co_names:
                    if vars(value).get(attribute) is array:
                        return f"{name}.{attribute}"
    return "with no name"


def _raise_sites(library: Any, script: _Script) -> Iterator[RaiseSite]:
    modules = {id(module) for module in library.modules}
    for code, site in enumerate(script.observer.raises, 1):
        if id(site.module) not in modules:
            continue
        function, file, line = site.place or ("", "", 0)
        path = Path(file).resolve()
        if file and path.is_relative_to(script.folder):
            file = str(path.relative_to(script.folder))
        # A bare `raise` has no class; outside a handler Python makes it a RuntimeError.
        name = (site.type or RuntimeError).__name__
        yield RaiseSite(code, name, ", ".join(map(str, site.arguments or ())), function, file, line)


def _overload(name: str, compiled: Any, options: Mapping[str, Any], script: _Script) -> Overload:
    library = compiled.library
    for captured in library.referenced_objects.values():
        raise ExportError(
            f"it uses the device array {_variable_holding(captured, script)}, whose address would "
            "be compiled in: pass it as an argument"
        )
    arguments = tuple(signatures.arguments(compiled.py_func, compiled.argument_types))
    # A function that is reached along two paths is listed twice.
    own, *callees = library.get_asm_strs()
    inputs = link.link_inputs(library._linking_files, script.folder, script.capability)
    modules = tuple(
        link.relabel(link.trim(ptx), script.ptx_version)
        for ptx in (own, *sorted(set(callees)), *inputs)
    )
    link.require_resolved(modules)
    return Overload(
        name,
        compiled.entry_name,
        arguments,
        modules,
        tuple(_raise_sites(library, script)) if compiled.debug else (),
        compiled.cooperative,
        options.get("max_registers"),
        compiled.shared_memory_carveout,
    )


def _export(name: str, kernel: Any, texts: Sequence[str], script: _Script) -> list[Overload]:
    if isinstance(kernel, offline.Generated):
        raise ExportError(
            f"it is made by {kernel.maker}, which cannot be exported: write it as a @cuda.jit "
            "kernel, or name the others with --kernel"
        )
    if kernel.targetoptions.get("device"):
        raise ExportError("it is a device function, which only kernels can call")
    kinds = [signatures.complete(kernel.py_func, signatures.parse(t, script.names)) for t in texts]
    compiled = [
        dispatcher._Kernel(kernel.py_func, each, **_fresh(kernel.targetoptions))
        for each in dict.fromkeys(kinds)
    ] or _compiled(kernel)
    if not compiled:
        parameters = ", ".join(f"TYPE_OF_{p}" for p in inspect.signature(kernel.py_func).parameters)
        raise ExportError(f"it has no signature: give one as --kernel '{name}({parameters})'")
    return [_overload(name, each, kernel.targetoptions, script) for each in compiled]


def _fresh(options: Mapping[str, Any]) -> dict[str, Any]:
    """Numba adds its own helpers to the list of link inputs that it is given."""
    return {**options, "link": list(options.get("link") or ())}


def _everything(found: Mapping[str, Any]) -> dict[str, list[str]]:
    chosen: dict[str, list[str]] = {}
    for name, kernel in found.items():
        if isinstance(kernel, offline.Generated) or _compiled(kernel):
            chosen[name] = []
        elif not kernel.targetoptions.get("device") and not kernel.overloads:
            note(f"{name} is left out, having no signature: give one with --kernel '{name}(...)'")
    if not chosen:
        raise ExportError("the script has no kernel with a signature")
    return chosen


def _capability(wanted: tuple[int, int] | None) -> tuple[int, int]:
    try:
        supported: list[tuple[int, int]] = nvrtc.get_supported_ccs()
    except RuntimeError as error:
        raise ExportError(f"the CUDA Toolkit's NVRTC is needed (set CUDA_HOME): {error}") from None
    if wanted and wanted not in supported:
        known = ", ".join(f"{major}.{minor}" for major, minor in supported)
        raise ExportError(f"this CUDA Toolkit compiles for {known}, not {wanted[0]}.{wanted[1]}")
    return wanted or min(supported)


def export_kernels(request: Request) -> list[Overload]:
    """Compiles the chosen kernels for the signatures given; with none chosen, all that have one."""
    capability = _capability(request.capability)
    observer = offline.install(capability)
    roc.install(observer)
    path = request.script
    folder = path.resolve().parent  # before the script can change the working folder
    script = _Script(
        folder, Path.cwd(), run_script(request, observer), observer, capability, request.ptx_version
    )
    found = _candidates(script)
    overloads = []
    for name, texts in (request.kernels or _everything(found)).items():
        if name not in found:
            raise ExportError(f"{path} has no kernel {name}; it has: {', '.join(found) or 'none'}")
        try:
            overloads += _export(name, found[name], texts, script)
        except COMPILE_ERRORS as error:
            raise ExportError(f"{name}: {error}") from None
    return overloads
