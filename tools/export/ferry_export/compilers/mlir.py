"""The adapter for numba-cuda-mlir. Every reach into its private parts is here."""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from numba_cuda_mlir import (
    compiler,
    cuda,
    descriptor,
    linker,
    mlir_compiler,
    mlir_lowering,
    mlir_optimization,
    numba_cuda,
)
from numba_cuda_mlir import types as own_types
from numba_cuda_mlir._mlir import ir
from numba_cuda_mlir._mlir.dialects import builtin, llvm, memref
from numba_cuda_mlir.array_storage import ArrayStorageLayout
from numba_cuda_mlir.lowering_utilities import convert, index_of
from numba_cuda_mlir.mlir_lowering import MLIRLower
from numba_cuda_mlir.numba_cuda import config, types, vectorizers
from numba_cuda_mlir.numba_cuda.core import errors, sigutils
from numba_cuda_mlir.numba_cuda.core import ir as numba_ir
from numba_cuda_mlir.numba_cuda.cuda_paths import get_cuda_paths
from numba_cuda_mlir.numba_cuda.cudadrv import devices
from numba_cuda_mlir.numba_cuda.cudadrv.error import NvvmError, NvvmSupportError
from numba_cuda_mlir.numba_cuda.kernels import reduction
from numba_cuda_mlir.numba_cuda.np import numpy_support

from .. import host, markers, origins
from ..model import RaiseSite
from ..observer import Observer
from .base import Code, Compiler, around

_ADDRESS = 1  # which of an array's parameters
_FIRST_SITE = 16  # the codes below are the compiler's own
_ERROR_CODE = "__numba_cuda_mlir_error_code"
_USERS_CHIP = "ferry_users_chip"


def _word() -> Any:
    return ir.IntegerType.get_signless(64)


def _mark(text: str, *operands: Any) -> None:
    words = [convert(index_of(operand), _word()) for operand in operands]
    llvm.inline_asm(None, words, text, ",".join("l" * len(words)), has_side_effects=True)


