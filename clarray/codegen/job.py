"""The work that the engine asks for, and the launches that it gets back."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from clarray.ir.ops.instructions import Instruction
from clarray.spec.dtypes import DType
from clarray.spec.kernel_source import ImageShape, KernelSource
from clarray.spec.tuning import Parameters, Tunable

#: The alignment in bytes of a buffer's start. OpenCL promises that of its largest type.
BUFFER_ALIGNMENT = 128


class Operand(NamedTuple):
    """A tensor that a job reads or writes, with a stride (in elements) for each axis of the job."""

    dtype: DType
    strides: tuple[int, ...]
    #: Which of the job's buffers; None for a position, whose "elements" are their own indices.
    buffer: int | None
    #: The number of elements in that buffer.
    span: int
    #: Which of the job's offsets, or None for the start of the buffer.
    offset: int | None = None
    alignment: int = BUFFER_ALIGNMENT
    #: Whether it is the whole buffer, as a line that gathers and scatters index.
    is_flat: bool = False
    #: The elements from its offset to its origin.
    start: int = 0
    #: In a case: the steps along each axis from its origin, which it shares with its neighbours, to itself.
    shift: tuple[int, ...] = ()
    #: Whether a CPU fetches it ahead, or writes it past its caches. Such a result has a buffer of its own.
    is_streamed: bool = False


class Store(NamedTuple):
    operand: int
    value: int
    #: For a scatter: the instruction that says where to, and how the value meets what is there.
    address: int | None = None
    combine: str = "set"

    @property
    def inputs(self) -> tuple[int, ...]:
        return (self.value,) if self.address is None else (self.value, self.address)


class Body(NamedTuple):
    """Instructions, each after its inputs, and the values to keep."""

    instructions: tuple[Instruction, ...]
    stores: tuple[Store, ...]
    #: One for each of the job's boxes, and then one that is right everywhere.
    cases: tuple[Any, ...] = ()

    @property
    def usual(self) -> tuple[Instruction, ...]:
        """What most elements take."""
        return (*self.cases[0].body.instructions, *self.instructions) if self.cases else self.instructions

    def of_kind(self, kind: str) -> list[int]:
        return [index for index, instruction in enumerate(self.instructions) if instruction.kind == kind]

    def needed_for(
        self, wanted: Iterable[int], given: Callable[[int], bool] = lambda index: False
    ) -> list[int]:
        """`wanted` and what they are computed from, in order, leaving out what is `given`."""
        needed = {index for index in wanted if not given(index)}
        for index in reversed(range(max(needed, default=-1) + 1)):
            if index in needed:
                needed.update(i for i in self.instructions[index].inputs if not given(i))
        return sorted(needed)

    def retyped(self, change: Callable[[DType], DType]) -> "Body":
        instructions = tuple(step._replace(dtype=change(step.dtype)) for step in self.instructions)
        cases = tuple(case._replace(body=case.body.retyped(change)) for case in self.cases)
        return self._replace(instructions=instructions, cases=cases)

    def state_of(self, reduction: int) -> list[DType]:
        return [self.instructions[index].dtype for index in self.instructions[reduction].inputs]


class Case(NamedTuple):
    """A way to compute the values of a body's "case" instructions. It is used for no element outside."""

    body: Body
    outputs: tuple[int, ...]


class Job(NamedTuple):
    """Fused operations over one index space. `axes` are reduced or scanned."""

    body: Body
    operands: tuple[Operand, ...]
    extents: tuple[int, ...]
    axes: tuple[int, ...]
    #: How many buffers the engine supplies. Scratch buffers are numbered from there on.
    buffers: int
    #: Where each case but the last is right: a range of each axis.
    boxes: tuple[tuple[tuple[int, int], ...], ...] = ()
    #: For a call: the job's number for each of its outputs and its inputs. If work is fused into it, the
    #: job has one axis, and a case only for the first input.
    call_buffers: tuple[int, ...] = ()
    #: Whether its reductions take their terms in the order of `reducers.lanes_for`.
    is_ordered: bool = False
    #: If it has any, it does nothing but these, in turn.
    parts: tuple[Any, ...] = ()

    def retyped(self, change: Callable[[DType], DType]) -> "Job":
        operands = tuple(operand._replace(dtype=change(operand.dtype)) for operand in self.operands)
        parts = tuple(part._replace(job=part.job.retyped(change)) for part in self.parts)
        return self._replace(body=self.body.retyped(change), operands=operands, parts=parts)

    def resized(self, size: Callable[[Any], Any]) -> "Job":
        operands = tuple(
            o._replace(strides=tuple(map(size, o.strides)), span=size(o.span), start=size(o.start))
            for o in self.operands
        )
        boxes = tuple(tuple((size(low), size(high)) for low, high in box) for box in self.boxes)
        parts = tuple(part._replace(job=part.job.resized(size)) for part in self.parts)
        return self._replace(
            operands=operands, extents=tuple(map(size, self.extents)), boxes=boxes, parts=parts
        )


class Part(NamedTuple):
    """A small map within a job, and that job's number for each of its buffers, scalars and offsets."""

    job: Job
    buffers: tuple[int, ...]
    scalars: tuple[int, ...]
    offsets: tuple[int, ...]


class BufferSlot(NamedTuple):
    number: int


class OffsetSlot(NamedTuple):
    """An offset that is supplied in bytes and passed in elements, `start` further on."""

    number: int
    itemsize: int
    start: int = 0


class ScalarSlot(NamedTuple):
    number: int
    #: 0 or 1 for the real or the imaginary part of a complex number.
    part: int | None


class Launch(NamedTuple):
    source: KernelSource
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    arguments: tuple[int | BufferSlot | OffsetSlot | ScalarSlot, ...]


class Image(NamedTuple):
    buffer: int
    shape: ImageShape
    is_written: bool


class Schedule(NamedTuple):
    """The launches that do a job, and the sizes in bytes of the scratch buffers between them."""

    launches: tuple[Launch, ...]
    scratch: tuple[int, ...] = ()
    #: Buffers that the kernels also see as images, which are numbered after the scratch buffers.
    images: tuple[Image, ...] = ()


class Candidates(NamedTuple):
    """A generator's answer to a job: the parameters that it has, and its launches for any of their values."""

    tunable: Tunable
    schedule: Callable[[Parameters], Schedule]
    #: Whether all parameters give the same bits. Float reductions do not.
    is_exact: bool
