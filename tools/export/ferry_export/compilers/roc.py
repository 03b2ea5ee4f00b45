"""Supplies `numba.roc`, which Numba no longer has, in terms of Numba CUDA."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

import numba
from numba import cuda
from numba.cuda import types
from numba.cuda.descriptor import cuda_target
from numba.cuda.extending import overload
from numba.cuda.typing.templates import AttributeTemplate

from .. import host
from ..model import ExportError

CLK_LOCAL_MEM_FENCE = 1
CLK_GLOBAL_MEM_FENCE = 2

_WAVEFRONTS = "it works on wavefronts of 64 work-items, and a warp has 32"
_NO_COUNTERPART = {
    "get_work_dim": "a CUDA launch always has three dimensions",
    "wavebarrier": _WAVEFRONTS,
    "activelanepermute_wavewidth": _WAVEFRONTS,
    "ds_permute": _WAVEFRONTS,
    "ds_bpermute": _WAVEFRONTS,
}

_HOST_FUNCTIONS: dict[str, Callable[..., object]] = {
    "is_available": lambda: True,
    "to_device": host.to_device,
    "device_array": host.device_array,
    "device_array_like": host.device_array_like,
    "coarsegrain_array": host.device_array,
    "finegrain_array": host.device_array,
    "stream": host.Inert,
    "get_context": host.Inert,
    "register": host.do_nothing,
    "deregister": host.do_nothing,
}


def _device_function(function: Callable[..., Any]) -> Any:
    return cuda.jit(function, device=True, debug=False, opt=True)


@_device_function
def _pick(dim: int, x: int, y: int, z: int, beyond: int) -> Any:
    """Positions are 64 bits wide, so that products of them do not wrap."""
    return types.int64(x if dim == 0 else y if dim == 1 else z if dim == 2 else beyond)


@_device_function
def get_local_id(dim: int) -> Any:
    return _pick(dim, cuda.threadIdx.x, cuda.threadIdx.y, cuda.threadIdx.z, 0)


@_device_function
def get_group_id(dim: int) -> Any:
    return _pick(dim, cuda.blockIdx.x, cuda.blockIdx.y, cuda.blockIdx.z, 0)


@_device_function
def get_local_size(dim: int) -> Any:
    return _pick(dim, cuda.blockDim.x, cuda.blockDim.y, cuda.blockDim.z, 1)


@_device_function
def get_num_groups(dim: int) -> Any:
    return _pick(dim, cuda.gridDim.x, cuda.gridDim.y, cuda.gridDim.z, 1)


@_device_function
def get_global_id(dim: int) -> Any:
    return get_group_id(dim) * get_local_size(dim) + get_local_id(dim)


@_device_function
def get_global_size(dim: int) -> Any:
    return get_num_groups(dim) * get_local_size(dim)


@_device_function
def barrier(flags: int = CLK_GLOBAL_MEM_FENCE) -> None:
    cuda.syncthreads()  # orders both kinds of memory within the group


@_device_function
def mem_fence(flags: int) -> None:
    if flags & CLK_GLOBAL_MEM_FENCE:
        cuda.threadfence()
    else:
        cuda.threadfence_block()


def _refusal(name: str, reason: str) -> Callable[..., NoReturn]:
    """A function that may be imported, but that no kernel may call."""

    def refuse(*arguments: object) -> NoReturn:
        raise ExportError(f"roc.{name} has no counterpart: {reason}")

    overload(refuse, target="cuda")(refuse)
    return refuse


def _share_namespaces(roc: ModuleType) -> None:
    """Numba types `cuda.shared` and `cuda.atomic` by the module that they are reached through."""

    class Namespaces(AttributeTemplate):  # type: ignore[misc]
        key = types.Module(roc)

        def resolve_shared(self, _: object) -> Any:
            return types.Module(cuda.shared)

        def resolve_atomic(self, _: object) -> Any:
            return types.Module(cuda.atomic)

    context = cuda_target.typing_context
    context.insert_attributes(Namespaces(context))
    vars(roc).update(shared=cuda.shared, atomic=cuda.atomic)


def _refuse_to_run(*_: object, **__: object) -> NoReturn:
    raise ExportError("--run cannot run ROC's host calls: export the script without it")


def install(really_run: bool) -> list[Any]:
    """Makes `from numba import roc` work, and `hsa`, its earlier name.

    Gives the list to which its kernels will be added.
    """
    kernels: list[Any] = []

    def jit(signature: Any = None, **options: Any) -> Any:
        def decorate(function: Callable[..., Any], declared: Any = signature) -> Any:
            kernel = cuda.jit(declared, **options)(function)
            kernels.append(kernel)
            return kernel

        is_function = hasattr(signature, "__code__")
        return decorate(signature, None) if is_function else decorate

    roc = ModuleType("numba.roc")
    indices = (get_local_id, get_group_id, get_global_id)
    sizes = (get_local_size, get_num_groups, get_global_size)
    vars(roc).update(
        {function.__name__: function for function in (*indices, *sizes, barrier, mem_fence)},
        **{name: _refusal(name, reason) for name, reason in _NO_COUNTERPART.items()},
        **(dict.fromkeys(_HOST_FUNCTIONS, _refuse_to_run) if really_run else _HOST_FUNCTIONS),
        jit=jit,
        CLK_LOCAL_MEM_FENCE=CLK_LOCAL_MEM_FENCE,
        CLK_GLOBAL_MEM_FENCE=CLK_GLOBAL_MEM_FENCE,
    )
    _share_namespaces(roc)
    for name in ("roc", "hsa"):
        setattr(numba, name, roc)
        sys.modules[f"numba.{name}"] = roc
    return kernels
