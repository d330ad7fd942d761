"""The cost model that chooses between storing a value and computing it again wherever it is read.

Every operation rounds to its dtype, so the choice changes no bit. Costs are in simple instructions.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

from clarray.codegen.fused.space import REACH, TINY
from clarray.ir import index, nodes as reads
from clarray.ir.nodes import Coordinates, Node, Nodes, View
from clarray.ir.ops.composite import Composite
from clarray.ir.ops.scalar_ops import OPS
from clarray.ir.ops.user_code import UserOp
from clarray.spec.features import Features
from clarray.spec.layout import Shape

#: What moving a byte to or from memory costs; less on a CPU whose vectors are narrow.
_BYTE, _BYTE_WITH_NARROW_VECTORS = 10, 6
#: What a load costs whose address takes a division, or a test of several coordinates.
_IRREGULAR = {False: 24, True: 96}
#: These bound the time to compile, and the temporaries that one kernel keeps alive.
_MOST_INSTRUCTIONS = 256
_MOST_USES = 9
_MOST_INPUTS = 12
_MOST_DEPTH = 48  # and this one the recursion
_TRIVIAL = 4  # the cost of a value that is little more than a load, and so may have any number of uses

#: The most work in a call's load or store, which has no vectors and is unrolled.
MOST_IN_A_CALL = {False: 96, True: 20}

#: The space of a kernel, and the coordinates in a node that it needs. That of a call's load ends with a 1.
Use = tuple[Shape, Coordinates]


class _Cone(NamedTuple):
    """What computing a node takes, as far back as the values that get a choice of their own."""

    nodes: frozenset[Node]
    cost: int
    #: By slot: the bytes that it reads.
    inputs: dict[int | None, int]


def choose(nodes: Nodes, features: Features, plain: Collection[int]) -> list[Node]:
    """Set each node's `substituted`, and return the nodes that remain to be put into kernels."""
    return _Chooser(nodes, features, plain).choose()


def is_generated(node: Node) -> bool:
    """Whether it depends only on the position in its storage, which any view can tell.

    That holds for constants, ramps, random draws and the decoding of a quantized array.
    """
    operation = node.operation
    if operation.kind != "map" or operation.is_update or isinstance(operation.function, UserOp):
        return False
    if isinstance(operation.function, Composite):
        return operation.position is not None
    return not node.views


