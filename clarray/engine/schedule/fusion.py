"""Decides which nodes share a kernel."""

from __future__ import annotations

import math

from clarray.codegen.fused.row_groups import can_revisit
from clarray.engine.schedule import fusion_costs
from clarray.engine.schedule.substitution import MOST_IN_A_CALL
from clarray.ir.nodes import Edge, Node, Nodes, View
from clarray.ir.ops.user_code import UserOp
from clarray.spec.features import Features
from clarray.spec.layout import Shape

#: Room for the arguments of a call's own kernels.
CALL_BYTES = 256
_MOST_REDUCTIONS = 8  # each takes registers and local memory


class Group:
    """Nodes that share a kernel. Each runs for every element of `space`, or once per row of a reduction."""

    def __init__(self, node: Node) -> None:
        self.nodes = [node]
        self.members = node.bit
        #: The bits of all nodes in the groups that must run first.
        self.above = 0
        self.space = node.space
        #: The reduction or the scan that gives the group its axes.
        self.anchor = node if node.axes else None
        self.call = node if node.call else None
        self.reductions = int(node.operation.kind == "reduce")
        self.inbound = list(node.edges)
        #: Whether it computes a result that was dropped unread. Those share no work, or timings would lie.
        self.has_dropped = node.is_kept and not node.is_held and node.base is None
        self.views = set(node.reads)
        self.scalars = node.scalars
        #: The nodes whose results go to memory.
        self.stored = [node]

    @property
    def axes(self) -> tuple[int, ...]:
        return self.anchor.axes if self.anchor else ()

    @property
    def by_slot(self) -> Nodes:
        return {node.slot: node for node in self.nodes}

    @property
    def entries(self) -> set[int]:
        """The slots of all entries that it computes, stored or not."""
        return {slot for node in self.nodes for slot in node.entries}

    @property
    def row_space(self) -> Shape:
        return tuple(n for axis, n in enumerate(self.space) if axis not in self.axes)


def partition(nodes: list[Node], features: Features, scalar_bytes: list[int]) -> list[Group]:
    """Groups in an order in which they can run."""
    fuser = _Fuser(features, scalar_bytes)
    for node in nodes:
        fuser.add(node)
    fuser.join_siblings()
    ordered: dict[Group, None] = {}
    # Staying close to the program's order keeps temporaries short-lived.
    for group in sorted(fuser.groups, key=lambda group: group.members):
        earlier = [other for other in fuser.groups if other.members & group.above]
        ordered.update(dict.fromkeys([*sorted(earlier, key=lambda other: other.above.bit_count()), group]))
    for group in ordered:
        group.nodes.sort(key=lambda node: node.slot)
    return list(ordered)


