"""Scan kernels. A split row takes three: the chunks' totals, the scan of those, and the scan proper."""

import functools
from collections.abc import Sequence
from typing import Any

from clarray.codegen.fused import combining, reduce, row_groups
from clarray.codegen.fused.row_groups import Form, SubgroupKernel
from clarray.codegen.fused.space import Pattern, Space
from clarray.codegen.job import Body, Candidates, Job, Operand, Schedule, Store
from clarray.codegen.writer.sampler import Sampler
from clarray.codegen.writer.tile import Tile
from clarray.ir.ops import spelling
from clarray.ir.ops.instructions import Instruction
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Parameters

_FEWEST_COLUMNS = 16  # that make it worth a work-item each
_MOST_ITEMS = 8


def candidates(space: Space, features: Features, heuristics: Heuristics) -> Candidates:
    tunable = row_groups.tunable("scan", space, _vector_axis(space, features), features, heuristics)
    is_exact = _scan_of(space.body).dtype.kind not in "fc"
    return Candidates(tunable, lambda parameters: _schedule(space, parameters, features, True), is_exact)


def _scan_of(body: Body) -> Instruction:
    (index,) = body.of_kind("scan")
    return body.instructions[index]


def _vector_axis(space: Space, features: Features) -> int:
    """A kept axis, if that is the better one and long enough; else the axis that the scan moves along."""
    axis = space.vector_axis(features)
    return axis if axis < space.kept and space.extents[axis] >= _FEWEST_COLUMNS else len(space.extents) - 1


def _schedule(space: Space, parameters: Parameters, features: Features, may_split: bool) -> Schedule:
    scan, axis = _scan_of(space.body), _vector_axis(space, features)
    width = min(parameters["width"], space.widest(axis, features))
    special = space.specialized(axis, width)
    shared_bytes = _MOST_ITEMS * spelling.held_as(scan.dtype).itemsize
    plan = row_groups.arrange(
        special,
        parameters,
        features,
        bytes_per_member=shared_bytes,
        may_split=may_split,
        subgroups_across=False,
    )
    if not plan.form.is_split:
        return Schedule((plan.launch(special, _write(special.pattern, plan.form, features)),))

    totals = row_groups.partial_results(space, plan.splits, scan.dtype, space.job.buffers, rows_first=True)
    before_scan = space.body.instructions[: space.body.of_kind("scan")[0]]
    summing = Body((*before_scan, scan._replace(kind="reduce", per_row=True)), (), space.body.cases)
    first = reduce.chunk_launch(
        row_groups.with_partials(space, [totals], summing), axis, width, plan, features
    )
    middle = _schedule(Space(_totals_job(space, totals, plan.splits)), parameters, features, False)
    special = row_groups.with_partials(space, [totals], space.body).specialized(axis, width)
    last = plan.launch(special, _write(special.pattern, plan.form, features))
    return Schedule((first, *middle.launches, last), (totals.span * totals.dtype.itemsize,))


def _totals_job(space: Space, totals: Operand, splits: int) -> Job:
    """Scan the chunks' totals in place."""
    instructions = (Instruction("load", totals.dtype, source=0), _scan_of(space.body)._replace(inputs=(0,)))
    extents = (*space.extents[: space.kept], splits)
    return Job(Body(instructions, (Store(0, 1),)), (totals,), extents, (space.kept,), space.job.buffers)


@functools.lru_cache(maxsize=256)
def _write(pattern: Pattern, form: Form, features: Features) -> KernelSource:
    return ScanKernel("scan", pattern, form, features).write()


class ScanKernel(SubgroupKernel):
    def write(self) -> KernelSource:
        writer, (index,) = self.writer, self.body.of_kind("scan")
        scan = self.body.instructions[index]
        self._reducer = scan.source
        (self._identity,) = combining.identity(self._reducer, writer, [scan.dtype])
        carry = writer.vector_variable("carry", self._identity, self.row.width)
        if self.form.is_split:
            with writer.if_(self.split > 0):
                carry.assign(
                    writer.load(self.tensors[-1], self.chunk_sampler(self.split - 1), 1, carry.width)
                )
        # The whole group counts alike, as its barriers require.
        with writer.loop(self.start, self.end, self.subgroup * self.form.items, name="at") as at:
            sites = self.sites(at + self.member, first_is_inside=not self.form.shared)
            self.compute(sites, scan.inputs)
            running = [
                self._along_lanes(self._masked(site, site[scan.inputs[0]]), site.width) for site in sites
            ]
            totals = running if self.is_across else [tile[:, -1] for tile in running]
            for site, own, (before, total) in zip(sites, running, self._along_subgroup(totals), strict=True):
                site.values[index] = self._combine(
                    carry if before is None else self._combine(carry, before), own
                )
                carry.assign(self._combine(carry, total))
            self.store(sites, self.body.stores)
        return writer.finish()

    def _combine(self, earlier: Tile, later: Tile) -> Tile:
        combined: Tile = combining.combine(self._reducer, self.writer, [earlier], [later])[0]
        return combined

    def _masked(self, site: Any, value: Tile) -> Tile:
        """Padding matters only in the middle of a row: what follows the row's end is never stored."""
        if self.pattern.ragged and len(self.row_axes) > 1 and not self.is_across:
            return self.writer.select(self.inside(site, self.row_axes), value, self._identity)
        return value

    def _along_lanes(self, tile: Tile, width: int) -> Tile:
        distance = 1
        while not self.is_across and distance < width:
            term = self.writer.term(tile)
            shifted = [str(self._identity)] * distance + [term.lane(i) for i in range(width - distance)]
            tile = self._combine(self.writer.from_elements("shifted", tile.dtype, [shifted]), tile)
            distance *= 2
        return tile

    def _along_subgroup(self, totals: Sequence[Tile]) -> list[tuple[Tile | None, Tile]]:
        """For each item: what the members before this one add up to, and what the whole subgroup does."""
        if not self.form.shared:
            return [(None, total) for total in totals]
        writer, items = self.writer, range(len(totals))
        board = writer.local("board", totals[0].dtype, (len(totals), self.form.shared))
        running = [writer.vector_variable("running", total, 1) for total in totals]

        def post() -> None:
            writer.barrier()
            for item in items:
                writer.store(board, Sampler(item, self.me), running[item])
            writer.barrier()

        with self.counting("distance", "1", f"< {self.subgroup}", "<<= 1") as distance:
            post()
            with writer.if_(self.member >= distance):
                for item in items:
                    running[item].assign(
                        self._combine(writer.load(board, Sampler(item, self.me - distance)), running[item])
                    )
        post()
        previous = self.index("previous", f"{self.member} > 0 ? {self.me - 1} : {self.me}")
        last = self.me - self.member + self.subgroup - 1
        return [
            (
                writer.select(self.member > 0, writer.load(board, Sampler(item, previous)), self._identity),
                writer.load(board, Sampler(item, last)),
            )
            for item in items
        ]
