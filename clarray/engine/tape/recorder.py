"""A device's tape: operations are recorded here, and run when a result is needed."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from clarray.engine.batch import Batch
from clarray.engine.caches import Cache
from clarray.engine.execute.executor import Execution
from clarray.engine.execute.interpreter import Interpreter
from clarray.engine.execute.planner import Planner
from clarray.engine.host_copy import HostCopy, Span
from clarray.engine.schedule import cuts
from clarray.engine.schedule.plan import Plan
from clarray.engine.storage import (
    LENT,
    RETAINED,
    SPARED,
    QuantizedStorage,
    Storage,
    Tensor,
    Value,
    nobody,
    pending,
)
from clarray.engine.tape import host_reads, set_aside
from clarray.ir.operation import Operation
from clarray.runtime import deferred
from clarray.runtime.device import Device, current_device
from clarray.runtime.memory import Block
from clarray.runtime.transfers import Bytes
from clarray.runtime.tuning.tuner import get_tuner
from clarray.spec import settings
from clarray.spec.dtypes import DType
from clarray.spec.errors import CompileError, DeviceError
from clarray.spec.layout import MOST_CACHED, Layout, byte_bounds

LENGTH = 128
#: A tape of small entries alone may grow this many times as long.
_SMALL_FACTOR = 8
#: So many small entries at the start of a tape are interpreted, even if work to compile follows them.
_LEAST_INTERPRETED = 32
RUNS_TO_COMPILE = 64
#: A kernel of the interpreter takes seconds to build. So that waits until small work has needed this many
#: runs of long plans, of which a new plan counts as many.
WASTE_TO_BUILD, _WASTE_OF_A_PLAN = 256, 64
#: The tape runs early when buffers that only it keeps alive exceed this.
MOST_ORPHANED_BYTES = 16 << 20

_weak = weakref.ref


class Tape:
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
        #: By the operations of a short tape of small entries: how often it has run.
        self._runs, self._waste = Cache(MOST_CACHED), 0
        #: Checked operations, cached here by whoever records them, since they depend on the device.
        self.checked = Cache(MOST_CACHED)
        #: Something that whoever records would like to keep, but only until the tape runs.
        self.scrap: Any = None
        self._planner, self._bodies = Planner(device), cuts.Bodies()
        #: Whether the tape ends with a round of a loop. It runs at the next entry, when temporaries are gone.
        self._is_due = False
        self._pinned: list[weakref.ref[Storage]] = []
        #: Whether any storage was ever pinned, quantized or on the host. Until then, none needs to be asked.
        self.is_watchful = False
        #: The results that were set aside without an error, since nothing needed them then.
        self._unreported: list[Callable[[], Storage | None]] = []
        self._allocated_since_check = 0

    def record(
        self,
        operation: Operation,
        operands: Sequence[Tensor],
        scalars: Sequence[Any],
        target: Storage | None = None,
    ) -> Storage:
        """Add an entry, whose result is a new storage or the next version of `target`.

        For an update, the last operand is the view of `target` that it writes.
        """
        storage = Storage(self) if target is None else target
        if storage.tape is not self:
            raise self._mixed_devices(storage.tape)
        value = Value.__new__(Value)
        value.operation = operation
        value.scalars = scalars
        value.layout = operation.result
        value.block = value.offsets = None
        value.flags = value.stamp = 0
        value.owner = _weak(storage)
        with self.lock:
            is_immediate = False
            if self.is_watchful or self._is_due or self.length == 1 or self._is_full():
                is_immediate = self._make_way([storage], operands)
            for operand in operands:
                if operand._storage.tape is not self:
                    return operand._storage.tape.record_for(self, operation, operands, scalars, target)
                if operand._offset and value.offsets is None:
                    value.offsets = _offsets_of(operands)
            value.inputs = self._decoded(operands) if self.is_watchful else _values_of(operands)
            if target is not None:
                old = target.value
                if operation.is_update:
                    value.layout, value.flags = old.layout, old.flags & LENT
                old.owner = nobody
                old.flags |= SPARED
            storage.value = value
            self.entries.append(value)
            if not operation.is_small:
                self._has_large = True
            if is_immediate:
                is_part = operation.is_update and not operation.scatters
                span = byte_bounds(operation.result, operands[-1]._offset) if is_part else None
                self._run_at_once(storage, {} if target is None else {target: old}, span)
            elif operation.is_update and (self._has_large or self.execution == "compile"):
                self._is_due = self._bodies.ends(self.entries)
        return storage

    def record_call(
        self,
        operations: Sequence[Operation],
        operands: Sequence[Tensor],
        scalars: Sequence[Any],
        targets: Sequence[Storage],
    ) -> list[Storage]:
        """Add a call's entries, of which the last ones update `targets`. Returns the others' storages."""
        for operand in operands:
            if operand._storage.tape is not self:
                raise self._mixed_devices(operand._storage.tape)
        made = [Storage(self) for _ in range(len(operations) - len(targets))]
        with self.lock:
            is_immediate = self._make_way(targets, operands, operations[0].function.is_urgent)  # type: ignore[union-attr]
            inputs = self._decoded(operands)
            olds, values = [target.value for target in targets], list[Value]()
            for operation, storage in zip(operations, written := [*made, *targets], strict=True):
                value = pending(operation, values[:1] or inputs, () if values else scalars)
                value.owner, value.flags = _weak(storage), 0
                if operation.is_update:
                    value.inputs, value.flags = (*value.inputs, storage.value), storage.value.flags & LENT
                values.append(value)
            self.entries += values
            self._has_large = True
            for storage, value in zip(written, values, strict=True):
                if value.operation.is_update:
                    storage.value.owner = nobody
                    storage.value.flags |= SPARED
                storage.value = value
            if is_immediate:
                self._run_at_once(written[0], dict(zip(targets, olds, strict=True)))
        return made

    def _run_at_once(self, result: Storage, olds: dict[Storage, Value], span: Span | None = None) -> None:
        """Compute what was just recorded, or give the storages their old versions back."""
        try:
            self._computed(result)
        except Exception:
            for storage, old in olds.items():
                old.owner, storage.value = storage.value.owner, old
            raise
        finally:
            for storage, old in olds.items():
                if storage.host and storage.value is not old:  # the host must see it, even after Ctrl-C
                    storage.host.refresh(self._computed(storage).buffer, span)

    def _make_way(
        self, results: Sequence[Storage], operands: Sequence[Tensor], is_urgent: bool = False
    ) -> bool:
        """Run what must precede a new entry, and say whether that must run at once too.

        This comes before the entry is added: if it raises, the operation has not happened.
        """
        is_immediate = is_urgent or self.length == 1
        if self.is_watchful:
            is_pinned = self._open([*results, *(x._storage for x in operands)])
            is_immediate |= is_pinned or any(result.host for result in results)
        if is_immediate or self._is_due:
            self.run()
        elif self._is_full():
            self._interpret()
            while len(self.entries) >= self.length:
                self._run_prefix(self._before_small_run() or cuts.middle(self.entries[: self.length]))
                self._interpret()
            self._has_large = not all(entry.operation.is_small for entry in self.entries)
            # Or a loop would pile up work behind a result that cannot be had.
            for storage in (x._storage for x in operands) if self._unreported else ():
                if storage.value.block is None and storage.value.flags & RETAINED:
                    storage.tape.evaluate(storage)
        return is_immediate

    def _is_full(self) -> bool:
        if len(self.entries) < self.length:
            return False
        return (
            self._has_large or self.execution == "compile" or len(self.entries) >= _SMALL_FACTOR * self.length
        )

    def record_for(self, other: Tape, *entry: Any) -> Storage:
        """Called when an entry for the `other` tape has an operand of this one."""
        raise self._mixed_devices(other)

    def allocate(self, layout: Layout, host: Bytes | None = None) -> Storage:
        """A new storage for a dense layout, holding the bytes of `host` or anything."""
        storage = Storage(self)
        storage.value = value = Value()
        value.layout, value.owner, value.inputs, value.block = layout, _weak(storage), (), None
        value.flags = value.stamp = 0
        if layout.nbytes:
            with self.lock:
                self.stream.check()
                value.block = self._new_block(layout.nbytes)
                if host is not None:
                    self.device._transfers.upload(value.block.buffer, host)
        return storage

    def check_size(self, nbytes: int) -> None:
        """Raise now if no buffer can be that large."""
        with self.lock:
            self._reporting(self.stream.pool._check_size, nbytes)

    def adopt(self, entry: Value) -> Storage:
        """A storage that names an entry which is on the tape already."""
        storage = Storage(self)
        storage.value, entry.owner = entry, _weak(storage)
        return storage

    def read(self, storage: Storage, offset: int, host: Bytes) -> None:
        with self.lock:
            copy, end = storage.host, offset + host.size
            if copy and copy.covers((offset, end)) and not (storage.mappings or storage.is_pinned):
                host[:] = copy.memory[offset:end]
                return
            self.device._transfers.download(host, self.evaluate(storage).buffer, offset)

    def number(self, storage: Storage, dtype: DType, offset: int) -> Any:
        """One element as a Python number, or None if the tape must run for it."""
        with self.lock:
            if self.is_watchful and (
                storage.is_pinned or storage.mappings or storage.host or isinstance(storage, QuantizedStorage)
            ):
                return None
            return host_reads.number(storage.value, dtype, offset, self.device._transfers)

    def run(self) -> None:
        """Start all pending work. What fails is set aside, and raises for whoever needs its result."""
        with self.lock:
            if not self._is_due:
                self._bodies.forget()
            self.scrap, self._planner.sizes_change, self._is_due = None, self._is_due, False
            if self.entries:
                self._interpret()
            self._has_large = False
            if count := len(entries := self.entries):
                shortcut = self._planner.shortcuts.get((entries[-1].operation, count))
                try:
                    if shortcut and not self.stream.failure and shortcut(entries):
                        return
                except Exception:
                    if not entries:  # else the general way meets the same error, and sets the work aside
                        raise
            while count := len(self.entries):
                count = count if count <= LENGTH else cuts.middle(self.entries[:LENGTH])
                self._run_prefix(self._before_small_run() or count)
                self._interpret()

    def _before_small_run(self) -> int:
        """Where to cut so that the interpreter gets what follows; 0 for nowhere."""
        least = 1 if self.execution == "interpret" else _LEAST_INTERPRETED
        if len(self.entries) <= least or not self.interprets():
            return 0
        return cuts.before_run(self.entries, LENGTH, least, self._interpreter.accepts)

    def interprets(self) -> bool:
        """Whether small work may be interpreted. A tuner that is tuning needs kernels to tune."""
        return self.execution != "compile" and get_tuner()._mode == "use"

    def _is_frequent(self) -> bool:
        """Whether this short tape has come so often that a kernel of its own, which launches faster, pays."""
        if self._has_large or len(self.entries) > LENGTH:
            return False
        key = _operations_of(self.entries)
        runs = self._runs.get(key) or self._runs.keep(key, [0], len(key))
        runs[0] += 1
        return runs[0] > RUNS_TO_COMPILE

    def _interpret(self) -> None:
        """Launch the small entries that the tape starts with, unless they are few and others follow."""
        entries, interpreter = self.entries, self._interpreter
        if not (entries and entries[0].operation.is_small and self.interprets()) or self.stream.failure:
            return
        if self.execution == "auto" and self._is_frequent():
            return
        least = 1 if self.execution == "interpret" else min(len(entries), _LEAST_INTERPRETED)
        if not entries[least - 1].operation.is_small:
            return
        if (count := interpreter.leading(entries)) < least:
            self._waste += least >= _LEAST_INTERPRETED
            if self._waste < WASTE_TO_BUILD and self.execution == "auto":
                return
            self._waste = 0
            interpreter.build_for(entries)
            if (count := interpreter.leading(entries)) < least:
                return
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
                if (storage := self._unreported.pop(0)()) is not None:
                    self._computed(storage)

    def evaluate(self, storage: Storage) -> Block:
        """Start all pending work, also on `storage` if that was set aside. It must not be empty."""
        with self.lock:
            if self.is_watchful:
                if isinstance(storage, QuantizedStorage):
                    blocks = [self.evaluate(source) for source in storage.decoding.storages]
                    return blocks[0]
                self._open([storage])
            return self._computed(storage)

    def _computed(self, storage: Storage) -> Block:
        self.run()
        while (block := storage.value.block) is None:
            self.entries = set_aside.with_ancestors([storage.value])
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

    def writable_block(self, storage: Storage) -> Block:
        """The buffer of a storage that is not empty, up to date, for others to change. Hold the lock."""
        self.stream.check()
        self.evaluate(storage)
        self._make_writable(storage)
        return self._computed(storage)

    def _make_writable(self, storage: Storage) -> None:
        if storage.value.flags & RETAINED:  # work that was set aside needs the old contents
            kept, old = self._computed(storage), storage.value
            new = self.allocate(old.layout).value
            assert new.block is not None
            self.stream.copy(new.block.buffer, kept.buffer, old.layout.nbytes)
            old.block, new.block, storage.value = new.block, kept, new
            old.owner, new.owner, new.flags = nobody, old.owner, old.flags & LENT
        storage.value.notes = {}

    def pin(self, storage: Storage) -> Block:
        """Keep a storage in its buffer for good, and defer nothing that reads or writes it."""
        with self.lock:
            block = self.writable_block(storage)
            if not storage.is_pinned:
                self.stream.pool._retire(block)
                self._pinned = [*map(_weak, self.pinned()), _weak(storage)]
                storage.is_pinned = self.is_watchful = True
            return block

    def pinned(self) -> list[Storage]:
        return [storage for reference in self._pinned if (storage := reference()) is not None]

    def host_copy(self, storage: Storage, span: Span, is_written: bool) -> HostCopy:
        """The host's copy of a storage, valid within `span`. A span that is there needs no device."""
        with self.lock:
            if storage.is_pinned and storage.host and not (storage.mappings or storage.host.is_lent):
                self.bring_back(storage)  # others may have changed the buffer
            block = storage.value.block if storage.host else self._computed(storage)
            assert block is not None
            copy = storage.host or HostCopy(storage.value.layout.nbytes, self.device._transfers)
            self.is_watchful, storage.host = True, copy
            copy.cover(block.buffer, span, is_written)
            return copy

    def bring_back(self, storage: Storage) -> None:
        """Bring the device up to date with the host's copy, which goes unless it is lent."""
        if copy := storage.host:
            is_lent = copy.is_lent  # asked first, since another thread may write and then let go
            if copy.written:
                self.run()  # what is pending reads the old contents
                self._make_writable(storage)
                copy.send(self._computed(storage).buffer)
            if not is_lent:
                storage.host = None

    def notes_on(self, storage: Storage) -> dict[Any, Any]:
        """A place for facts about a storage's contents, which is forgotten when they change."""
        if self.is_watchful and (
            storage.is_pinned or storage.mappings or storage.host or isinstance(storage, QuantizedStorage)
        ):
            return {}
        if getattr(value := storage.value, "notes", None) is None:
            value.notes = {}
        return value.notes

    def _open(self, storages: list[Storage]) -> bool:
        """Make storages ready for the device, and say whether any is pinned."""
        is_pinned, hosted = False, set()
        for storage in storages:
            if isinstance(storage, QuantizedStorage):
                storages += storage.decoding.storages
            elif storage.mappings:
                storage.check_unmapped()
            elif storage.host and storage not in hosted:
                hosted.add(storage)
                storage.tape.bring_back(storage)
            is_pinned |= storage.is_pinned
        return is_pinned

    def _decoded(self, operands: Sequence[Tensor]) -> tuple[Value, ...]:
        """Their values. A quantized one gets an entry that nothing holds, and that its readers repeat."""
        values: dict[Storage, Value] = {}
        for operand in operands:
            if (storage := operand._storage) not in values:
                is_quantized = isinstance(storage, QuantizedStorage)
                values[storage] = self._decoding(storage) if is_quantized else storage.value  # type: ignore[arg-type]
        return tuple([values[operand._storage] for operand in operands])

    def _decoding(self, coded: QuantizedStorage) -> Value:
        operation, sources, scalars = coded.decoding
        value = pending(operation, [source.value for source in sources], scalars)
        self.entries.append(value)
        return value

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
            if plan is None and all(entry.operation.is_small for entry in batch.entries):
                self._waste += _WASTE_OF_A_PLAN
            plan = planner.plan(batch, plan, may_cut=not staying)
        if isinstance(plan, int):
            self._run_prefix(plan, raises)
            return
        execution = Execution(self.stream, planner, batch, plan)
        try:
            execution.run()
            self.entries = staying
        except BaseException as error:
            failed, left = (
                [batch.values[slot] for slot in execution.culprits],
                execution.left_over() + staying,
            )
            self.entries = set_aside.without(left, failed)
            is_its_own = (
                isinstance(error, MemoryError | CompileError | DeviceError) and not self.stream.failure
            )
            if raises or not (failed and is_its_own):
                raise
            self._unreported = [owner for owner in self._unreported if owner()]
            self._unreported += [value.owner for value in set(left).difference(self.entries) if value.owner()]
        else:
            if not staying:
                planner.note_whole_run(batch, plan)
        finally:
            _drop_inputs(batch.entries)

    def _new_block(self, nbytes: int) -> Block:
        self._allocated_since_check += nbytes
        if self.entries and self._allocated_since_check > MOST_ORPHANED_BYTES // 4:
            self._allocated_since_check = 0
            inputs = {value for entry in self.entries for value in entry.inputs}
            if sum(v.block.size for v in inputs if v.block and v.owner() is None) > MOST_ORPHANED_BYTES:
                self.run()
        try:
            return self.stream.pool._allocate(nbytes)
        except MemoryError:
            self.run()  # which may free what only the tape holds
        return self._reporting(self.stream.pool._allocate, nbytes)

    def _mixed_devices(self, other: Tape) -> ValueError:
        return ValueError(f"one operation mixes arrays on {self.device} and on {other.device}: use to_device")


