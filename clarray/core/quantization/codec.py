"""The operations between a quantized tensor's real values and its stored ones.

Each is a function of an element's position in the dense tensor of real values, so it serves every view.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple

from clarray.codegen.fused.space import reciprocal
from clarray.codegen.library.quantized import fields
from clarray.codegen.library.quantized.fields import Number
from clarray.engine.storage import Decoding, Storage
from clarray.ir.operation import Argument, Operation
from clarray.ir.ops import spelling
from clarray.ir.ops.composite import Composite, formula
from clarray.ir.ops.formulas import Lanewise, ScalarOp
from clarray.ir.ops.instructions import Instruction
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, FLOAT16, FLOAT32, INT32, UINT8, UINT32, DType, canonical
from clarray.spec.layout import Layout
from clarray.spec.stored_types import Bits, Factor, Field, StoredType

_QUICK_DIVIDE = ScalarOp("divide", {"u": Lanewise("quick_divide_int($a, $b, $c)")})


class Digit(NamedTuple):
    """The part `position // below % length // block * step` of an index."""

    below: int
    length: int
    block: int
    step: int


class Table(NamedTuple):
    """Where in a storage each position has an element of `dtype`."""

    storage: Storage
    dtype: DType
    first: int
    digits: tuple[Digit, ...]


class Scheme(NamedTuple):
    """All that says what a quantized tensor's values are."""

    stored: StoredType
    #: The dense tensor of real values.
    real: Layout
    index_dtype: DType
    #: It counts elements of the stored type; for one with blocks, from the byte `origin` on.
    codes: Table
    origin: int
    scale: Table | float
    zero: Table | int


