"""Chooses a script's kernels, compiles them, and gathers what their PTX lacks."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from . import assembler, captures, compilers, link, markers, model, names, ptx, script, signatures
from .captures import Capture
from .compilers.base import Compiler
from .model import ExportError, Overload, Request, note
from .names import Kernel
from .observer import Observer, explain_constant_memory
from .ufuncs import Reducer, Ufunc, find_ufuncs

_CARVEOUTS = {"default": -1, "maxl1": 0, "maxshared": 100}


def _captured_arrays(
    numbers: Sequence[int], captured: list[Capture], compiler: Compiler, observer: Observer
) -> Iterator[model.CapturedArray]:
    taken: set[str] = set()
    for number in numbers:
        array, kind = observer.device_arrays[number]
        found = (name for name, value in captures.flatten(captured) if value is array)
        name = model.claim(next(found, "array"), taken)
        yield model.CapturedArray(name, signatures.describe_array(compiler, kind), number)


def _constants(captured: list[Capture]) -> Iterator[model.Constant]:
    for name, value in captures.flatten(captured):
        single = isinstance(value, np.float32 | np.complex64)
        number = value.item() if isinstance(value, np.number | np.bool_) else value
        if isinstance(number, complex):
            yield model.Constant(f"{name}.real", number.real, single)
            yield model.Constant(f"{name}.imag", number.imag, single)
        elif isinstance(number, int | float):
            # Not an instance of the user's own enum, which the writer could not import.
            plain = float(number) if isinstance(number, float) else int(number)
            yield model.Constant(name, plain, single)


def _require_loadable(overload: Overload, captured: list[Capture]) -> None:
    ptx.require_resolved(overload.modules)
    log = assembler.objection(overload.modules, overload.max_registers)
    if log and "constant data" in log:
        raise ExportError(explain_constant_memory(captured))
    if log:
        raise ExportError(f"it would not load:\n{log.replace(overload.entry, overload.name)}")


def _overload(
    name: str,
    compiler: Compiler,
    build: Any,
    arguments: tuple[tuple[str, model.Type], ...],
    captured: list[Capture],
    options: Mapping[str, Any],
) -> Overload:
    observer = compiler.observer
    code = compiler.code(build)
    arrays = tuple(
        _captured_arrays(markers.captured_arrays(code.modules), captured, compiler, observer)
    )
    sizes = {each.identity: compiler.array_header + 2 * each.type.ndim for each in arrays}
    own = markers.pass_captured(code.modules, code.entry, sizes)
    inputs = link.link_inputs(compiler, code.link, observer.folder, observer.capability)
    modules = ptx.drop_false_results(
        [*(ptx.rename_files(m, observer.shorten) for m in own), *inputs]
    )
    carveout = options.get("shared_memory_carveout")
    overload = Overload(
        name,
        code.entry,
        arguments,
        tuple(ptx.relabel(ptx.trim(each), observer.request.ptx_version) for each in modules),
        compiler=compiler.name,
        debug=code.debug,
        raises=code.raises,
        cooperative=code.cooperative,
        max_registers=options.get("max_registers"),
        carveout=_CARVEOUTS.get(str(carveout).lower(), carveout),
        captured=arrays,
        constants=tuple(dict.fromkeys(_constants(captured))),
        stale=tuple(dict.fromkeys(each.name for each in captured if each.stale)),
    )
    _require_loadable(overload, captured)
    return overload


def _build_for(text: str, kernel: Kernel, observer: Observer) -> Any:
    """One that the script made comes first: its globals are right, and so are the named tuples
    and enums that a listed signature shows only by their members."""
    declared = kernel.declared
    compiler, function = declared.compiler, declared.function
    given = signatures.parse(compiler, text, observer.names)
    spelled = signatures.describe_all(compiler, given)
    for kinds, build in kernel.builds.items():
        listed = [kind for _, kind in signatures.passed(compiler, function, kinds)]
        if spelled is not None and signatures.describe_all(compiler, listed) == spelled:
            return build
    kinds = signatures.complete(compiler, function, given)
    return kernel.builds.setdefault(kinds, compiler.compile(declared.dispatcher, kinds))


def _export(name: str, kernel: Kernel, texts: Sequence[str], observer: Observer) -> list[Overload]:
    if kernel.declared.options.get("device"):
        raise ExportError("it is a device function, which only kernels can call")
    builds = [_build_for(text, kernel, observer) for text in texts] or [*kernel.builds.values()]
    if not builds:
        parameters = inspect.signature(kernel.declared.function).parameters
        wanted = ", ".join(f"TYPE_OF_{each}" for each in parameters)
        raise ExportError(f"it has no signature: give one as --kernel '{name}({wanted})'")
    declared, overloads = kernel.declared, []
    for build in {id(build): build for build in builds}.values():
        arguments = signatures.arguments(declared.compiler, declared.function, build.signature.args)
        captured = observer.captures_of(build.library)
        overloads.append(
            _overload(name, declared.compiler, build, arguments, captured, declared.options)
        )
    return overloads


def _export_ufunc(
    name: str, ufunc: Ufunc, texts: Sequence[str], observer: Observer
) -> list[Overload]:
    """The signatures keep the decorator's order, which decides among them."""
    compiler = ufunc.compiler
    named = [ufunc.loop_for(signatures.parse(compiler, text, observer.names)) for text in texts]
    if not ufunc.loops:
        if isinstance(ufunc, Reducer):
            raise ExportError(
                f"it has no signature: give its dtype, as in --kernel '{name}(int64)'"
            )
        raise ExportError("it has no signature: list some in its decorator")
    overloads = []
    for loop in (each for each in ufunc.loops if each in named or not named):
        if loop.error:
            raise loop.error
        for role, build in loop.builds.items():
            arguments = tuple(("", signatures.describe(compiler, k)) for k in build.signature.args)
            overload = _overload(name, compiler, build, arguments, loop.captured, {})
            overloads.append(replace(overload, role=ufunc.describe(loop, role)))
    return overloads


