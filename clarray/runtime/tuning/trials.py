"""Runs a tuner's candidates on copies of every buffer that they write."""

import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from string import Template
from typing import Any, NamedTuple

import numpy as np

from clarray.runtime.device import Device
from clarray.runtime.drivers.discovery import cl
from clarray.runtime.programs import Kernel
from clarray.runtime.stream import Sizes
from clarray.spec import dtypes, kernel_files
from clarray.spec.dtypes import INT64, UINT8, UINT32, DType
from clarray.spec.errors import CompileError, DeviceError, OutOfMemoryError
from clarray.spec.kernel_source import KernelSource, Parameter
from clarray.spec.tuning import Parameters

# How far a float result may stray, as a share of the largest result, when the order of a sum changes.
_TOLERANCES = {"bfloat16": 3e-2, "float16": 4e-3, "float32": 1e-4, "float64": 1e-10}
_LAUNCH_SECONDS = 4e-6  # the gap that another launch adds, which its event does not show


class Command(NamedTuple):
    kernel: Kernel
    global_size: Sizes
    local_size: Sizes
    arguments: Sequence[Any]


class Written(NamedTuple):
    """A buffer that the kernels write."""

    dtype: DType
    nbytes: int
    #: Whether they write all of it and read none of it.
    is_fresh: bool


class Trials:
    """A `search.Bench`. `commands` gives a candidate's launches for a list of buffers."""

    def __init__(
        self,
        device: Device,
        buffers: Sequence[cl.Buffer],
        written: Mapping[int, Written],
        is_exact: bool,
        commands: Callable[[Parameters, Sequence[cl.Buffer]], Sequence[Command]],
    ) -> None:
        self._device, self._stream = device, device._stream
        self._originals, self._written = buffers, written
        self._is_exact, self._commands = is_exact, commands
        allocate = self._stream.pool._allocate
        self._copies = {number: allocate(output.nbytes) for number, output in written.items()}
        self._expected = {number: allocate(output.nbytes) for number, output in written.items()}
        self._has_expected = False
        # One buffer can have several numbers, as when a result replaces its input.
        stand_ins = {id(buffers[number]): copy.buffer for number, copy in self._copies.items()}
        self._buffers = [stand_ins.get(id(buffer), buffer) for buffer in buffers]
        self._admitted: set[Hashable] = set()

    def admit(self, parameters: Parameters) -> Hashable | None:
        try:
            commands = self._commands(parameters, self._buffers)
            identity = tuple(
                (*command[:3], *(a for a in command.arguments if isinstance(a, int))) for command in commands
            )
            if identity not in self._admitted:
                self._restore()
                self._run(commands)
                if not self._agrees():
                    return None
        except (CompileError, DeviceError, OutOfMemoryError):
            self._stream.check()
            return None
        self._admitted.add(identity)
        return identity

    def time(self, parameters: Parameters) -> float:
        if not all(output.is_fresh for output in self._written.values()):
            self._restore()  # applied again and again, a kernel would drift to other values
        return self._run(self._commands(parameters, self._buffers))

    def _run(self, commands: Sequence[Command]) -> float:
        gaps = _LAUNCH_SECONDS * (len(commands) - 1)
        return gaps + sum(self._stream.time(*command) for command in commands)

    def _restore(self) -> None:
        for number, (_, nbytes, is_fresh) in self._written.items():
            if is_fresh:
                self._sweep(_scramble(), [self._buffers[number]], nbytes)
            else:
                self._stream.copy(self._buffers[number], self._originals[number], nbytes)

    def _agrees(self) -> bool:
        """Whether the outputs match the first candidate's."""
        if self._has_expected:
            return all(self._matches(number) for number in self._written)
        for number, output in self._written.items():
            self._stream.copy(self._expected[number].buffer, self._buffers[number], output.nbytes)
        self._has_expected = True
        return True

    def _matches(self, number: int) -> bool:
        dtype, nbytes, _ = self._written[number]
        dtype = dtypes.real_part(dtype)
        if (
            self._is_exact
            or dtypes.kind_of(dtype) != "f"
            or self._device.features._in_kernels(dtype) != dtype
        ):
            dtype = UINT8 if nbytes % 4 else UINT32
        report = np.empty((self._work_items, 2), dtypes.traits(dtype).held)
        block = self._stream.pool._allocate(report.nbytes)
        buffers = [self._expected[number].buffer, self._buffers[number], block.buffer]
        self._sweep(_compare(dtype, report.dtype), buffers, nbytes // dtype.itemsize)
        with self._stream.doing("copy to the host"):
            cl.enqueue_copy(self._stream.queue, report, block.buffer)
        gap, magnitude = report.max(axis=0)
        return bool(gap <= _TOLERANCES.get(dtype.name, 0) * magnitude)

    @property
    def _work_items(self) -> int:
        features = self._device.features
        return features.compute_units * (4 if features.is_cpu else 512)

    def _sweep(self, source: KernelSource, buffers: list[cl.Buffer], count: int) -> None:
        """Visit `count` elements: in runs on a CPU, interleaved on a GPU."""
        kernel, items = self._stream.programs.kernel(source), self._work_items
        run = -(-count // items)
        walk, local = ((run, 1, run), 1) if self._device.features.is_cpu else ((1, items, count), 64)
        self._stream.time(
            kernel, (items,), (local if local <= kernel.max_local_size else 1,), [*buffers, count, *walk]
        )


def _source(name: str, text: str, buffers: int) -> KernelSource:
    types = [None] * buffers + [INT64] * 4
    return KernelSource(name, text, tuple(Parameter("", "scalar", "", dtype) for dtype in types))


@functools.cache
def _scramble() -> KernelSource:
    return _source("scramble", kernel_files.read("scramble.cl"), 1)


@functools.cache
def _compare(stored: DType, compared: DType) -> KernelSource:
    load = {"float16": "vload_half(i, {})", "bfloat16": "as_float((uint){}[i] << 16)"}.get(
        stored.name, "{}[i]"
    )
    text = Template(kernel_files.read("compare.cl")).substitute(
        T=dtypes.c_name(stored),
        V=dtypes.c_name(compared),
        X=load.format("expected"),
        Y=load.format("actual"),
        EXACT=int(compared.kind != "f"),
    )
    return _source("compare", text, 3)
