"""The adapter for numba-cuda. Every reach into its private parts is here, or in roc.py."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba import cuda
from numba.core.errors import NumbaError
from numba.cuda import cgutils, codegen, config, dispatcher, lowering, target, types, vectorizers
from numba.cuda.core import callconv, errors, sigutils
from numba.cuda.cuda_paths import get_cuda_paths
from numba.cuda.cudadrv import devices
from numba.cuda.cudadrv.error import NvvmError, NvvmSupportError
from numba.cuda.kernels import reduction
from numba.cuda.np import arrayobj, numpy_support
from numba.cuda.typing.typeof import Purpose, typeof

from .. import host, markers, origins, signatures
from ..observer import Observer
from . import roc
from .base import Code, Compiler, around

_ADDRESS = 4  # which of an array's parameters


@dataclass(frozen=True)
class _Raise:
    module: Any  # the LLVM module that holds it
    details: tuple[Any, Any, Any]  # the class, its arguments and the place


@dataclass
class _Numbering:
    """Numba numbers each function's exceptions from 1; this numbers the whole script's."""

    raises: list[_Raise]
    builder: Any

    def _add_exception(self, kind: Any, arguments: Any, place: Any) -> int:
        place = place or getattr(self.builder, "ferry_place", None)
        self.raises.append(_Raise(self.builder.module, (kind, arguments, place)))
        return len(self.raises)

    def get_exception(self, code: int) -> tuple[Any, Any, Any]:
        return self.raises[code - 1].details


class Adapter(Compiler):
    name = "numba-cuda"
    errors = (NumbaError, errors.NumbaError, NvvmError, NvvmSupportError)
    array_header = 5
    cuda, types, numpy_support = cuda, types, numpy_support

    def __init__(self, observer: Observer) -> None:
        super().__init__(observer, dispatcher.CUDADispatcher)
        self._raises: list[_Raise] = []
        callconv.MinimalCallConv._make_call_helper = lambda _, b: _Numbering(self._raises, b)
        arrayobj._lower_constant_device_array = self._lower_device_array
        around(dispatcher, "compile_cuda")(self._compile_function)
        self.watch_ufuncs(vectorizers, reduction, sigutils)
        if self.request.boundscheck:
            self._check_bounds()
        if self.request.really_run:
            around(dispatcher._Kernel, "launch")(self._really_launch)
        else:
            self._go_offline()
        self._any_layout = roc.install(self.request.really_run)

    def _go_offline(self) -> None:
        context = self.stand_in_for_the_gpu(devices, (cuda, cuda.api), dispatcher.CUDADispatcher)
        # Left alone, Numba asks for sm_90a and the like, which no later GPU can run.
        codegen.CUDACodeLibrary._ensure_cc = lambda *_: self.observer.capability
        dispatcher._Kernel.bind = host.do_nothing
        query = "max_cooperative_grid_blocks"
        setattr(dispatcher._Kernel, query, context.device.query(query))
        for maker in ("vectorize", "guvectorize"):

            @around(numba, maker)
            def _(make: Any, *arguments: Any, **options: Any) -> Any:
                if options.get("target") in ("roc", "hsa"):
                    options["target"] = "cuda"
                return make(*arguments, **options)

    def _really_launch(self, launch: Any, build: Any, values: Any, *rest: Any, **more: Any) -> None:
        if origins.is_built_in(build.py_func.__code__.co_filename):
            launch(build, values, *rest, **more)
            return
        self.observer.before_launch(values)
        launch(build, values, *rest, **more)
        self.observer.after_launch(values)

    def _compile_function(self, compile: Any, function: Any, *rest: Any, **options: Any) -> Any:
        wants_lines = self.request.lines and not origins.is_built_in(function.__code__.co_filename)
        if wants_lines and not options.get("debug"):
            options["lineinfo"] = True
        with self.observer.compiling(function):
            result = compile(function, *rest, **options)
        self.observer.compiled(function, result.library)
        return result

    def _check_bounds(self) -> None:
        """Numba has the checks, but turns them off for GPUs, and reports only in debug kernels."""
        target.CUDATargetContext.enable_boundscheck = property(lambda _: True, lambda *_: None)
        around(dispatcher, "kernel_fixup")(lambda fix_up, kernel, debug: fix_up(kernel, True))

        @around(cgutils, "get_item_pointer")
        def _(get_pointer: Any, *arguments: Any, **options: Any) -> Any:
            """An index that may be negative is the user's. Those of atomics would go unchecked."""
            if options.get("wraparound"):
                options["boundscheck"] = True
            return get_pointer(*arguments, **options)

        @around(lowering.Lower, "lower_inst")
        def _(lower_inst: Any, lower: Any, statement: Any) -> None:
            lower.builder.ferry_place = self.place_of(lower, statement.loc)
            lower_inst(lower, statement)

    def _lower_device_array(self, context: Any, builder: Any, kind: Any, array: Any) -> Any:
        """Numba would compile in its address, lengths and strides. This marks each of them."""
        context.active_code_library.referenced_objects[id(array)] = array
        number = self.observer.number_device_array(array, kind)
        itemsize = context.get_abi_sizeof(context.get_data_type(kind.dtype))
        parts = markers.parts_of(array, itemsize)
        word = ir.FunctionType(ir.IntType(64), [])
        address, *axes = (
            builder.asm(word, markers.captured(number, slot, value), "=l", [], side_effect=False)
            for slot, value in enumerate(parts, _ADDRESS)
        )
        result = context.make_array(kind)(context, builder)
        context.populate_array(
            result,
            data=builder.inttoptr(address, result.data.type),
            shape=axes[: kind.ndim],
            strides=axes[kind.ndim :],
            itemsize=context.get_constant(types.intp, itemsize),
            meminfo=None,
        )
        return result._getvalue()

    def named_types(self) -> Mapping[str, Any]:
        from numba.cuda.random import xoroshiro128p_type

        return {"bfloat16": types.bfloat16, "xoroshiro128p_type": xoroshiro128p_type}

    def include_folders(self) -> Sequence[object]:
        package = Path(cuda.__file__).parent
        major, _ = cuda.runtime.get_version()
        return [
            package / "include" / str(major),
            get_cuda_paths()["include_dir"].info,
            package / "memory_management",
            *(config.CUDA_NVRTC_EXTRA_SEARCH_PATHS or "").split(":"),
        ]

    def compile_for_values(self, kernel: Any, values: tuple[object, ...]) -> None:
        if not kernel._can_compile:
            return
        kinds = [typeof(value, Purpose.argument) for value in values]
        if kernel in self._any_layout:
            kinds = [k.copy(layout="A") if isinstance(k, types.Array) else k for k in kinds]
        kernel.compile(signatures.complete(self, kernel.py_func, kinds))

    def compile(self, kernel: Any, kinds: tuple[Any, ...]) -> Any:
        # Numba adds its own helpers to the list of link inputs that it is given.
        link = list(kernel.targetoptions.get("link") or ())
        return dispatcher._Kernel(kernel.py_func, kinds, **{**kernel.targetoptions, "link": link})

    def builds(self, kernel: Any) -> list[Any]:
        """A kernel that others also call as a device function has overloads of both sorts."""
        return [each for each in kernel.overloads.values() if isinstance(each, dispatcher._Kernel)]

    def code(self, build: Any) -> Code:
        library = build.library
        debug = build.debug or self.request.boundscheck
        modules = {id(module) for module in library.modules}
        raises = (
            self.observer.raise_site(code, *site.details)
            for code, site in enumerate(self._raises, 1)
            if debug and id(site.module) in modules
        )
        # A function that is reached along two paths is listed twice.
        own, *callees = library.get_asm_strs(cc=self.observer.capability)
        return Code(
            build.entry_name,
            (own, *sorted(set(callees))),
            tuple(library._linking_files),
            tuple(raises),
            debug,
            build.cooperative,
        )
