"""Reduction kernels, with the elementwise work before them, on their results, and after them."""

import contextlib
import functools
import math
from collections.abc import Sequence
from typing import Any

from clarray.codegen.fused import combining, row_groups, stencil
from clarray.codegen.fused.combining import State
from clarray.codegen.fused.kernel import Site
from clarray.codegen.fused.row_groups import Arrangement, Form, SubgroupKernel
from clarray.codegen.fused.space import Pattern, Space, Specialized
from clarray.codegen.job import Body, Candidates, Job, Launch, Operand, Schedule, Store
from clarray.codegen.writer.sampler import Sampler
from clarray.codegen.writer.tile import Tile, Variable
from clarray.ir.ops import spelling
from clarray.ir.ops.instructions import Instruction
from clarray.ir.ops.reducers import Reducer
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Parameters

# A float sum adds this many rounds plainly, then adds their subtotal with Kahan's compensation.
_BLOCK = 16
_LEAST_IN_BLOCKS = 1 << 14  # fewer elements are not worth a second launch
_MOST_GROUPS = 1 << 13


def candidates(space: Space, features: Features, heuristics: Heuristics) -> Candidates:
    body = space.body
    per_element = [step for step in body.instructions if not step.per_row or step.kind == "reduce"]
    revisits = any(body.instructions[index].per_row for step in per_element for index in step.inputs)
    is_exact = all(body.instructions[index].dtype.kind not in "fc" for index in body.of_kind("reduce"))
    is_whole = math.prod(space.extents[: space.kept]) == 1 and space.size > _LEAST_IN_BLOCKS
    if body.cases and is_whole and not (revisits or features.is_cpu):
        in_blocks = functools.partial(_in_blocks, space, features=features, heuristics=heuristics)
        return Candidates(stencil.tunable(space, features, heuristics), in_blocks, is_exact)
    tunable = row_groups.tunable(
        "revisit" if revisits else "reduce", space, space.vector_axis(features), features, heuristics
    )
    return Candidates(
        tunable, lambda parameters: _schedule(space, parameters, features, not revisits, revisits), is_exact
    )


def _schedule(
    space: Space, parameters: Parameters, features: Features, may_split: bool, may_hold: bool
) -> Schedule:
    axis = space.vector_axis(features)
    width = min(parameters["width"], space.widest(axis, features))
    states = [dtype for index in space.body.of_kind("reduce") for dtype in space.body.state_of(index)]
    shared_bytes = sum(spelling.held_as(dtype).itemsize for dtype in states) * (
        width if axis < space.kept else 1
    )
    special = _specialized(space, axis, width, features)
    plan = row_groups.arrange(
        special, parameters, features, bytes_per_member=shared_bytes, may_split=may_split, may_hold=may_hold
    )
    if not plan.form.is_split:
        return Schedule((plan.launch(special, _write(special.pattern, plan.form, features)),))
    partials = [
        row_groups.partial_results(
            space, plan.splits, dtype, space.job.buffers + number, rows_first=axis >= space.kept
        )
        for number, dtype in enumerate(states)
    ]
    first = chunk_launch(row_groups.with_partials(space, partials, space.body), axis, width, plan, features)
    finish = _schedule(
        Space(_finishing_job(space, partials, plan.splits)), parameters, features, False, False
    )
    return Schedule((first, *finish.launches), tuple(p.span * p.dtype.itemsize for p in partials))


