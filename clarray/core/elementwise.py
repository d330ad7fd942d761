"""The map primitive: one scalar operation over broadcast arrays and scalars."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from clarray.core import conversion, precision, scalars
from clarray.core.array import SCALAR, WRITABLE, ClArray, wrap
from clarray.core.warning import warn
from clarray.engine.storage import QuantizedStorage
from clarray.engine.tape.recorder import Tape, tape_of
from clarray.ir.operation import Argument, Operation
from clarray.ir.ops.scalar_ops import OPS
from clarray.ir.ops.type_rules import Loop
from clarray.spec import layout
from clarray.spec.dtypes import BOOL, DType
from clarray.spec.layout import Layout

#: Chooses the loop, given each operand's dtype (or weak Python type), the dtype of `out`, and options.
Rule = Callable[[Sequence[Any], DType | None, Any], Loop]

_SCALAR_KINDS = scalars.KINDS


#: The outcome of an operation's checks, which depends only on layouts and scalar types: the operation,
#: the converters of its scalars, and whether it drops imaginary parts.
Checked = tuple[Operation, tuple[Callable[[Any], Any], ...], bool]


def repeated(rule: Rule, first: Any, second: Any, out: ClArray | None) -> ClArray | None:
    """`apply` or `apply_into` without options, if it has been checked for such operands; else None.

    `second` is None for an operation of one operand. This is most programs' hot path.
    """
    left = first if type(first) is ClArray else None
    right = second if type(second) is ClArray else None
    array = out if out is not None else left if left is not None else right
    if array is None:
        return None
    tape = array._storage.tape
    known = tape.memo.get(
        rule,
        type(first) if left is None else left._layout,
        type(second) if right is None else right._layout,
        None if out is None else out._layout,
    )
    if known is None:
        return None
    operation = known.operation
    numbers: tuple[Any, ...] = ()
    if known.convert is not None:
        number = first if left is None else second
        try:
            numbers = (number if known.convert is type(number) else known.convert(number),)
        except OverflowError:  # which a comparison has an answer to
            return None
    if left is None:
        left, right = right, None
    if out is None:
        storage = tape.record_few(operation, left, right, None, numbers, None)
        return wrap(storage, operation.result, 0, known.mode)
    if out._mode != WRITABLE or not out._storage.is_plain():
        return None
    third = None
    if not _is_whole(out):
        if (left is not None and _overlaps(left, out)) or (right is not None and _overlaps(right, out)):
            return None
        operation = known.update
        if left is None:
            left = out
        elif right is None:
            right = out
        else:
            third = out
    if operation is None:
        return None
    tape.record_few(operation, left, right, third, numbers, out._storage)
    return out


class _Repeat:
    """How to repeat an operation: as a new version of all of a storage, or as an update of a part."""

    __slots__ = ("convert", "mode", "operation", "update")

    def __init__(self, convert: Any, mode: int) -> None:
        self.convert, self.mode = convert, mode
        self.operation: Any = None
        self.update: Any = None


def _remember(tape: Tape, rule: Rule, kinds: list[Any], out: Layout | None, checked: Checked) -> None:
    operation, converters, drops_imaginary = checked
    is_simple = len(kinds) <= 2 and len(converters) <= 1 and not (drops_imaginary or operation.collides)
    if is_simple and operation.result.size:
        new = _Repeat(converters[0] if converters else None, WRITABLE if operation.result.shape else SCALAR)
        known = tape.memo.keep(rule, kinds[0], kinds[1] if kinds[1:] else type(None), out, new)
        if operation.is_update:
            known.update = operation
        else:
            known.operation = operation


def _is_whole(array: ClArray) -> bool:
    view = array._layout
    return (
        view.is_dense and view.nbytes == array._storage.value.layout.nbytes and not array._storage.is_pinned
    )


def apply(
    rule: Rule, operands: Sequence[Any], options: Hashable = None, like: Layout | None = None
) -> ClArray:
    """A new array, laid out `like` that or else as the operands are. Without dimensions it is a scalar."""
    is_usual = options is None and 0 < len(operands) <= 2 and operands[-1] is not None
    if (
        is_usual
        and like is None
        and (done := repeated(rule, operands[0], operands[1] if len(operands) > 1 else None, None))
        is not None
    ):
        return done
    key: list[Any] = [rule, options, like]
    arrays = []
    numbers = []
    for operand in operands:
        kind = type(operand)
        if kind is ClArray:
            array = operand
            key.append(array._layout)
            arrays.append(array)
        elif kind in _SCALAR_KINDS:
            key.append(kind)
            numbers.append(operand)
        else:
            return apply(rule, conversion.as_operands(operands), options, like)
    tape = arrays[0]._storage.tape if arrays else tape_of()
    checked = tape.checked.get(frozen := tuple(key))
    if checked is None:
        checked = tape.checked.keep(frozen, _check(tape, rule, options, key[3:], like, False))
    elif is_usual:
        _remember(tape, rule, key[3:], like, checked)
    operation, converters, drops_imaginary = checked
    if numbers:
        numbers = [converters[0](numbers[0])] if len(numbers) == 1 else _converted(converters, numbers)
    if drops_imaginary:
        _warn_of_imaginary()
    result = operation.result
    storage = tape.record(operation, arrays, numbers) if result.size else tape.allocate(result)
    return wrap(storage, result, 0, WRITABLE if result.shape else SCALAR)


def apply_into(out: ClArray, rule: Rule, operands: Sequence[Any], options: Hashable = None) -> ClArray:
    """Write the result to `out`, as if all operands had been read first."""
    if type(out) is not ClArray:
        check_writable(out)
    target = out
    if target._mode != WRITABLE:
        check_writable(out)
    is_usual = options is None and 0 < len(operands) <= 2 and operands[-1] is not None
    if is_usual and repeated(rule, operands[0], operands[1] if len(operands) > 1 else None, out) is not None:
        return out
    storage, view, is_whole = target._storage, target._layout, _is_whole(target)
    tape = storage.tape
    if isinstance(storage, QuantizedStorage):
        given = conversion.as_operands(operands, tape)
        with tape.device:
            storage.write(out, apply(rule, given, options, layout.dense(view.shape, view.dtype)))
        return out
    key: list[Any] = [rule, options, view, is_whole]
    arrays = []
    numbers = []
    overlaps = False
    for operand in operands:
        kind = type(operand)
        if kind is ClArray:
            array = operand
            key.append(array._layout)
            arrays.append(array)
            overlaps = overlaps or (not is_whole and _overlaps(array, target))
        elif kind in _SCALAR_KINDS:
            key.append(kind)
            numbers.append(operand)
        else:
            return apply_into(out, rule, conversion.as_operands(operands, tape), options)
    if overlaps:
        return _apply_then_copy(out, rule, operands, options)
    checked = tape.checked.get(frozen := tuple(key))
    if checked is None:
        checked = tape.checked.keep(frozen, _check(tape, rule, options, key[4:], view, not is_whole))
    elif is_usual:
        _remember(tape, rule, key[4:], view, checked)
    operation, converters, drops_imaginary = checked
    if operation.collides and _has_same_view(arrays, out):
        return _apply_then_copy(out, rule, operands, options)
    if numbers:
        numbers = [converters[0](numbers[0])] if len(numbers) == 1 else _converted(converters, numbers)
    if drops_imaginary:
        _warn_of_imaginary()
    if view.size:
        if not is_whole:
            arrays.append(out)
        tape.record(operation, arrays, numbers, storage)
    return out


def _apply_then_copy(out: ClArray, rule: Rule, operands: Sequence[Any], options: Hashable) -> ClArray:
    view = out._layout
    like = layout.dense(view.shape, view.dtype, layout.memory_order(len(view.shape), [view.strides]))
    return apply_into(out, copying, [apply(rule, operands, options, like)])


def check_writable(out: Any) -> None:
    if type(out) is not ClArray:
        raise TypeError(f"the output must be a ClArray, not {type(out).__name__}")
    if out._mode == SCALAR:
        raise TypeError("a scalar result cannot be written to; copy it with ca.array first")
    if out._mode != WRITABLE:
        raise ValueError("assignment destination is read-only")


def copying(operands: Sequence[Any], out: DType | None, options: None) -> Loop:
    """The rule of a copy, which casts as `astype` does."""
    assert out is not None
    source = out if isinstance(operands[0], type) else operands[0]
    return Loop(OPS["copy"], [source], source)


def given_loop(operands: Sequence[Any], out: DType | None, loop: Loop) -> Loop:
    """The rule of an operation whose loop is chosen already, and passed as its options."""
    return loop


def bitcast(source: ClArray, dtype: DType) -> ClArray:
    """The bits of floats as unsigned integers of the same size, or the reverse. Unlike a view, this fuses."""
    name = {"float16": "half_from_bits", "bfloat16": "bfloat_from_bits"}.get(dtype.name, "from_bits")
    op = OPS[name if source.dtype.kind == "u" else "to_bits"]
    return apply(given_loop, (source,), Loop(op, (source.dtype,), dtype))


def cast(source: Any, like: Layout) -> ClArray:
    """A new, writable array of the dense layout `like`, filled from an array or a scalar."""
    if type(source) is ClArray:
        array = source
        tape = array._storage.tape
        known = tape.memo.get(copying, array._layout, type(None), like)
        if known is not None and known.operation is not None:
            return wrap(tape.record_few(known.operation, array, None, None, (), None), like, 0, WRITABLE)
    result = apply(copying, (source,), None, like)
    result._mode = WRITABLE
    return result


def filled(dense: Layout, value: Any, tape: Tape) -> ClArray:
    """An array of one scalar. It takes no memory until something needs it there."""
    with tape.device:
        return cast(value, dense)


def _check(
    tape: Tape, rule: Rule, options: Hashable, kinds: Sequence[Any], out: Layout | None, is_update: bool
) -> Checked:
    layouts = [kind for kind in kinds if type(kind) is Layout]
    # The types are settled apart from the shapes, which may differ in every round of a loop.
    types = tuple([kind.dtype.char if type(kind) is Layout else kind for kind in kinds])
    key = (_typed, rule, options, types, wanted := None if out is None else out.dtype)
    typed = tape.checked.get(key) or tape.checked.keep(key, _typed(tape, rule, options, kinds, wanted))
    op, inputs, computed, converters, drops_imaginary = typed
    shape = layout.broadcast_shapes(*[each.shape for each in layouts])
    if out is None:
        strides = [each.broadcast_strides(shape) for each in layouts] if len(shape) > 1 else ()
        out = layout.dense(shape, computed, layout.memory_order(len(shape), strides))
    elif shape != out.shape and not layout.broadcasts_to(shape, out.shape):
        raise ValueError(f"could not broadcast input from shape {shape} into the output's shape {out.shape}")
    arguments = tuple(map(Argument, inputs, [kind if type(kind) is Layout else None for kind in kinds]))
    return Operation("map", op, arguments, computed, out, is_update=is_update), converters, drops_imaginary


def _typed(tape: Tape, rule: Rule, options: Hashable, kinds: Sequence[Any], out: DType | None) -> Any:
    """The loop on this device, the converters of the scalars, and whether it drops imaginary parts."""
    given = [kind.dtype if isinstance(kind, Layout) else _SCALAR_KINDS[kind] for kind in kinds]
    op, inputs, computed = precision.resolved(
        lambda target, *sources: rule(sources, target, options), tape, out, *given
    )
    sources = [*given, out, *_dtypes_in(options)]
    if computed == BOOL:  # no float is left to see, so integers are compared with a double exactly
        sources += inputs
    *inputs, computed = (precision.derived(dtype, tape, *sources) for dtype in (*inputs, computed))
    precision.check_form(op, inputs, computed, tape)
    pairs = list(zip(kinds, inputs, strict=True))
    converters = tuple(
        scalars.converter(kind, dtype) for kind, dtype in pairs if not isinstance(kind, Layout)
    )
    casts = [(kind.dtype, dtype) for kind, dtype in pairs if isinstance(kind, Layout)]
    casts.append((computed, computed if out is None else out))
    drops_imaginary = any(old.kind == "c" and new.kind != "c" and new != BOOL for old, new in casts)
    return op, inputs, computed, converters, drops_imaginary


def _dtypes_in(options: Any) -> list[Any]:
    """Those that a ufunc's options or a given loop ask for, among other things."""
    return [x for each in options for x in _dtypes_in(each)] if isinstance(options, tuple) else [options]


def _converted(converters: Sequence[Callable[[Any], Any]], numbers: Sequence[Any]) -> list[Any]:
    return [convert(number) for convert, number in zip(converters, numbers, strict=True)]


def _warn_of_imaginary() -> None:
    warn("Casting complex values to real discards the imaginary part", np.exceptions.ComplexWarning)


def is_same_view(first: ClArray, second: ClArray) -> bool:
    return (
        first._storage is second._storage
        and first._layout is second._layout
        and first._offset == second._offset
    )


def _has_same_view(arrays: Sequence[ClArray], out: ClArray) -> bool:
    return any(is_same_view(array, out) for array in arrays)


def _overlaps(operand: ClArray, out: ClArray) -> bool:
    """Whether writing one element of `out` could change what another element reads."""
    storage = operand._storage
    if storage is not out._storage:
        return storage.is_quantized and out._storage in storage.decoding.storages  # type: ignore[attr-defined]
    if is_same_view(operand, out):
        return False
    return not layout.are_apart(out._layout, operand._layout, operand._offset - out._offset)
