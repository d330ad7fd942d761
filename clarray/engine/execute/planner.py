"""Finds a batch's plan: the same as before, that of a batch with other sizes, or a new one."""

import contextlib
import copy
import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from clarray.codegen.fused import families
from clarray.codegen.job import Job
from clarray.engine.batch import Batch
from clarray.engine.caches import Cache
from clarray.engine.execute import dispatch, slicing
from clarray.engine.schedule import cuts, placement, plan as plans
from clarray.engine.schedule.plan import Plan
from clarray.engine.schedule.steps import Step
from clarray.engine.storage import Value
from clarray.ir.operation import Call, Operation
from clarray.ir.ops.user_code import UserOp
from clarray.ir.sizes import Numbering, Replays
from clarray.runtime.device import Device
from clarray.runtime.tuning.tuner import Tuner
from clarray.spec.heuristics import heuristics
from clarray.spec.kernel_source import KernelSource
from clarray.spec.layout import MOST_CACHED, Layout

_MOST_FORMS = 4096  # and traces of them
_MOST_BRIEF = 1 << 19  # elements for each compute unit: a few milliseconds at most
_MOST_BRIEF_CALL = 1 << 16


class _ByOffsets:
    """Stands for the plans of a key, if they depend on the offsets with these numbers."""

    def __init__(self, numbers: list[int]) -> None:
        self._numbers = numbers

    def key(self, batch: Batch) -> tuple[Any, ...]:
        return self, *map(batch.offsets.__getitem__, self._numbers)


