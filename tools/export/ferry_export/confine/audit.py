"""Refuses the changes to files that Python itself can see, outside one folder."""

from __future__ import annotations

import errno
import os
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# For each audit event, the positions of its paths, each with that of its folder's descriptor.
# The first sort changes a folder's entry, and the second the file that a link leads to.
_Positions = dict[str, list[tuple[int, int | None]]]
_ENTRIES: _Positions = {
    "os.mkdir": [(0, 2)],
    "os.remove": [(0, 1)],
    "os.rename": [(0, 2), (1, 3)],
    "os.rmdir": [(0, 1)],
    "os.symlink": [(1, 2)],
}
_FILES: _Positions = {
    "open": [(0, None)],
    "os.chmod": [(0, 2)],
    "os.chown": [(0, 3)],
    "os.link": [(0, 2), (1, 3)],
    "os.removexattr": [(0, None)],
    "os.setxattr": [(0, None)],
    "os.truncate": [(0, None)],
    "os.utime": [(0, 3)],
}
_PROGRAMS = {"os.exec", "os.posix_spawn", "os.spawn", "os.system", "subprocess.Popen"}
# These start a program only to find a library, or to describe the machine.
_TRUSTED = ("ctypes.util", "cuda.pathfinder", "platform")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


def _changed(event: str, details: tuple[Any, ...]) -> Iterator[Path]:
    for position, folder in _ENTRIES.get(event) or _FILES[event]:
        given = details[position]
        name = f"/proc/self/fd/{given}" if isinstance(given, int) else os.fsdecode(given)
        if folder is not None and details[folder] >= 0:
            name = os.path.join(f"/proc/self/fd/{details[folder]}", name)
        path = Path(name)
        yield path.parent.resolve() / path.name if event in _ENTRIES else path.resolve()


def _is_trusted() -> bool:
    names = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return any(f"{name}.".startswith(f"{each}.") for name in names for each in _TRUSTED)


def _refuse(what: object) -> None:
    raise PermissionError(errno.EACCES, "A dry run may not touch", str(what))


def watch(folder: Path, alone: bool) -> None:
    """With no kernel to stop them, `alone` also refuses other programs and SQLite's files."""

    def check(event: str, details: tuple[Any, ...]) -> None:
        if event == "open":
            opened, _, flags = details
            if isinstance(opened, int) or not flags & _WRITING:
                return
            if os.fsdecode(opened) in ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty"):
                return
        if event in _ENTRIES or event in _FILES:
            for path in _changed(event, details):
                if not path.is_relative_to(folder):
                    _refuse(path)
        elif alone and event in _PROGRAMS and not _is_trusted():
            _refuse(details[0])
        elif alone and event == "sqlite3.connect":
            name = os.fsdecode(details[0])
            path = Path(name.removeprefix("file:").partition("?")[0]).resolve()
            if "mode=ro" not in name and not path.is_relative_to(folder):
                _refuse(path)

    sys.addaudithook(check)
