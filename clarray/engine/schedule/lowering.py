"""Writes nodes as instructions, by substituting index expressions. Equal instructions become one."""

from __future__ import annotations

import copy
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from clarray.codegen.fused.space import NARROW_LIMIT, REACH, TINY
from clarray.codegen.job import BUFFER_ALIGNMENT, Operand
from clarray.engine.batch import OFFSET_ALIGNMENT
from clarray.engine.schedule.substitution import is_generated
from clarray.ir import index, nodes
from clarray.ir.index import Box, Derived, Index, Offset
from clarray.ir.nodes import Coordinates, Node, Nodes, Test, View
from clarray.ir.operation import GATHER, JOIN
from clarray.ir.ops.composite import Composite, formula
from clarray.ir.ops.formulas import Formula, ScalarOp
from clarray.ir.ops.instructions import Instruction
from clarray.ir.ops.reducers import Contraction, Reducer
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec.dtypes import BOOL, INT32, INT64, DType, real_part

_WRAP = formula("wrap", "$a < ($T)(0) ? $a + $b : $a >= $b ? $a - $b : $a")
_CLAMP = formula("clamp", "clamp($a, ($T)(0), $b - ($T)(1))")
_QUOTIENT = formula("quotient", "$a / $b")
_PARTS = [
    ScalarOp(name, dict.fromkeys("cz", Formula(text)), 0, True)
    for name, text in (("real", "$a.x"), ("imag", "$a.y"))
]
#: An index outside a quantized array, which no narrower type wraps into range.
_MOVE = formula("add", "max($a + $b, ($T)(-1))")


class Result(NamedTuple):
    number: int
    instruction: Instruction