def _in_blocks(space: Space, parameters: Parameters, features: Features, heuristics: Heuristics) -> Schedule:
    """The total of a stencil, whose work-items take the same blocks as they would for a map."""
    states = [dtype for index in space.body.of_kind("reduce") for dtype in space.body.state_of(index)]
    room = features.local_memory // sum(spelling.held_as(dtype).itemsize for dtype in states)
    local = spelling.power_of_two_below(min(*parameters["local"], room))
    width, blocks, work_items, sizes = stencil.arranged(space, parameters, features)
    chunk = -(-work_items // (_MOST_GROUPS * local)) * local
    splits = -(-work_items // chunk)
    partials = [
        row_groups.partial_results(space, splits, dtype, space.job.buffers + number, rows_first=True)
        for number, dtype in enumerate(states)
    ]
    special = row_groups.with_partials(space, partials, space.body).specialized(space.inner, width)
    source = _write_blocks(special.pattern, Form(local, 1, True, False), blocks, features)
    sizes |= {"subgroup": local, "low_bits": local.bit_length() - 1, "chunk": chunk, "row_steps": work_items}
    finish = _finishing(space, partials, splits, features, heuristics)
    first = special.launch(source, (1, splits), (local, 1), **sizes)
    return Schedule((first, *finish), tuple(p.span * p.dtype.itemsize for p in partials))


def chunk_launch(space: Space, axis: int, width: int, plan: Arrangement, features: Features) -> Launch:
    """Reduce each chunk into the last operands of `space`, one for each part of each reduction's state."""
    special = _specialized(space, axis, width, features)
    return plan.launch(special, _write(special.pattern, plan.form, features))


def _specialized(space: Space, axis: int, width: int, features: Features) -> Specialized:
    special = space.specialized(axis, width)
    if features.is_cpu and special.pattern.ragged and not space.body.cases:  # see `_visit_end`
        tensors = tuple(tensor._replace(alignment=1) for tensor in special.pattern.tensors)
        special.pattern = special.pattern._replace(tensors=tensors)
    return special


def in_chunks(
    space: Space, splits: int, scratch: tuple[int, ...], features: Features, heuristics: Heuristics
) -> tuple[Space, tuple[int, ...], tuple[Launch, ...]]:
    """For another family that splits the one reduction of `space`, with some `scratch` in use already.

    Returns the space that stores each chunk's result, all the scratch buffers, and the launches that finish.
    """
    if splits == 1:
        return space, scratch, ()
    (total,) = space.body.of_kind("reduce")
    dtype = space.body.instructions[total].dtype
    partial = row_groups.partial_results(space, splits, dtype, space.job.buffers + len(scratch), False)
    finish = _finishing(space, [partial], splits, features, heuristics)
    body = space.body._replace(stores=(Store(len(space.operands), total),))
    chunked = row_groups.with_partials(space, [partial], body)
    return chunked, (*scratch, partial.span * dtype.itemsize), finish


def _finishing(
    space: Space, partials: Sequence[Operand], splits: int, features: Features, heuristics: Heuristics
) -> tuple[Launch, ...]:
    """For a kernel whose parameters are not those of a reduction."""
    last = Space(_finishing_job(space, partials, splits))
    parameters = candidates(last, features, heuristics).tunable.heuristic
    return _schedule(last, parameters, features, False, False).launches


def _finishing_job(space: Space, partials: Sequence[Operand], splits: int) -> Job:
    """Reduce the chunks' results, and do the work on the rows' results."""
    body, operands = space.body, list(partials)
    instructions = [Instruction("load", p.dtype, source=number) for number, p in enumerate(partials)]
    parts = iter(range(len(partials)))
    states = {index: tuple(next(parts) for _ in body.state_of(index)) for index in body.of_kind("reduce")}

    def carried(operand: int) -> int:
        old = space.operands[operand]
        operands.append(old._replace(strides=(*old.strides[: space.kept], 0)))
        return len(operands) - 1

    renumbered: dict[int, int] = {}
    for index, old in enumerate(body.instructions):
        if old.per_row:
            inputs = states[index] if index in states else tuple(renumbered[i] for i in old.inputs)
            source = carried(old.source) if old.kind in ("load", "gather", "position") else old.source
            renumbered[index] = len(instructions)
            instructions.append(old._replace(inputs=inputs, source=source))
    stores = tuple(
        Store(carried(operand), renumbered[value], None if address is None else renumbered[address], combine)
        for operand, value, address, combine in body.stores
        if value in renumbered
    )
    extents = (*space.extents[: space.kept], splits)
    return Job(Body(tuple(instructions), stores), tuple(operands), extents, (space.kept,), space.job.buffers)


@functools.lru_cache(maxsize=1024)
def _write(pattern: Pattern, form: Form, features: Features) -> KernelSource:
    return ReduceKernel("reduce", pattern, form, features).write()


@functools.lru_cache(maxsize=256)
def _write_blocks(pattern: Pattern, form: Form, blocks: stencil.Blocks, features: Features) -> KernelSource:
    kernel = _BlockKernel("reduce", pattern, form, features)
    kernel.blocks = blocks
    return kernel.write()


class ReduceKernel(SubgroupKernel):
    """Sweeps over the row once for each round of reductions that needs the results of the round before."""

    def write(self) -> KernelSource:
        body, writer = self.body, self.writer
        sweeps_before: list[int] = []
        for instruction in body.instructions:
            latest = max((sweeps_before[i] for i in instruction.inputs), default=0)
            sweeps_before.append(latest + (instruction.kind == "reduce"))
        reductions = body.of_kind("reduce")
        row_stores = [store for store in body.stores if body.instructions[store.value].per_row]
        element_stores = [store for store in body.stores if store not in row_stores]
        last = max(
            [sweeps_before[r] - 1 for r in reductions]
            + [sweeps_before[i] for s in element_stores for i in s.inputs]
        )

        # A row's input may be overwritten by the row's result, so all of it is read before a barrier.
        used = body.needed_for(self._wanted(reductions, element_stores))
        self.compute([self.row], [i for i in used if body.instructions[i].per_row and not sweeps_before[i]])
        self._held = self.sites(self.member) if self.form.is_held else None
        states: dict[int, State] = {}
        for sweep in range(last + 1):
            due = [index for index in reductions if sweeps_before[index] == sweep + 1]
            # Elements are stored in the last sweep, when nothing reads the inputs again.
            stores = element_stores if sweep == last else []
            needed = body.needed_for(self._wanted(due, stores), self.row.has)
            self.compute([self.row], [index for index in needed if body.instructions[index].per_row])
            states |= self._over_subgroup(self._over_lanes(self._sweep(due, stores)))
            self.row.values.update({index: states[index][-1] for index in due})

        if not (self.form.is_split or row_stores):
            return writer.finish()
        with writer.if_(self.member == 0) if self.form.shared else contextlib.nullcontext():
            if self.form.is_split:
                parts = [part for index in reductions for part in states[index]]
                for tensor, part in zip(self.tensors[-len(parts) :], parts, strict=True):
                    writer.store_vector(tensor, self.chunk_sampler(self.split), part, self.row.width)
            else:
                self.store([self.row], row_stores)
        return writer.finish()

    def _wanted(self, reductions: Sequence[int], stores: Sequence[Store]) -> list[int]:
        return [i for r in reductions for i in self.body.instructions[r].inputs] + [
            index for store in stores for index in store.inputs
        ]

    def _reducer(self, reduction: int) -> Reducer:
        reducer: Reducer = self.body.instructions[reduction].source
        return reducer

    def _fresh_totals(self, reductions: Sequence[int], hint: str) -> dict[int, list[Variable]]:
        writer = self.writer
        return {
            r: [writer.vector_variable(hint, part, self.pattern.width) for part in self._identity(r)]
            for r in reductions
        }

    def _identity(self, reduction: int) -> State:
        return combining.identity(self._reducer(reduction), self.writer, self.body.state_of(reduction))

    def _sweep(self, reductions: Sequence[int], stores: Sequence[Store]) -> dict[int, State]:
        """This work-item's share of each reduction, lane by lane."""
        writer, totals = self.writer, self._fresh_totals(reductions, "total")
        first, stride, end = self.start + self.member, self.subgroup * self.form.items, self.end
        # A CPU has no predicates, so there the rounds that lie wholly inside the row go without tests.
        is_peeled = writer.features.is_cpu and len(self.row_axes) == 1 and not (self._held or self.body.cases)
        if is_peeled:
            whole = self.least("whole", end, self.dims[-1] // (1 if self.is_across else self.pattern.width))
            end = writer.named(whole - (whole - first) % stride, "whole_end")
        sites = self.whole_sites if is_peeled else functools.partial(self.sites, first_is_inside=True)
        sums = [
            r for r in reductions if self._reducer(r).op is OPS["add"] and totals[r][0].dtype.kind in "fc"
        ]
        if self._held:
            self._visit(self._held, totals, stores)
        elif not sums:
            with writer.loop(first, end, stride, name="at") as at:
                self._visit(sites(at), totals, stores)
        else:
            errors = self._fresh_totals(sums, "error")
            with writer.loop(first, end, stride * _BLOCK, name="block") as block:
                subtotals = self._fresh_totals(sums, "subtotal")
                block_end = self.index("block_end", f"min({block + stride * _BLOCK}, {end})")
                with writer.loop(block, block_end, stride, name="at") as at:
                    self._visit(sites(at), totals | subtotals, stores)
                for r in sums:
                    self._add_compensated(totals[r][0], errors[r][0], subtotals[r][0])
        if is_peeled:
            with writer.loop(end, self.end, name="at") as at:
                self._visit_end(at, totals, stores)
        return dict(totals)

    def _visit_end(self, step: Any, totals: dict[int, list[Variable]], stores: Sequence[Store]) -> None:
        """One of the steps after the whole rounds. The last may not fill a vector."""
        width, is_line = self.pattern.width, self.pattern.extents[0] == 1
        if self.is_across or not self.pattern.ragged:
            self._visit([self.whole_site(step * (1 if self.is_across else width))], totals, stores)
        elif stores or is_line:  # a line can be shorter than a vector
            self._visit(self.sites(step, first_is_inside=True)[:1], totals, stores)
        else:  # it overlaps the vector before it, whose lanes do not count again
            site = self.whole_site(start := self.least("start", step * width, self.dims[-1] - width))
            self._visit([site], totals, stores, [self.lane_numbers(site) >= step * width - start])

    def _add_compensated(self, total: Variable, error: Variable, subtotal: Tile) -> None:
        corrected = subtotal - error
        new_total = total + corrected
        lost = new_total - total - corrected
        # An infinite total would make the error NaN, and with it the sum.
        error.assign(self.writer.select(self.writer.apply("isfinite", lost), lost, 0))
        total.assign(new_total)

    def _visit(
        self,
        sites: Sequence[Site],
        totals: dict[int, list[Variable]],
        stores: Sequence[Store],
        insides: Sequence[Any] = (),
    ) -> None:
        """`insides` tells which lanes of each site count, where that is not all within the row."""
        self.compute(sites, self._wanted(list(totals), stores))
        insides = insides or [self.inside(site, self.row_axes) for site in sites if totals]
        for reduction, total in totals.items():
            states = []
            for site, inside in zip(sites, insides, strict=True):
                state: State = [site[index] for index in self.body.instructions[reduction].inputs]
                if inside is not True:
                    neutrals = self._identity(reduction)
                    state = [self.writer.select(inside, a, b) for a, b in zip(state, neutrals, strict=True)]
                states.append(state)
            combined = combining.combine(
                self._reducer(reduction), self.writer, total, self._pairwise(reduction, states)
            )
            for variable, part in zip(total, combined, strict=True):
                variable.assign(part)
        self.store(sites, stores)

    def _pairwise(self, reduction: int, states: Sequence[State]) -> State:
        if len(states) == 1:
            return states[0]
        half = len(states) // 2
        halves = self._pairwise(reduction, states[:half]), self._pairwise(reduction, states[half:])
        return combining.combine(self._reducer(reduction), self.writer, *halves)

    def _over_lanes(self, states: dict[int, State]) -> dict[int, State]:
        for reduction, state in states.items():
            while not self.is_across and (half := state[0].width // 2):
                halves = [part[:, :half] for part in state], [part[:, half:] for part in state]
                states[reduction] = state = combining.combine(self._reducer(reduction), self.writer, *halves)
        return states

    def _over_subgroup(self, states: dict[int, State]) -> dict[int, State]:
        """Combine the members' states in a tree. Every member gets the result."""
        if not self.form.shared or not states:
            return states
        writer, width = self.writer, self.row.width
        boards = {
            r: [
                writer.local(f"board{r}_{n}", part.dtype, (width, self.form.shared))
                for n, part in enumerate(state)
            ]
            for r, state in states.items()
        }

        def read(reduction: int, item: Any) -> State:
            return [
                writer.load(board, Sampler(0, item, column_axis=0), 1, width) for board in boards[reduction]
            ]

        def post(reduction: int, state: State) -> None:
            for board, part in zip(boards[reduction], state, strict=True):
                writer.store_vector(board, Sampler(0, self.me, column_axis=0), part, width)

        for reduction, state in states.items():
            post(reduction, state)
        writer.barrier()
        with self.counting("half_subgroup", f"{self.subgroup} / 2", "> 0", ">>= 1") as half:
            with writer.if_(self.member < half):
                for r in states:
                    post(
                        r,
                        combining.combine(
                            self._reducer(r), writer, read(r, self.me), read(r, self.me + half * self.apart)
                        ),
                    )
            writer.barrier()
        return {reduction: read(reduction, self.me - self.member * self.apart) for reduction in states}


class _BlockKernel(ReduceKernel):
    blocks: stencil.Blocks

    def _sweep(self, reductions: Sequence[int], stores: Sequence[Store]) -> dict[int, State]:
        writer = self.writer
        totals = {
            r: [writer.vector_variable("total", part, 1) for part in self._identity(r)] for r in reductions
        }

        def visit(sites: Sequence[Site]) -> None:
            self.compute(sites, self._wanted(reductions, stores))
            for r, total in totals.items():
                states = [[site[index] for index in self.body.instructions[r].inputs] for site in sites]
                whole = [
                    writer.vector_variable("lanes", part, sites[0].width)
                    for part in self._pairwise(r, states)
                ]
                combined = combining.combine(self._reducer(r), writer, total, self._over_lanes({r: whole})[r])
                for variable, part in zip(total, combined, strict=True):
                    variable.assign(part)
            self.store(sites, stores)

        with writer.loop(self.start + self.member, self.end, self.subgroup, name="item") as item:
            stencil.cover(self, self.blocks, item, visit)
        return dict(totals)
