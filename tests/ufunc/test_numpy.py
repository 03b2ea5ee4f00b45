"""Seeded random calls of the functions in functions.py give NumPy's results and NumPy's errors."""

# needs: numpy shared

import ctypes
import os
import random
import sys
from ctypes import c_double, c_int, c_int64, c_size_t, c_void_p
from functools import cache
from pathlib import Path

import numpy as np
import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "array"))
from binding import SEED, Array, FerryError, Object, call, dtype_of, lengths, library

EXPORT = os.fsencode(Path(__file__).with_name("functions.ferry"))
CASES = int(os.environ.get("FERRY_TEST_CASES", "150"))
NUMBERS = [np.dtype(code) for code in "?bhilBHILefdFD"]
SUBTRACT = [np.dtype(code) for code in ("i1", "i4", "f4", "f8", "c16")]


class Value(ctypes.Structure):
    _fields_ = (("tag", c_int), ("words", c_int64 * 2))


for _name in ("array", "int", "float"):
    getattr(library, f"ferry_value_{_name}").restype = Value


@cache
def load(name):
    return Object("kernel_load", EXPORT, name.encode(), None)


class Buffer:
    """The same bytes for NumPy and for ferry, which has them in any kind of memory."""

    def __init__(self, rng, content):
        self.model, self.host = content.copy(), content.copy()
        self.place = rng.choice(["device", "device", "device", "pageable", "pinned", "managed"])
        if self.place == "pageable":
            return
        maker = f"{self.place}_array_like"
        more = {"device": [None], "pinned": [], "managed": [0, None]}[self.place]
        self.whole = Array(maker, Array.wrap(self.host), *more)
        call("array_assign", self.whole, Array.wrap(self.host), None)

    def view(self, model):
        offset = model.ctypes.data - self.model.ctypes.data if model.size else 0
        layout = dtype_of(model.dtype), model.ndim, lengths(model.shape), lengths(model.strides)
        if self.place == "pageable":
            return Array("array_wrap", c_void_p(self.host.ctypes.data + offset), *layout, 0)
        memory = c_void_p(self.whole.ask("memory"))
        return Array("array_from_memory", memory, c_size_t(offset), *layout, 0, None)

    def check(self):
        """Every byte, so that a stray write shows."""
        got = self.host if self.place == "pageable" else self.whole.values(np.dtype("u1"))
        assert np.array_equal(got, self.model)


class Operand:
    def __init__(self, buffer, model):
        self.buffer, self.model, self.array = buffer, model, buffer.view(model)


def make(rng, shape, dtype):
    """Small whole numbers, in a view with any order of axes, steps, gaps and alignment."""
    dtype, plain = np.dtype(dtype), rng.random() < 0.3
    order = list(range(len(shape)))
    if not plain:
        rng.shuffle(order)
    steps = [1 if plain or len(shape) > 4 else rng.choice([1, 1, -1, 2, -3]) for _ in shape]
    gap = rng.choice([1, dtype.alignment]) if rng.random() < 0.12 else 0
    outer = [max(shape[axis], 1) * abs(steps[axis]) for axis in order]
    items = np.zeros(outer, [("gap", f"V{gap}"), ("value", dtype)])
    values = np.random.default_rng(rng.getrandbits(32)).integers(0, 50, outer)
    items["value"] = values % 2 if dtype.kind == "b" else values - 9 * (dtype.kind in "ifc")
    buffer = Buffer(rng, items.reshape(-1).view("u1"))
    view = buffer.model.view(items.dtype).reshape(outer)["value"].transpose(np.argsort(order))
    view = view[(..., *(slice(None, None, step) for step in steps))]
    return Operand(buffer, view[(..., *(slice(length) for length in shape))])


def random_shape(rng, most=4):
    if rng.random() < 0.06:
        return [2] * rng.randint(7, 8)  # more axes than a kernel walks
    return [rng.choice([0, *[1, 2, 3, 5, 7] * 6]) for _ in range(rng.randint(0, most))]


def narrowed(rng, shape):
    """One that broadcasts to `shape`, or now and then does not."""
    kept = shape[rng.choice([0, 0, rng.randint(0, len(shape))]) :]
    return [rng.choices([length, 1, length + 1], [30, 8, 1])[0] for length in kept]


def value_of(each):
    if isinstance(each, Operand):
        return library.ferry_value_array(each.array)
    if isinstance(each, int):
        return library.ferry_value_int(c_int64(each))
    return library.ferry_value_float(c_double(each))