def _is_callee(kernel: Kernel) -> bool:
    is_called = any(each.dispatcher.overloads for each in kernel.members)
    return is_called or bool(kernel.declared.options.get("device"))


def _everything(found: Mapping[str, Kernel | Ufunc], observer: Observer) -> dict[str, list[str]]:
    chosen: dict[str, list[str]] = {}
    for name, kernel in found.items():
        if kernel.loops if isinstance(kernel, Ufunc) else kernel.builds:
            chosen[name] = []
        elif isinstance(kernel, Ufunc) or not _is_callee(kernel):
            note(f"{name} is left out, having no signature: give one with --kernel '{name}(...)'")
    if not chosen:
        request = observer.request
        skipped_main = not (
            request.as_main or request.really_run or script.is_notebook(request.script)
        )
        advice = ". If it launches them under `if __name__`, add --main" if skipped_main else ""
        raise ExportError(f"the script has no kernel with a signature{advice}")
    return chosen


def _chosen(found: Mapping[str, Kernel | Ufunc], observer: Observer) -> dict[str, list[str]]:
    """A name that is not exactly a kernel's selects all that go by it, such as a factory's."""
    chosen: dict[str, list[str]] = {}
    for wanted, texts in observer.request.kernels.items():
        matches = [wanted] if wanted in found else [n for n in found if wanted in found[n].aliases]
        if not matches:
            known = ", ".join(found) or "none"
            raise ExportError(f"{observer.request.script} has no kernel {wanted}; it has: {known}")
        for name in matches:
            chosen.setdefault(name, []).extend(texts)
    return chosen


def _export_all(observer: Observer) -> list[Overload]:
    wanted = observer.request.kernels
    kernels = names.find_kernels(observer)
    ufuncs = find_ufuncs(observer, kernels)
    # A ufunc that is a global of the script keeps its name from a kernel that is not.
    taken = {*kernels, *ufuncs}
    found: dict[str, Kernel | Ufunc] = {
        model.claim(name, taken) if name in ufuncs else name: each for name, each in kernels.items()
    }
    found |= ufuncs
    overloads = []
    for name, texts in (_chosen if wanted else _everything)(found, observer).items():
        try:
            each = found[name]
            if isinstance(each, Ufunc):
                overloads += _export_ufunc(name, each, texts, observer)
            else:
                overloads += _export(name, each, texts, observer)
        except Exception as error:  # the compilers raise many classes
            raise ExportError(f"{name}: {error}") from None
    return overloads


def export_kernels(
    request: Request, stop: Callable[[Callable[[], list[Overload]]], NoReturn]
) -> list[Overload]:
    """Runs the script, and compiles the chosen kernels; with none chosen, all with a signature.

    If the script will not end after its last launch, `stop` gets the rest of the work.
    """
    path = list(sys.path)
    capability = link.choose_capability(request.capability)
    observer = Observer(request, vars(script.new_module(request)), capability)
    observer.stop = lambda: stop(lambda: _export_all(observer))
    compilers.watch_imports(observer, path)
    script.run_script(observer)
    return _export_all(observer)
