"""Keeps a dry run from changing the user's files.

Its launches do nothing, so whatever the script saves is made of results that were never computed.
The strongest means that this system allows is used: a private overlay of every file system; a copy
of the working folder, with Landlock forbidding writes outside it; or that copy, with only Python
watching.
"""

from __future__ import annotations

import errno
import os
from pathlib import Path

from ..model import note
from . import audit, landlock, overlay, shadow

# How a write fails that only the confinement stopped, or that its memory has no room for.
REFUSALS = {errno.EACCES, errno.ENOSPC, errno.EOVERFLOW, errno.EPERM, errno.EROFS, errno.EXDEV}


def _overlay_works(scratch: Path, folders: list[Path]) -> bool:
    """Tries it in a child, because a process cannot leave a namespace that proves useless."""
    child = os.fork()
    if child == 0:
        status = 1
        try:
            overlay.enter(scratch, folders)
            status = 0
        finally:
            os._exit(status)
    return os.waitpid(child, 0)[1] == 0


def confine(scratch: Path, script: Path) -> Path:
    """Confines this process, which must have one thread, and its children for good.

    `scratch` is an empty folder, which the caller's parent removes. Gives the path by which to
    reach the script from now on.
    """
    start = Path.cwd()
    folders = [start, script.resolve().parent]
    if _overlay_works(scratch, folders):
        overlay.enter(scratch, folders)
        return script

    shadow.enter(scratch)
    by_kernel = landlock.restrict(scratch)
    if not by_kernel:
        note(
            "this system allows neither an overlay mount nor Landlock, so only Python guards your "
            "files: a compiled library that the script calls could still change them"
        )
    audit.watch(scratch, alone=not by_kernel)
    return script.relative_to(start) if script.is_relative_to(start) else script
