"""The call primitive: kernels with an algorithm of their own, such as a sort's or a user's."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, Literal

from clarray.core.array import WRITABLE, ClArray, wrap
from clarray.engine.storage import Storage
from clarray.engine.tape.recorder import Tape
from clarray.ir.operation import Argument, Call, Operation
from clarray.spec import layout
from clarray.spec.dtypes import INT64, NARROWED, UINT8
from clarray.spec.errors import NoSoftwareFormError
from clarray.spec.layout import Layout

_WHOLE = Argument(UINT8, layout.dense((), UINT8))


def run(
    family: Callable[..., Any],
    problem: tuple[Any, ...],
    tensors: Sequence[ClArray | Layout],
    scalars: Sequence[Any] = (),
    updated: Collection[int] = (),
    *,
    fuses: bool | Literal["result"] = False,
    is_urgent: bool = False,
    software: bool = False,
    tape: Tape | None = None,
) -> list[ClArray]:
    """Record the kernels of `family(*problem, features, heuristics)`, and return the new arrays.

    `tensors` has each of their buffers, none empty: an array, or the dense layout of a new one, all of which
    they write. They change those that `updated` numbers in place. They get whole buffers, so a view's
    offset must be among the `scalars`. `problem` must be hashable. With `software`, the family also serves
    doubles on a device without float64.
    """
    arrays = [x for x in tensors if isinstance(x, ClArray)]
    tape = tape or arrays[0]._storage.tape
    targets: list[Storage] = []
    for number in updated:
        if (storage := tensors[number]._storage) not in targets:  # type: ignore[union-attr]
            targets.append(storage)
    kinds = [
        x if isinstance(x, Layout) else targets.index(x._storage) if x._storage in targets else x.dtype.char
        for x in tensors
    ]
    key = (family, problem, len(scalars), *kinds, *[target.value.layout for target in targets])
    if (operations := tape.checked.get(key)) is None:
        if tape.features.soft_fp64 and not software and any(x.dtype in NARROWED for x in tensors):
            raise NoSoftwareFormError("this function")
        operations = operations_of(family, problem, tensors, targets, len(scalars), fuses, is_urgent)
        for operation in operations:  # unlike a map's result, a call's is always stored
            tape.check_size(operation.result.nbytes * (not operation.is_update))
        tape.checked.keep(key, operations)
    if targets and any(target.is_quantized for target in targets):
        raise ValueError("a quantized array has no buffer of real values to write to: dequantize it first")
    made = tape.record_call(operations, arrays, scalars, targets)
    return [wrap(storage, storage.value.layout, 0, WRITABLE) for storage in made]


def operations_of(
    family: Callable[..., Any],
    problem: tuple[Any, ...],
    tensors: Sequence[ClArray | Layout],
    targets: list[Storage],
    scalars: int,
    fuses: bool | Literal["result"],
    is_urgent: bool,
) -> list[Operation]:
    """One for each new array, and then one for each target."""
    new = [x for x in tensors if isinstance(x, Layout)]
    if not (new or targets):  # it only prints, but an entry needs a result
        new = [layout.dense((), UINT8)]
    results = [*new, *(target.value.layout for target in targets)]
    new_numbers, input_numbers = iter(range(len(new))), iter(range(len(results), len(results) + len(tensors)))
    buffers, arguments = [], []
    for x in tensors:
        if isinstance(x, Layout):
            buffers.append(next(new_numbers))
            continue
        arguments.append(Argument(x.dtype, layout.dense((), x.dtype)))
        read = next(input_numbers)
        buffers.append(len(new) + targets.index(x._storage) if x._storage in targets else read)
    call = Call(family, problem, tuple(buffers), fuses, is_urgent)
    return [
        Operation(
            "output" if number else "call",
            call,
            (_WHOLE,) if number else (*arguments, *[Argument(INT64)] * scalars),
            result.dtype,
            result,
            is_update=number >= len(new),
        )
        for number, result in enumerate(results)
    ]
