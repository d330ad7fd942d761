"""How a kernel covers its group's space: element by element, or with all channels of a stack at once."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Collection, Sequence
from typing import NamedTuple

from clarray.codegen.fused.space import TINY
from clarray.codegen.job import Store
from clarray.engine.schedule.fusion import Group
from clarray.engine.schedule.lowering import Arguments, Lowering
from clarray.ir import index
from clarray.ir.index import Box, Index
from clarray.ir.nodes import Coordinates
from clarray.spec.features import Features
from clarray.spec.layout import Shape

MOST_CHANNELS = 4 * TINY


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
    axes = {axis for axis in box.cuts if group.space[axis] <= MOST_CHANNELS}
    strides = group.stored[0].result.strides
    if features.is_cpu:  # whose vectors would take a pass over memory for each channel
        inner = (axis for axis, n in enumerate(group.space) if n <= TINY and strides[axis] == 1)
        axes.update(axis for axis in inner if any(strides[cut] == group.space[axis] for cut in box.cuts))
    if not axes or math.prod(group.space[axis] for axis in axes) > MOST_CHANNELS:
        return None
    walk = unrolled(group.space, axes)
    if any(strides[axis] == 1 for axis in axes):
        return walk
    size, unread = math.prod(walk.space), {view.slot: view.span for view in group.views}
    for at in walk.points:
        lowering = Lowering(Arguments(len(at)), index.whole(walk.space), group.by_slot)
        stores_at(group, lowering, [at])
        for slot in {view.slot for view in lowering.reads if view.slot is not None and view.span >= size}:
            unread[slot] -= size
    return walk if any(rest < 0 for rest in unread.values()) else None


def stores_at(
    group: Group,
    lowering: Lowering,
    points: Sequence[Coordinates],
    late: Collection[int | None] | None = None,
) -> list[Store]:
    """If cases compute the members, `late` has the slots of those that come after them."""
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