class _Chooser:
    """Goes from the last node to the first, since what a choice costs depends on those of the readers."""

    def __init__(self, nodes: Nodes, features: Features, plain: Collection[int]) -> None:
        self._nodes, self._is_cpu, self._plain = nodes, features.is_cpu, plain
        self._byte = _BYTE_WITH_NARROW_VECTORS if features.is_cpu and features.math_width < 16 else _BYTE
        self._updates: dict[int | None, int] = {
            node.base: node.slot for node in nodes.values() if node.base is not None
        }
        self._readers: dict[int | None, list[tuple[Node, int, View]]] = {slot: [] for slot in nodes}
        for node in nodes.values():
            for number, view in node.views:
                self._readers.setdefault(view.slot, []).append((node, number, view))
        #: How many rounds of reductions, calls and updates precede a node. No two rounds share a kernel.
        self._rounds: dict[int | None, int] = {}
        for node in nodes.values():
            sources = [nodes[view.slot] for _, view in node.views if view.slot in nodes]
            self._rounds[node.slot] = max(
                (self._rounds[s.slot] + (not _is_map(s)) for s in sources), default=0
            )
        #: For a substituted node: the rounds of the nodes that it goes into.
        self._needed_in: dict[Node, set[int]] = {}
        #: For a substituted node: how many elements each use takes, and the last node that it goes into.
        self._uses: dict[Node, dict[Use, int]] = {}
        self._last: dict[Node, int] = {}
        self._depths: dict[Node, int] = {}

    def choose(self) -> list[Node]:
        remaining = []
        for node in reversed(self._nodes.values()):
            readers = self._readers[node.slot]
            chosen = [each for each in readers if self._is_free(node, *each)]
            if len(chosen) < len(readers) and self._is_possible(node, readers) and self._pays(node, readers):
                # One that is stored anyway is still read where it is made.
                chosen = [
                    each for each in readers if not (self._is_stored(node) and self._is_aligned(node, *each))
                ]
            depth = 1 + max((self._depths.get(reader, 0) for reader, _, _ in chosen), default=0)
            if depth > _MOST_DEPTH and not is_generated(node):
                chosen = []
                self._uses.pop(node, None)
            for reader, number, _ in chosen:
                self._depths[node], self._needed_in[node] = depth, self._rounds_of(node, chosen)
                reader.substituted[number] = node
                self._last[node] = max(self._last.get(node, 0), self._last.get(reader, reader.slot))
            if self._is_stored(node) or len(chosen) < len(readers):
                remaining.append(node)
        return remaining[::-1]

    def _is_free(self, node: Node, reader: Node, number: int, view: View) -> bool:
        """Whether computing it takes about as little as a load, so that no reader need wait for it."""
        last = self._last.get(reader, reader.slot)
        if view.dtype != node.result.dtype or view.part is not None or not _is_map(node):
            return False
        if is_generated(node):
            if not node.views:
                return not view.is_indirect
            return not reader.call and all(
                last < self._updates.get(own.slot, last + 1) for _, own in node.views
            )
        for _, own in node.views:
            # An update would have to wait for the reader, which then could not share its kernel.
            if own.slot in self._updates and not (own.is_apart and last <= self._updates[own.slot]):
                return False
        if view.is_indirect or node.window or any(own.is_indirect or own.window for _, own in node.views):
            return False
        if node.operation.function is OPS["copy"] and not node.space:  # one element
            return bool(reader.space)
        is_outer = all(0 in own.strides for _, own in node.views)
        is_shared = len({each[0] for each in self._readers[node.slot]}) > 1
        return is_outer and is_shared and reader.edge_from(node, view).kind == "same"

    def _is_possible(self, node: Node, readers: list[tuple[Node, int, View]]) -> bool:
        if not _is_map(node) or is_generated(node) or node.slot in self._plain or not readers:
            return False
        for reader, number, view in readers:
            is_loaded = reader.takes_loads and number == 0
            if view.dtype != node.result.dtype or ((view.offset or view.is_indirect) and not is_loaded):
                return False
        if any(r.is_matmul or r.operation.avoids_update or r.slot in self._plain for r, _, _ in readers):
            return False
        if any(reader in self._last and reader not in self._uses for reader, _, _ in readers):
            return False
        if all(self._is_aligned(node, *each) for each in readers):
            return False  # it can share a kernel with them as it is
        last = max(self._last.get(reader, reader.slot) for reader, _, _ in readers)
        return all(last < self._updates.get(view.slot, last + 1) for _, view in node.views)

    def _rounds_of(self, node: Node, readers: list[tuple[Node, int, View]]) -> set[int]:
        own = [self._needed_in.get(reader, {self._rounds[reader.slot]}) for reader, _, _ in readers]
        return set().union(*own, [self._rounds[node.slot]] if self._is_stored(node) else [])

    def _is_aligned(self, node: Node, reader: Node, number: int, view: View) -> bool:
        return reader not in self._uses and reader.edge_from(node, view).kind != "stored"

    def _is_stored(self, node: Node) -> bool:
        return node.is_kept or node.slot in self._updates

    def _pays(self, node: Node, readers: list[tuple[Node, int, View]]) -> bool:
        uses: dict[Use, int] = {}
        for reader, number, view in readers:
            if reader.call:
                uses[(*node.space, 1), index.identity(range(len(node.space)))] = math.prod(node.space)
                continue
            alone = {(reader.space, index.identity(range(len(reader.space)))): math.prod(reader.space)}
            for (space, at), count in self._uses.get(reader, alone).items():
                box = index.whole(space)
                if (tests := reads.tests(view.window, reader.space, at, box)) is not None:
                    if tests:
                        count = min(
                            count, count * math.prod(view.extents(reader.space)) // math.prod(reader.space)
                        )
                    use = space, reader.coordinates_in(node, number, at, box)
                    uses[use] = max(uses.get(use, 0), count)
        cone, size, byte = self._cone(node), math.prod(node.space), self._byte
        in_calls = sum(space[-1:] == (1,) for space, _ in uses)
        if in_calls and (in_calls > 1 or cone.cost > MOST_IN_A_CALL[self._is_cpu] or self._is_stored(node)):
            return False
        # Away from the borders, uses that differ only there are one.
        interior: dict[Use, int] = {}
        for (space, at), count in uses.items():
            use = space, tuple(each.interior() for each in at)
            interior[use] = max(interior.get(use, 0), count)
        if (len(uses) > 1 and len(uses) * cone.cost > _MOST_INSTRUCTIONS) or len(cone.inputs) > _MOST_INPUTS:
            return False
        if sum(2 * count > size for count in interior.values()) > _MOST_USES and cone.cost > _TRIVIAL:
            return False
        rounds = len(self._rounds_of(node, readers))
        passes = max(sum(min(count, size) for count in _streams(interior)), size * rounds * (rounds > 1))
        read, itemsize = sum(cone.inputs.values()), node.result.dtype.itemsize
        work = sum(count * (cone.cost + self._penalty(at, cone)) for (_, at), count in interior.items())
        storing = size * cone.cost + (read + (size + passes) * itemsize) * byte + sum(interior.values())
        if self._is_stored(node):
            # It pays only if its readers then share its kernel, and so its loads.
            own = node.space, index.identity(range(len(node.space)))
            uses[own], saved = size, size * (cone.cost * (own in interior) + itemsize * byte)
            if work > saved or rounds > 1 or len(_streams({own: size, **interior})) > 1:
                return False
        elif work + passes * read // size * byte > storing:
            return False
        self._uses[node] = uses
        return True

    def _penalty(self, at: Coordinates, cone: _Cone) -> int:
        """What it costs that no part of the kernel's space reads the inputs with plain strides."""
        views = [view for node in cone.nodes for _, view in node.views]
        if any(view.window for view in views) and any(len(each.terms) > 1 for each in at):
            return _IRREGULAR[self._is_cpu]
        divisors = [own.size for each in at for own in each.derived]
        if not divisors or all(len(v.strides) == len(at) and not v.address(at).derived for v in views):
            return 0
        return _IRREGULAR[self._is_cpu] // (4 if max(divisors) <= TINY else 1)

    def _cone(self, top: Node) -> _Cone:
        nodes, waiting = {top}, [top]
        cost, inputs = 0, dict[int | None, int]()
        while waiting:
            node = waiting.pop()
            cost += node.cost
            for _, view in node.views:
                source = self._nodes.get(view.slot)
                if source and (is_generated(source) or self._follows_its_reader(source)):
                    waiting += {source} - nodes
                    nodes.add(source)
                    continue
                walked = (
                    n for n, stride in zip(view.extents(node.space), view.strides, strict=True) if stride
                )
                count = math.prod(node.space) if view.is_indirect else math.prod(walked)
                cost += 2 * count > math.prod(top.space)
                inputs[view.slot] = max(inputs.get(view.slot, 0), min(count, view.span) * view.dtype.itemsize)
        return _Cone(frozenset(nodes), cost, inputs)

    def _follows_its_reader(self, node: Node) -> bool:
        """Whether it is read in one way only, and not broadcast."""
        (first, _, view), *others = self._readers[node.slot]
        is_once = math.prod(view.extents(first.space)) <= math.prod(node.space) and not view.is_indirect
        is_free = _is_map(node) and not self._is_stored(node) and node.slot not in self._plain
        return is_once and is_free and all(each[2] == view for each in others)


def _is_map(node: Node) -> bool:
    """A user's code may cost anything."""
    operation = node.operation
    is_known = operation.kind == "map" and not isinstance(operation.function, UserOp)
    return is_known and node.base is None and not operation.scatters


def _streams(uses: Mapping[Use, int]) -> list[int]:
    """The elements of each pass over memory. Uses that are small shifts of each other share one."""
    firsts: list[Use] = []
    counts: list[int] = []
    for (space, at), count in uses.items():
        for number, (other_space, other) in enumerate(firsts):
            pairs = zip(at, other, strict=True)
            if space == other_space and all(
                a.terms == b.terms and abs(a.constant - b.constant) <= (2 * REACH if a.terms else 0)
                for a, b in pairs
            ):
                counts[number] = max(counts[number], count)
                break
        else:
            firsts.append((space, at))
            counts.append(count)
    return counts
