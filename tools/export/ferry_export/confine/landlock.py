"""Has the kernel refuse every write outside one folder."""

from __future__ import annotations

import os
import struct
from contextlib import suppress
from pathlib import Path

from .libc import call

_WRITE_FILE = 1 << 1
_MAKE_OR_REMOVE = 0b111111111 << 4
_REFER, _TRUNCATE = 1 << 13, 1 << 14  # since versions 2 and 3
_ASK_VERSION, _PATH_BENEATH, _PR_SET_NO_NEW_PRIVS = 1, 1, 38

_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/pts")


def _allow(ruleset: int, path: str | Path, rights: int) -> None:
    place = os.open(path, os.O_PATH)
    try:
        call("landlock_add_rule", ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, place), 0)
    finally:
        os.close(place)


def restrict(folder: Path) -> bool:
    """Gives False, and changes nothing, where there is no Landlock."""
    try:
        version = call("landlock_create_ruleset", None, 0, _ASK_VERSION)
    except OSError:
        return False
    rights = _WRITE_FILE | _MAKE_OR_REMOVE | _REFER * (version >= 2) | _TRUNCATE * (version >= 3)
    ruleset = call("landlock_create_ruleset", struct.pack("Q", rights), 8, 0)
    _allow(ruleset, folder, rights)
    for device in _DEVICES:
        with suppress(FileNotFoundError):
            _allow(ruleset, device, _WRITE_FILE)
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("landlock_restrict_self", ruleset, 0)
    os.close(ruleset)
    return True
