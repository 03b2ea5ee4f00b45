"""Seeded reductions of random views, in each kind of memory, against NumPy."""

# needs: numpy shared

import itertools
import math
import os
import random
import warnings
from ctypes import c_size_t
from fractions import Fraction

import numpy as np
import pytest
from binding import SEED, Array, FerryError, Object, axes, call, dtype_of, lengths

KEEPDIMS = 1 << 20
OPERATIONS = ["sum", "prod", "min", "max", "mean", "any", "all", "count_nonzero"]
OPERATIONS += ["argmin", "argmax"]
DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
SPECIALS = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0]
# Each round is 560 cases.
ROUNDS = int(os.environ.get("FERRY_TEST_ROUNDS", "3"))


def random_shape(rng, most):
    shape = []
    for _ in range(rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 4, 5])):
        length = rng.choice([1, 2, 3, 4, 8, 16, 64, int(most ** rng.random()), most])
        shape.append(max(1, min(length, most)))
        most //= shape[-1]
    rng.shuffle(shape)
    return shape


def random_values(rng, operation, dtype, size):
    """Few distinct values make ties, and rare ones make any() and all() depend on one element."""
    draw = np.random.default_rng(rng.getrandbits(32))
    if operation in ("any", "all") or (dtype.kind == "b" and rng.random() < 0.5):
        rare = draw.random(size) < rng.choice([0.5, 0.02, 1 / max(size, 1)])
        values = (rare == (rng.random() < 0.5)) * draw.choice([1, 2, -128], size)
        return (values * rng.choice([1, 1j]) if dtype.kind == "c" else values).astype(dtype)
    if dtype.kind in "biu":
        values = draw.integers(0, 2 if dtype.kind == "b" else 256, size * dtype.itemsize, np.uint8)
        values = values.view(dtype)
        if dtype.kind != "b" and operation == "prod":
            return values | 1
        return values if rng.random() < 0.6 else (values % 3).astype(dtype)
    if operation == "prod":
        values = np.exp(draw.normal(0, 1 / math.sqrt(size + 1), size)) * draw.choice([1, -1], size)
        turns = np.exp(1j * draw.normal(size=size)) if dtype.kind == "c" else 1
        return (values * turns).astype(dtype)
    parts = draw.normal(size=size * (2 if dtype.kind == "c" else 1))
    parts = np.round(parts) if rng.random() < 0.3 else parts
    if rng.random() < 0.3 and size and not (dtype.kind == "c" and operation == "mean"):
        parts[draw.integers(parts.size, size=3)] = draw.choice(SPECIALS, 3)
    return (parts.view("c16") if dtype.kind == "c" else parts).astype(dtype)


def random_view(rng, operation, dtype, most):
    """A view, and the bytes that it lies in."""
    shape = random_shape(rng, most)
    values = random_values(rng, operation, dtype, math.prod(shape))
    lead = rng.choice([0, 0, 0, dtype.itemsize, 1])
    memory = np.zeros(lead + values.nbytes, np.uint8)
    view = np.ndarray(shape, dtype, memory, lead)
    view[...] = values.reshape(shape)
    cuts = [np.s_[1:], np.s_[:-1], np.s_[::2], np.s_[::-1], np.s_[::-3], *[np.s_[:]] * 9]
    view = view[(*(rng.choice(cuts) for _ in shape), ...)]
    if rng.random() < 0.1:
        view = np.broadcast_to(view, (rng.choice([2, 9]), *view.shape))
    if rng.random() < 0.5:
        view = view.transpose(rng.sample(range(view.ndim), view.ndim))
    return view, memory


def placed(view, memory, place, stream):
    """The same view of a copy of its bytes."""
    if place == "host":
        return Array.wrap(view)
    shape = 1, lengths(memory.shape), dtype_of(memory.dtype), None, 0
    whole = Array(f"{place}_array", *shape, *([] if place == "pinned" else [stream]))
    call("array_assign", whole, Array.wrap(memory), stream)
    offset = c_size_t(view.ctypes.data - memory.ctypes.data if view.size else 0)
    layout = dtype_of(view.dtype), view.ndim, lengths(view.shape), lengths(view.strides)
    return Array("array_from_memory", c_size_t(whole.ask("memory") or 0), offset, *layout, 0, None)


