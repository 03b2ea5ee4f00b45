"""Random chains of views, copies and assignments give what NumPy gives."""

# needs: numpy shared

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Callable
from ctypes import c_size_t, c_void_p
from typing import Any, Literal

import numpy as np
import pytest
from binding import (
    ALIGNED,
    ALLOW_COPY,
    C_CONTIGUOUS,
    F_CONTIGUOUS,
    ORDERS,
    READ_ONLY,
    SEED,
    Array,
    FerryError,
    Host,
    Object,
    axes,
    call,
    dtype_of,
    lengths,
    same_values,
)

BATCHES, CASES = 10, 1200
NUMBERS = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
RECORD = np.dtype([("a", "u1"), ("b", "f4", (2, 2)), ("c", [("d", "i2"), ("e", "S3")])])
DTYPES = [np.dtype(spec) for spec in [*NUMBERS, "S5", "U2", "M8[s]"]] + [RECORD] * 3
MAKERS = ["device_array"] * 4 + ["mapped_array", "managed_array", "pinned_array", "host_array"]
Order = Literal["C", "F", "A", "K"]

# The same view, taken by NumPy and by ferry.
Step = tuple[Callable[[Host], Host], Callable[[Array], Array]]


class Twins:
    """The same random bytes in NumPy and in ferry, and the same view of both."""

    def __init__(self, rng: random.Random, shape: list[int], dtype: np.dtype[Any]) -> None:
        offset = rng.choice([16, 32, 17, 18, 20])
        size = math.prod(shape) * dtype.itemsize + 64
        self.host_bytes = np.frombuffer(bytearray(rng.randbytes(size)), np.uint8)
        maker = rng.choice(MAKERS)
        stream = [] if maker in ("pinned_array", "host_array") else [None]
        byte = dtype_of(self.host_bytes.dtype)
        self.bytes = Array(maker, 1, lengths([size]), byte, None, 0, *stream)
        self.send()
        order: Order = rng.choice(["C", "F"])
        self.host: Host = np.ndarray(shape, dtype, self.host_bytes, offset, order=order)
        place = c_void_p(self.bytes.ask("memory")), c_size_t(offset)
        layout = len(shape), lengths(shape), None, ORDERS[order]
        self.array = Array("array_from_memory", *place, dtype_of(dtype), *layout, None)

    def send(self) -> None:
        call("array_assign", self.bytes, Array.wrap(self.host_bytes), None)

    def take(self, step: Step) -> bool:
        """Takes the view, or finds that both refuse it with the same class of error."""
        try:
            host = step[0](self.host)
        except (IndexError, ValueError, NotImplementedError) as refusal:
            with pytest.raises(FerryError) as caught:
                step[1](self.array)
            assert caught.value.kind in [kind.__name__ for kind in type(refusal).__mro__]
            return False
        self.host, self.array = host, step[1](self.array)
        self.check_layout()
        return True

    def check_layout(self) -> None:
        host, flags = self.host, self.array.ask("flags")
        assert self.array.shape == host.shape
        assert bool(flags & C_CONTIGUOUS) == host.flags.c_contiguous
        assert bool(flags & F_CONTIGUOUS) == host.flags.f_contiguous
        assert bool(flags & READ_ONLY) != host.flags.writeable
        if host.size > 0:
            assert self.array.strides == host.strides
            assert self.array.ask("offset") == host.ctypes.data - self.host_bytes.ctypes.data
            assert bool(flags & ALIGNED) == host.flags.aligned


def key_text(key: object) -> str:
    if isinstance(key, slice):
        return ":".join("" if n is None else str(n) for n in (key.start, key.stop, key.step))
    return "..." if key is Ellipsis else str(key)


def index(rng: random.Random, host: Host) -> Step:
    def bound() -> int | None:
        return None if rng.random() < 0.7 else rng.randint(-7, 7)

    def part() -> slice:
        return slice(bound(), bound(), rng.choice([None, None, 1, -1, -1, 2, -2, 3, -4]))

    keys: list[Any] = [
        rng.choice([part(), part(), part(), part(), rng.randint(-3, 2), None])
        for _ in range(rng.randint(0, host.ndim + (rng.random() < 0.1)))
    ]
    keys.insert(rng.choice([len(keys), rng.randint(0, len(keys))]), Ellipsis)
    text = ", ".join(map(key_text, keys)).encode()
    return lambda h: h[tuple(keys)], lambda a: Array("array_index", a, text)


def transpose(rng: random.Random, host: Host) -> Step:
    order = [n - rng.choice([0, host.ndim]) for n in rng.sample(range(host.ndim), host.ndim)]
    order = rng.choice([order, order, order, [], [0] * host.ndim])
    return (
        lambda h: h.transpose(order or None),
        lambda a: Array("array_transpose", a, len(order), axes(order)),
    )


def only_a_view(source: Host, result: Host) -> Host:
    if result.size > 0 and not np.may_share_memory(source, result):
        raise NotImplementedError
    return result


def random_shape_of_size(rng: random.Random, size: int) -> list[int]:
    shape = []
    for _ in range(rng.randint(0, 3)):
        shape.append(rng.choice([n for n in range(1, 13) if size % n == 0]))
        size //= shape[-1]
    shape.append(rng.choice([size, size, -1, size + (rng.random() < 0.2)]))
    return rng.sample(shape, len(shape))


def reshape(rng: random.Random, host: Host) -> Step:
    shape = random_shape_of_size(rng, host.size)
    order: Literal["C", "F", "A"] = rng.choice(["C", "C", "F", "A"])
    return (
        lambda h: only_a_view(h, h.reshape(shape, order=order)),
        lambda a: Array("array_reshape", a, len(shape), lengths(shape), ORDERS[order]),
    )


