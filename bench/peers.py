"""Times the benchmark's workloads in Numba, CuPy, PyTorch and NumPy, for ferry-bench.

The argument is ferry's back end. The first line of output names the peers that are installed.
Then each line of input is a JSON object that describes some work, and is answered with a line
"NAME MEDIAN LOW HIGH" in microseconds for each peer and an empty line. Zeros mean that the peer
refused the work or got it wrong. Each peer uses its own direct call for the work.
"""

import importlib
import json
import math
import os
import signal
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import peers_casts
import peers_files
import peers_reductions
import peers_traces
import peers_ufuncs
from numpy.typing import NDArray

BUFFER_BYTES = 257 << 20
ITEM_TYPES = {1: "uint8", 2: "int16", 4: "int32", 8: "int64", 16: "complex128"}
LAUNCH_THREADS = 32
PATIENCE = 15  # seconds for one peer and one row
SIDE = 8192

Call = Callable[[], Any]
Bytes = NDArray[np.uint8]
Positions = NDArray[np.int64]
Samples = list[float]


@dataclass(frozen=True)
class Layout:
    """An array over a buffer, in bytes."""

    place: str
    offset: int
    item: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @staticmethod
    def parse(members: dict[str, Any]) -> "Layout":
        """An item that no peer has a type for becomes a last axis of bytes."""
        place, offset, item = members["place"], members["offset"], members["item"]
        shape, strides = tuple(members["shape"]), tuple(members["strides"])
        if item in ITEM_TYPES:
            return Layout(place, offset, item, shape, strides)
        return Layout(place, offset, 1, (*shape, item), (*strides, 1))

    @property
    def dtype(self) -> str:
        return ITEM_TYPES[self.item]

    def corner(self) -> "Layout":
        return replace(self, shape=tuple(min(extent, 2) for extent in self.shape))

    def over(self, buffer: Bytes) -> NDArray[Any]:
        return np.ndarray(self.shape, self.dtype, buffer, self.offset, self.strides)

    def sample(self) -> Positions:
        """Where the first bytes of some elements are: the same elements for the same shape."""
        random = np.random.default_rng(1)
        positions = np.full(1000, self.offset, np.int64)
        for extent, stride in zip(self.shape, self.strides, strict=True):
            positions += random.integers(extent, size=positions.size) * stride
        return positions


