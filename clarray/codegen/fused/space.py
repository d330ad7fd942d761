"""A job's index space: reordered and collapsed, and split into structure (source) and sizes (arguments)."""

import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from clarray.codegen.job import Body, BufferSlot, Job, Launch, OffsetSlot, Operand, ScalarSlot
from clarray.spec import layout
from clarray.spec.dtypes import DType, is_software
from clarray.spec.features import Features
from clarray.spec.kernel_source import KernelSource, Parameter

#: Extents and strides up to this are literals: points, colours and pairs.
TINY = 4
#: The farthest shift of a stencil, whose loads are shared.
REACH = 4
# Padding work-items compute indices past the end, which must not overflow either.
NARROW_LIMIT = 2**31 - 2**24
_SHORTEST_CPU_VECTOR = 8
_LONG_LINE = 128  # elements, of which a ragged end wastes few
_CACHE_LINE = 64  # bytes; streaming a part of one is slow


class TensorPattern(NamedTuple):
    dtype: DType
    #: A literal, or the name of an argument, which tensors with equal strides share.
    strides: tuple[int | str, ...]
    has_offset: bool
    #: The widest vector that is aligned wherever one of the pattern's width starts, without the shift.
    alignment: int
    is_flat: bool
    shift: tuple[int, ...]
    #: The first tensor with the same buffer, and the first that differs only in its shift.
    pointer: int
    origin: int
    is_streamed: bool


class Pattern(NamedTuple):
    """All that a kernel's text depends on, apart from what its family adds."""

    body: Body
    tensors: tuple[TensorPattern, ...]
    #: A literal, or None for an argument.
    extents: tuple[int | None, ...]
    kept: int
    vector_axis: int
    width: int
    #: Whether the last vector of a line can be incomplete.
    ragged: bool
    #: Whether indices need 64 bits.
    wide: bool
    #: The ends of each case's box: a literal, the name of an argument, or None for the axis's own end.
    boxes: tuple[tuple[tuple[int | str, int | str | None], ...], ...]


