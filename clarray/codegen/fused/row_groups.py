"""How the rows of a reduction or a scan are shared out among work-items.

A row is what one result is computed from. A subgroup of work-items in one group takes a row, and a
group may hold several subgroups. Where that leaves the device idle, rows are split into chunks.
"""

import copy
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from clarray.codegen.fused import choices
from clarray.codegen.fused.cases import CaseKernel
from clarray.codegen.fused.kernel import Site
from clarray.codegen.fused.map import unrolling
from clarray.codegen.fused.space import Pattern, Space, Specialized
from clarray.codegen.job import Body, Launch, Operand
from clarray.codegen.writer.sampler import Sampler
from clarray.ir.ops.spelling import power_of_two_above, power_of_two_below
from clarray.spec import layout
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Choice, Parameters, Tunable

_MOST_SPLITS = 4096
_WARP = 32
_ITEMS_PER_UNIT = 1024  # about what keeps a GPU's compute unit busy
_SAFE_LOOP = 1024  # steps, where a work-item's loops have a limit to their rounds in all
_LONGEST_UNSPLIT = 32  # steps of one work-item that take less time than another launch
_SMALL_JOB = 1 << 16
_CPU_CHUNK = 1024  # steps whose memory stays in a CPU's cache
_HELD_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
_HELD_BYTES = 256  # of one value, in one work-item's registers
_LARGE_SUBGROUP = 512  # with more, too few groups are resident to hide each other's barriers
_SHORT_LINE = 512
_SHARES = Choice((16, 64, 128), (8, 16, 32, 64, 128, 256))


class Form(NamedTuple):
    """The part of an arrangement that a kernel's text depends on."""

    #: The local size if subgroups have several members and so need local memory, else None.
    shared: int | None
    #: Vectors that a work-item takes at a time.
    items: int
    is_split: bool
    #: Whether `items` cover the row, so that there is no loop and values stay in registers.
    is_held: bool


class Arrangement(NamedTuple):
    form: Form
    local: int
    subgroup: int
    groups: int
    splits: int
    chunk: int
    row_steps: int

    def launch(self, special: Specialized, source: KernelSource) -> Launch:
        is_across = special.pattern.vector_axis < special.pattern.kept
        fastest = self.local // self.subgroup if is_across else self.subgroup
        sizes = {"subgroup": self.subgroup, "low_bits": fastest.bit_length() - 1, "chunk": self.chunk}
        return special.launch(
            source, (self.groups, self.splits), (self.local, 1), row_steps=self.row_steps, **sizes
        )


def can_revisit(rows: int, length: int, is_along_memory: bool, features: Features) -> bool:
    """Whether rows are best left unsplit, so that a kernel can go on to use their results."""
    if length > _SAFE_LOOP and not features.long_loops:  # such a row must be split
        return False
    if rows * length <= _SMALL_JOB:
        return True
    if features.is_cpu:
        return rows >= 2 * features.compute_units and (is_along_memory or length <= 2 * _LONGEST_UNSPLIT)
    if is_along_memory:
        return rows >= 4 * features.compute_units or length <= _SMALL_JOB // 2
    return rows >= features.compute_units * 16 * _WARP or length <= 8 * _LONGEST_UNSPLIT


def tunable(family: str, space: Space, axis: int, features: Features, heuristics: Heuristics) -> Tunable:
    natural = choices.natural_width(space, heuristics)
    rows = math.prod(space.extents[: space.kept])
    access = "columns" if axis < space.kept else "whole" if rows == 1 else "rows"
    # Parameters that suit long, aligned lines can be poor for the others.
    if access != "whole" and space.extents[axis] < _SHORT_LINE:
        access += "-short"
    if space.widest(axis, features) == 1:
        access += "-scalar"
    ranges = {
        "width": (natural, choices.widths(natural)),
        "items": (2 if features.is_cpu or family == "revisit" else 4, choices.ITEMS),
    }
    if family != "revisit":
        ranges["share"] = (16 if features.is_cpu else 64, _SHARES)
    return choices.tunable(family, access, space, features, heuristics.local, **ranges)