def _operations_of(entries: list[Value]) -> tuple[Operation, ...]:
    operations = []
    for entry in entries:
        operations.append(entry.operation)
    return tuple(operations)


def _drop_inputs(entries: list[Value]) -> None:
    for entry in entries:
        if entry.block is not None:
            entry.inputs = entry.outputs = ()


def _values_of(operands: Sequence[Tensor]) -> tuple[Value, ...]:
    if len(operands) == 1:
        operand = operands[0]
        return (operand._storage.value,)
    if len(operands) == 2:
        operand, other = operands
        return operand._storage.value, other._storage.value
    return tuple([operand._storage.value for operand in operands])


def _offsets_of(operands: Sequence[Tensor]) -> list[int]:
    offsets = []
    for operand in operands:
        offsets.append(operand._offset)
    return offsets


_tapes: dict[Device, Tape] = {}
_opening = threading.Lock()


def tape_of(device: Device | None = None) -> Tape:
    """The tape of a device, by default of the current one."""
    device = device or current_device()
    if device not in _tapes:
        with _opening:
            if device not in _tapes:
                _tapes[device] = Tape(device)
    return _tapes[device]


def start_all(needs_all: bool = False) -> list[Tape]:
    """Run every device's tape, and return the tapes."""
    tapes = [*_tapes.values()]
    for tape in tapes:
        tape.run()
        if needs_all:
            tape.report_failures()
    return tapes


deferred.starters.append(start_all)
