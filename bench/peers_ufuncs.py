"""The peers' part of bench/ufuncs.c. Numba has the same functions; the others use their own."""

import importlib
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

Call = Callable[[], Any]


@cache
def operand(peer: Any, which: int, size: int) -> Any:
    """A vector in the peer's memory, or on the host if there is no peer."""
    host = np.full(size, which, np.float32)
    return peer.upload(host) if peer else host


def on_host(request: dict[str, Any]) -> Call:
    a, b = (operand(None, which, request["rows"] * request["columns"]) for which in (1, 2))
    return lambda: a + b


def on_device(peer: Any, request: dict[str, Any]) -> Call | None:
    name, rows, columns = request["function"], request["rows"], request["columns"]
    own = importlib.import_module("ufuncs") if peer.name == "Numba" else None
    a, b = (operand(peer, which, rows * columns) for which in (1, 2))
    if name == "total":
        return (lambda: own.total(a)) if own else (lambda: a.sum().item())
    if rows > 1:
        a, b = a.reshape(rows, columns), b.reshape(rows, columns)
    if name == "norm":
        return (lambda: own.norm(a)) if own else (lambda: peer.module.linalg.norm(a, axis=1))
    if request["second"] == "transposed":
        if own:
            return None  # it has no transposed views
        b = b.T
    elif request["second"] == "row":
        b = b[0]
    if request["given"]:
        add, out = (own or peer.module).add, operand(peer, 3, rows * columns)
        return lambda: add(a, b, out=out)
    return (lambda: own.add(a, b)) if own else (lambda: a + b)


def call_for(peer: Any, request: dict[str, Any]) -> Call | None:
    if peer.name == "NumPy":
        return on_host(request) if request["work"] == "host" else None
    return on_device(peer, request)
