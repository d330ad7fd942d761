"""How a kernel covers its group's space: element by element, or with all channels of a stack at once."""

from __future__ import annotations

import itertools
import math
import operator
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from clarray.codegen.fused.space import TINY
from clarray.codegen.job import Store
from clarray.engine.schedule.fusion import Group
from clarray.engine.schedule.lowering import Arguments, Lowering
from clarray.ir import index
from clarray.ir.index import Box, Index
from clarray.ir.nodes import Coordinates, View
from clarray.spec.features import Features
from clarray.spec.layout import Shape

MOST_CHANNELS = 4 * TINY
#: A GPU's stores slow down if those of neighbouring work-items lie further apart.
_MOST_BYTES_APART = 12


class Walk(NamedTuple):
    """A kernel's space, and the coordinates in its group's that are computed for each element of it."""

    space: Shape
    points: Sequence[Coordinates]


def unrolled(space: Shape, axes: Collection[int]) -> Walk:
    choices = [
        [*map(Index, range(operator.index(n)))] if axis in axes else [index.variable(axis)]
        for axis, n in enumerate(space)
    ]
    return Walk(
        tuple(1 if axis in axes else n for axis, n in enumerate(space)), [*itertools.product(*choices)]
    )


def over_channels(group: Group, box: Box, features: Features) -> Walk | None:
    """A walk that takes all parts of a stack at once, if they are interleaved or are made from one input."""
    if group.axes or any(node.operation.scatters for node in group.nodes):
        return None
    strides = group.stored[0].result.strides
    axes = {axis for axis in box.cuts if group.space[axis] <= MOST_CHANNELS}
    if features.is_cpu:
        # Points that are joined end to end stay an axis of their own, and each coordinate would take a pass.
        inner = (axis for axis, n in enumerate(group.space) if n <= TINY and strides[axis] == 1)
        axes.update(axis for axis in inner if any(strides[cut] == group.space[axis] for cut in box.cuts))
    if not axes or math.prod(group.space[axis] for axis in axes) > MOST_CHANNELS:
        return None
    walk = unrolled(group.space, axes)
    is_interleaved = any(strides[axis] == 1 for axis in axes)
    if is_interleaved and not features.is_cpu:
        apart = len(walk.points) * max(node.result.dtype.itemsize for node in group.stored)
        return walk if apart <= _MOST_BYTES_APART and len(walk.points) <= TINY else None
    if is_interleaved and len(walk.points) <= TINY:
        return walk
    size = math.prod(walk.space)
    reads = [_large_reads(group, walk.space, at) for at in walk.points]
    if is_interleaved:  # lanes that lie far apart are moved one by one, which is slow to build and to run
        steps = (min(filter(None, map(abs, view.strides)), default=0) for own in reads for view in own)
        return walk if len(group.stored) == 1 and all(step <= TINY for step in steps) else None
    # It gains if the parts together read more of some input than there is of it.
    passes = Counter(each for own in reads for each in {(view.slot, view.span) for view in own})
    return walk if any(count * size > span for (_, span), count in passes.items()) else None


def _large_reads(group: Group, space: Shape, at: Coordinates) -> list[View]:
    lowering = Lowering(Arguments(len(space)), index.whole(space), group.by_slot)
    stores_at(group, lowering, [at])
    return [view for view in lowering.reads if view.slot is not None and view.span >= math.prod(space)]


def stores_at(
    group: Group,
    lowering: Lowering,
    points: Sequence[Coordinates],
    late: Collection[int | None] | None = None,
) -> list[Store]:
    """Moves the lowering to each point. `late` has the slots of the members that no case computes."""
    own = [node for node in group.nodes if late is None or node.slot in late or node in group.stored]
    stores, is_cased = [], late is not None
    for lowering.at in points:
        values = {node: lowering.member(node) for node in own}
        for node in sorted(group.stored, key=lambda node: node.slot):
            if combine := node.operation.scatters:
                line = lowering.scatter_address(node), combine
                stores.append(Store(lowering.arguments.line(node.result), values[node].number, *line))
            else:
                stores.append(Store(lowering.result(node, is_cased and not group.axes), values[node].number))
    return stores
