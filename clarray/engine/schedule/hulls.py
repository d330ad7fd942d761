"""Gives totals over nearly equal shapes one space, so that they can share a kernel and its loads.

A difference along one axis is a row short, and one along the other a column. What a total lacks is neutral.
"""

import math

from clarray.codegen.fused.space import REACH
from clarray.engine.schedule import placement
from clarray.ir.index import Span
from clarray.ir.nodes import Node, Nodes, View, reads_behind
from clarray.ir.ops.reducers import Reducer


def share(totals: list[Node], nodes: Nodes) -> None:
    families: list[tuple[list[Node], set[int | None]]] = []
    totals = [node for node in totals if _is_total(node)]
    for node in totals if any(node.space != totals[0].space for node in totals) else ():
        inputs = _inputs(node, nodes)
        for family, shared in families:
            pairs = zip(node.space, first := family[0].space, strict=False)
            if (
                len(first) == len(node.space)
                and shared & inputs
                and all(abs(a - b) <= REACH for a, b in pairs)
            ):
                family.append(node)
                break
        else:
            families.append(([node], inputs))
    for family, _ in families:
        hull = tuple(map(max, zip(*(node.space for node in family), strict=True)))
        for node in family:
            if isinstance(view := node.terms[0], View) and node.space != hull:
                window = tuple(
                    None if n == most else Span(0, n) for n, most in zip(node.space, hull, strict=True)
                )
                node.terms, node.space = [view._replace(window=window)], hull


def _is_total(node: Node) -> bool:
    is_plain = type(node.operation.function) is Reducer and node.operation.kind == "reduce"
    is_large = math.prod(node.space) >= placement.LEAST_SIZE and min(node.space) > 4 * REACH
    return is_plain and is_large and not (node.result_space or node.is_ordered)


def _inputs(node: Node, nodes: Nodes) -> set[int | None]:
    """The slots of the large values that it is made from, as far back as maps go."""

    def is_large_map(source: Node) -> bool:
        is_map = source.operation.kind == "map" and source.base is None
        return is_map and source.result.span >= placement.LEAST_SIZE

    return {
        view.slot for _, view in reads_behind(node, nodes, is_large_map) if view.span >= placement.LEAST_SIZE
    }