def simplified(digits: Iterable[Digit]) -> tuple[Digit, ...]:
    """The same index in as few divisions as can be."""
    kept: list[Digit] = []
    for digit in sorted(digits):
        if digit.length % digit.block == 0:
            digit = Digit(digit.below * digit.block, digit.length // digit.block, 1, digit.step)
        if digit.length <= digit.block or not digit.step:
            continue
        inner = kept[-1] if kept else None
        follows = inner and (digit.below, digit.step) == (
            inner.below * inner.length,
            inner.step * inner.length,
        )
        if inner and follows and inner.block == digit.block == 1:
            kept[-1] = inner._replace(length=inner.length * digit.length)
        else:
            kept.append(digit)
    return tuple(kept)


def decoding(scheme: Scheme) -> Decoding:
    """Gives the whole tensor of real values. As from a gather, a position outside it gives 0."""
    steps = _Steps(scheme)
    held = spelling.held_as(scheme.real.dtype)
    if scheme.stored.limits is None:
        value = _block_value(steps)
    else:
        moved = steps.apply(OPS["subtract"], INT32, _code(steps), steps.looked_up(scheme.zero, INT32))
        value = steps.apply(
            OPS["multiply"], held, steps.cast(moved, held), steps.looked_up(scheme.scale, held)
        )
    steps.apply(OPS["where"], held, steps.is_inside, value, steps.scalar(0.0, held))
    return steps.finished("dequantize", scheme.real)


def encoding(scheme: Scheme, positions: Layout, values: Layout, work: DType) -> Decoding:
    """Gives the codes of values at positions, which are the first two operands. It divides in `work`."""
    assert scheme.stored.limits is not None
    steps = _Steps(scheme, positions)
    ratio = steps.apply(
        OPS["divide"], work, steps.load(Argument(work, values)), steps.looked_up(scheme.scale, work)
    )
    held = spelling.held_as(work)
    # From the table of operations, which also serves doubles in software.
    rounded = steps.apply(OPS["rint"], held, steps.cast(ratio, held))
    code = steps.apply(
        OPS["where"], held, steps.apply(OPS["isnan"], BOOL, rounded), steps.scalar(0.0, held), rounded
    )
    code = steps.apply(OPS["add"], held, code, steps.looked_up(scheme.zero, held))
    for name, limit in zip(("maximum", "minimum"), scheme.stored.limits, strict=True):
        code = steps.apply(OPS[name], held, code, steps.scalar(float(limit), held))
    steps.cast(code, scheme.stored.unit)
    return steps.finished("quantize", layout.dense(positions.shape, scheme.stored.unit))


def locating(scheme: Scheme, positions: Layout) -> Decoding:
    """Gives the number of the code at each position, which is the first operand; -2 for one outside."""
    steps = _Steps(scheme, positions)
    steps.apply(
        OPS["where"], scheme.index_dtype, steps.is_inside, steps.index_in(scheme.codes), steps.whole(-2)
    )
    return steps.finished("locate", layout.dense(positions.shape, scheme.index_dtype))


def _code(steps: _Steps) -> int:
    stored, codes = steps.scheme.stored, steps.scheme.codes
    if stored.block == 1:
        return steps.looked_up(codes, INT32)
    at = steps.index_in(codes)
    pair = steps.cast(steps.gather(codes.storage, UINT8, steps.formula("$a >> 1", at)), INT32)
    nibble = steps.formula("($a >> ($b & 1) * 4) & 15", pair, steps.cast(at, INT32))
    return steps.formula("($a ^ 8) - 8", nibble) if stored.name == "int4" else nibble


def _block_value(steps: _Steps) -> int:
    stored, storage = steps.scheme.stored, steps.scheme.codes.storage
    at = steps.index_in(steps.scheme.codes)
    shift = stored.block.bit_length() - 1
    start = steps.formula(
        f"($a >> {shift}) * {stored.block_bytes} + $b", at, steps.whole(steps.scheme.origin)
    )
    # In the formulas, $b is the element's number in its block.
    wide = steps.formula(f"$a & {stored.block - 1}", at)
    narrow, element = steps.cast(wide, INT32), Number("$b", stored.block - 1)

    @functools.cache
    def byte(place: Number) -> int:
        return steps.cast(steps.gather(storage, UINT8, steps.formula(f"$a + {place}", start, wide)), INT32)

    def merged(parts: tuple[Bits, ...], index: Number) -> int:
        values = [
            steps.formula(
                fields.extracted("$a", bits, index, position), byte(fields.byte(bits, index)), narrow
            )
            for bits, position in fields.positioned(parts)
        ]
        return functools.reduce(functools.partial(steps.formula, "$a | $b"), values)

    def integer(field: Field, index: Number) -> int:
        if field.second_half:
            half = (index.mask + 1) // 2
            first, second = (merged(parts, index.digit(1, half)) for parts in (field.bits, field.second_half))
            bits = steps.formula(f"{index.digit(half)} == 0 ? $a : $c", first, narrow, second)
        else:
            bits = merged(field.bits, index)
        return steps.formula(fields.centred("$a", field), bits)

    def product(first: int, whole: int) -> int:
        return steps.formula("$a * $b", first, steps.cast(whole, FLOAT32))

    def factor(own: Factor) -> int:
        half = steps.gather(storage, FLOAT16, steps.formula(f"($a >> 1) + {own.start // 2}", start))
        value = steps.cast(half, FLOAT32)
        return product(value, integer(own.integers, element.digit(stored.group))) if own.integers else value

    assert stored.codes is not None
    assert stored.scale is not None
    code = integer(stored.codes, element)
    if stored.levels:
        code = steps.formula(fields.level("$a", stored.levels, "$T"), code)
    value = product(factor(stored.scale), code)
    if stored.offset is None:
        return value
    return steps.formula("$a - $b" if stored.offset.is_negated else "$a + $b", value, factor(stored.offset))


class _Steps:
    """Builds a composite, with the storages and the numbers that it takes. A value is a step's number."""

    def __init__(self, scheme: Scheme, positions: Layout | None = None) -> None:
        """Without an array of `positions`, it works on each element of the real tensor."""
        self.scheme = scheme
        self._steps: list[Instruction] = []
        self._arguments: list[Argument] = []
        self._storages: list[Storage] = []
        self._numbers: list[Any] = []
        self._wholes: dict[tuple[Storage, DType], int] = {}
        self._indices: dict[tuple[int, tuple[Digit, ...]], int] = {}
        self._own = None if positions else Argument(scheme.index_dtype, scheme.real)
        if positions:
            given = self.load(Argument(scheme.index_dtype, positions))
        else:
            given = self._add(Instruction("load", scheme.index_dtype, source=-1))
        unsigned = f"u{scheme.index_dtype.itemsize}"
        bounds = (self.cast(value, unsigned) for value in (given, self.whole(scheme.real.size)))
        self.is_inside = self.apply(OPS["less"], BOOL, *bounds)
        #: Always inside, and so is every index that comes from it.
        self.position = self.apply(OPS["where"], scheme.index_dtype, self.is_inside, given, self.whole(0))

    def finished(self, name: str, result: Layout) -> Decoding:
        composite = Composite(name, tuple(self._steps))
        operation = _operation(composite, tuple(self._arguments), self._own, result)
        return Decoding(operation, tuple(self._storages), tuple(self._numbers))

    def load(self, argument: Argument) -> int:
        self._arguments.append(argument)
        return self._add(Instruction("load", argument.dtype, source=len(self._arguments) - 1))

    def scalar(self, number: Any, dtype: DType) -> int:
        self._numbers.append(number)
        return self.load(Argument(dtype))

    def whole(self, number: int) -> int:
        return self.scalar(number, self.scheme.index_dtype)

    def apply(self, op: ScalarOp, dtype: Any, *inputs: int) -> int:
        return self._add(Instruction("apply", canonical(dtype), inputs=inputs, source=op))

    def formula(self, text: str, *inputs: int) -> int:
        if text == "$a":
            return inputs[0]
        return self.apply(formula("code", text), self._steps[inputs[0]].dtype, *inputs)

    def cast(self, value: int, dtype: Any) -> int:
        if self._steps[value].dtype == dtype:
            return value
        return self._add(Instruction("cast", canonical(dtype), inputs=(value,)))

    def gather(self, storage: Storage, dtype: DType, index: int) -> int:
        if (storage, dtype) not in self._wholes:
            self._wholes[storage, dtype] = len(self._arguments)
            self._arguments.append(Argument(dtype, layout.dense((), dtype)))
            self._storages.append(storage)
        return self._add(
            Instruction("gather", dtype, inputs=(index,), source=self._wholes[storage, dtype], is_inside=True)
        )

    def looked_up(self, table: Table | float, dtype: DType) -> int:
        if not isinstance(table, Table):
            return self.scalar(table, dtype)
        return self.cast(self.gather(table.storage, table.dtype, self.index_in(table)), dtype)

    def index_in(self, table: Table) -> int:
        if (key := (table.first, table.digits)) not in self._indices:
            total = self.whole(table.first)
            for below, length, block, step in table.digits:
                digit = self._quotient(self.position, below)
                if below * length < self.scheme.real.size:
                    digit = self.formula(
                        "$a - $b * $c", digit, self._quotient(digit, length), self.whole(length)
                    )
                digit = self._quotient(digit, block)
                if step == 1:
                    total = self.formula("$a + $b", total, digit)
                else:
                    total = self.formula("$a + $b * $c", total, digit, self.whole(step))
            self._indices[key] = total
        return self._indices[key]

    def _quotient(self, value: int, divisor: int) -> int:
        if divisor == 1:
            return value
        if divisor.bit_count() == 1:
            return self.formula("$a >> $b", value, self.whole(divisor.bit_length() - 1))
        if self.scheme.index_dtype != INT32:
            return self.formula("$a / $b", value, self.whole(divisor))
        return self.apply(_QUICK_DIVIDE, INT32, value, *(self.scalar(n, UINT32) for n in reciprocal(divisor)))

    def _add(self, step: Instruction) -> int:
        self._steps.append(step)
        return len(self._steps) - 1


@functools.lru_cache(maxsize=4096)
def _operation(
    composite: Composite, arguments: tuple[Argument, ...], position: Argument | None, result: Layout
) -> Operation:
    """Tensors that differ only in their data get one operation, and so share their plans."""
    return Operation("map", composite, arguments, composite.steps[-1].dtype, result, position=position)
