"""Writes the start and the step of a reducer."""

from collections.abc import Sequence

from clarray.codegen.writer.library_writer import LibraryWriter
from clarray.codegen.writer.tile import Tile
from clarray.ir.ops.reducers import IndexReducer, Reducer, UserReducer
from clarray.spec import dtypes
from clarray.spec.dtypes import DType

#: A partial result: one tile, or for argmin and argmax a value and its index.
State = Sequence[Tile]


def identity(reducer: Reducer, writer: LibraryWriter, state: Sequence[DType]) -> State:
    if isinstance(reducer, UserReducer):
        operands = [writer.constant(True), writer.constant(0, state[0])]
        return [writer.compute(reducer.start, operands, state[0], "identity")]
    indices = (writer.constant(dtypes.highest(dtype), dtype) for dtype in state[1:])
    return [writer.constant(reducer.neutral(state[0]), state[0]), *indices]


def combine(reducer: Reducer, writer: LibraryWriter, left: State, right: State) -> State:
    if isinstance(reducer, IndexReducer):
        (best, best_at), (other, other_at) = left, right
        earlier = other_at < best_at
        wins = writer.apply(reducer.op.name, other, best) | ((other == best) & earlier)
        if best.dtype.kind in "fc":
            wins = wins | (writer.apply("isnan", other) & (earlier | ~writer.apply("isnan", best)))
        return [writer.select(wins, other, best), writer.select(wins, other_at, best_at)]
    operands = [left[0], right[0]]
    if isinstance(reducer, UserReducer):
        operands = [writer.constant(True), *operands, left[0]]
    return [writer.compute(reducer.op, operands, left[0].dtype, reducer.name)]
