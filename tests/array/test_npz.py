"""ferry and NumPy read each other's .npz archives."""

# needs: numpy shared libzip

from __future__ import annotations

import ctypes
import io
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from binding import Array, FerryError, Host, Object, call, library, same_values

COMPRESSED = 1 << 23
ARRAYS = {
    "grid": np.arange(600_000, dtype="f4").reshape(600, 1000),
    "fortran": np.arange(6, dtype=">i2").reshape(2, 3).T,
    "number": np.array(2.5),
    "nothing": np.zeros((0, 3), "u1"),
    "größe/温度": np.array([(1, b"ab")], [(("Title", "a"), "i4"), ("b", "S2")]),
    "../outside": np.array(["text"]),
}

library.ferry_npz_name.restype = ctypes.c_char_p


class Member(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("array", ctypes.c_void_p))


def native(array: Host) -> Host:
    return array.astype(array.dtype.newbyteorder("="))


def names(path: Path) -> list[str]:
    archive = Object("npz_open", bytes(path))
    count = library.ferry_npz_count(archive)
    return [library.ferry_npz_name(archive, index).decode() for index in range(count)]


def load(path: Path, name: str) -> Array:
    return Array("npz_load", bytes(path), name.encode())


def save(path: Path, hosts: dict[str, Host], flags: int = 0) -> None:
    arrays = {name: Array.wrap(host) for name, host in hosts.items()}
    members = [Member(name.encode(), array._as_parameter_) for name, array in arrays.items()]
    call("npz_save", bytes(path), len(members), (Member * len(members))(*members), flags)


def npy(array: Host) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def zipped(path: Path, method: int, *members: tuple[str, bytes]) -> Path:
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return path


class Pipe(io.BytesIO):
    """It cannot seek, so each member's sizes follow its data."""

    def seek(self, *_: int) -> int:
        raise OSError


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("form", ["plain", "zip64", "piped"])
def test_what_numpy_writes_is_loaded(write, form, tmp_path, monkeypatch) -> None:
    if form == "zip64":
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    file, path = Pipe() if form == "piped" else io.BytesIO(), tmp_path / "a.npz"
    write(file, **ARRAYS)
    assert (b"PK\6\6" in file.getvalue()) == (form == "zip64")
    path.write_bytes(file.getvalue())
    assert names(path) == list(ARRAYS)
    for name, array in ARRAYS.items():
        assert same_values(load(path, name).values(native(array).dtype), native(array))


@pytest.mark.parametrize("flags", [0, COMPRESSED])
def test_numpy_loads_what_is_saved(flags: int, tmp_path: Path) -> None:
    path, arrays = tmp_path / "a.npz", {name: native(array) for name, array in ARRAYS.items()}
    save(path, arrays, flags)
    assert list(tmp_path.iterdir()) == [path]
    with np.load(path) as found:
        assert found.files == list(arrays)
        for name, array in arrays.items():
            assert found[name].dtype == array.dtype
            assert same_values(found[name], array)
        for member in found.zip.infolist():
            assert member.compress_type == (zipfile.ZIP_DEFLATED if flags else zipfile.ZIP_STORED)
            assert member.date_time == (1980, 1, 1, 0, 0, 0)
    save(path, {}, flags)
    with np.load(path) as found:
        assert found.files == []


def test_more_members_than_plain_zip_can_count(tmp_path: Path) -> None:
    count, host = 66_000, np.array(7, "u1")
    array = Array.wrap(host)
    members = (Member * count)(*[Member(b"m%d" % n, array._as_parameter_) for n in range(count)])
    call("npz_save", bytes(tmp_path / "a.npz"), count, members, 0)
    with np.load(tmp_path / "a.npz") as found:
        assert len(found.files) == count
        assert found["m65999"] == 7
    assert load(tmp_path / "a.npz", "m65999").values(host.dtype) == 7


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_archive_that_was_added_to_by_hand(tmp_path: Path) -> None:
    members = [("a.npy", npy(np.array(1))), ("notes.txt", b"Run 5, with the new grid")]
    members += [("bare", npy(np.array(3))), ("a.npy", npy(np.array(2)) + b"\n")]
    path = zipped(tmp_path / "a.npz", zipfile.ZIP_DEFLATED, *members)
    with np.load(path) as found:
        assert names(path) == found.files
        for name in ("a", "a.npy", "bare"):
            assert load(path, name).values(found[name].dtype) == found[name]
    with pytest.raises(FerryError, match=r"ValueError.*'notes.txt'.*not a \.npy file"):
        load(path, "notes.txt")


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_false_sizes_are_refused(method: int, tmp_path: Path) -> None:
    data = npy(np.zeros(8, "u1"))
    huge = data.replace(b"(8,), }" + b" " * 9, b"(4000000000,), }")
    path = zipped(tmp_path / "a.npz", method, ("a.npy", huge))
    with pytest.raises(FerryError, match=r"ValueError.*has 8 of 4000000000 bytes"):
        load(path, "a")

    archive = bytearray(path.read_bytes())
    struct.pack_into("<I", archive, archive.rindex(b"PK\1\2") + 24, 4_000_000_128)
    path.write_bytes(archive)
    with pytest.raises(FerryError, match=r"ValueError.*cut off"):
        load(path, "a")

    with pytest.raises(FerryError, match=r"ValueError.*over 1 MiB follows"):
        load(zipped(path, method, ("a.npy", data + bytes(2 << 20))), "a")


def test_objects_and_encrypted_members_are_refused_by_name(tmp_path: Path) -> None:
    path = tmp_path / "a.npz"
    np.savez(path, a=np.array([{}, None]))
    with pytest.raises(FerryError, match=r"ValueError.*object arrays"):
        load(path, "a")
    archive = bytearray(path.read_bytes())
    archive[archive.rindex(b"PK\1\2") + 8] |= 1
    path.write_bytes(archive)
    with pytest.raises(FerryError, match=r"ValueError.*encrypted"):
        load(path, "a")