def apply(rng, name, inputs, given):
    stream = Object("stream_create", None, 0) if rng.random() < 0.5 else None
    values = (Value * len(inputs))(*map(value_of, inputs))
    results = (c_void_p * len(given))(*(each and each.array._as_parameter_ for each in given))
    count = c_size_t(len(inputs))
    call("kernel_apply", load(name), count, values, stream, c_size_t(len(given)), results)
    call("synchronize")
    made = [Array.__new__(Array) for _ in given]
    for array, address, each in zip(made, results, given, strict=True):
        array._as_parameter_ = c_void_p(None if each else address)
    return made


def agree(rng, name, inputs, given, numpy, strides=False):
    """`numpy` gets the models. A failure must have NumPy's class, and write nothing."""
    operands = [each for each in (*inputs, *given) if isinstance(each, Operand)]
    models = [getattr(each, "model", each) for each in (*inputs, *given)]
    try:
        expected = numpy(*models)
    except (TypeError, ValueError, OverflowError) as error:
        with pytest.raises(FerryError) as caught:
            apply(rng, name, inputs, given)
        assert caught.value.kind in [each.__name__ for each in type(error).__mro__], error
        outcome = caught.value.kind
    else:
        outcome = "done"
        made = apply(rng, name, inputs, given)
        on_device = any(each.buffer.place in ("device", "managed") for each in operands)
        for array, wanted, each in zip(made, map(np.asarray, expected), given, strict=True):
            if each:
                continue
            np.testing.assert_array_equal(array.values(wanted.dtype), wanted, strict=True)
            assert bool(library.ferry_is_cuda_ndarray(array) & 0xFF) == on_device
            for length, got, stride in zip(
                wanted.shape, array.strides, wanted.strides, strict=True
            ):
                assert not strides or length == 1 or not wanted.size or got == stride
    for each in operands:
        each.buffer.check()
    return outcome


def seeded(case, count=CASES):
    """Runs the cases, and gives the kinds of their outcomes."""
    outcomes = set()
    for number in range(count):
        try:
            outcomes.add(case(random.Random(f"{SEED} {number}")))
        except BaseException:
            print(f"case {number} of seed {SEED}")
            raise
    return outcomes


def first_safe(loops, *dtypes):
    for loop in loops:
        if all(np.can_cast(dtype, loop) for dtype in dtypes):
            return loop
    raise TypeError("no loop")


def subtract(a, b, out):
    """np.subtract with only these loops. A Python number beside an array is weak."""
    arrays = [each.dtype for each in (a, b) if isinstance(each, np.ndarray)]
    loop = first_safe(SUBTRACT, np.result_type(a, b)) if len(arrays) < 2 else None
    loop = loop or first_safe(SUBTRACT, *arrays)
    return [np.subtract(a, b, out, signature=(loop,) * 3)]


def test_elementwise_calls():
    def case(rng):
        shape, usual = random_shape(rng), rng.choice(SUBTRACT)
        dtypes = [usual if rng.random() < 0.7 else rng.choice(NUMBERS) for _ in range(3)]
        inputs = [make(rng, narrowed(rng, shape), dtype) for dtype in dtypes[:2]]
        if rng.random() < 0.2:
            inputs[rng.randrange(2)] = rng.choice([3, -7, 2.5, 300])
        out = make(rng, shape, dtypes[2]) if rng.random() < 0.5 else None
        return agree(rng, "subtract", inputs, [out], subtract, strides=True)

    assert seeded(case, 3 * CASES) >= {"done", "TypeError", "ValueError"}


def test_every_pair_of_dtypes_gets_numpy_s_loop():
    rng = random.Random(SEED)
    operands = [make(rng, [3], dtype) for dtype in NUMBERS]
    for a in operands:
        for b in (*operands, 5, 0.5):
            assert agree(rng, "subtract", [a, b], [None], subtract) == "done"


def test_three_inputs_of_different_dtypes():
    def choose(flag, yes, no):
        first_safe(["?"], flag.dtype), first_safe(["f4"], yes.dtype), first_safe(["u1"], no.dtype)
        return [np.where(flag, yes.astype("f4"), no.astype("f4"))]

    def case(rng):
        shape = random_shape(rng)
        dtypes = [each if rng.random() < 0.8 else rng.choice(NUMBERS) for each in ("?", "f4", "u1")]
        inputs = [make(rng, narrowed(rng, shape), dtype) for dtype in dtypes]
        return agree(rng, "choose", inputs, [None], lambda *models: choose(*models[:3]))

    assert seeded(case) >= {"done", "TypeError"}


def test_results_that_overlap_inputs():
    def case(rng):
        whole = make(rng, [9, 9], rng.choice(["i4", "f8", "f2"]))

        def part():
            starts = [rng.choice([0, 0, 1, 4]) for _ in range(2)]
            view = whole.model[starts[0] :, starts[1] :][:5, :5]
            return rng.choice([view, view, view.T, view[::-1]])

        out = part()
        inputs = [rng.choice([out, part(), part()[rng.randrange(5)]]) for _ in range(2)]
        a, b, given = (Operand(whole.buffer, view) for view in (*inputs, out))
        return agree(rng, "subtract", [a, b], [given], subtract)

    assert seeded(case) == {"done"}


