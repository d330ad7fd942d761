"""Counts what the devices do."""

from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import TracebackType
from typing import NamedTuple

from clarray.runtime import deferred

#: The profiles that are counting. They see all threads and devices.
active: list["Profile"] = []
#: Each gives a context, within which a program is built from source.
compile_watchers: list[Callable[[], AbstractContextManager[None]]] = []


class KernelRun(NamedTuple):
    """One launch: its kernel, its sizes, and its time on the device."""

    name: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    seconds: float


class Profile:
    """What ran inside a `with ca.profile()` block. Print it for a table of the kernels.

    Work that was pending before the block is started outside it, and work still pending at its end
    inside it. Each launch is waited for and timed, so the block itself runs slower than usual.
    """

    def __init__(self) -> None:
        #: Each launch, with its sizes and its time on the device.
        self.kernels: list[KernelRun] = []
        #: Programs built from source. One that comes from the disk cache does not count.
        self.compiles = 0
        #: Launches that the tuner made on copies; `launches` leaves them out.
        self.tuning_launches = 0
        self.bytes_to_host = 0
        self.bytes_to_device = 0
        #: The most memory that arrays held on one device when a kernel was launched.
        self.peak_bytes = 0
        self._fallbacks: Counter[str] = Counter()

    @property
    def launches(self) -> int:
        """The number of kernels that ran."""
        return len(self.kernels)

    def __enter__(self) -> "Profile":
        deferred.start_all()
        active.append(self)
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, trace: TracebackType | None) -> None:
        try:
            if kind is None:
                deferred.start_all()
        finally:
            active.remove(self)

    def __str__(self) -> str:
        times: dict[str, list[float]] = {}
        for run in self.kernels:
            times.setdefault(run.name, []).append(run.seconds)
        moved = f"{self.bytes_to_device:,} bytes to the device, {self.bytes_to_host:,} to the host"
        lines = [
            f"{self.launches} launches, {self.compiles} compiles, {moved}, peak {self.peak_bytes:,} in use"
        ]
        if times:
            width = max(len("kernel"), *map(len, times))
            lines.append(f"{'kernel':<{width}}  launches   total ms")
            for name, seconds in sorted(times.items(), key=lambda item: -sum(item[1])):
                lines.append(f"{name:<{width}}  {len(seconds):8}  {sum(seconds) * 1e3:9.3f}")
        return "\n".join(lines)


def profile() -> Profile:
    """Count launches, compiles and transfers: `with ca.profile() as p: ...`."""
    return Profile()


def note_launch(run: KernelRun, used_bytes: int) -> None:
    for counting in active:
        counting.kernels.append(run)
        counting.peak_bytes = max(counting.peak_bytes, used_bytes)


def note_fallback(name: str) -> None:
    for counting in active:
        counting._fallbacks[name] += 1


def note_compile() -> None:
    for counting in active:
        counting.compiles += 1


def note_tuning_launch() -> None:
    for counting in active:
        counting.tuning_launches += 1


def note_transfer(to_device: int = 0, to_host: int = 0) -> None:
    for counting in active:
        counting.bytes_to_device += to_device
        counting.bytes_to_host += to_host
