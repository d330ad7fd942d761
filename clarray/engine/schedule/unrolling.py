"""Turns a large reduction of few elements each into a map, which fuses through views like any other."""

import functools
import itertools
import math
import operator

from clarray.engine.schedule import fusion_costs
from clarray.ir.nodes import Node, Nodes, View
from clarray.ir.operation import Operation
from clarray.ir.ops.composite import Composite
from clarray.ir.ops.instructions import Instruction
from clarray.ir.ops.reducers import ARGMAX, IndexReducer, Reducer
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec.dtypes import BOOL, DType

_MOST_ELEMENTS = 27


def unrolled(node: Node, nodes: Nodes) -> Node:
    """The map, or `node` itself."""
    operation, reducer, view = node.operation, node.operation.function, node.terms[0]
    if (
        type(reducer) not in (Reducer, IndexReducer)
        or operation.kind != "reduce"
        or not isinstance(view, View)
    ):
        return node
    lengths, dtype = [node.space[axis] for axis in node.axes], operation.arguments[0].dtype
    if math.prod(node.result_space) < fusion_costs.LARGE or math.prod(lengths) > _MOST_ELEMENTS:
        return node
    kept = tuple(stride for axis, stride in enumerate(view.strides) if axis not in node.axes)
    if (1 not in kept and _reads_rows(node, nodes)) or dtype.kind == "c" or _is_revisited(node, nodes):
        return node
    steps = itertools.product(*(range(operator.index(n)) for n in lengths))
    starts = (
        sum(step * view.strides[axis] for step, axis in zip(at, node.axes, strict=True)) for at in steps
    )
    terms = [view._replace(strides=kept, start=view.start + start) for start in starts]
    folding = _folding(reducer, dtype, operation.dtype, len(terms))
    stand_in = Operation(
        "map", folding, operation.arguments[:1] * len(terms), operation.dtype, operation.result
    )
    return Node(node.slot, stand_in, terms, node.result, None, node.is_held, node.is_wanted)


def _reads_rows(node: Node, nodes: Nodes) -> bool:
    """Whether it walks along the short rows of a large array in memory, which a reduction does better."""
    waiting, seen = [node], set[Node]()
    while waiting:
        for _, view in (reader := waiting.pop()).views:
            source = nodes.get(view.slot)
            is_map = source and source.operation.kind == "map" and not source.is_kept
            if source and is_map and reader.edge_from(source, view).kind == "same":
                waiting += {source} - seen
                seen.add(source)
            elif view.span >= fusion_costs.LARGE and any(view.strides[axis] for axis in node.axes):
                return True
    return False


def _is_revisited(node: Node, nodes: Nodes) -> bool:
    """Whether its results go back over its own space, which one kernel does best."""
    results = {node.slot}
    for other in nodes.values():
        if other.slot > node.slot and any(view.slot in results for _, view in other.views):
            if other.space == node.space:
                return any(view.slot in results and 0 in view.strides for _, view in other.views)
            if other.space == node.result_space:
                results.add(other.slot)
    return False


@functools.lru_cache(maxsize=256)
def _folding(reducer: Reducer, dtype: DType, result: DType, count: int) -> Composite:
    steps = [Instruction("load", dtype, source=number) for number in range(count)]

    def added(step: Instruction) -> int:
        steps.append(step)
        return len(steps) - 1

    def applied(name: str, own: DType, *inputs: int) -> int:
        return added(Instruction("apply", own, inputs=inputs, source=OPS[name]))

    if not isinstance(reducer, IndexReducer):
        total = added(Instruction("literal", dtype, source=reducer.neutral(dtype)))
        for value in range(count):
            total = added(Instruction("apply", dtype, inputs=(total, value), source=reducer.op))
        return Composite(reducer.name, tuple(steps))
    best, found = 0, added(Instruction("literal", result, source=0))
    for value in range(1, count):
        # The first of equals stays, and so does the first NaN.
        stays = applied("greater_equal" if reducer is ARGMAX else "less_equal", BOOL, best, value)
        if dtype.kind == "f":
            stays = applied("logical_or", BOOL, stays, applied("isnan", BOOL, best))
        best = applied("where", dtype, stays, best, value)
        found = applied("where", result, stays, found, added(Instruction("literal", result, source=value)))
    return Composite(reducer.name, tuple(steps))
