"""A copy of the working folder, for a script that must read back what it writes.

What is too large to copy is a link to the original, which the script can read but not change.
"""

from __future__ import annotations

import os
import shutil
import stat
import tempfile
from collections import deque
from contextlib import suppress
from pathlib import Path

MOST_ENTRIES = 5000
MOST_BYTES = 64 << 20


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError:
        return []


def _copy(start: Path, mirror: Path, scratch: Path) -> None:
    """Nearer files first, as they are the likelier to be written."""
    device = start.stat().st_dev
    entries, size = 0, 0
    pending = deque(_entries(start))
    while pending:
        real = pending.popleft()
        copy = mirror / real.relative_to(start)
        entries += 1
        with suppress(OSError):  # what cannot be read stays a link
            facts = real.lstat()
            wanted = entries <= MOST_ENTRIES and facts.st_dev == device and real != scratch
            if wanted and stat.S_ISREG(facts.st_mode) and size + facts.st_size <= MOST_BYTES:
                size += facts.st_size
                shutil.copy2(real, copy)
            elif wanted and stat.S_ISDIR(facts.st_mode) and not real.name.startswith("."):
                inside = _entries(real)
                if entries + len(pending) + len(inside) <= MOST_ENTRIES:
                    copy.mkdir()
                    pending += inside
        if not copy.exists():
            copy.symlink_to(real)


def enter(scratch: Path) -> None:
    """Moves the working folder and temporary files into `scratch`."""
    start = Path.cwd()
    top = scratch / "root"
    mirror = top / start.relative_to("/")
    mirror.mkdir(parents=True)
    # Paths such as ../data lead to the originals.
    for parent in start.parents:
        for real in _entries(parent):
            if not start.is_relative_to(real):
                (top / real.relative_to("/")).symlink_to(real)
    _copy(start, mirror, scratch)
    os.chdir(mirror)

    temporary = scratch / "tmp"
    temporary.mkdir()
    tempfile.tempdir = str(temporary)
    os.environ.update(PWD=str(mirror), TMPDIR=str(temporary), NUMBA_CACHE_DIR=str(temporary))