def ravel(rng: random.Random, _: Host) -> Step:
    order: Order = rng.choice(["C", "F", "A"])
    return lambda h: only_a_view(h, h.ravel(order)), lambda a: Array(
        "array_ravel", a, ORDERS[order]
    )


def squeeze(rng: random.Random, host: Host) -> Step:
    named = [rng.randint(-host.ndim, host.ndim - 1)] if host.ndim and rng.random() < 0.5 else []
    return (
        lambda h: h.squeeze(tuple(named) or None),
        lambda a: Array("array_squeeze", a, len(named), axes(named)),
    )


def broadcast(rng: random.Random, host: Host) -> Step:
    shape = [rng.randint(1, 3)] * rng.randint(0, 1)
    shape += [rng.randint(1, 3) if n == 1 or rng.random() < 0.05 else n for n in host.shape]
    return (
        lambda h: np.broadcast_to(h, shape),
        lambda a: Array("array_broadcast_to", a, len(shape), lengths(shape)),
    )


def reinterpret(rng: random.Random, host: Host) -> Step:
    if host.dtype.names:
        name = rng.choice(host.dtype.names)
        return lambda h: h[name], lambda a: Array("array_field", a, name.encode())
    # To a smaller item NumPy takes only a divisor of the old size; ferry, like Numba, takes more.
    size = host.itemsize
    dtype = rng.choice([d for d in DTYPES[1:] if d.itemsize > size or size % d.itemsize == 0])
    return lambda h: h.view(dtype), lambda a: Array("array_view", a, dtype_of(dtype))


VIEWS = [index] * 4 + [transpose, reshape, reinterpret] * 2 + [ravel, squeeze, broadcast]


def check_new_array(rng: random.Random, source: Twins) -> None:
    host = source.host
    order: Order = rng.choice(["C", "F", "A", "K"])
    shape = random_shape_of_size(rng, host.size)
    choices: list[tuple[Callable[[], Host], Callable[[], Array]]] = [
        (lambda: host.copy(order), lambda: Array("array_copy", source.array, ORDERS[order], None)),
        (lambda: host.copy("K"), lambda: Array("to_host", source.array, None)),
    ]
    if math.prod(shape) == host.size:
        arguments = len(shape), lengths(shape), ORDERS["F"] | ALLOW_COPY
        result = Array("array_reshape", source.array, *arguments)
        assert same_values(result.values(host.dtype), host.reshape(shape, order="F"))
    expected, found = (make() for make in rng.choice(choices))
    assert isinstance(expected, np.ndarray)
    assert isinstance(found, Array)
    assert found.strides == expected.strides
    assert same_values(found.values(host.dtype), expected)


def random_target(rng: random.Random, shape: list[int], dtype: np.dtype[Any]) -> Twins:
    steps = [rng.choice([1, 1, -1, 2 if len(shape) < 5 else 1]) for _ in shape]
    order = rng.sample(range(len(shape)), len(shape))
    whole = [shape[order.index(i)] * abs(steps[order.index(i)]) for i in range(len(shape))]
    target = Twins(rng, whole, dtype)
    keys: tuple[Any, ...] = (*(slice(None, None, step) for step in steps), Ellipsis)
    text = ", ".join(map(key_text, keys)).encode()
    target.host = target.host.transpose(order)[keys]
    target.array = Array("array_transpose", target.array, len(order), axes(order))
    target.array = Array("array_index", target.array, text)
    target.check_layout()
    return target


def check_assignment(rng: random.Random, source: Twins, stream: Object | None) -> None:
    dtype = source.host.dtype
    if dtype.kind in "biufc" and (dtype.kind == "b" or rng.random() < 0.5):
        # Values whose casts are defined, and whose bits do not depend on how a NaN is passed on.
        values = np.array([rng.randrange(400) / 4 for _ in range(source.host.size)])
        writable = np.ndarray(
            source.host.shape,
            dtype,
            source.host_bytes,
            source.array.ask("offset"),
            source.host.strides,
        )
        writable[...] = values.reshape(writable.shape)
        source.send()
        dtype = np.dtype(rng.choice(NUMBERS))
    shape = [2] * rng.randint(0, 1) + [
        rng.randint(1, 3) if n == 1 else n for n in source.host.shape
    ]
    target = random_target(rng, shape, dtype)
    target.host[...] = source.host
    call("array_assign", target.array, source.array, stream)
    call("stream_synchronize", stream)
    assert same_values(target.bytes.values(np.dtype("u1")), target.host_bytes)


@pytest.mark.filterwarnings("ignore:Casting complex values")
@pytest.mark.parametrize("batch", range(BATCHES))
def test_random_chains(batch: int) -> None:
    stream = Object("stream_create", None, 0)
    taken: Counter[bool] = Counter()
    for case in range(CASES):
        seed = f"{SEED}/{batch}/{case}"
        rng = random.Random(seed)
        shape = [
            rng.choice([1, 2, 2, 3, 4, 4, 5, 6]) for _ in range(rng.choice([0, 1, 2, 2, 3, 3, 4]))
        ]
        try:
            source = Twins(rng, shape, rng.choice(DTYPES))
            for _ in range(rng.randint(1, 4)):
                taken[source.take(rng.choice(VIEWS)(rng, source.host))] += 1
            check_new_array(rng, source)
            check_assignment(rng, source, rng.choice([None, stream]))
        except (AssertionError, FerryError) as failure:
            raise AssertionError(f"the case with seed {seed} fails") from failure
    assert taken[True] > CASES > taken[False] > 0
