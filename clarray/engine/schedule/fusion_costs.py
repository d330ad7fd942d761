"""Fusions that are possible, but would cost more memory or time than they save."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence

from clarray.ir.nodes import Edge, Node, View
from clarray.spec.layout import Shape

#: Below this many elements, one launch fewer outweighs everything here.
LARGE = 1 << 16
_MOST_TEMPORARIES_WRITTEN = 4
_MOST_TEMPORARIES_READ = 6
_MOST_TEMPORARIES_OUTLIVED = 1
_SHORTEST_TRANSPOSED = 16


def inner_axis(strides: tuple[int, ...]) -> int | None:
    walked = (axis for axis, stride in enumerate(strides) if stride)
    return min(walked, key=lambda axis: abs(strides[axis]), default=None)


def _read_through(edges: Sequence[Edge]) -> set[Node]:
    """The sources whose results are read. The others only have to run first."""
    return {edge.source for edge in edges if edge.source.readers & edge.target.bit}


def hoards_memory(stored: Sequence[Node], inbound: Sequence[Edge], elsewhere: int) -> bool:
    """Whether a kernel needs many large temporaries at once, as a loop's rounds do when they are fused.

    `inbound` are its edges from other kernels, and `elsewhere` has the bits of those kernels' nodes.
    """

    def count(nodes: Iterable[Node]) -> int:
        return sum(not node.is_kept and math.prod(node.result_space) >= LARGE for node in nodes)

    written = (node for node in stored if node.is_viewed or node.readers & elsewhere)
    read = _read_through(inbound)
    updated = {source for source in read if source.base is not None and not source.is_held}
    return (
        count(written) > _MOST_TEMPORARIES_WRITTEN
        or count(read) + sum(source.result.span >= LARGE for source in updated) > _MOST_TEMPORARIES_READ
    )


def outlives_rounds(inbound: Sequence[Edge], earlier: Callable[[Node], int]) -> bool:
    """Whether a kernel reads temporaries that were made from one another, as a loop's running total would.

    `earlier` gives the bits of the nodes whose kernels precede a node's.
    """
    made = [
        node
        for node in _read_through(inbound)
        if not node.is_held and math.prod(node.result_space) >= LARGE // 2
    ]
    outlived = sum(any(node.bit & earlier(other) for other in made) for node in made)
    return outlived > _MOST_TEMPORARIES_OUTLIVED


def large_temporaries(stored: Iterable[Node]) -> int:
    return sum(node.bit for node in stored if not node.is_held and node.result.span >= LARGE)


def are_rounds_apart(first: int, second: int, large: int) -> bool:
    """Whether one kernel, and all that needs it, would wait while several large temporaries are made.

    `first` and `second` have the bits of the nodes that precede two kernels.
    """
    return ((first ^ second) & large).bit_count() > _MOST_TEMPORARIES_OUTLIVED


def walks_crosswise(space: Shape, views: Collection[View]) -> bool:
    """Whether some of these tensors are contiguous along one long axis, and some along another."""
    whole = (v for v in views if v.slot is not None and len(v.strides) == len(space) and all(v.strides))
    axes = {inner_axis(view.strides) for view in whole}
    return sum(axis is not None and space[axis] >= _SHORTEST_TRANSPOSED for axis in axes) > 1