def arrange(
    special: Specialized,
    parameters: Parameters,
    features: Features,
    *,
    bytes_per_member: int,
    may_split: bool,
    may_hold: bool = False,
    subgroups_across: bool = True,
) -> Arrangement:
    """`bytes_per_member` of local memory are needed where a subgroup has several members."""
    space, pattern = special.space, special.pattern
    rows, steps = math.prod(special.steps[: space.kept]), math.prod(special.steps[space.kept :])
    is_across = pattern.vector_axis < space.kept
    largest = min(features.max_work_group_size, features.max_work_item_sizes[0])
    largest = power_of_two_below(min(largest, features.local_memory // bytes_per_member))
    local, items = min(power_of_two_below(parameters["local"][0]), largest), parameters["items"]
    busy = features.compute_units * _ITEMS_PER_UNIT
    if features.is_cpu:
        local, subgroup = min(local, power_of_two_below(rows // (8 * features.compute_units))), 1
    else:
        items = min(8, items * parameters["width"] // pattern.width)  # as many bytes in flight
        subgroup = min(local, power_of_two_above(-(-steps // items)))
        if is_across:
            abreast = min(power_of_two_above(rows), _WARP)
            subgroup = min(subgroup, max(1, local // abreast)) if subgroups_across and rows < 2 * busy else 1
        elif rows * subgroup < busy:
            subgroup = min(local, power_of_two_above(steps))

    is_held = subgroup == 1 and None not in pattern.extents[space.kept :] and steps <= _HELD_COUNTS[5]
    if is_held:
        items = steps
    elif may_hold and not features.is_cpu:
        vector_bytes = pattern.width * space.itemsize
        counts = [n for n in _HELD_COUNTS if n == 1 or n * vector_bytes <= _HELD_BYTES]
        members = subgroup
        if not is_across:  # a larger subgroup leaves each member fewer registers to fill, up to a point
            easy = power_of_two_above(-(-steps * vector_bytes // (_HELD_BYTES // 2)))
            members = max(
                subgroup, min(easy, largest, _LARGE_SUBGROUP), power_of_two_above(-(-steps // counts[-1]))
            )
        if members <= largest and steps <= members * counts[-1]:
            is_held, subgroup, local = True, members, max(local, members)
            items = next(n for n in counts if n * subgroup >= steps)
    own_steps = -(-steps // subgroup)
    if not is_held:
        items = unrolling(space, min(items, power_of_two_above(own_steps)))

    groups = -(-rows // (local // subgroup))
    splits = 1
    if may_split and not is_held and own_steps > _LONGEST_UNSPLIT:
        if features.is_cpu:
            splits = _cpu_splits(space, is_across, rows, steps, parameters["share"], features)
            splits = splits if features.long_loops else max(splits, steps // _SAFE_LOOP)
        elif (members := rows * subgroup) < busy:
            splits = max(own_steps // parameters["share"], min(2 * busy // members, own_steps // items))
    stride = subgroup * items
    chunk = -(-steps // (max(1, min(splits, _MOST_SPLITS)) * stride)) * stride
    splits = -(-steps // chunk)
    form = Form(local if subgroup > 1 else None, items, splits > 1, is_held)
    return Arrangement(form, local, subgroup, groups, splits, chunk, steps)


def _cpu_splits(space: Space, is_across: bool, rows: int, steps: int, share: int, features: Features) -> int:
    if space.size <= _SMALL_JOB:
        return 1
    for_cores = 8 * features.compute_units // rows if rows < 4 * features.compute_units else 1
    if space.inner >= space.kept or rows == 1:
        return for_cores
    # Rows share cache lines and pages, so all of them must finish with one stretch before the next.
    return max(for_cores, steps // (share if is_across else _CPU_CHUNK))


class SubgroupKernel(CaseKernel):
    """A fused kernel that knows its work-item's row, its place in the subgroup, and its chunk."""

    def __init__(self, family: str, pattern: Pattern, form: Form, features: Features) -> None:
        super().__init__(family, pattern, features)
        writer = self.writer
        self.form = form
        self.is_across = pattern.vector_axis < pattern.kept
        self.row_axes = range(pattern.kept, len(pattern.extents))
        self.subgroup: Any = 1
        self.member: Any = 0
        row = writer.global_id()
        if form.shared:
            writer.require_local_size(form.shared)
            self.subgroup, low_bits = self.size("subgroup"), self.size("low_bits")
            self.me = writer.named(writer.local_id(), "me")
            # Neighbouring work-items take neighbouring memory: the next row, or the next step of one row.
            low, high = f"{self.me} & ((1 << {low_bits}) - 1)", f"{self.me} >> {low_bits}"
            self.member = self.index("member", high if self.is_across else low)
            #: How far apart in the group the members of a subgroup are.
            self.apart = self.index("apart", f"1 << {low_bits}") if self.is_across else 1
            subgroups = (
                self.apart if self.is_across else self.index("subgroups", f"{form.shared} >> {low_bits}")
            )
            row = writer.group_id() * subgroups + self.index("slot", low if self.is_across else high)
        self._row_coordinates = self.coordinates(row, range(pattern.kept))
        self.row = self.site(self._row_coordinates, unsure=[0])
        self.start, self.end = 0, self.size("row_steps")
        if form.is_split:
            self.split = writer.named(writer.group_id(1), "split")
            self.start = writer.named(self.split * self.size("chunk"), "chunk_start")
            self.end = self.index("chunk_end", f"min({self.start} + {self.size('chunk')}, {self.end})")

    def sites(self, first: Any, first_is_inside: bool = False) -> Sequence[Site]:
        """This work-item's sites from step `first` of its row on."""
        sites = []
        for item in range(self.form.items):
            coordinates = self._row_coordinates | self.coordinates(
                first + item * self.subgroup, self.row_axes
            )
            is_inside = first_is_inside and item == 0
            sites.append(self.site(coordinates, [0] if is_inside else [0, self.row_axes[0]], self.row))
        return sites

    def whole_sites(self, first: Any) -> Sequence[Site]:
        """As `sites`, for a row of one axis that holds them all."""
        unit = 1 if self.is_across else self.pattern.width
        return [self.whole_site((first + item) * unit) for item in range(self.form.items)]

    def whole_site(self, start: Any) -> Site:
        """The site from an element of the row on, which does not pass the row's end."""
        (axis,) = self.row_axes
        site = self.site(self._row_coordinates | {axis: self.writer.named(start, "start")}, [0], self.row)
        site.sampler.border = (*site.sampler.border[:axis], "none")
        return site

    def chunk_sampler(self, split: Any) -> Sampler:
        """Where this row's result for a chunk is, in a tensor that `partial_results` laid out."""
        sampler = copy.copy(self.row.sampler)
        sampler.coordinates = (*sampler.coordinates[:-1], split)
        return sampler


def partial_results(space: Space, splits: int, dtype: DType, buffer: int, rows_first: bool) -> Operand:
    """A scratch tensor with an element for each row and chunk. Its last stride is that of the chunks."""
    kept = space.extents[: space.kept]
    order = None if rows_first else (space.kept, *range(space.kept))
    *row_strides, chunk_stride = layout.dense_strides((*kept, splits), 1, order)
    strides = (*(0 if n == 1 else s for n, s in zip(kept, row_strides, strict=True)), chunk_stride)
    return Operand(dtype, strides, buffer, math.prod(kept) * splits)


def with_partials(space: Space, partials: Sequence[Operand], body: Body) -> Space:
    """`space` with another body, and with `partials` after its own operands."""
    unused = (0,) * (len(space.extents) - space.kept - 1)
    padded = [p._replace(strides=(*p.strides[:-1], *unused, p.strides[-1])) for p in partials]
    extended = copy.copy(space)
    extended.operands, extended.body = (*space.operands, *padded), body
    return extended