MATRIX = Layout("device", 0, 4, (SIDE, SIDE), (4 * SIDE, 4))
EVEN_COLUMNS = Layout("device", 0, 4, (SIDE, SIDE // 2), (4 * SIDE, 8))


class WrongResultError(Exception):
    pass


def expect(condition: Any) -> None:
    if not condition:
        raise WrongResultError


def measure(call: Call, drain: Call, queued: bool, seconds: float = 0.1) -> Samples:
    """Microseconds for one call. Calls that are `queued` are waited for once in each sample."""

    def sample(batch: int) -> float:
        start = time.perf_counter()
        for _ in range(batch):
            call()
        drain()
        return (time.perf_counter() - start) / batch

    first = sample(1)
    if first > 0.25 and not queued:  # only queued work compiles, so this was no warm-up
        return [first * 1e6]
    warm = sample(1)
    batch = math.ceil((2e-3 if queued else 3e-4) / warm)
    samples = [warm * 1e6] if batch == 1 else []
    end = time.perf_counter() + seconds - warm
    while not samples or time.perf_counter() < end:
        samples.append(sample(batch) * 1e6)
    return samples


class Peer:
    """The workloads, in terms of the few calls that each library spells in its own way."""

    name: str
    module: Any

    def __init__(self, source: Bytes) -> None:
        self.source = source
        self.buffers: dict[tuple[str, bool], Any] = {("pageable", True): source}

    def drain(self) -> None:
        raise NotImplementedError

    def upload(self, host: NDArray[Any]) -> Any:
        raise NotImplementedError

    def download(self, array: Any) -> Any:
        raise NotImplementedError

    def pinned(self) -> Any:
        raise NotImplementedError

    def allocator(self, size: int) -> Call:
        raise NotImplementedError

    def view(self, buffer: Any, layout: Layout) -> Any:
        raise NotImplementedError

    def copier(self, dst: Layout, src: Layout) -> Call:
        raise NotImplementedError

    def launcher(self, x: Any, y: Any, z: Any) -> Call:
        raise NotImplementedError

    def take(self, buffer: Any, positions: Positions) -> Any:
        return self.download(buffer[self.upload(positions)])

    def clear(self, buffer: Any) -> None:
        buffer[:] = 0

    def buffer(self, place: str, is_source: bool) -> Any:
        place = "pageable" if place == "fresh" else place
        if (place, is_source) not in self.buffers:
            if place == "device":
                made = self.upload(self.source)
            else:
                made = self.pinned() if place == "pinned" else np.empty_like(self.source)
                made[:] = self.source
            self.buffers[place, is_source] = made
        return self.buffers[place, is_source]

    def array(self, layout: Layout, is_source: bool) -> Any:
        buffer = self.buffer(layout.place, is_source)
        return layout.over(buffer) if isinstance(buffer, np.ndarray) else self.view(buffer, layout)

    def cleared_destination(self, place: str) -> Callable[[Positions], Any]:
        """Clears the buffer, and gives a function that reads bytes of it."""
        buffer = self.buffer(place, False)
        if isinstance(buffer, np.ndarray):
            buffer[:] = 0
            return lambda positions: buffer[positions]
        self.clear(buffer)
        return lambda positions: self.take(buffer, positions)

    def copy(self, request: dict[str, Any]) -> Samples:
        dst, src = Layout.parse(request["dst"]), Layout.parse(request["src"])
        read = self.cleared_destination(dst.place)
        to, origin = self.array(dst, False), self.array(src, True)
        call = (lambda: self.download(origin)) if dst.place == "fresh" else self.copier(dst, src)
        samples = measure(call, self.drain, dst.place == src.place, 0 if request["brief"] else 0.1)
        if dst.place == "fresh":
            to[...] = self.download(origin)
        expect((read(dst.sample()) == self.source[src.sample()]).all())
        return samples

    def fill(self, _: dict[str, Any]) -> Samples:
        read, columns = self.cleared_destination("device"), self.array(EVEN_COLUMNS, False)
        samples = measure(lambda: columns.__setitem__(slice(None), -1), self.drain, True)
        expect(read(EVEN_COLUMNS.sample()).all() and not read(EVEN_COLUMNS.sample() + 4).any())
        return samples

    def element(self, _: dict[str, Any]) -> Samples:
        matrix = self.array(MATRIX, True)
        expect(int(matrix[3, 5]) == MATRIX.over(self.source)[3, 5])
        return measure(lambda: int(matrix[3, 5]), self.drain, False)

    def make_view(self, _: dict[str, Any]) -> Samples:
        matrix = self.array(MATRIX, True)
        expect(tuple(matrix[1:100, 2:50].shape) == (99, 48))
        return measure(lambda: matrix[1:100, 2:50], self.drain, True)

    def allocate(self, _: dict[str, Any]) -> Samples:
        return measure(self.allocator(1 << 18), self.drain, True)

    def image(self, _: dict[str, Any]) -> Samples:
        image = self.source[: 256 * 256 * 3].reshape(256, 256, 3)
        expect(np.array_equal(self.download(self.upload(image)), image))
        return measure(lambda: self.download(self.upload(image)), self.drain, False)

    def launch(self, _: dict[str, Any]) -> Samples:
        counts = np.arange(LAUNCH_THREADS, dtype=np.float32)
        x, y, z = (self.upload(counts) for _ in range(3))
        samples = measure(self.launcher(x, y, z), self.drain, True)
        expect(np.array_equal(self.download(z), 2 * counts))
        return samples

    def cast(self, request: dict[str, Any]) -> Samples | None:
        buffers = self.buffer("device", False), self.buffer("device", True)
        return peers_casts.on_device(self.name, self.module, request, *buffers, self.drain)

    def load(self, request: dict[str, Any]) -> Samples:
        return peers_files.load(request["path"], self.upload, self.download, self.drain)

    def save(self, request: dict[str, Any]) -> Samples:
        return peers_files.save(request["path"], request["to"], self.upload, self.download)

    def run(self, request: dict[str, Any]) -> Samples | None:
        """None if the work is not for this peer."""
        works = {
            "copy": self.copy,
            "fill": self.fill,
            "element": self.element,
            "view": self.make_view,
            "allocate": self.allocate,
            "image": self.image,
            "launch": self.launch,
            "trace": lambda request: peers_traces.run(self.module, request),
            "cast": self.cast,
            "load": self.load,
            "save": self.save,
        }
        return works[request["work"]](request)


def import_numba_cuda() -> Any:
    vars(np).setdefault("row_stack", np.vstack)  # Numba wants it, and NumPy 2.5 has none
    return importlib.import_module("numba.cuda")


class Numba(Peer):
    name = "Numba"

    def __init__(self, source: Bytes) -> None:
        super().__init__(source)
        self.cuda = import_numba_cuda()
        self.module = importlib.import_module("numba_cuda")
        self.drain()

    def drain(self) -> None:
        self.cuda.synchronize()

    def upload(self, host: NDArray[Any]) -> Any:
        return self.cuda.to_device(host)

    def download(self, array: Any) -> Any:
        return array.copy_to_host()

    def pinned(self) -> Any:
        return self.cuda.pinned_array(BUFFER_BYTES, np.uint8)

    def allocator(self, size: int) -> Call:
        return lambda: self.cuda.device_array(size, np.float32)

    def take(self, buffer: Any, positions: Positions) -> Any:
        return buffer[: int(positions.max()) + 1].copy_to_host()[positions]

    def clear(self, buffer: Any) -> None:
        self.cuda.cudadrv.driver.device_memset(buffer, 0, BUFFER_BYTES)

    def view(self, buffer: Any, layout: Layout) -> Any:
        memory = buffer.gpu_data.view(layout.offset, BUFFER_BYTES)
        return type(buffer)(layout.shape, layout.strides, np.dtype(layout.dtype), gpu_data=memory)

    def copier(self, dst: Layout, src: Layout) -> Call:
        to, origin = self.array(dst, False), self.array(src, True)
        if src.place != "device":
            return lambda: to.copy_to_device(origin)
        if dst.place == "device" and src.strides == (src.item, src.item * src.shape[0]):
            transpose = importlib.import_module("numba.cuda.kernels.transpose").transpose
            stored = Layout("device", src.offset, src.item, src.shape[::-1], src.strides[::-1])
            return lambda: transpose(self.array(stored, True), to)
        # Numba takes minutes to refuse a large strided array, so it is asked about a corner first.
        self.cuda.cudadrv.devicearray.check_array_compatibility(
            self.array(src.corner(), True), self.array(dst.corner(), False)
        )
        if dst.place == "device":
            return lambda: to.copy_to_device(origin)
        return lambda: origin.copy_to_host(to)

    def launcher(self, x: Any, y: Any, z: Any) -> Call:
        kernel = importlib.import_module("kernels").add[1, LAUNCH_THREADS]
        return lambda: kernel(x, y, z)

    def run(self, request: dict[str, Any]) -> Samples | None:
        return None if request.get("brief") else super().run(request)


class CuPy(Peer):
    name = "CuPy"

    def __init__(self, source: Bytes) -> None:
        super().__init__(source)
        self.module = importlib.import_module("cupy")
        self.drain()

    def drain(self) -> None:
        self.module.cuda.runtime.deviceSynchronize()

    def upload(self, host: NDArray[Any]) -> Any:
        return self.module.asarray(host)

    def download(self, array: Any) -> Any:
        return array.get()

    def pinned(self) -> Any:
        memory = self.module.cuda.PinnedMemory(BUFFER_BYTES)
        return np.frombuffer(self.module.cuda.PinnedMemoryPointer(memory, 0), np.uint8)

    def allocator(self, size: int) -> Call:
        return lambda: self.module.empty(size, np.float32)

    def view(self, buffer: Any, layout: Layout) -> Any:
        pointer = buffer.data + layout.offset
        return self.module.ndarray(layout.shape, layout.dtype, pointer, layout.strides)

    def copier(self, dst: Layout, src: Layout) -> Call:
        to, origin = self.array(dst, False), self.array(src, True)
        if dst.place != "device":
            return lambda: origin.get(out=to)
        if src.place != "device":
            return lambda: to.set(origin)
        return lambda: self.module.copyto(to, origin)

    def launcher(self, x: Any, y: Any, z: Any) -> Call:
        source = """extern "C" __global__ void add(float *x, float *y, float *z)
                    { z[threadIdx.x] = x[threadIdx.x] + y[threadIdx.x]; }"""
        kernel = self.module.RawKernel(source, "add")
        return lambda: kernel((1,), (LAUNCH_THREADS,), (x, y, z))


class PyTorch(Peer):
    name = "PyTorch"

    def __init__(self, source: Bytes) -> None:
        super().__init__(source)
        self.module = importlib.import_module("torch")
        self.drain()

    def drain(self) -> None:
        self.module.cuda.synchronize()

    def upload(self, host: NDArray[Any]) -> Any:
        return self.module.from_numpy(host).cuda()

    def download(self, array: Any) -> Any:
        return array.cpu().numpy()

    def pinned(self) -> Any:
        return self.module.empty(BUFFER_BYTES, dtype=self.module.uint8, pin_memory=True).numpy()

    def allocator(self, size: int) -> Call:
        device = self.module.device("cuda")
        return lambda: self.module.empty(size, device=device)

    def view(self, buffer: Any, layout: Layout) -> Any:
        items = buffer.view(getattr(self.module, layout.dtype))
        strides = [stride // layout.item for stride in layout.strides]
        return items.as_strided(layout.shape, strides, layout.offset // layout.item)

    def copier(self, dst: Layout, src: Layout) -> Call:
        to, origin = map(self.module.as_tensor, (self.array(dst, False), self.array(src, True)))
        return lambda: to.copy_(origin)

    def launcher(self, x: Any, y: Any, z: Any) -> Call:
        return lambda: self.module.add(x, y, out=z)


class NumPy(Peer):
    name = "NumPy"
    module = np

    def drain(self) -> None:
        pass

    def upload(self, host: NDArray[Any]) -> Any:
        return host.copy()

    def copier(self, dst: Layout, src: Layout) -> Call:
        to, origin = self.array(dst, False), self.array(src, True)
        return lambda: np.copyto(to, origin)

    def run(self, request: dict[str, Any]) -> Samples | None:
        if request["work"] == "host":
            return peers_casts.on_host(request)
        if request["work"] == "load":
            return peers_files.load_on_host(request["path"])
        return self.copy(request) if request["work"] == "copy" else None


class Simulator(Peer):
    name = "simulator"

    def __init__(self, source: Bytes) -> None:
        super().__init__(source)
        os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
        self.cuda = import_numba_cuda()
        self.module = importlib.import_module("numba_cuda")

    def run(self, request: dict[str, Any]) -> Samples | None:
        """It would take minutes over 2^20 threads, so it runs fewer and the time is scaled."""
        if request["work"] != "saxpy":
            return None
        x = np.arange(1024, dtype=np.float32)
        y = np.zeros_like(x)
        kernel = importlib.import_module("kernels").saxpy[x.size // 256, 256]
        kernel(2, x, y)
        expect(np.array_equal(y, 2 * x))
        samples = measure(lambda: kernel(2, x, y), self.cuda.synchronize, True, 1)
        return [sample * (1 << 20) / x.size for sample in samples]


def installed_peers(backend: str) -> list[Peer]:
    words = np.random.default_rng(0).integers(1 << 64, size=BUFFER_BYTES // 8, dtype=np.uint64)
    peers: list[Peer] = []
    for kind in (Numba, CuPy, PyTorch) if backend == "cuda" else (NumPy, Simulator):
        try:
            peers.append(kind(words.view(np.uint8)))
        except Exception as error:  # each library fails to start with a class of its own
            print(f"without {kind.name}: {error}", file=sys.stderr)
    return peers


def give_up(*_: Any) -> None:
    raise TimeoutError


def race(peer: Peer, request: dict[str, Any]) -> Samples | None:
    if "function" in request:
        call = peers_ufuncs.call_for(peer, request)
        return measure(call, peer.drain, True) if call else None
    return (
        peers_reductions.race(peer, request) if request["work"] == "reduce" else peer.run(request)
    )


def answer(peer: Peer, request: dict[str, Any]) -> None:
    signal.alarm(PATIENCE)
    try:
        samples = race(peer, request)
    except TimeoutError:
        print(f"{peer.name}: left out after {PATIENCE} s", file=sys.stderr)
        samples = None
    except Exception as error:  # and refuses work with another
        print(f"{peer.name}: {type(error).__name__} {str(error)[:70]!r}", file=sys.stderr)
        samples = [0]
    signal.alarm(0)
    if samples:
        samples.sort()
        quarter = len(samples) // 4
        print(peer.name, statistics.median(samples), samples[quarter], samples[-1 - quarter])


def main() -> None:
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGALRM, give_up)
    peers = installed_peers(sys.argv[1])
    print(", ".join(f"{peer.name} {peer.module.__version__}" for peer in peers), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        for peer in [NumPy(np.empty(0, np.uint8))] if request["work"] == "host" else peers:
            answer(peer, request)
        print(flush=True)


if __name__ == "__main__":
    main()
