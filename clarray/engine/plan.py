"""Turns a batch into steps: a job for each group, and the buffers that it takes, reuses and frees."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from clarray.codegen.composite import Composite
from clarray.codegen.job import BUFFER_ALIGNMENT, Body, Instruction, Job, Operand, Store
from clarray.codegen.reducers import Contraction
from clarray.codegen.scalar_ops import OPS
from clarray.engine import fusion, graph
from clarray.engine.batch import OFFSET_ALIGNMENT, Batch
from clarray.engine.fusion import Group
from clarray.engine.graph import Expression, Node, View
from clarray.engine.sizes import Numbering
from clarray.engine.storage import HELD, LENT, RETAINED
from clarray.spec.dtypes import DType
from clarray.spec.features import Features


class Output(NamedTuple):
    #: Its number among the step's buffers, and its slot in the batch.
    buffer: int
    slot: int
    #: The number of the buffer that it takes over, or None if it needs a new one.
    donor: int | None
    dtype: DType


class Step:
    """One job of any sizes, and how it connects to a batch."""

    def __init__(self, form: Job, slots: list[int], scalars: list[int], offsets: list[int]) -> None:
        #: The job with each size replaced by its number.
        self.form = form
        #: The batch's slot, scalar and offset behind each of the job's.
        self.slots, self.scalars, self.offsets = slots, scalars, offsets
        #: The slots of all entries that it computes, stored or not.
        self.entries: set[int] = set()
        self.outputs: list[Output] = []
        #: The slots of old versions that must keep a copy, although they are updated in place.
        self.preserved: list[int] = []
        #: The slots whose buffers nothing needs afterwards.
        self.released: list[int] = []
        #: The planner's ways to launch it, and the state of the tuner that they were chosen under.
        self.replays: Any = None
        self.stamp: object = None

    def job(self, sizes: Sequence[Any]) -> Job:
        return _resized(self.form, sizes.__getitem__)


class Plan:
    """Steps, with the sizes of each in one batch."""

    __slots__ = ("bound", "is_brief", "runs", "shortcut", "sizes", "stamp", "steps")

    def __init__(self, steps: Sequence[Step], sizes: Sequence[Sequence[int]], is_brief: bool) -> None:
        self.steps, self.sizes, self.is_brief = steps, sizes, is_brief
        #: The launches of the steps that have run, and the state of the tuner that they were chosen under.
        self.bound: list[Any] = []
        self.stamp: object = None
        self.runs = 0
        self.shortcut: Callable[..., bool] | None = None


def make(batch: Batch, features: Features) -> tuple[list[Step], tuple[Sequence[int], ...]]:
    """The steps, and the sizes of each."""
    scalar_bytes = [
        max(8, argument.dtype.itemsize)
        for entry in batch.entries
        for argument in entry.operation.arguments
        if argument.layout is None
    ]
    groups = fusion.partition(graph.build(batch), features, scalar_bytes)
    numberings = [Numbering() for _ in groups]
    steps = [_Lowering(group).step(numbering) for group, numbering in zip(groups, numberings, strict=True)]
    last_use = {slot: step for step in steps for slot in step.slots}
    for group, step in zip(groups, steps, strict=True):
        step.released = [
            s for s in step.slots if last_use[s] is step and not batch.state(s) & (HELD | RETAINED)
        ]
        donors = {s for s in step.released if not batch.state(s) & LENT} - {
            node.base for node in group.stored
        }
        for node in group.stored:
            donor = node.base if node.base is not None else _take_donor(node, group, donors, batch)
            if node.base is not None and batch.state(node.base) & RETAINED:
                step.preserved.append(node.base)
            number = None if donor is None else step.slots.index(donor)
            step.outputs.append(Output(step.slots.index(node.slot), node.slot, number, node.result.dtype))
    return steps, tuple(map(tuple, numberings))


def _resized(job: Job, size: Callable[[Any], Any]) -> Job:
    operands = (o._replace(strides=tuple(map(size, o.strides)), span=size(o.span)) for o in job.operands)
    return job._replace(operands=tuple(operands), extents=tuple(map(size, job.extents)))


def _take_donor(node: Node, group: Group, donors: set[int], batch: Batch) -> int | None:
    """A dying input that the group reads only where, and just before, it writes this result."""
    if node.result_space != group.space or node.result.is_moved:
        return None
    result = node.operation.result
    place = (node.result.strides, node.result.dtype.itemsize, None)
    for slot in sorted(donors):
        if (whole := batch.values[slot].layout).size == result.size and whole.dtype.itemsize == place[1]:
            places = {
                (view.strides, view.dtype.itemsize, view.offset) for view in group.views if view.slot == slot
            }
            if places == {place}:
                donors.remove(slot)
                return slot
    return None


class _Lowering:
    """Writes a group as instructions. Equal instructions become one."""

    def __init__(self, group: Group) -> None:
        self._group = group
        self._instructions: dict[Instruction, int] = {}
        self._operands: dict[Operand, int] = {}
        self._slots: dict[int, int] = {}
        self._scalars: dict[int, int] = {}
        self._offsets: dict[int, int] = {}
        #: The instruction of each node so far.
        self._results: dict[int | None, tuple[int, Instruction]] = {}

    def step(self, numbering: Numbering) -> Step:
        group = self._group
        for node in group.nodes:
            self._results[node.slot] = self._expression(node.expression, node.per_row)
        stores = []
        for node in sorted(group.stored, key=lambda node: node.slot):
            value, operation = self._results[node.slot][0], node.operation
            if operation.scatters:
                address = self._address(node.result, node.expression, node.per_row)
                stores.append(Store(self._flat(node.result), value, address, operation.scatters))
            else:
                stores.append(Store(self._operand(node.result), value))
            if node.base is not None:
                _number(self._slots, node.base)
        body = Body(tuple(self._instructions), tuple(stores))
        job = Job(body, tuple(self._operands), group.space, group.axes, len(self._slots))
        step = Step(
            _resized(job, numbering.__getitem__), list(self._slots), list(self._scalars), list(self._offsets)
        )
        step.entries = {slot for node in group.nodes for slot in node.expression.slots()}
        return step

    def _expression(self, expression: Expression, per_row: bool) -> tuple[int, Instruction]:
        operation = expression.operation
        if isinstance(operation.function, Composite):
            return self._cast(
                self._composite(expression, operation.function, per_row), operation.result.dtype, per_row
            )
        if isinstance(source := expression.terms[0], View) and source.is_moved:
            address = self._address(source, expression, per_row)
            return self._add(Instruction("gather", source.dtype, per_row, (address,), self._flat(source)))
        terms = zip(expression.terms, operation.arguments, strict=True)
        inputs = [self._cast(self._term(term, a.dtype, per_row), a.dtype, per_row) for term, a in terms]
        if isinstance(operation.function, Contraction):
            factors = tuple(self._cast(each, operation.dtype, per_row)[0] for each in inputs)
            inputs = [self._add(Instruction("apply", operation.dtype, per_row, factors, OPS["multiply"]))]
        if operation.function is OPS["copy"] and inputs[0][1].per_row == per_row:
            value = inputs[0]
        else:
            per_row |= operation.kind == "reduce"
            kind = "apply" if operation.kind == "map" else operation.kind
            numbers = tuple(number for number, _ in inputs)
            value = self._add(Instruction(kind, operation.dtype, per_row, numbers, operation.function))
        return self._cast(value, operation.result.dtype, per_row)

    def _composite(
        self, expression: Expression, composite: Composite, per_row: bool
    ) -> tuple[int, Instruction]:
        values: list[tuple[int, Instruction]] = []
        for step in composite.steps:
            if step.kind == "load":
                values.append(
                    self._cast(
                        self._term(expression.terms[step.source], step.dtype, per_row), step.dtype, per_row
                    )
                )
                continue
            source: Any = expression.terms[step.source] if step.kind == "gather" else step.source
            source = self._flat(source) if step.kind == "gather" else source
            inputs = tuple(values[index][0] for index in step.inputs)
            values.append(self._add(step._replace(per_row=per_row, inputs=inputs, source=source)))
        return values[-1]

    def _address(self, view: View, expression: Expression, per_row: bool) -> int:
        """Where in its value a moved view's element is. The expression's last term moves it."""
        dtype = expression.operation.arguments[-1].dtype
        places = self._cast(self._term(expression.terms[-1], dtype, per_row), dtype, per_row)
        own = self._term(view._replace(slot=None), dtype, per_row)
        return self._add(Instruction("apply", dtype, per_row, (own[0], places[0]), OPS["add"]))[0]

    def _flat(self, view: View) -> int:
        """The whole value behind a moved view."""
        return self._operand(view._replace(strides=(0,) * len(view.strides), offset=None))

    def _term(self, term: View | int | Expression, dtype: DType, per_row: bool) -> tuple[int, Instruction]:
        if isinstance(term, Expression):
            return self._expression(term, per_row)
        if isinstance(term, int):
            return self._add(Instruction("scalar", dtype, per_row, source=_number(self._scalars, term)))
        if term.slot in self._results:
            return self._results[term.slot]
        if term.slot is None:
            return self._add(Instruction("position", dtype, per_row, source=self._operand(term)))
        return self._add(Instruction("load", term.dtype, per_row, source=self._operand(term)))

    def _cast(self, value: tuple[int, Instruction], dtype: DType, per_row: bool) -> tuple[int, Instruction]:
        return (
            value if value[1].dtype == dtype else self._add(Instruction("cast", dtype, per_row, (value[0],)))
        )

    def _add(self, instruction: Instruction) -> tuple[int, Instruction]:
        return _number(self._instructions, instruction), instruction

    def _operand(self, view: View) -> int:
        strides, group = view.strides, self._group
        if len(strides) < len(group.space):  # a view of the rows
            own = iter(strides)
            strides = tuple(0 if axis in group.axes else next(own) for axis in range(len(group.space)))
        buffer = None if view.slot is None else _number(self._slots, view.slot)
        offset = None if view.offset is None else _number(self._offsets, view.offset)
        alignment = BUFFER_ALIGNMENT if offset is None else OFFSET_ALIGNMENT if view.is_aligned else 1
        is_guarded = view.is_guarded and buffer is not None
        operand = Operand(
            view.dtype, strides, buffer, view.span, offset, alignment, view.is_moved, is_guarded
        )
        return _number(self._operands, operand)


def _number(numbers: dict[Any, int], key: Any) -> int:
    return numbers.setdefault(key, len(numbers))
