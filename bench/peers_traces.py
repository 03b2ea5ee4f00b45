"""The peers' part of bench/traces.c: the most MiB that a peer's pool holds during a trace."""

from collections.abc import Callable
from typing import Any

MIB = 1 << 20
CYCLES = 2_000_000  # about a millisecond
SPIN = """extern "C" __global__ void spin(char *out, long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;)
        continue;
    *out = 1;
}"""


def follow(request: dict[str, Any], step: Callable[[int], Any], held: Callable[[], int]) -> float:
    before = peak = held()
    slots: dict[int, Any] = {}
    for slot, size in request["steps"]:
        slots.pop(slot, None)
        slots[slot] = step(size)
        peak = max(peak, held())
    return (peak - before) / MIB


def in_cupy(cupy: Any, request: dict[str, Any]) -> float:
    pool, spin = cupy.cuda.MemoryPool(), cupy.RawKernel(SPIN, "spin")

    def step(size: int) -> Any:
        block = pool.malloc(size)
        if request["busy"]:
            spin((1,), (1,), (cupy.uint64(block.ptr), cupy.int64(CYCLES)))
        return block

    held = follow(request, step, pool.total_bytes)
    pool.free_all_blocks()
    return held


def in_torch(torch: Any, request: dict[str, Any]) -> float:
    def step(size: int) -> Any:
        block = torch.empty(size, dtype=torch.uint8, device="cuda")
        if request["busy"]:
            torch.cuda._sleep(CYCLES)
            block[0] = 1
        return block

    torch.cuda.empty_cache()
    before = torch.cuda.memory_reserved()
    torch.cuda.reset_peak_memory_stats()
    follow(request, step, lambda: 0)
    held: float = (torch.cuda.max_memory_reserved() - before) / MIB
    torch.cuda.empty_cache()
    return held


def run(module: Any, request: dict[str, Any]) -> list[float] | None:
    """Numba has no pool."""
    way = {"cupy": in_cupy, "torch": in_torch}.get(module.__name__)
    return [way(module, request)] if way else None
