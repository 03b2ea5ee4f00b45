"""System calls that Python does not wrap."""

from __future__ import annotations

import ctypes
import os

# Those added since Linux 5.1 have one number on every processor, and C libraries lag behind.
_NUMBERS = {
    "mount_setattr": 442,
    "landlock_create_ruleset": 444,
    "landlock_add_rule": 445,
    "landlock_restrict_self": 446,
}

_libc = ctypes.CDLL(None, use_errno=True)


def call(name: str, *arguments: int | bytes | None) -> int:
    """Gives the result, or raises OSError."""
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    if name in _NUMBERS:
        result: int = _libc.syscall(ctypes.c_long(_NUMBERS[name]), *words)
    else:
        result = getattr(_libc, name)(*words)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")
    return result