class Adapter(Compiler):
    name = "numba-cuda-mlir"
    errors = (errors.NumbaError, NvvmError, NvvmSupportError)
    array_header = 3
    cuda, types, numpy_support = cuda, types, numpy_support

    def __init__(self, observer: Observer) -> None:
        super().__init__(observer, descriptor.MLIRDispatcher)
        self._addresses: dict[str, int] = {}
        self._sites: list[RaiseSite] = []
        self._callees: dict[tuple[str, str], int] = {}  # by name and file, from 1
        around(mlir_compiler, "compile_mlir")(self._compile_function)
        around(MLIRLower, "lower_inst")(self._lower_statement)
        around(MLIRLower, "lower_captured_array_to_memref")(self._lower_device_array)
        around(MLIRLower, "get_loc")(self._locate)
        around(mlir_lowering, "generate_mangled_name")(self._mangle)
        self._follow_link_inputs()
        self.watch_ufuncs(vectorizers, reduction, sigutils)

        @around(descriptor.MLIRDispatcher, "_resolve_target_options")
        def _(resolve: Any, kernel: Any) -> None:
            kernel.targetoptions.setdefault(_USERS_CHIP, kernel.targetoptions.get("chip"))
            resolve(kernel)

        if self.request.really_run:
            around(descriptor._ArgMarshaller, "__call__")(self._really_launch)
        else:
            self._go_offline()

    def _go_offline(self) -> None:
        modules = (cuda, numba_cuda, numba_cuda.api)
        context = self.stand_in_for_the_gpu(devices, modules, descriptor.MLIRDispatcher)
        query = context.device.query("max_cooperative_grid_blocks")
        compiler.CompileResult._max_cooperative_grid_blocks = query
        descriptor.MLIRDispatcher._apply_shared_memory_carveout = host.do_nothing
        config.CUDA_WARN_ON_IMPLICIT_COPY = 0
        # The exporter links for itself, and can name the Python behind a failure.
        linker.Linker.add_file_guess_ext = host.do_nothing
        linker.Linker.complete = lambda _: SimpleNamespace(code=b"")

    def _really_launch(self, launch: Any, marshaller: Any, *values: object) -> Any:
        if origins.is_built_in(marshaller._dispatcher.py_func.__code__.co_filename):
            return launch(marshaller, *values)
        self.observer.before_launch(values)
        result = launch(marshaller, *values)
        self.observer.after_launch(values)
        return result

    def _compile_function(
        self, compile: Any, pyfunc: Any, return_type: Any, args: Any, targetoptions: Any
    ) -> Any:
        wants_lines = self.request.lines and not origins.is_built_in(pyfunc.__code__.co_filename)
        if wants_lines and not targetoptions.get("debug"):
            targetoptions = {**targetoptions, "lineinfo": True}
        with self.observer.compiling(pyfunc):
            result = compile(pyfunc, return_type, args, targetoptions)
        self.observer.compiled(pyfunc, result.library)
        return result

    def _mangle(self, mangle: Any, name: str, kinds: Any) -> Any:
        """A callee's name ends in an address, which would make each export differ."""
        if address := re.search(r"\d{9,}$", name):
            number = self._addresses.setdefault(address[0], len(self._addresses))
            name = f"{name[: address.start()]}{number}"
        return mangle(name, kinds)

    def _follow_link_inputs(self) -> None:
        """The compiler hands a callee's inputs to its caller only once they are compiled."""

        @around(MLIRLower, "_record_ltoirs_from_linker")
        def _(record: Any, lower: Any, callees: Any) -> None:
            vars(lower).setdefault("ferry_inputs", []).extend(callees.ferry_inputs)
            record(lower, callees)

        @around(MLIRLower, "_create_resolved_linker")
        def _(create: Any, lower: Any) -> Any:
            made = create(lower)
            inherited = vars(lower).get("ferry_inputs", [])
            made.ferry_inputs = [*lower._linked_external_link_items, *inherited]
            return made

    def _locate(self, get_loc: Any, lower: Any, place: Any) -> Any:
        """The PTX would give a callee's lines the kernel's file. So its number is their column."""
        place = copy.copy(get_loc(lower, place))
        name, file, _ = self.place_of(lower, place)
        own = lower.func_ir.func_id
        is_callee = lower.targetoptions.get("device") or (name, file) != (
            own.func_name,
            own.filename,
        )
        place.col = (
            self._callees.setdefault((name, file), len(self._callees) + 1) if is_callee else 0
        )
        return place

    def _add_site(self, lower: Any, statement: Any, kind: Any, arguments: Any) -> int:
        code = _FIRST_SITE + len(self._sites)
        place = self.place_of(lower, statement.loc)
        self._sites.append(self.observer.raise_site(code, kind, arguments, place))
        return code

    def _lower_statement(self, lower_inst: Any, lower: Any, statement: Any) -> None:
        """The compiler keeps only the class of an exception, and has no index checks."""
        if isinstance(statement, numba_ir.StaticRaise):
            code = self._add_site(lower, statement, statement.exc_class, statement.exc_args)
            _mark(markers.raising(code))
        elif self.request.boundscheck:
            self._check_statement(lower, statement)
        lower_inst(lower, statement)

    def _check_statement(self, lower: Any, statement: Any) -> None:
        value: Any = getattr(statement, "value", None)
        operation = value.op if isinstance(value, numba_ir.Expr) else None
        if isinstance(statement, numba_ir.SetItem | numba_ir.StaticSetItem):
            index = getattr(statement, "index_var", None) or statement.index
            self._check_index(lower, statement, statement.target, index, wraps=True)
        elif operation in ("getitem", "static_getitem"):
            index = (operation == "static_getitem" and value.index_var) or value.index
            self._check_index(lower, statement, value.value, index, wraps=True)
        elif operation == "call" and len(value.args) >= 3:
            callee = getattr(lower.get_numba_type(value.func.name), "typing_key", None)
            atomics = [each for each in vars(cuda.atomic).values() if isinstance(each, type)]
            if callee in atomics and callee is not cuda.atomic.compare_and_swap:
                # Its atomics do not count a negative index from the end.
                self._check_index(lower, statement, value.args[0], value.args[1], wraps=False)

    def _check_index(self, lower: Any, statement: Any, array: Any, index: Any, wraps: bool) -> None:
        kind = lower.get_numba_type(array.name)
        if not isinstance(kind, types.Array):
            return
        if isinstance(index, numba_ir.Var):
            key = lower.get_numba_type(index.name)
            if not isinstance(key, types.Integer | types.BaseTuple):
                return
            loaded = lower.load_var(index)
        elif isinstance(index, int):
            key, loaded = types.intp, index
        else:
            return
        pairs = (
            zip(key, loaded, strict=True) if isinstance(key, types.BaseTuple) else [(key, loaded)]
        )
        wraps &= not isinstance(kind, types.NestedArray)  # there -1 reads before the field
        parts = [pair for pair in pairs if not isinstance(pair[0], types.NoneType)]
        axis = 0
        for position, (part, number) in enumerate(parts):
            if isinstance(part, types.EllipsisType):
                axis = kind.ndim - (len(parts) - position - 1)
                continue
            if isinstance(part, types.Integer):
                length = (
                    kind.shape[axis]
                    if isinstance(kind, types.NestedArray)
                    else memref.dim(lower.load_var(array), index_of(axis))
                )
                if not isinstance(number, int):
                    number = convert(number, _word(), signed=part.signed)
                code = self._add_site(lower, statement, IndexError, ("index is out of bounds",))
                _mark(markers.index_check(code, wraps and part.signed), number, length)
            axis += 1

    def _lower_device_array(self, _: Any, lower: Any, target: Any, array: Any) -> None:
        """The compiler would freeze its address, lengths and strides. This marks each of them."""
        lower.context.active_code_library.referenced_objects[id(array)] = array
        kind = lower.get_numba_type(target.name)
        number = self.observer.number_device_array(array, kind)
        layout = ArrayStorageLayout(kind)
        address, *axes = markers.parts_of(array, layout.itemsize)
        lengths, strides = axes[: kind.ndim], axes[kind.ndim :]
        slots = [_ADDRESS, *range(self.array_header, self.array_header + len(axes))]
        values = [address, *lengths, *(stride // layout.unit_bytes for stride in strides)]
        address, *axes = (
            llvm.inline_asm(_word(), [], markers.captured(number, slot, value), "=l")
            for slot, value in zip(slots, values, strict=True)
        )
        pointer = llvm.inttoptr(llvm.PointerType.get(), address)
        fields = lower._build_memref_descriptor(pointer, [0] * kind.ndim, [0] * kind.ndim)
        for index, value in enumerate(axes):
            group, axis = divmod(index, kind.ndim)
            fields = llvm.insertvalue(fields, value, [3 + group, axis])
        result = builtin.unrealized_conversion_cast([lower.get_mlir_type(kind)], [fields])
        lower.store_var(target, result)

    def is_omitted(self, kind: Any) -> bool:
        return isinstance(kind, types.Omitted | types.NoneType)

    def named_types(self) -> Mapping[str, Any]:
        generator = cuda.random.xoroshiro128p_type
        return {"bfloat16": own_types.bf16, "bf16": own_types.bf16, "xoroshiro128p_type": generator}

    def include_folders(self) -> Sequence[object]:
        return [
            get_cuda_paths()["include_dir"].info,
            Path(compiler.__file__).parent / "memory_management",
            *(config.CUDA_NVRTC_EXTRA_SEARCH_PATHS or "").split(":"),
        ]

    def compile_for_values(self, kernel: Any, values: tuple[object, ...]) -> None:
        """The compiler's own marshaller types the arguments, and calls this for the launch."""

        def compile_only(*flat: object) -> None:
            with self.observer.compile_errors():
                kernel._compile(flat)

        if kernel._can_compile:
            descriptor._ArgMarshaller(compile_only, kernel.extensions, kernel)(*values)

    def compile(self, kernel: Any, kinds: tuple[Any, ...]) -> Any:
        kernel._resolve_target_options()
        descriptor.mlir_target.ensure_initialized()
        build = mlir_compiler.compile_mlir(kernel.py_func, None, kinds, dict(kernel.targetoptions))
        mlir_optimization.optimize(build)
        return build

    def builds(self, kernel: Any) -> list[Any]:
        """A kernel that others also call as a device function has overloads of both sorts."""
        results = (each.cres for each in kernel.overloads.values())
        return [each for each in results if not each.metadata["targetoptions"].get("device")]

    def code(self, build: Any) -> Code:
        metadata = build.metadata
        options = metadata["targetoptions"]
        chip = options.get(_USERS_CHIP) or "sm_{}{}".format(*self.observer.capability)
        if chip != options["chip"]:
            metadata = {**metadata, "ptx": None}
        ptx = mlir_optimization.get_ptx(
            SimpleNamespace(metadata=metadata), {**options, "chip": chip}
        ).rstrip("\0")
        entry = re.findall(r"^\.visible \.entry ([\w$]+)", ptx, re.MULTILINE)[0]
        ptx = markers.name_callees(ptx, list(self._callees))
        debug = bool(options.get("debug")) or self.request.boundscheck
        ptx, codes = markers.report_exceptions(ptx, entry, _ERROR_CODE) if debug else (ptx, [])
        # ferry supplies grid sync itself.
        inputs = (i for i in metadata["linker"].ferry_inputs if "cudadevrt" not in str(i))
        return Code(
            entry,
            (ptx,),
            tuple(inputs),
            tuple(self._sites[code - _FIRST_SITE] for code in codes),
            debug,
            metadata.get("use_cooperative", False),
        )
