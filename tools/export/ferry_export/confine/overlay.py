"""A private view of all files, in which writes succeed and are kept only in memory.

Every mount is made read-only first, so a place that cannot have an overlay is still safe.
"""

from __future__ import annotations

import os
import re
import struct
import tempfile
from contextlib import suppress
from pathlib import Path

from .libc import call

_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_MS_BIND, _MS_REC, _MS_UNBINDABLE, _MS_PRIVATE = 0x1000, 0x4000, 0x20000, 0x40000
_AT_FDCWD, _AT_RECURSIVE, _MOUNT_ATTR_RDONLY = -100, 0x8000, 1

_ROOT = Path("/")
_SYSTEM = (Path("/proc"), Path("/sys"), Path("/dev"))  # which hold no files of the user's
_SHARED_MEMORY = Path("/dev/shm")  # which may


def _mount(source: str | Path, target: Path, kind: str, flags: int, options: str = "") -> None:
    call("mount", os.fsencode(source), os.fsencode(target), kind.encode(), flags, options.encode())


def _unshare() -> bool:
    """Gets mounts of this process's own. Gives whether that took a user namespace."""
    with suppress(OSError):
        call("unshare", _CLONE_NEWNS)
        return False
    user, group = os.geteuid(), os.getegid()
    call("unshare", _CLONE_NEWUSER | _CLONE_NEWNS)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    return True


def _list_mounts() -> dict[Path, bool]:
    """Each mount point, and whether the user may have files to change there."""
    mounts = {}
    for line in Path("/proc/self/mountinfo").read_bytes().splitlines():
        fields = line.split(b" ")
        name = re.sub(rb"\\([0-7]{3})", lambda match: bytes([int(match[1], 8)]), fields[4])
        path = Path(os.fsdecode(name))
        system = any(map(path.is_relative_to, _SYSTEM)) and not path.is_relative_to(_SHARED_MEMORY)
        automatic = fields[fields.index(b"-") + 1] == b"autofs"
        mounts[path] = fields[5].startswith(b"rw") and not system and not automatic
    return mounts


class _View:
    """The new tree, built under `root` while the real one is still in sight."""

    def __init__(self, scratch: Path, mounts: dict[Path, bool], unprivileged: bool) -> None:
        self.scratch = scratch
        self.mounts = mounts
        # Only a privileged overlay can rename a folder that was there before.
        self.options = ["userxattr"] if unprivileged else ["redirect_dir=on", "userxattr"]
        # The new tree lies on an unbindable mount, so that no bind copies it into itself.
        stage = scratch / "stage"
        stage.mkdir()
        _mount("tmpfs", stage, "tmpfs", 0)
        _mount("", stage, "", _MS_UNBINDABLE)
        self.root = stage / "root"
        self.root.mkdir()
        self.bind(_ROOT)

    def place(self, path: Path) -> Path:
        return self.root / path.relative_to(_ROOT)

    def bind(self, path: Path) -> None:
        _mount(path, self.place(path), "", _MS_BIND | _MS_REC)

    def overlay(self, path: Path) -> bool:
        layer = Path(tempfile.mkdtemp(dir=self.scratch))
        (layer / "work").mkdir()
        (layer / "upper").mkdir()
        with suppress(OSError):
            (layer / "upper").chmod(path.stat().st_mode)
        # By descriptor, because a comma or a colon in a path would end the option.
        try:
            lower, above = (os.open(each, os.O_PATH | os.O_DIRECTORY) for each in (path, layer))
        except OSError:
            return False
        fd = "/proc/self/fd"
        layers = f"lowerdir={fd}/{lower},upperdir={fd}/{above}/upper,workdir={fd}/{above}/work"
        try:
            for option in self.options:
                with suppress(OSError):
                    _mount("overlay", self.place(path), "overlay", 0, f"{layers},{option}")
                    return True
            return False
        finally:
            os.close(lower)
            os.close(above)

    def cover(self, path: Path) -> None:
        """Puts overlays on as much as possible of a folder that is read-only so far."""
        below = {each for each in self.mounts if each != path and each.is_relative_to(path)}
        parts = sorted(each for each in below if below.isdisjoint(each.parents))
        wanted = self.mounts.get(path, True)
        if wanted and self.overlay(path):
            for hidden in parts:
                with suppress(OSError):
                    self.bind(hidden)
        elif wanted and parts:
            # A user namespace may not put an overlay on a folder that has mounts in it.
            with suppress(OSError), os.scandir(path) as entries:
                parts = [Path(each) for each in entries if each.is_dir(follow_symlinks=False)]
        for part in parts:
            if part != self.scratch:
                self.cover(part)

    def can_write(self, folder: Path) -> bool:
        try:
            with tempfile.NamedTemporaryFile(dir=self.place(folder)):
                return True
        except OSError:
            return False


def enter(scratch: Path, folders: list[Path]) -> None:
    """Raises OSError if it cannot, or if one of `folders` would no longer take writes."""
    start = Path.cwd()
    usual = [Path(os.path.expanduser("~")).resolve(), scratch.parent, Path("/var/tmp")]
    writable = sorted({each for each in [*folders, *usual] if os.access(each, os.W_OK)})

    unprivileged = _unshare()
    _mount("", _ROOT, "", _MS_PRIVATE | _MS_REC)
    mounts = _list_mounts()
    read_only = struct.pack("4Q", _MOUNT_ATTR_RDONLY, 0, 0, 0)
    call("mount_setattr", _AT_FDCWD, b"/", _AT_RECURSIVE, read_only, len(read_only))
    _mount("tmpfs", scratch, "tmpfs", 0)

    view = _View(scratch, mounts, unprivileged)
    view.cover(_ROOT)
    for folder in writable:
        # In a user namespace, an overlay cannot write under a folder that someone else owns.
        if not view.can_write(folder):
            view.cover(folder)
        if folder in folders and not view.can_write(folder):
            raise OSError(f"{folder} cannot have an overlay")
    os.chroot(view.root)
    os.chdir(start)