class Planner:
    def __init__(self, device: Device) -> None:
        self.device, self._features = device, device.features
        self._heuristics = heuristics(device.target, device.features.is_cpu)
        #: By a batch's key: its plan, or the length of a prefix to run first. Each tape entry counts.
        self.plans = Cache(MOST_CACHED)
        #: The same by a batch's outline, which is its key without the sizes.
        self._outlines = Cache(MOST_CACHED)
        #: How to launch a job of any sizes, by its form and the tuner's state.
        self._forms, self._calls = Cache(_MOST_FORMS), Cache(_MOST_FORMS)
        self._rounds = cuts.Rounds()
        #: Whether the batch at hand is known to come again with other sizes.
        self.sizes_change = False

    def plan(self, batch: Batch, found: Any, may_cut: bool) -> Plan | int:
        """Call this for a batch for which `plans` has no plan, but what was `found`."""
        if isinstance(found, int):
            return found
        if found and (plan := self.plans.get(found.key(batch))):
            return plan
        placement.place(batch)
        (outline, numbering), weight = _outline(batch), len(batch.entries)
        if is_new := (known := self._outlines.get(outline)) is None:
            cut = self._rounds.cut(batch.entries) if may_cut else None
            known = self._outlines.keep(outline, cut or Replays(compares_sizes=True), weight)
        if isinstance(known, int):
            return self.plans.keep(batch.key, known, weight)
        replays: Replays[Any] = known
        numbers = [number for number in batch.known if number]
        offsets = [batch.offsets[number] for number in numbers]
        if (made := replays.replay(sizes := (*numbering, *offsets))) is None:
            if is_new and not self.sizes_change:  # planning with symbols takes longer
                made = plans.make(batch, self._features)
            else:
                made = replays.traced(
                    sizes,
                    lambda own: plans.make(_resized(batch, numbering, own), self._features),
                    len(offsets),
                )
                self._outlines.keep(outline, replays, weight)  # each trace takes room
        key: Any = batch.key
        if offsets:
            found = found or self.plans.keep(key, _ByOffsets(numbers), weight)
            key = found.key(batch)
        return self.plans.keep(key, Plan(made[0], made[1], all(map(self._is_brief, batch.entries))), weight)

    def _is_brief(self, entry: Value) -> bool:
        """A user's code may loop for any time, and a factorisation's work grows faster than its arrays."""
        function = entry.operation.function
        if isinstance(function, Call) and not function.fuses:
            is_small = all(value.layout.size <= _MOST_BRIEF_CALL for value in (entry, *entry.inputs))
            return is_small and not function.is_urgent  # as every user's kernel is
        is_known = not isinstance(getattr(function, "op", function), UserOp)
        return is_known and math.prod(entry.operation.shape) <= _MOST_BRIEF * self._features.compute_units

    def sources(
        self, plan: Plan, first: int, values: Sequence[Value], tuner: Tuner
    ) -> Iterator[KernelSource]:
        """The kernels that the steps from `first` on will take, if nothing is tuned or refused."""
        if tuner._mode != "use" or self.device._stream.programs.fallbacks:
            return
        jobs = {
            (step.job(sizes), None if step.call is None else values[step.call].operation.function): None
            for step, sizes in zip(plan.steps[first:], plan.sizes[first:], strict=True)
        }
        for job, call in jobs:
            with contextlib.suppress(Exception):  # which its own step will meet
                candidates = families.candidates(job, self._features, self._heuristics, call)  # type: ignore[arg-type]
                schedule = candidates.schedule(tuner._parameters(self.device, candidates.tunable, None))
                yield from (launch.source for launch in schedule.launches)

    def replayed(self, step: Step, sizes: Sequence[int], tuner: Tuner) -> dispatch.Bound | None:
        """The launches of a step, if one with other sizes has shown the way."""
        if step.stamp is not tuner._stamp:
            key = (step.form, tuner._stamp)
            step.replays = self._forms.get(key) or self._forms.keep(key, Replays())
            step.stamp = tuner._stamp
        return step.replays.replay(sizes)

    def bound(self, step: Step, sizes: Sequence[int], tuner: Tuner, data: dispatch.Data) -> dispatch.Bound:
        """The launches of a step that could not be replayed."""

        def bind(sizes: Sequence[Any], data: dispatch.Data | None = None) -> dispatch.Bound:
            candidates = functools.partial(
                families.candidates, job := step.job(sizes), heuristics=self._heuristics
            )
            return dispatch.bind(
                candidates, self.device, tuner, data, slicing.count(job, self.device.features)
            )

        bound = bind(sizes, data)
        if step.replays.note_miss(sizes, bind):
            self._forms.keep((step.form, tuner._stamp), step.replays)
        return bound

    def bound_call(self, call: Call, job: Job, tuner: Tuner, data: dispatch.Data) -> dispatch.Bound:
        """The launches of a call, whose problem has its sizes."""
        if (bound := self._calls.get(key := (call, job, tuner._stamp))) is None:
            candidates = functools.partial(families.candidates, job, heuristics=self._heuristics, call=call)
            bound = self._calls.keep(key, dispatch.bind(candidates, self.device, tuner, data))
        return bound


def _outline(batch: Batch) -> tuple[Any, Numbering]:
    """A batch's key with its sizes left out, but for which of them are equal; and those sizes."""
    forms = list(batch.key)
    sizes: list[int] = []
    for at, item in enumerate(forms):
        if type(item) is Operation or type(item) is Layout:
            forms[at], own = item.outline or item.outlined()
            sizes += own
    numbering = Numbering(sizes)
    return (tuple(forms), tuple(map(numbering.__getitem__, sizes)), batch.placed, batch.interprets), numbering


def _resized(batch: Batch, numbering: Numbering, sizes: Sequence[Any]) -> Batch:
    """A stand-in for `batch` to plan with, in which each size is replaced by that of its number."""

    def size(old: int) -> Any:
        return sizes[numbering[old]]

    layout = functools.cache(lambda old: old.resized(size))
    values = {value: copy.copy(value) for value in batch.values}
    for value in values.values():
        value.layout = layout(value.layout)
    for entry in map(values.__getitem__, batch.entries):
        entry.operation = entry.operation.resized(size, layout)
        entry.inputs = tuple(values[value] for value in entry.inputs)
    resized = copy.copy(batch)
    offsets = iter(sizes[len(numbering) :])
    resized.known = {number: number and next(offsets) for number in batch.known}
    resized.values = list(values.values())
    resized.entries = resized.values[: len(batch.entries)]
    resized._slots = None
    return resized