class _Fuser:
    def __init__(self, features: Features, scalar_bytes: list[int]) -> None:
        self._features, self._scalar_bytes = features, scalar_bytes
        self.groups: list[Group] = []
        self._placed = 0
        self._group_of: dict[Node, Group] = {}

    def add(self, node: Node) -> None:
        """Give `node` a group, and fuse that with those that it reads from, the latest first."""
        if node.operation.kind == "output":
            group = self.groups[-1]
            group.nodes, group.stored = [*group.nodes, node], [*group.stored, node]
            group.members |= node.bit
        else:
            self.groups.append(group := Group(node))
        self._group_of[node] = group
        self._placed |= node.bit
        for edge in node.edges:
            if (source := self._group_of[edge.source]) is not group:
                group.above |= source.members | source.above
        for edge in sorted(node.edges, key=lambda edge: -edge.source.slot):
            # Rather store the rows' results than all elements, if those go on to another kind of reduction.
            is_detour = edge.kind == "broadcast" and node.feeds and edge.axes not in node.feeds
            # A stencil's centre term would have to be stored for the terms that read the neighbours.
            is_early = edge.source.is_viewed and edge.source.bit & node.awaits
            if edge.kind not in ("stored", "apart") and not (is_detour or is_early):
                self._try_merge(self._group_of[edge.source], self._group_of[node])

    def join_siblings(self) -> None:
        """Fuse groups that stream the same input, so that it is read once."""
        readers: dict[tuple[int | None, Shape], list[Node]] = {}
        large = fusion_costs.large_temporaries(node for group in self.groups for node in group.stored)
        for node in [node for node, group in self._group_of.items() if not group.has_dropped]:
            for slot in dict.fromkeys(v.slot for v in node.reads if v.slot is not None and all(v.strides)):
                earlier = readers.setdefault((slot, node.space), [])
                groups = dict.fromkeys(self._group_of[other] for other in earlier)
                own = self._group_of[node]
                near = (g for g in groups if not fusion_costs.are_rounds_apart(g.above, own.above, large))
                if not any(self._try_merge(group, own) for group in near):
                    earlier.append(node)

    def _try_merge(self, first: Group, second: Group) -> bool:
        if first is second:
            return True
        # The group that stays is the one with the axes, else the larger.
        host, guest = sorted((first, second), key=lambda g: (g.anchor is None, g.call is None, -len(g.nodes)))
        if (host.call or guest.call) and not self._fits_a_call(host, guest):
            return False
        per_row = guest.space != host.space
        if any(group.anchor and group.anchor.is_matmul for group in (host, guest)) and not per_row:
            return False
        if guest.anchor:
            is_alike = bool(host.reductions and guest.reductions) and guest.axes == host.axes and not per_row
            if not is_alike or host.reductions + guest.reductions > _MOST_REDUCTIONS:
                return False
        elif per_row and not (host.reductions and guest.space == host.row_space):
            return False
        if host.has_dropped and guest.has_dropped:
            return False
        members = host.members | guest.members
        inbound = host.inbound + guest.inbound
        demoted = guest.members if per_row else 0
        if not all(self._can_fuse(edge, host, demoted) for edge in inbound if edge.source.bit & members):
            return False
        above = (host.above | guest.above) & ~members
        if any(other.members & above and other.above & members for other in self.groups):
            return False  # another group would have to run both before and after the merged one
        views = {
            view for view in host.views | guest.views if view.slot is None or not 1 << view.slot & members
        }
        stored = [node for node in host.stored + guest.stored if node.is_kept or node.readers & ~members]
        scalars = host.scalars | guest.scalars
        if self._parameter_bytes(host, views, stored, scalars) > self._features.max_parameter_size:
            return False

        inbound = [edge for edge in inbound if not edge.source.bit & members]
        if is_large := math.prod(host.space) >= fusion_costs.LARGE:
            # Tiles serve the transposed inputs of a map, but neither results nor the inputs of a reduction.
            untiled = [node.result for node in stored if node.is_kept] + (list(views) if host.anchor else [])
            if fusion_costs.walks_crosswise(host.space, untiled):
                return False
        # A small kernel holds large temporaries too, if it reads a few elements of each.
        if is_large or any(edge.source.result.span >= fusion_costs.LARGE for edge in inbound):
            if fusion_costs.hoards_memory(stored, inbound, self._placed & ~members):
                return False
            if fusion_costs.outlives_rounds(inbound, lambda node: self._group_of[node].above):
                return False

        self.groups.remove(guest)
        for node in guest.nodes:
            self._group_of[node] = host
            node.per_row |= per_row
        host.nodes += guest.nodes
        host.has_dropped |= guest.has_dropped
        host.reductions += guest.reductions
        host.members, host.above, host.inbound = members, above, inbound
        host.views, host.stored, host.scalars = views, stored, scalars
        for other in self.groups:
            if other.above & members:
                other.above |= members | above
        return True

    def _fits_a_call(self, host: Group, guest: Group) -> bool:
        """Whether the guest is cheap work on each element where the host's call stores it."""
        if not (host.call and host.call.takes_work) or guest.call or guest.space != host.space:
            return False
        for node in guest.nodes:
            is_own = isinstance(node.operation.function, UserOp) or node.operation.scatters
            if is_own or node.base is not None or node.result.strides != host.call.result.strides:
                return False
        work = [node for node in host.nodes + guest.nodes if node is not host.call]
        return sum(n.whole_cost + len(n.reads) - 1 for n in work) <= MOST_IN_A_CALL[self._features.is_cpu]

    def _can_fuse(self, edge: Edge, host: Group, demoted: int) -> bool:
        source_per_row, target_per_row = (node.per_row or bool(node.bit & demoted) for node in edge[:2])
        gives_rows = source_per_row or edge.source.operation.kind == "reduce"
        if edge.kind == "broadcast":
            return gives_rows and not target_per_row and edge.axes == host.axes and self._can_revisit(host)
        if edge.kind == "overwrites":
            return source_per_row == target_per_row
        return edge.kind == "apart" or (edge.kind == "same" and gives_rows == target_per_row)

    def _can_revisit(self, group: Group) -> bool:
        assert group.anchor is not None
        rows = math.prod(group.row_space)
        first = next((view for view in group.anchor.reads if view.slot is not None), None)
        inner = fusion_costs.inner_axis(first.strides) if first else None
        is_along_memory = (len(group.space) - 1 if inner is None else inner) in group.axes
        return can_revisit(rows, math.prod(group.space) // rows, is_along_memory, self._features)

    def _parameter_bytes(self, group: Group, views: set[View], stored: list[Node], scalars: set[int]) -> int:
        """An upper bound: every argument may be padded to eight bytes."""
        tensors = [*views, *(node.result for node in stored)]
        words = len({(view.slot, view.dtype) for view in tensors if view.slot is not None})
        words += sum(bool(view.offset or view.start) + view.is_indirect for view in tensors)
        words += len(group.space) * (len({view.strides for view in tensors}) + 4)
        words += (2 * _MOST_REDUCTIONS + 4 + len(group.space)) if group.anchor else 0
        words += CALL_BYTES // 8 if group.call else 0
        return 8 * words + sum(self._scalar_bytes[number] for number in scalars)
