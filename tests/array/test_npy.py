"""ferry and NumPy read each other's .npy files and dtypes."""

# needs: numpy shared

from __future__ import annotations

import random
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from binding import SEED, Array, FerryError, Host, Object, call, same_values
from numpy.lib.format import write_array

INNER = [("x", "<i2"), ("y", ">f8")]
SPECS: list[Any] = [
    *["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"],
    *["S1", "S7", "U3", "V5", "M8[D]", "M8[25us]", "m8[ns]"],
    [("a", "u1"), ("b", "f4")],
    [("mixed", INNER, (2, 3)), ("none", "f4", (0,)), ("text", "U2", (1,))],
    np.dtype([("a", "u1"), ("b", np.dtype(INNER, align=True)), ("c", "S3")], align=True),
    {"names": ["a", "b"], "formats": ["i2", ("c8", (2,))], "offsets": [3, 9], "itemsize": 40},
    [("größe", "f4"), ("quo'te\"\\\n\xad", "u2")],
    [("温度", "f4"), ("😀", "m8[s]")],
    [("opaque", "V2"), ("a", "u2")],
    [(("It's", "b"), "i4"), ("a", "u1"), ("inner", [(("Höhe", "h"), "f4")], (2,))],
    [("only", [(("Inner title", "h"), "f4")])],
    {"names": ["a", "b"], "formats": ["u1", "i4"], "offsets": [0, 8], "titles": [None, "B"]},
]
DTYPES = [np.dtype(spec) for spec in SPECS]
SHAPES = [(), (0,), (3, 0, 2), (5,), (2, 3, 4)]


def random_array(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Host:
    size = int(np.prod(shape)) * dtype.itemsize
    return np.ndarray(shape, dtype, bytearray(random.Random(SEED).randbytes(size + 1)))


def load(path: Path) -> Array:
    return Array("npy_load", bytes(path))


def save(path: Path, array: Array) -> None:
    call("npy_save", bytes(path), array)


def formats(dtype: np.dtype[Any]) -> list[tuple[int, int]]:
    fits_latin1 = all(ord(character) < 256 for character in str(dtype))
    return [(1, 0), (2, 0), (3, 0)] if fits_latin1 else [(3, 0)]


@pytest.mark.parametrize("dtype", DTYPES, ids=range(len(DTYPES)))
def test_what_numpy_writes_is_loaded(dtype: np.dtype[Any], tmp_path: Path) -> None:
    path, native = tmp_path / "a.npy", dtype.newbyteorder("=")
    for stored in (dtype, dtype.newbyteorder("S")):
        for shape in SHAPES:
            for version in formats(dtype):
                for written in (random_array(shape, stored), random_array(shape, stored).T):
                    with path.open("wb") as file:
                        write_array(file, written, version)
                    loaded = load(path)
                    assert same_values(loaded.values(native), written.astype(native))
                    assert written.size == 0 or loaded.strides == written.strides
                    on_device = Array("npy_load_to_device", bytes(path), None)
                    assert same_values(on_device.values(native), written.astype(native))
                    assert written.size == 0 or on_device.strides == written.strides
                    if stored == native:
                        assert same_values(Array("npy_map", bytes(path), 0).values(native), written)


@pytest.mark.parametrize("dtype", DTYPES, ids=range(len(DTYPES)))
def test_a_large_file_of_either_order_comes_back_native(
    dtype: np.dtype[Any], tmp_path: Path
) -> None:
    native = dtype.newbyteorder("=")
    for stored in (native, native.newbyteorder("S")):
        written = random_array((3, 1_500_000 // dtype.itemsize), stored).T
        np.save(tmp_path / "a.npy", written)
        for call_name, *stream in [("npy_load",), ("npy_load_to_device", None)]:
            save(tmp_path / "b.npy", Array(call_name, bytes(tmp_path / "a.npy"), *stream))
            found = np.load(tmp_path / "b.npy")
            assert found.dtype == native
            assert same_values(found, written.astype(native))


@pytest.mark.parametrize("dtype", DTYPES, ids=range(len(DTYPES)))
def test_numpy_reads_any_view_that_is_saved(dtype: np.dtype[Any], tmp_path: Path) -> None:
    path, host = tmp_path / "a.npy", random_array((2, 3, 4), dtype.newbyteorder("="))
    device = Array("to_device", Array.wrap(host), None)
    for expected, view in [
        (host, device),
        (host.T, Array("array_transpose", device, 0, None)),
        (host[::-1, 1, ::3], Array("array_index", device, b"::-1, 1, ::3")),
        (host[1, 2, 3, ...], Array("array_index", device, b"1, 2, 3")),
        (host[:, :0], Array("array_index", device, b":, :0")),
    ]:
        save(path, view)
        found = np.load(path)
        assert found.dtype == expected.dtype
        assert same_values(found, expected)
        assert found.flags.f_contiguous or not expected.flags.f_contiguous


@pytest.mark.parametrize("dtype", DTYPES, ids=range(len(DTYPES)))
def test_numpys_text_for_a_dtype_is_read(dtype: np.dtype[Any]) -> None:
    host = random_array((), dtype.newbyteorder("="))
    text = str(host.dtype).encode()
    array = Array("array_view", Array.wrap(host), Object("dtype_parse", text))
    assert array.dtype_name == Array.wrap(host).dtype_name


@pytest.mark.filterwarnings("ignore:Stored array in format")
def test_a_header_too_long_for_format_1(tmp_path: Path) -> None:
    host = random_array((2,), np.dtype([(f"field{n}", "u1") for n in range(5000)]))
    np.save(tmp_path / "numpy.npy", host)
    save(tmp_path / "ferry.npy", load(tmp_path / "numpy.npy"))
    found = np.load(tmp_path / "ferry.npy", max_header_size=1 << 20)
    assert found.dtype == host.dtype
    assert found.tobytes() == host.tobytes()


def test_a_view_larger_than_one_piece(tmp_path: Path) -> None:
    host = np.arange(2 * 2100 * 1000, dtype=np.int64).reshape(2, 2100, 1000)[:, ::-1]
    save(tmp_path / "a.npy", Array.wrap(host))
    assert np.array_equal(np.load(tmp_path / "a.npy"), host)


def test_titles_are_no_part_of_a_name(tmp_path: Path) -> None:
    np.save(tmp_path / "a.npy", np.zeros(1, [(("A title", "name"), "u1")]))
    assert load(tmp_path / "a.npy").dtype_name == "[('name', '|u1')]"


def test_titles_follow_their_fields_into_the_order_of_offsets(tmp_path: Path) -> None:
    spec = {"names": ["z", "a"], "formats": ["u1", "u1"], "offsets": [1, 0], "titles": ["Z", None]}
    host = np.zeros(2, "u2")
    dtype = Object("dtype_parse", repr(spec).encode())
    save(tmp_path / "a.npy", Array("array_view", Array.wrap(host), dtype))
    assert np.load(tmp_path / "a.npy").dtype == np.dtype([("a", "u1"), (("Z", "z"), "u1")])


def test_objects_and_archives_are_refused_by_name(tmp_path: Path) -> None:
    np.save(tmp_path / "a.npy", np.array([{}, None]))
    np.savez(tmp_path / "a.npz", a=np.zeros(1))
    with pytest.raises(FerryError, match=r"ValueError.*object arrays"):
        load(tmp_path / "a.npy")
    with pytest.raises(FerryError, match=r"ValueError.*is an \.npz archive"):
        load(tmp_path / "a.npz")
