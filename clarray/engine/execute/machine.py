"""What the interpreter keeps on a device: its kernels, its table of routines and its working memory."""

import warnings
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from clarray.codegen.fused import interpreter
from clarray.engine.execute.routine import Routine
from clarray.runtime.device import Device
from clarray.runtime.programs import Kernel
from clarray.spec.errors import CompileError, DeviceError

_MOST_WORDS = 1 << 18
_LARGEST_GROUP = 256


class Machine:
    def __init__(self, device: Device) -> None:
        self._device, self._stream = device, device._stream
        self._kernels: dict[str, Kernel | None] = {}
        self._missing: set[str] = set()
        self._starts: dict[Routine, int] = {}
        self._table, self._sent = array("q"), 0
        #: The table's buffer and the working memory, and their sizes.
        self._buffers: list[Any] = [None, None]
        self._sizes = [0, 0]

    def kernel(self, family: str, builds: bool = False) -> Kernel | None:
        """None if the driver refuses it, or if it is not cached and the caller `builds` nothing."""
        if family not in self._kernels:
            served = (k for own, k in self._kernels.items() if k and interpreter.joined(own, family) == own)
            if kernel := next(served, None):
                self._kernels[family] = kernel
            elif builds or (family not in self._missing and self._is_stored(family)):
                self._kernels[family] = self._built(family)
            else:
                self._missing.add(family)
        return self._kernels.get(family)

    def _is_stored(self, family: str) -> bool:
        return self._stream.programs.is_stored(interpreter.source(family, self._device.features))

    def _built(self, family: str) -> Kernel | None:
        try:
            return self._stream.programs.kernel(interpreter.source(family, self._device.features))
        except (CompileError, DeviceError) as error:
            self._stream.check()
            warnings.warn(f"small operations are compiled, because {error}", RuntimeWarning, stacklevel=2)
            return None

    def with_room(self) -> dict[Routine, int]:
        """Where each routine starts in the table, which holds until this is called again."""
        if len(self._table) > _MOST_WORDS:
            self._starts, self._table, self._sent = {}, array("q"), 0
        return self._starts

    def add(self, routine: Routine) -> int:
        start = len(self._table)
        self._table += routine.words
        self._starts[routine] = start
        return start

    def arguments(
        self, words: np.ndarray, first: int, length: int, scratch: int, end: int, buffers: Sequence[Any]
    ) -> list[Any]:
        """Send what a stream of `length` words needs, whose steps begin at `first`.

        Its working memory has `scratch` and ends at `end`.
        """
        if self._sent < len(self._table):
            if self._sizes[0] < 8 * len(self._table):
                self._sent = 0
                self._grow(0, 8 * len(self._table))
            new = np.array(self._table[self._sent :]).view(np.uint8)
            self._device._transfers.send(self._buffers[0], new, 8 * self._sent)
            self._sent = len(self._table)
        if self._sizes[1] < end:
            self._grow(1, end)
        table, work = self._buffers
        if length > interpreter.SHORT:
            self._device._transfers.send(work, words[:length].view(np.uint8), 0)
        given = length if length <= interpreter.SHORT else 0
        unused = [None] * (interpreter.BUFFERS - len(buffers))
        short = words[: interpreter.SHORT].tobytes()
        return [work, table, short, given, first, length, scratch, *buffers, *unused]

    def group(self, kernel: Kernel, items: int) -> tuple[int]:
        """The size of the one work-group."""
        if self._device.features.is_cpu:
            return (1,)
        most = min(_LARGEST_GROUP, kernel.max_local_size, self._device.features.max_work_item_sizes[0])
        return (min(most, 1 << (items - 1).bit_length()),)

    def _grow(self, number: int, nbytes: int) -> None:
        size = 1 << (nbytes - 1).bit_length()
        self._buffers[number] = self._stream.pool._outside(size)
        self._sizes[number] = size
