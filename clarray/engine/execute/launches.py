"""A built kernel with its sizes, and the filling in of what differs from run to run."""

from typing import Any, NamedTuple

from clarray.codegen.job import BufferSlot, Launch, OffsetSlot, ScalarSlot
from clarray.runtime.programs import Kernel

_BUFFER, _OFFSET, _SCALAR, _REAL, _IMAGINARY = range(5)


class BoundLaunch(NamedTuple):
    kernel: Kernel
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    #: The sizes among the arguments. In an offset's place stands what is added to it.
    arguments: tuple[Any, ...]
    #: For each other argument: its place, its kind, its number among that kind, and an offset's itemsize.
    gaps: tuple[tuple[int, int, int, int], ...]
    #: The global offset, if this is a slice of a long launch.
    start: tuple[int, ...] | None


def bound_launch(launch: Launch, kernel: Kernel, start: tuple[int, ...] | None) -> BoundLaunch:
    arguments: list[Any] = [None] * len(launch.arguments)
    gaps = []
    for at, slot in enumerate(launch.arguments):
        if isinstance(slot, BufferSlot):
            gaps.append((at, _BUFFER, slot.number, 1))
        elif isinstance(slot, ScalarSlot):
            gaps.append((at, _SCALAR if slot.part is None else _REAL + slot.part, slot.number, 1))
        elif isinstance(slot, OffsetSlot):
            gaps.append((at, _OFFSET, slot.number, slot.itemsize))
            arguments[at] = slot.start
        else:
            arguments[at] = slot
    return BoundLaunch(kernel, launch.global_size, launch.local_size, (*arguments,), (*gaps,), start)


def filled(
    given: tuple[Any, ...], gaps: Any, buffers: list[Any], scalars: list[Any], offsets: list[int]
) -> list[Any]:
    """All of a launch's arguments."""
    arguments = list(given)
    for at, kind, number, itemsize in gaps:
        if kind == _BUFFER:
            arguments[at] = buffers[number]
        elif kind == _OFFSET:
            arguments[at] += offsets[number] // itemsize
        elif kind == _SCALAR:
            arguments[at] = scalars[number]
        else:
            arguments[at] = scalars[number].real if kind == _REAL else scalars[number].imag
    return arguments
