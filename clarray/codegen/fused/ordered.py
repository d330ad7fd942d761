"""Small reductions and scans in the interpreter's order, so that they have the same bits either way."""

import functools
import math
from collections.abc import Sequence

from clarray.codegen.fused import combining
from clarray.codegen.fused.combining import State
from clarray.codegen.fused.reduce import ReduceKernel
from clarray.codegen.fused.row_groups import Arrangement, Form
from clarray.codegen.fused.scan import ScanKernel
from clarray.codegen.fused.space import Pattern, Space
from clarray.codegen.job import Candidates, Schedule, Store
from clarray.codegen.writer.sampler import Sampler
from clarray.codegen.writer.tile import Variable
from clarray.ir.ops.reducers import lanes_for
from clarray.spec import tuning
from clarray.spec.features import Features
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Parameters, Tunable

#: No row has more lanes.
_LOCAL = 64
_BYTES_PER_STATE = 16


def candidates(space: Space, features: Features) -> Candidates:
    """On a GPU each lane is a work-item. Otherwise one work-item takes a row's lanes in turn."""
    rows, length = math.prod(space.extents[: space.kept]), math.prod(space.extents[space.kept :])
    lanes = 1 if space.body.of_kind("scan") else lanes_for(length)
    states = sum(len(space.body.state_of(r)) for r in space.body.of_kind("reduce"))
    has_room = (
        tuning.fits((_LOCAL,), features) and _LOCAL * states * _BYTES_PER_STATE <= features.local_memory
    )
    local = _LOCAL if has_room and not features.is_cpu else 1
    form = Form(local if local > 1 and lanes > 1 else None, 1, False, False)

    def schedule(parameters: Parameters) -> Schedule:
        special = space.specialized(len(space.extents) - 1, 1)
        groups = -(-rows * (lanes if form.shared else 1) // local)
        arrangement = Arrangement(form, local, lanes, groups, 1, length, length)
        return Schedule((arrangement.launch(special, _write(special.pattern, form, features)),))

    return Candidates(Tunable("reduce/ordered", {"local": (local,)}, {}), schedule, is_exact=True)


@functools.lru_cache(maxsize=256)
def _write(pattern: Pattern, form: Form, features: Features) -> KernelSource:
    if pattern.body.of_kind("scan"):
        return ScanKernel("scan", pattern, form, features).write()
    return _OrderedKernel("reduce", pattern, form, features).write()


class _OrderedKernel(ReduceKernel):
    def _sweep(self, reductions: Sequence[int], stores: Sequence[Store]) -> dict[int, State]:
        lanes = self.size("subgroup")

        def lane_totals(lane: int) -> dict[int, State]:
            totals = self._fresh_totals(reductions, "lane_total")
            with self.writer.loop(lane, self.end, lanes, name="at") as at:
                self._visit(self.sites(at, first_is_inside=True), totals, stores)
            return dict(totals)

        if self.form.shared:
            return lane_totals(self.member)
        totals = self._fresh_totals(reductions, "total")
        with self.writer.loop(lanes, name="turn") as lane:
            self._add(totals, lane_totals(lane))
        return dict(totals)

    def _over_subgroup(self, states: dict[int, State]) -> dict[int, State]:
        if not self.form.shared or not states:
            return states
        writer = self.writer
        boards = {
            r: [writer.local(f"board{r}_{n}", part.dtype, self.form.shared) for n, part in enumerate(state)]
            for r, state in states.items()
        }
        for r, state in states.items():
            for board, part in zip(boards[r], state, strict=True):
                writer.store(board, Sampler(self.me), part)
        writer.barrier()
        totals = self._fresh_totals(list(states), "total")
        with writer.loop(self.subgroup, name="turn") as lane:
            at = Sampler(self.me - self.member + lane)
            self._add(totals, {r: [writer.load(board, at) for board in own] for r, own in boards.items()})
        return dict(totals)

    def _add(self, totals: dict[int, list[Variable]], states: dict[int, State]) -> None:
        for r, total in totals.items():
            combined = combining.combine(self._reducer(r), self.writer, total, states[r])
            for variable, part in zip(total, combined, strict=True):
                variable.assign(part)