class Space:
    """The axes of a job after collapsing: first at least one that is kept, then those that are reduced."""

    def __init__(self, job: Job, is_matmul: bool = False) -> None:
        """The last three axes of a matmul stay its rows, its columns and its depth."""
        self.job, self.body = job, job.body
        by_memory = [axis for axis in _memory_order(job) if job.extents[axis] != 1]
        # A scan must visit its axes in their own order; a reduction may follow memory.
        reduced = (
            sorted(job.axes)
            if job.is_ordered or job.body.of_kind("scan")
            else [a for a in by_memory if a in job.axes]
        )
        if is_matmul:
            *outer, columns, _ = range(len(job.extents))
            kept_runs = [*_runs(job, outer), [columns]]
        else:
            kept_runs = _runs(job, [axis for axis in by_memory if axis not in job.axes]) or [[]]
        runs = kept_runs + (_runs(job, reduced) if job.axes else [])
        self.kept = len(kept_runs)
        self.extents = tuple(math.prod(job.extents[axis] for axis in run) for run in runs)
        self.size = math.prod(self.extents)
        #: The axes, from the one along which memory is closest to contiguous.
        self._outwards = [i for axis in reversed(by_memory) for i, run in enumerate(runs) if axis in run]
        self._outwards = self._outwards or [0]
        self.inner = self._outwards[0]
        self.operands = tuple(
            operand._replace(
                strides=tuple(operand.strides[run[-1]] if run else 0 for run in runs),
                shift=tuple(_shift_along(job, operand, run) for run in runs) if operand.shift else (),
            )
            for operand in job.operands
        )
        self.boxes = tuple(
            tuple(box[run[0]] if len(run) == 1 else (0, n) for run, n in zip(runs, self.extents, strict=True))
            for box in job.boxes
        )
        counted = max(self.size // self.extents[-1], self.extents[-1]) if is_matmul else self.size
        self.wide = max([counted, *(o.span for o in job.operands)]) > NARROW_LIMIT
        tensors = [operand.dtype for operand in job.operands if operand.buffer is not None]
        self.itemsize = max(dtype.itemsize for dtype in tensors)
        self.has_complex = any(
            instruction.dtype.kind == "c" for body in _bodies(job) for instruction in body.instructions
        )

    def has_vectors(self, features: Features) -> bool:
        """Doubles in software take a call for each lane, so a CPU's wide vectors only lengthen the build."""
        steps = (step for body in _bodies(self.job) for step in body.instructions)
        if features.is_cpu and features.soft_fp64 and any(is_software(step.dtype) for step in steps):
            return False
        return features.vectors and not self.has_complex

    def vector_axis(self, features: Features) -> int:
        """The inner axis. If that cannot fill a CPU's vectors, the nearest long one, or else the longest."""
        if features.is_cpu and self.extents[self.inner] < _SHORTEST_CPU_VECTOR:
            return max(self._outwards, key=lambda axis: min(self.extents[axis], _LONG_LINE))
        return self.inner

    def widest(self, axis: int, features: Features, crosswise: Mapping[int, int] | None = None) -> int:
        """The widest vector that pays along `axis`. `crosswise` operands are read along another axis."""
        if not self.has_vectors(features):
            return 1
        is_line = self.size == self.extents[axis]
        for width in (16, 8, 4, 2):
            if features.is_cpu:
                pays = is_line or self.extents[axis] >= width
            else:  # a GPU gains from aligned vectors only: anything else is better read by neighbours
                along = [(crosswise or {}).get(index, axis) for index in range(len(self.operands))]
                pays = (
                    is_line or self.extents[axis] % width == 0 or self.extents[axis] >= 16 * width
                ) and all(
                    operand.buffer is None
                    or operand.shift
                    or not operand.strides[own]
                    or is_aligned(operand, own, width)
                    for operand, own in zip(self.operands, along, strict=True)
                )
            if pays:
                return width
        return 1

    def specialized(self, axis: int, width: int, crosswise: Mapping[int, int] | None = None) -> "Specialized":
        return Specialized(self, axis, width, crosswise or {})


class Specialized:
    """A space with a vector width: the pattern of its kernel, and the values of its size arguments."""

    def __init__(
        self, space: Space, axis: int, width: int, crosswise: Mapping[int, int], is_general: bool = False
    ) -> None:
        """If it `is_general`, each operand has its own pointer, offset and strides, so it fits more jobs."""
        self.space = space
        #: How many vectors or elements there are along each axis.
        self.steps = tuple(-(-n // width) if a == axis else n for a, n in enumerate(space.extents))
        self._sizes: dict[str, int] = {}
        for a, (extent, steps) in enumerate(zip(space.extents, self.steps, strict=True)):
            self._sizes.update({f"dim{a}": extent, f"steps{a}": steps})
            self._sizes[f"multiplier{a}"], self._sizes[f"shift{a}"] = reciprocal(steps)
        self._sizes.update({f"span{index}": operand.span for index, operand in enumerate(space.operands)})
        named: list[tuple[int, int, int]] = []  # a dict would tie a trace to these very strides

        def stride_pattern(index: int, a: int, stride: int) -> int | str:
            if -1 <= stride <= TINY:
                return stride
            if (key := (index * is_general, a, stride)) not in named:
                named.append(key)
            name = f"stride{named.index(key)}"
            self._sizes[name] = stride
            return name

        def end_pattern(end: int) -> int | str:
            if not end:
                return 0
            if end not in ends:
                ends.append(end)
            self._sizes[name := f"end{ends.index(end)}"] = end
            return name

        ends: list[int] = []
        boxes = tuple(
            tuple(
                (end_pattern(low), None if high == n else end_pattern(high))
                for (low, high), n in zip(box, space.extents, strict=True)
            )
            for box in space.boxes
        )
        stored = {store.operand for store in space.body.stores}
        pointers = [
            i if i in stored or is_general else (o.buffer, o.dtype) for i, o in enumerate(space.operands)
        ]
        origins = [o._replace(shift=()) if o.shift else i for i, o in enumerate(space.operands)]
        tensors = tuple(
            TensorPattern(
                operand.dtype,
                tuple(stride_pattern(index, a, stride) for a, stride in enumerate(operand.strides)),
                is_general or operand.offset is not None or operand.start != 0,
                _alignment(operand, crosswise.get(index, axis), width),
                operand.is_flat and operand.buffer is not None,
                operand.shift,
                pointers.index(pointers[index]),
                origins.index(origins[index]),
                operand.is_streamed
                and (index not in stored or width * operand.dtype.itemsize >= _CACHE_LINE),
            )
            for index, operand in enumerate(space.operands)
        )
        is_literal = [n <= TINY and (n < space.size if a else n == 1) for a, n in enumerate(space.extents)]
        extents = tuple(n if literal else None for n, literal in zip(space.extents, is_literal, strict=True))
        ragged = any(space.extents[a] % width for a in (axis, *crosswise.values()))
        self.pattern = Pattern(
            space.body, tensors, extents, space.kept, axis, width, ragged, space.wide, boxes
        )

    def launch(
        self, source: KernelSource, groups: tuple[int, ...], local: tuple[int, ...], **sizes: int
    ) -> Launch:
        global_size = tuple(count * side for count, side in zip(groups, local, strict=True))
        return Launch(source, global_size, local, self.arguments(source.parameters, sizes))

    def arguments(self, parameters: Sequence[Parameter], sizes: Mapping[str, int]) -> tuple[Any, ...]:
        """Bind the parameters of code that `FusedKernel` wrote for this pattern."""
        arguments: list[int | BufferSlot | OffsetSlot | ScalarSlot] = []
        for parameter in parameters:
            stem = parameter.owner.rstrip("0123456789")
            if parameter.role in ("buffer", "offset"):
                operand = self.space.operands[int(parameter.owner[len(stem) :])]
                if parameter.role == "buffer":
                    assert operand.buffer is not None
                    arguments.append(BufferSlot(operand.buffer))
                elif operand.offset is None:
                    arguments.append(operand.start)
                else:
                    arguments.append(OffsetSlot(operand.offset, operand.dtype.itemsize, operand.start))
            elif stem == "scalar":
                arguments.append(ScalarSlot(int(parameter.owner[len(stem) :]), parameter.axis))
            else:
                arguments.append(
                    sizes[parameter.name] if parameter.name in sizes else self._sizes[parameter.name]
                )
        return tuple(arguments)


def _memory_order(job: Job) -> tuple[int, ...]:
    """A map follows its first result, so that stores are contiguous. The others follow what they read."""
    kinds = ("load", "position") if any(i.kind == "gather" for i in job.body.usual) else ("load",)
    read = [i.source for i in job.body.usual if i.kind in kinds and not i.per_row]
    leaders = read if job.axes else [job.body.stores[0].operand]
    return layout.memory_order(len(job.extents), [job.operands[index].strides for index in leaders])


def _runs(job: Job, axes: list[int]) -> list[list[int]]:
    """Group neighbouring axes that every operand walks as if they were one."""
    runs: list[list[int]] = []
    for axis in axes:
        if runs and _continues(job, runs[-1], axis):
            runs[-1].append(axis)
        else:
            runs.append([axis])
    return runs


def _continues(job: Job, run: list[int], axis: int) -> bool:
    if not all(o.strides[run[-1]] == o.strides[axis] * job.extents[axis] for o in job.operands):
        return False
    if any(box[own] != (0, job.extents[own]) for box in job.boxes for own in (run[-1], axis)):
        return False
    # A shift stays a literal, so it may only be multiplied by a few channels.
    return job.extents[axis] <= 4 * TINY or not any(
        o.shift[own] for o in job.operands if o.shift for own in run
    )


def _shift_along(job: Job, operand: Operand, run: list[int]) -> int:
    shift = 0
    for axis in run:
        shift = (shift and shift * operator.index(job.extents[axis])) + operand.shift[axis]
    return shift


def _bodies(job: Job) -> list[Body]:
    return [job.body, *(case.body for case in job.body.cases)]


def _alignment(operand: Operand, axis: int, width: int) -> int:
    while width > 1 and not is_aligned(operand, axis, width):
        width //= 2
        if not operand.shift:
            return 1
    return width


def is_aligned(operand: Operand, axis: int, width: int) -> bool:
    others = (stride for a, stride in enumerate(operand.strides) if a != axis)
    starts_aligned = operand.alignment % (width * operand.dtype.itemsize) == 0
    return operand.strides[axis] == 1 and starts_aligned and all(stride % width == 0 for stride in others)


def reciprocal(divisor: int) -> tuple[int, int]:
    """The multiplier and the shift of `quick_divide` (Granlund and Montgomery's round-up method)."""
    shift = (divisor - 1).bit_length()
    return (((1 << shift) - divisor) << 32) // divisor + 1, shift