class Arguments:
    """Numbers what the instructions of one job refer to."""

    def __init__(self, ndim: int, vector_bytes: int = 1) -> None:
        """Shifts count from elements that are aligned to `vector_bytes`."""
        self._ndim, self._vector_bytes = ndim, vector_bytes
        self.operands: dict[Operand, int] = {}
        self.slots: dict[int, int] = {}
        self.scalars: dict[int, int] = {}
        self.offsets: dict[int, int] = {}
        self._origins: list[View] = []

    def copy(self) -> Arguments:
        new = copy.copy(self)
        new.__dict__.update({name: copy.copy(value) for name, value in vars(self).items()})
        return new

    def operand(self, view: View, is_shifted: bool = False) -> int:
        """`is_shifted` lets it be a small shift of an earlier one."""
        shift: tuple[int, ...] = ()
        if is_shifted:
            view, shift = self.origin(view)
        offset, itemsize = view.offset, view.dtype.itemsize
        is_aligned = (not offset or offset.is_aligned) and view.start * itemsize % OFFSET_ALIGNMENT == 0
        operand = Operand(
            view.dtype,
            view.strides,
            None if view.slot is None else number(self.slots, view.slot),
            view.span,
            None if offset is None else number(self.offsets, offset.number),
            (OFFSET_ALIGNMENT if is_aligned else 1) if offset or view.start else BUFFER_ALIGNMENT,
            view.is_indirect,
            view.start,
            shift,
        )
        return number(self.operands, operand)

    def line(self, view: View) -> int:
        """The whole value, for gathers and scatters."""
        return self.operand(View(view.slot, view.dtype, (0,) * self._ndim, view.span, is_indirect=True))

    def origin(self, view: View) -> tuple[View, tuple[int, ...]]:
        """A view that this one is a small shift of, and that shift."""
        for other in self._origins:
            is_alike = other[:3] == view[:3] and other.offset == view.offset
            if is_alike and (shift := _shift(view.start - other.start, view.strides)) is not None:
                return other, shift
        rest = 0
        if view.slot is not None and 1 in view.strides and not view.offset:
            rest = operator.index(view.start % max(1, self._vector_bytes // view.dtype.itemsize))
        self._origins.append(origin := view._replace(start=view.start - rest))
        inner = view.strides.index(1) if rest else None
        return origin, tuple(rest * (axis == inner) for axis in range(self._ndim))


def _shift(distance: int, strides: Sequence[int]) -> tuple[int, ...] | None:
    """The few steps along each axis that go `distance` elements."""
    shift = [0] * len(strides)
    for axis in sorted(range(len(strides)), key=lambda axis: abs(strides[axis]), reverse=True):
        if (stride := strides[axis]) and distance:
            steps = (2 * distance + stride) // (2 * stride)
            if abs(steps) > 2 * REACH:
                return None
            shift[axis], distance = steps, distance - steps * stride
    return None if distance else tuple(map(operator.index, shift))


def number(numbers: dict[Any, int], key: Any) -> int:
    return numbers.setdefault(key, len(numbers))


def find_reads(node: Node) -> None:
    """Set what the kernel of a node reads and computes for it."""
    node.whole_cost = node.cost
    if not (node.substituted or node.operation.function is JOIN or any(v.window for _, v in node.views)):
        node.reads = [term for term in node.terms if isinstance(term, View)]
        node.scalars = {term for term in node.terms if not isinstance(term, View)}
        return
    if not node.call:  # which may read any element of its inputs, as is noted below
        lowering = Lowering(Arguments(len(node.space)), index.whole(node.space), {})
        lowering.member(node)
        node.reads, node.scalars = list(lowering.reads), set(lowering.arguments.scalars)
    # If the kernel fails, even a part that it never selects must still be possible to compute.
    slots, waiting = {view.slot for view in node.reads}, [node]
    while waiting:
        for number, view in (reader := waiting.pop()).views:
            if source := reader.substituted.get(number):
                if source.slot not in node.entries:
                    waiting.append(source)
                    node.entries.add(source.slot)
                    node.whole_cost += source.cost
            elif view.slot not in slots:
                slots.add(view.slot)
                node.reads.append(
                    View(view.slot, view.dtype, (0,) * len(node.space), view.span, is_indirect=True)
                )


class Lowering:
    """The instructions that are right within one box of a kernel's space."""

    def __init__(
        self,
        arguments: Arguments,
        box: Box,
        members: Nodes,
        axes: tuple[int, ...] = (),
        is_case: bool = False,
    ) -> None:
        """`members` share the kernel, which reduces `axes`. A case runs nowhere outside its box."""
        self.arguments, self.box, self._members, self._is_case = arguments, box, members, is_case
        self._ndim = len(box.ranges)
        #: The members' coordinates, as expressions of the kernel's.
        self.at = index.identity(range(self._ndim))
        self._rows = index.identity(axis for axis in range(self._ndim) if axis not in axes)
        self.instructions: dict[Instruction, int] = {}
        self.reads: dict[View, None] = {}
        self._values: dict[tuple[Node, Coordinates, bool], Result] = {}
        self._indices: dict[tuple[Index, bool], Result] = {}
        self._per_row = False
        #: Whether the value at hand is used only where a test holds, and may read anywhere otherwise.
        self._is_conditional = False

    def flatten(self, node: Node) -> None:
        """Let the box's one axis count the elements of a node's result."""
        self.at = self.box.coordinates(index.variable(0), node.result.strides)

    def member(self, node: Node) -> Result:
        """A node at the kernel's own coordinates. Call this for the members in their order."""
        outer, self._per_row = self._per_row, node.per_row
        result = self._value(node, self._rows if node.per_row else self.at)
        self._per_row = outer
        return result

    def member_term(self, node: Node, term: int) -> Result:
        return self._term(node, term, self.at)

    def scatter_address(self, node: Node) -> int:
        self._per_row, at = node.per_row, self._rows if node.per_row else self.at
        return self._moved(node, node.result, at, OPS["add"], node.operation.arguments[-1].dtype).number

    def result(self, node: Node, is_shifted: bool) -> int:
        """The operand that a member is stored to."""
        at = self.at if len(node.result.strides) == len(self.at) else self._rows
        return self.arguments.operand(self._strided(node.result, node.result.address(at)), is_shifted)

    def _value(self, node: Node, at: Coordinates) -> Result:
        if (key := (node, at, self._per_row)) not in self._values:
            term = functools.partial(self._term, node, at=at)
            if node.call:
                value = self._add("call", node.result.dtype)
            elif node.operation.function is JOIN:
                value = self._joined(node, len(node.terms) - 1, at)
            elif node.window:
                tests = nodes.tests(node.window, node.space, at, self.box)
                value = self._chosen(
                    tests, lambda: self._applied(node, term), lambda: term(len(node.terms) - 1)
                )
            elif node.operation.function is GATHER and isinstance(source := node.terms[0], View):
                value = self._gathered(node, source, at)
            else:
                value = self._applied(node, term)
            self._values[key] = value
        return self._values[key]

    def _joined(self, node: Node, last: int, at: Coordinates) -> Result:
        view = node.terms[last]
        tests = nodes.tests(view.window, node.space, at, self.box) if last and isinstance(view, View) else []
        return self._chosen(
            tests, lambda: self._term(node, last, at), lambda: self._joined(node, last - 1, at)
        )

    def _chosen(
        self, tests: list[Test] | None, inside: Callable[[], Result], outside: Callable[[], Result]
    ) -> Result:
        if not tests:
            return outside() if tests is None else inside()
        outer, self._is_conditional = self._is_conditional, True
        values = inside(), outside()
        self._is_conditional = outer
        conditions = []
        for own, bound, must_reach in tests:
            sides = self._alike(self._index(own + -own.constant), self._index(Index(bound - own.constant)))
            conditions.append(self._apply(OPS["greater_equal" if must_reach else "less"], BOOL, *sides))
        condition = functools.reduce(functools.partial(self._apply, OPS["logical_and"], BOOL), conditions)
        return self._apply(OPS["where"], values[0].instruction.dtype, condition, *values)

    def _applied(self, node: Node, term: Callable[[int], Result]) -> Result:
        operation = node.operation
        if isinstance(operation.function, Composite):
            return self._cast(self._composite(node, operation.function, term), node.result.dtype)
        inputs = [term(own) for own in range(len(operation.operands))]
        if isinstance(operation.function, Contraction):
            factors = (self._cast(each, operation.dtype) for each in inputs)
            inputs = [self._apply(OPS["multiply"], operation.dtype, *factors)]
        if operation.function is OPS["copy"] and inputs[0].instruction.per_row == self._per_row:
            return self._cast(inputs[0], node.result.dtype)
        outer = self._per_row
        self._per_row |= operation.kind == "reduce"
        kind = "apply" if operation.kind == "map" else operation.kind
        value = self._add(kind, operation.dtype, inputs, operation.function)
        value, self._per_row = self._cast(value, node.result.dtype), outer
        return value

    def _composite(self, node: Node, composite: Composite, term: Callable[[int], Result]) -> Result:
        values: list[Result] = []
        for step in composite.steps:
            if step.kind == "load":
                values.append(self._cast(term(step.source), step.dtype))
                continue
            source = self._line(node.terms[step.source]) if step.kind == "gather" else step.source
            values.append(
                self._add(step.kind, step.dtype, [values[i] for i in step.inputs], source, step.is_inside)
            )
        return values[-1]

    def _gathered(self, node: Node, view: View, at: Coordinates) -> Result:
        dtype = node.operation.arguments[-1].dtype
        if source := node.substituted.get(0):
            wide = max(dtype, source.operation.operands[-1].dtype, key=lambda each: each.itemsize)
            place = self._moved(node, view, at, _MOVE, wide)
            return self._generated(source, lambda wanted: self._cast(place, wanted))
        return self._add(
            "gather", view.dtype, [self._moved(node, view, at, OPS["add"], dtype)], self._line(view)
        )

    def _moved(self, node: Node, view: View, at: Coordinates, adding: Any, dtype: DType) -> Result:
        """The address of an indirect view's element. The node's last term moves it."""
        places = self._cast(self._term(node, len(node.terms) - 1, at), dtype)
        return self._apply(adding, dtype, self._index(view.address(at), view, dtype), places)

    def _generated(self, node: Node, position: Callable[[DType], Result]) -> Result:
        def term(own: int) -> Result:
            if (operand := node.operation.operands[own]) is node.operation.position:
                return position(operand.dtype)
            return self._term(node, own, (Index(),) * len(node.space))

        return self._applied(node, term)

    def _term(self, node: Node, term: int, at: Coordinates) -> Result:
        """An operand, cast to the dtype that the operation takes."""
        view, reducer = node.terms[term], node.operation.function
        if not (isinstance(reducer, Reducer) and isinstance(view, View) and view.window):
            return self._read(node, term, at)
        dtype = node.operation.arguments[term].dtype
        return self._chosen(
            nodes.tests(view.window, node.space, at, self.box),
            lambda: self._read(node, term, at),
            lambda: self._add("literal", dtype, source=reducer.neutral(dtype)),
        )

    def _read(self, node: Node, term: int, at: Coordinates) -> Result:
        operands, view = node.operation.operands, node.terms[term]
        dtype = operands[term].dtype if term < len(operands) else node.result.dtype
        if not isinstance(view, View):
            return self._add("scalar", dtype, source=number(self.arguments.scalars, view))
        source = node.substituted.get(term)
        if source and not is_generated(source):
            return self._cast(
                self._part(view, self._value(source, node.coordinates_in(source, term, at, self.box))), dtype
            )
        if source is None and view.slot in self._members:
            return self._cast(self._part(view, self.member(self._members[view.slot])), dtype)
        address = view.address(view.own(at, self.box))
        if source:
            return self._cast(self._generated(source, functools.partial(self._index, address, view)), dtype)
        return (
            self._index(address, view, dtype)
            if view.slot is None
            else self._cast(self._load(view, address), dtype)
        )

    def _part(self, view: View, value: Result) -> Result:
        return value if view.part is None else self._apply(_PARTS[view.part], real_part(view.dtype), value)

    def _load(self, view: View, address: Index) -> Result:
        if view.part is not None:
            address = index.combination(view.part, [2], [address])
            view = view._replace(dtype=real_part(view.dtype), span=2 * view.span)
        low, high = self.box.bounds(address) if self._is_conditional else (0, 0)
        is_inside = low >= 0 and high < view.span
        if is_inside and not address.derived:
            read = self._strided(view, address)._replace(is_apart=view.is_apart and not self._is_conditional)
            self.reads[read] = None
            return self._add("load", view.dtype, source=self.arguments.operand(read, self._is_case))
        strides = address.interior().strides(self._ndim)
        self.reads[View(view.slot, view.dtype, strides, view.span, is_indirect=True)] = None
        line = self.arguments.line(view)
        return self._add(
            "gather", view.dtype, [self._index(address, view)], line, is_inside and self._is_case
        )

    def _line(self, view: Any) -> int:
        self.reads[View(view.slot, view.dtype, (0,) * self._ndim, view.span, is_indirect=True)] = None
        return self.arguments.line(view)

    def _strided(self, view: View, address: Index) -> View:
        return View(
            view.slot, view.dtype, address.strides(self._ndim), view.span, address.constant, view.offset
        )

    def _index(self, own: Index, view: View | None = None, dtype: DType | None = None) -> Result:
        """The value of an index expression, which is an address in `view` if it has an offset."""
        is_wide = max(map(abs, self.box.bounds(own))) > NARROW_LIMIT if own.derived or not dtype else False
        counting = INT64 if is_wide else INT32
        parts = []
        if not own.derived or own.constant or len(own.terms) > len(own.derived):
            has_offset = any(isinstance(variable, Offset) for variable in own.terms)
            span = 2 * NARROW_LIMIT if is_wide else view.span if view else 1
            like = View(
                None,
                view.dtype if view else INT32,
                (),
                span,
                offset=view.offset if view and has_offset else None,
            )
            self.reads[place := self._strided(like, own)] = None
            operand = self.arguments.operand(place, self._is_case and any(place.strides))
            parts.append(
                self._add("position", counting if own.derived else dtype or counting, source=operand)
            )
        for variable in own.derived:
            part = self._cast(self._derived(variable), counting)
            if (factor := own.terms[variable]) != 1:
                part = self._apply(OPS["multiply"], counting, part, self._size(factor, counting))
            parts.append(part)
        total = functools.reduce(functools.partial(self._apply, OPS["add"], counting), parts)
        return self._cast(total, dtype) if dtype else total

    def _derived(self, variable: Derived) -> Result:
        value = self._index(variable.index)
        value = self._cast(value, INT64) if variable.size > NARROW_LIMIT else value
        dtype, (low, high) = value.instruction.dtype, self.box.bounds(variable.index)
        op = {"quotient": _QUOTIENT, "clamp": _CLAMP, "wrap": _WRAP}[variable.kind]
        if op is _WRAP and (low < -variable.size or high >= 2 * variable.size):
            op = OPS["remainder"]
        return self._apply(op, dtype, value, self._size(variable.size, dtype))

    def _size(self, size: int, dtype: DType) -> Result:
        if abs(size) <= TINY:
            return self._add("literal", dtype, source=operator.index(size))
        return self._cast(self._index(Index(size)), dtype)

    def _alike(self, *values: Result) -> list[Result]:
        dtype = INT64 if any(value.instruction.dtype == INT64 for value in values) else INT32
        return [self._cast(value, dtype) for value in values]

    def _cast(self, value: Result, dtype: DType) -> Result:
        return value if value.instruction.dtype == dtype else self._add("cast", dtype, [value])

    def _apply(self, op: Any, dtype: DType, *inputs: Result) -> Result:
        return self._add("apply", dtype, inputs, op)

    def _add(
        self,
        kind: Any,
        dtype: DType,
        inputs: Sequence[Result] = (),
        source: Any = None,
        is_inside: bool = False,
    ) -> Result:
        numbers = tuple(value.number for value in inputs)
        instruction = Instruction(kind, dtype, self._per_row, numbers, source, is_inside)
        return Result(number(self.instructions, instruction), instruction)
