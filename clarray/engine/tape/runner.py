"""Runs a tape's entries: what is small by the interpreter, and the rest by plans."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable
from typing import Any

from clarray.engine import effects
from clarray.engine.batch import Batch
from clarray.engine.caches import Cache
from clarray.engine.execute.executor import Execution
from clarray.engine.execute.interpreter import Interpreter
from clarray.engine.execute.planner import Planner
from clarray.engine.schedule import cuts
from clarray.engine.schedule.plan import Plan
from clarray.engine.storage import Value
from clarray.engine.tape import set_aside
from clarray.ir.operation import Operation
from clarray.runtime.device import Device
from clarray.runtime.memory import Block
from clarray.runtime.tuning.tuner import get_tuner
from clarray.spec import settings
from clarray.spec.errors import CompileError, DeviceError
from clarray.spec.layout import MOST_CACHED

LENGTH = 128
#: A tape of small entries alone may grow this many times as long.
_SMALL_FACTOR = 8
#: So many small entries at the start of a tape are interpreted, even if work to compile follows them.
_LEAST_INTERPRETED = 32
#: On a CPU, a run of fewer elements counts only in part.
RUNS_TO_COMPILE, ELEMENTS_PER_RUN = 1024, 1 << 13
#: A kernel of the interpreter takes seconds to build. So that waits until small work has needed this many
#: runs of long plans, of which one that compiles counts as many.
WASTE_TO_BUILD, _WASTE_OF_A_COMPILE = 256, 64


class Runner:
    def __init__(self, device: Device) -> None:
        self.device, self.features, self.stream = device, device.features, device._stream
        self.lock = self.stream.lock
        self.entries: list[Value] = []
        #: A prefix runs when there are this many entries.
        self.length = LENGTH if settings.fusion_enabled() else 1
        self.execution = settings.execution()
        self._interpreter = Interpreter(device)
        #: Whether an entry has been recorded, since the tape was empty, that is too large to interpret.
        self._has_large = False
        #: By the operations of a short tape of small entries: how many more times it is interpreted.
        self._runs, self._waste = Cache(MOST_CACHED), 0
        #: Something that whoever records would like to keep, but only until the tape runs.
        self.scrap: Any = None
        self._planner, self._bodies = Planner(device), cuts.Bodies()
        #: Whether the tape ends with a round of a loop. It runs at the next entry, when temporaries are gone.
        self._is_due = False
        #: The results that were set aside without an error, since nothing needed them then.
        self._unreported: list[weakref.ref[Value]] = []

    def _is_full(self) -> bool:
        if len(self.entries) < self.length:
            return False
        return (
            self._has_large or len(self.entries) >= _SMALL_FACTOR * self.length or self.execution == "compile"
        )

    def _shorten(self) -> None:
        """Run the start of a full tape."""
        effects.note()
        self._interpret(not self._has_large)  # only a loop over small arrays gets so long
        while len(self.entries) >= self.length:
            self._run_prefix(self._before_small_run() or cuts.middle(self.entries[: self.length]))
            self._interpret()
        self._has_large = not _are_small(self.entries)

    def run(self) -> None:
        """Start all pending work. What fails is set aside, and raises for whoever needs its result."""
        effects.note()
        with self.lock:
            if not self._is_due:
                self._bodies.forget()
            self.scrap, self._planner.sizes_change, self._is_due = None, self._is_due, False
            if self.entries:
                self._interpret()
            self._has_large = False
            while count := len(self.entries):
                count = count if count <= LENGTH else cuts.middle(self.entries[:LENGTH])
                self._run_prefix(self._before_small_run() or count)
                if self.entries:
                    self._interpret()

    def _before_small_run(self) -> int:
        """Where to cut so that the interpreter gets what follows; 0 for nowhere."""
        least = 1 if self.execution == "interpret" else _LEAST_INTERPRETED
        if len(self.entries) <= least or not self.interprets():
            return 0
        start = asked = 0
        for end in range(1, len(self.entries) + 1):
            entry = self.entries[end - 1]
            if not entry.operation.is_small:
                start = end
            elif end - start >= least:  # only now, since asking assembles their routines
                for at in range(max(start, asked), end):
                    if not self._interpreter.accepts(self.entries[at].operation):
                        start = at + 1
                asked = end
                if start and end - start >= least:
                    if not _stores_large(self.entries, start):
                        return start
                    start = 0
            if start > LENGTH:
                break
        return 0

    def interprets(self) -> bool:
        """Whether small work may be interpreted. That is one long loop, and a tuner needs kernels to tune."""
        return self.execution != "compile" and self.features.long_loops and get_tuner()._mode == "use"

    def _is_frequent(self) -> bool:
        """Whether this short tape has come so often that a kernel of its own, which launches faster, pays."""
        if self._has_large or len(self.entries) > LENGTH:
            return False
        key = _operations_of(self.entries)
        runs = self._runs.get(key) or self._runs.keep(key, [self._runs_to_compile(key)], len(key))
        runs[0] -= 1
        return runs[0] < 0

    def _runs_to_compile(self, operations: tuple[Operation, ...]) -> int:
        """A CPU gains only the time for the elements, and PoCL stops all launches while it generates code."""
        elements = sum([math.prod(operation.shape) for operation in operations])
        return RUNS_TO_COMPILE * (max(1, ELEMENTS_PER_RUN // max(elements, 1)) if self.features.is_cpu else 1)

    def _interpret(self, builds: bool = False) -> None:
        """Launch the small entries that the tape starts with, unless they are few and others follow."""
        entries, interpreter = self.entries, self._interpreter
        if not (entries and entries[0].operation.is_small and self.interprets()) or self.stream.failure:
            return
        if self.execution == "auto" and self._is_frequent():
            return
        least = 1 if self.execution == "interpret" else min(len(entries), _LEAST_INTERPRETED)
        if not _are_small(entries[:least]):
            return
        builds = builds or self.execution == "interpret"
        if (count := interpreter.leading(entries)) < (len(entries) if builds else least):
            self._waste += least >= _LEAST_INTERPRETED
            if self._waste < WASTE_TO_BUILD and not builds:
                return
            self._waste = 0
            interpreter.build_for(entries)
            if (count := interpreter.leading(entries)) < least:
                return
        self._run_interpreted(count)

    def _run_interpreted(self, count: int) -> None:
        entries, interpreter = self.entries, self._interpreter
        interpreter.done = 0
        try:
            interpreter.run(entries, count)
        except (MemoryError, DeviceError):  # a plan meets the same error, and sets the work aside
            pass
        finally:
            self.entries = entries[interpreter.done :]

    def report_failures(self) -> None:
        """Raise, once, if a result that the program holds was set aside and still cannot be computed."""
        with self.lock:
            while self._unreported:
                if (value := self._unreported.pop(0)()) is not None and value.is_named():
                    self._computed(value)

    def _computed(self, value: Value) -> Block:
        self.run()
        while (block := value.block) is None:
            self.entries = set_aside.with_ancestors([value])
            while self.entries:
                self._reporting(self._run_prefix, min(len(self.entries), LENGTH), True)
        return block

    def _reporting(self, attempt: Callable[..., Any], *arguments: Any) -> Any:
        """An error that the program has seen does not come back from the work that failed along with it."""
        try:
            return attempt(*arguments)
        except Exception:
            self.run()
            self._unreported.clear()
            raise

    def _run_prefix(self, count: int, raises: bool = False) -> None:
        """Run the first `count` entries, or make way for that. Whatever happens, the rest stays pending."""
        if self.stream.failure:
            self.stream.check()
        entries, planner = self.entries, self._planner
        while count < len(entries) and entries[count].operation.kind == "output":
            count += 1
        staying = entries[count:]
        batch = Batch(entries[:count] if staying else entries, staying, self.interprets())
        if not batch.is_runnable:
            self.entries = set_aside.with_ancestors(entries)
            return
        if type(plan := planner.plans.get(batch.key)) is not Plan:
            plan = planner.plan(batch, plan, may_cut=not staying)
        if isinstance(plan, int):
            self._run_prefix(plan, raises)
            return
        tuner, programs = get_tuner(), self.stream.programs
        if (
            plan.stamp is not tuner._stamp
            and batch.interprets
            and not (staying or raises)
            and _are_small(entries)
        ):
            # Frequent work stays with the interpreter until a thread has compiled its kernels.
            sources = planner.sources(plan, 0, batch.values, tuner)
            if self._interpreter.leading(entries) == count and not programs.are_ready(sources):
                self._run_interpreted(count)
                if len(self.entries) < count:
                    return
        execution = Execution(self.stream, planner, batch, plan)
        compiles = programs.compiles
        try:
            execution.run(tuner)
            self.entries = staying
        except BaseException as error:
            failed = [batch.values[slot] for slot in execution.culprits]
            left = execution.left_over() + staying
            self.entries = set_aside.without(left, failed)
            is_its_own = (
                isinstance(error, MemoryError | CompileError | DeviceError) and not self.stream.failure
            )
            if raises or not (failed and is_its_own):
                raise
            self._unreported = [reference for reference in self._unreported if reference()]
            self._unreported += [weakref.ref(v) for v in set(left).difference(self.entries) if v.is_named()]
        else:
            if programs.compiles != compiles and _are_small(batch.entries):
                self._waste += _WASTE_OF_A_COMPILE
        finally:
            _drop_inputs(batch.entries)


def _stores_large(entries: list[Value], cut: int) -> bool:
    """Whether cutting there would store a large temporary. What a small write changes is stored anyway."""
    before = set()
    for entry in entries[:cut]:
        if not (entry.operation.is_small or entry.operation.is_update or entry.is_named()):
            before.add(entry)
    for entry in entries if before else ():
        if entry.operation.is_update and entry.operation.is_small:
            before.discard(entry.inputs[-1])
    for entry in entries[cut:] if before else ():  # noqa: SIM110
        if not before.isdisjoint(entry.inputs):
            return True
    return False


def _are_small(entries: list[Value]) -> bool:
    for entry in entries:  # noqa: SIM110
        if not entry.operation.is_small:
            return False
    return True


def _operations_of(entries: list[Value]) -> tuple[Operation, ...]:
    operations = []
    for entry in entries:
        operations.append(entry.operation)
    return tuple(operations)


def _drop_inputs(entries: list[Value]) -> None:
    for entry in entries:
        if entry.block is not None:
            entry.inputs = entry.outputs = ()