def test_core_dimensions():
    def matmul(a, b, out):
        if a.ndim < 2 or b.ndim < 2:
            raise ValueError("np.matmul would take a vector")
        return [np.matmul(a, b, out, dtype="f8")]

    def case(rng):
        outer, (m, n, p) = random_shape(rng, 2), (rng.choice([0, *[1, 2, 3] * 5]) for _ in "mnp")
        cores = [[m, n], rng.choices([[n, p], [n + 1, p]], [12, 1])[0]]
        dtypes = [rng.choice(["f8", "f8", "f4", "i2"]) for _ in cores]
        inputs = [
            make(rng, narrowed(rng, outer) + c, d) for c, d in zip(cores, dtypes, strict=True)
        ]
        out = make(rng, [*outer, m, p], rng.choice(["f8", "f4"])) if rng.random() < 0.5 else None
        if rng.random() < 0.15:
            out = make(rng, [*outer, n, n], "f8")
            inputs = [out, Operand(out.buffer, out.model.swapaxes(-1, -2))]
        elif rng.random() < 0.04:
            inputs[0] = make(rng, [n], "f8")
        return agree(rng, "matmul", inputs, [out], matmul)

    assert seeded(case) == {"done", "ValueError"}


def test_several_results_and_a_dense_core():
    def running(rows, start, *given):
        outer = [
            each.shape[: each.ndim - n]
            for each, n in zip(given, (1, 0), strict=True)
            if each is not None
        ]
        shape = np.broadcast_shapes(rows.shape[:-1], np.shape(start), *outer)
        if any(each != shape for each in outer):
            raise ValueError("a result does not have the broadcast shape")
        start = np.broadcast_to(start, shape).astype("i8")
        results = [(rows.cumsum(-1) + start[..., None]).astype("i4"), rows.sum(-1, "i8") + start]
        for each, result in zip(given, results, strict=True):
            if each is not None:
                each[...] = result
        return results

    def case(rng):
        outer, n = random_shape(rng, 3), rng.choice([0, 1, 4, 9])
        rows = make(rng, [*narrowed(rng, outer), n], rng.choice(["i4", "i4", "i2"]))
        start = make(rng, narrowed(rng, outer), "i4") if rng.random() < 0.6 else 11
        shapes = [([*outer, n], "i4"), (outer, rng.choice(["i8", "f8"]))]
        given = [make(rng, *each) if rng.random() < 0.5 else None for each in shapes]
        return agree(rng, "running", [rows, start], given, running)

    assert "done" in seeded(case)


def test_a_given_result_keeps_what_the_function_leaves():
    def keep_above(rows, limit, kept):
        np.copyto(kept, rows, where=rows > np.expand_dims(limit, -1))
        return [kept]

    def case(rng):
        outer = random_shape(rng, 2)
        limit = make(rng, outer[1:], "f4") if rng.random() < 0.5 else 12.5
        rows, kept = (make(rng, [*outer, 6], rng.choice(["f4", "f2"])) for _ in range(2))
        return agree(rng, "keep_above", [rows, limit], [kept], keep_above)

    assert seeded(case, CASES // 3) == {"done"}


@pytest.mark.parametrize(
    ("name", "ufunc", "loops"),
    [
        ("total", np.add, ["i8", "f4"]),
        ("largest", np.maximum, ["i4"]),
        ("least.reduce", np.minimum, ["u1"]),
    ],
)
def test_reducers(name, ufunc, loops):
    has_initial = "." not in name

    def reduce(vector, *rest):
        *initial, out = rest
        loop = vector.dtype if vector.dtype in loops else first_safe(loops, vector.dtype)
        if vector.ndim != 1 or not (has_initial or vector.size):
            raise TypeError("as Numba says")
        options = {"initial": (initial or [0])[0]} if has_initial else {}
        result = ufunc.reduce(vector, dtype=loop, **options)
        if out is not None:
            out[0] = result
        return [result]

    def case(rng):
        size = rng.choice([0, 1, 2, 255, 257, rng.randrange(3000), rng.randrange(30000)])
        dtype = rng.choice(loops) if rng.random() < 0.8 else rng.choice(NUMBERS)
        inputs = [make(rng, [size] if rng.random() < 0.95 else [2, 2], dtype)]
        inputs += [rng.choice([-100, 100])] * (has_initial and rng.random() < 0.5)
        out = make(rng, [3], "f8" if len(loops) > 1 else loops[0]) if rng.random() < 0.5 else None
        return agree(rng, name, inputs, [out], reduce)

    assert seeded(case, CASES // 3) >= {"done"}
