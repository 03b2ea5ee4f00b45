"""The peers' part of bench/files.c. A GPU peer loads through a mapping, its quickest way."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Step = Callable[[Any], Any]


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return (time.perf_counter() - start) * 1e6, result


def check(found: Any, path: str) -> None:
    """Compares the last elements of an array with those of a file."""
    if not np.array_equal(found, np.load(path, mmap_mode="r")[-len(found) :]):
        raise ValueError("the result is wrong")


def load(path: str, upload: Step, download: Step, drain: Callable[[], None]) -> list[float]:
    """The second of two loads, which finds its memory in the peer's pool."""

    def call() -> Any:
        array = upload(np.load(path, mmap_mode="r"))
        drain()
        return array

    call()
    microseconds, array = timed(call)
    check(download(array[-1000:]), path)
    return [microseconds]


def load_on_host(path: str) -> list[float]:
    return [timed(lambda: np.load(path))[0] for _ in range(3)]


def save(path: str, to: str, upload: Step, download: Step) -> list[float]:
    array = upload(np.load(path, mmap_mode="r"))
    try:
        microseconds, _ = timed(lambda: np.save(to, download(array)))
        check(np.load(to, mmap_mode="r")[-1000:], path)
    finally:
        Path(to).unlink(missing_ok=True)
    return [microseconds]
