"""The call primitive: kernels of the library, such as a transform's, that make a new array."""

from collections.abc import Sequence
from typing import Any

from clarray.core.array import WRITABLE, ClArray, wrap
from clarray.ir.operation import Argument, Call, Operation
from clarray.spec import layout
from clarray.spec.dtypes import INT64
from clarray.spec.layout import Layout


def prepared(call: Call, inputs: Sequence[ClArray], result: Layout, scalars: int = 0) -> Operation:
    """Callers keep it, since plans go by its identity. The kernels must write all of the dense `result`."""
    arguments = [Argument(x.dtype, layout.dense((), x.dtype), "indirect") for x in inputs]
    return Operation("call", call, (*arguments, *[Argument(INT64)] * scalars), result.dtype, result)


def record(operation: Operation, inputs: Sequence[ClArray], scalars: Sequence[Any] = ()) -> ClArray:
    """No input is empty. The kernels get whole buffers, so a view's offset must be among the `scalars`."""
    storage = inputs[0]._storage.tape.record(operation, inputs, scalars)
    return wrap(storage, operation.result, 0, WRITABLE)


def run(
    name: str, family: Any, problem: tuple[Any, ...], inputs: Sequence[ClArray], result: Layout, *scalars: Any
) -> ClArray:
    """`prepared` and `record` in one."""
    recipes, key = inputs[0]._storage.tape.recipes, (family, problem, result, *(x.dtype for x in inputs))
    operation = recipes.get(key) or recipes.keep(
        key, prepared(Call(name, family, problem), inputs, result, len(scalars))
    )
    return record(operation, inputs, scalars)