def numpy_s(operation, view, named, keep):
    """NumPy finds no index over several axes, so they are first made into one."""
    if operation.startswith("arg") and 1 < len(named) < view.ndim:
        moved = np.moveaxis(view, sorted(a % view.ndim for a in named), range(len(named)))
        length = math.prod(moved.shape[: len(named)])
        found = getattr(np, operation)(moved.reshape(length, *moved.shape[len(named) :]), 0)
        return np.expand_dims(found, named) if keep else found
    axis = None if len(named) in (0, view.ndim) else named[0] if len(named) == 1 else named
    return np.asarray(getattr(np, operation)(view, axis, keepdims=keep))


def check_close(operation, got, view, named, keep):
    """Against NumPy in long double, to the last place. The slack is for the order of operations."""
    wide = view.astype(np.clongdouble if view.dtype.kind == "c" else np.longdouble)
    exact = numpy_s(operation, wide, named, keep)
    if operation == "prod":
        slack = abs(exact) * (view.size // max(got.size, 1)) * 2.0**-51
    else:
        keeps_error = view.dtype in (np.float64, np.complex128)
        slack = numpy_s(operation, abs(wide), named, keep) * 2.0 ** (-59 if keeps_error else -48)
    limits = np.finfo(got.dtype)
    for part in np.real, np.imag:
        bound = abs(exact) * limits.eps + slack + limits.smallest_subnormal
        near = np.isfinite(part(exact)) & ~(abs(part(got) - part(exact)) > bound)
        rounded = part(exact.astype(got.dtype))
        same = (part(got) == rounded) | np.isnan(part(got)) & np.isnan(rounded)
        assert (near & np.isfinite(part(got)) | same).all(), (got, exact)


def check_case(rng, operation, dtype, place, most):
    view, memory = random_view(rng, operation, dtype, most)
    chosen = rng.sample(range(view.ndim), rng.randint(0, view.ndim))
    named = tuple(axis - view.ndim * rng.randint(0, 1) for axis in chosen)
    keep = rng.random() < 0.3
    stream = Object("stream_create", None, 0) if rng.random() < 0.5 else None
    source = placed(view, memory, place, stream)
    arguments = f"array_{operation}", source, len(named), axes(named), KEEPDIMS * keep, stream
    print(place, view.shape, view.strides, view.ctypes.data % 16, named, keep)
    try:
        expected = numpy_s(operation, view, named, keep)
    except ValueError:
        with pytest.raises(FerryError, match=r"^ValueError"):
            Array(*arguments)
        return
    result = Array(*arguments)
    assert (result.shape, result.dtype_name) == (expected.shape, expected.dtype.name)
    has_numpy_s_layout = len(named) < 2 or not operation.startswith("arg")
    if has_numpy_s_layout and view.size and 0 not in view.strides:
        for length, ours, theirs in zip(
            result.shape, result.strides, expected.strides, strict=True
        ):
            assert length == 1 or ours == theirs
    got = result.values(expected.dtype)
    if operation in ("sum", "prod", "mean") and got.dtype.kind in "fc":
        check_close(operation, got, view, named, keep)
    else:
        assert np.array_equal(got, expected, equal_nan=True), (got, expected)
    assert Array(*arguments).values(expected.dtype).tobytes() == got.tobytes()


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


@pytest.mark.parametrize(("operation", "name"), list(itertools.product(OPERATIONS, DTYPES)))
def test_random_views_give_numpy_s_results(operation, name):
    rng = random.Random(f"{SEED} {operation} {name}")
    for _ in range(ROUNDS):
        for place in "host", "device", "device", rng.choice(["pinned", "mapped", "managed"]):
            check_case(rng, operation, np.dtype(name), place, rng.choice([40, 3000, 3000, 300_000]))


@pytest.mark.parametrize("name", ["f2", "f4", "f8"])
@pytest.mark.parametrize("place", ["host", "device"])
def test_no_sum_is_further_from_the_exact_one_than_numpy_s(name, place):
    draw = np.random.default_rng(SEED)
    for size in 3, 17, 1000, 20_000:
        values = (draw.normal(size=size) * 10 ** draw.uniform(-3, 1, size)).astype(name)
        source = placed(values, values.view(np.uint8), place, None)
        ours = Array("array_sum", source, 0, None, 0, None).values(values.dtype)
        exact = sum(map(Fraction, values.tolist()))
        assert abs(Fraction(float(ours)) - exact) <= abs(Fraction(float(values.sum())) - exact)
