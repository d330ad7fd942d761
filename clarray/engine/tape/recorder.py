"""A device's tape: operations are recorded here, and storages are made, read and lent."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import cython

from clarray.engine import effects
from clarray.engine.caches import Cache
from clarray.engine.host_copy import HostCopy, Span
from clarray.engine.memo import Memo
from clarray.engine.storage import (
    LENT,
    RETAINED,
    SPARED,
    QuantizedStorage,
    Storage,
    Tensor,
    Value,
    new_storage,
    new_value,
    pending,
)
from clarray.engine.tape import host_reads
from clarray.engine.tape.runner import Runner
from clarray.ir.operation import Operation
from clarray.runtime import deferred
from clarray.runtime.device import Device, current_device
from clarray.runtime.memory import Block
from clarray.runtime.transfers import Bytes
from clarray.spec.dtypes import DType
from clarray.spec.layout import MOST_CACHED, Layout, byte_bounds

#: Hides a tuple that can be in no cycle from the collector. Only compiled code has it.
_untrack: Callable[[object], None]
#: The tape runs early when buffers that only it keeps alive exceed this.
MOST_ORPHANED_BYTES = 16 << 20


class Tape(Runner):
    def __init__(self, device: Device) -> None:
        super().__init__(device)
        #: Checked operations, cached here by whoever records them, since they depend on the device.
        self.checked, self.memo = Cache(MOST_CACHED), Memo()
        self._pinned: list[weakref.ref[Storage]] = []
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
        if target is not None and target.tape is not self:
            raise self._mixed_devices(target.tape)
        for operand in operands:
            if operand._storage.tape is not self:
                return operand._storage.tape.record_for(self, operation, operands, scalars, target)
        value = new_value(operation.result)
        value.operation, value.scalars, value.offsets = operation, scalars, _offsets_of(operands)
        with self.lock:
            is_immediate = self._make_way([] if target is None else [target], operands, False)
            value.inputs = self._decoded(operands)
            olds = {target: target.value} if is_immediate and target is not None else {}
            storage = self._append(value, target)
            if is_immediate:
                is_part = operation.is_update and not operation.scatters
                self._run_at_once(
                    value, olds, byte_bounds(operation.result, operands[-1]._offset) if is_part else None
                )
            elif operation.is_update and (self._has_large or self.execution == "compile"):
                self._is_due = self._bodies.ends(self.entries)
        return storage

    def record_few(
        self,
        operation: Operation,
        first: Any,
        second: Any,
        third: Any,
        scalars: Sequence[Any],
        target: Storage | None,
    ) -> Storage:
        """`record` for up to three operands, which None may follow. It is several times as fast."""
        if cython.compiled and self.length > 1 and first is not None:
            value = new_value(operation.result)
            value.operation, value.scalars = operation, scalars
            _take_operands(value, first, second, third)
            # From here on no Python code runs, not even the collector's, and so no other thread does.
            lock = self.lock
            is_clear = not (lock.depth or self._is_due or self._is_full())
            if (
                is_clear
                and self._is_current(first, value, 0)
                and (second is None or self._is_current(second, value, 1))
                and (third is None or self._is_current(third, value, 2))
                and (target is None or (target.tape is self and target.is_plain()))
            ):
                made = self._append(value, target)
                if operation.is_update and (self._has_large or self.execution == "compile"):
                    with lock:
                        if self.entries and self.entries[-1] is value:  # or another thread came between
                            self._is_due = self._bodies.ends(self.entries)
                return made
        operands = (first, second, third)[: (first is not None) + (second is not None) + (third is not None)]
        return self.record(operation, operands, scalars, target)

    def _is_current(self, operand: Tensor, reader: Value, number: int) -> bool:
        storage = operand._storage
        return storage.tape is self and storage.value is reader.inputs[number] and storage.is_plain()

    def _append(self, value: Value, target: Storage | None) -> Storage:
        self.entries.append(value)
        if not value.operation.is_small:
            self._has_large = True
        if target is None:
            return new_storage(self, value)
        _succeed(target, value)
        return target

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
        with self.lock:
            is_immediate = self._make_way(list(targets), operands, operations[0].function.is_urgent)  # type: ignore[union-attr]
            values = [pending(operations[0], self._decoded(operands), scalars)]
            for operation in operations[1:]:
                values.append(pending(operation, values[:1], ()))
            made, olds, new = [], {}, len(values) - len(targets)
            for at in range(len(values)):
                value = values[at]
                value.flags = 0
                if at < new:
                    made.append(new_storage(self, value))
                else:
                    target = targets[at - new]
                    olds[target] = target.value
                    value.inputs += (target.value,)
            self.entries += values
            self._has_large = True
            for at in range(new, len(values)):
                _succeed(targets[at - new], values[at])
            if is_immediate:
                self._run_at_once(values[0], olds, None)
        return made

    def is_deferring(self, operands: Sequence[Tensor]) -> bool:
        """Make way for entries that read these, and say whether `extend` may add them. Hold the lock."""
        return not self._make_way([], operands, False)

    def extend(self, entries: list[Value]) -> None:
        for entry in entries:
            self._has_large = self._has_large or not entry.operation.is_small
        self.entries += entries

    def _run_at_once(self, result: Value, olds: dict[Storage, Value], span: Span | None) -> None:
        """Compute what was just recorded, or give the storages their old versions back."""
        try:
            self._computed(result)
        except Exception:
            for storage, old in olds.items():
                storage.take(old)
            raise
        finally:
            for storage, old in olds.items():
                if storage.host and storage.value is not old:  # the host must see it, even after Ctrl-C
                    storage.host.refresh(self._computed(storage.value).buffer, span)

    def _make_way(self, results: list[Storage], operands: Sequence[Tensor], is_urgent: bool) -> bool:
        """Run what must precede a new entry, and say whether that must run at once too.

        This comes before the entry is added: if it raises, the operation has not happened.
        """
        storages = list(results)
        for operand in operands:
            storages.append(operand._storage)
        is_immediate = self._open(storages) or is_urgent or self.length == 1
        for storage in results:
            is_immediate = is_immediate or storage.host is not None
        if is_immediate or self._is_due:
            self.run()
        elif self._is_full():
            self._shorten()
            # Or a loop would pile up work behind a result that cannot be had.
            for operand in operands if self._unreported else ():
                if operand._storage.value.block is None and operand._storage.value.flags & RETAINED:
                    self.evaluate(operand._storage)
        return is_immediate

    def _open(self, storages: list[Storage]) -> bool:
        """Make storages ready for the device, and say whether any is pinned."""
        is_pinned, hosted = False, []
        for storage in storages:
            if storage.is_quantized:
                storages += storage.decoding.storages  # type: ignore[attr-defined]
            elif storage.mappings:
                storage.check_unmapped()
            elif storage.host is not None and storage not in hosted:
                hosted.append(storage)
                storage.tape.bring_back(storage)
            is_pinned = is_pinned or storage.is_pinned
        return is_pinned

    def _decoded(self, operands: Sequence[Tensor]) -> tuple[Value, ...]:
        """Their values. A quantized one gets an entry that nothing holds, and that its readers repeat."""
        values, decoded = [], {}
        for operand in operands:
            storage = operand._storage
            if storage.is_quantized and storage not in decoded:
                operation, sources, scalars = storage.decoding  # type: ignore[attr-defined]
                decoded[storage] = pending(operation, [source.value for source in sources], scalars)
                self.entries.append(decoded[storage])
            values.append(decoded[storage] if storage.is_quantized else storage.value)
        return tuple(values)

    def record_for(self, other: Tape, *entry: Any) -> Storage:
        """Called when an entry for the `other` tape has an operand of this one."""
        raise self._mixed_devices(other)

    def allocate(self, layout: Layout, host: Bytes | None = None) -> Storage:
        """A new storage for a dense layout, holding the bytes of `host` or anything."""
        effects.note()
        storage = new_storage(self, new_value(layout))
        if layout.nbytes:
            with self.lock:
                self.stream.check()
                storage.value.block = block = self._new_block(layout.nbytes)
                if host is not None:
                    self.device._transfers.upload(block.buffer, host)
        return storage

    def check_size(self, nbytes: int) -> None:
        """Raise now if no buffer can be that large."""
        with self.lock:
            self._reporting(self.stream.pool._check_size, nbytes)

    def read(self, storage: Storage, offset: int, host: Bytes) -> None:
        effects.note()
        with self.lock:
            copy, end = storage.host, offset + host.size
            if copy and copy.covers((offset, end)) and not (storage.mappings or storage.is_pinned):
                host[:] = copy.memory[offset:end]
                return
            self.device._transfers.download(host, self.evaluate(storage).buffer, offset)

    def number(self, storage: Storage, dtype: DType, offset: int) -> Any:
        """One element as a Python number, or None if only a transfer of its array can give it."""
        effects.note()
        with self.lock:
            if not storage.is_plain():
                return None
            found = host_reads.number(storage.value, dtype, offset, self.device, 0)
            if found is None and storage.value.block is None:
                self._computed(storage.value)
                found = host_reads.number(storage.value, dtype, offset, self.device, 0)
            return found

    def evaluate(self, storage: Storage) -> Block:
        """Start all pending work, also on `storage` if that was set aside. It must not be empty."""
        with self.lock:
            if isinstance(storage, QuantizedStorage):
                blocks = [self.evaluate(source) for source in storage.decoding.storages]
                return blocks[0]
            self._open([storage])
            return self._computed(storage.value)

    def writable_block(self, storage: Storage) -> Block:
        """The buffer of a storage that is not empty, up to date, for others to change. Hold the lock."""
        self.stream.check()
        self.evaluate(storage)
        self._make_writable(storage)
        return self._computed(storage.value)

    def _make_writable(self, storage: Storage) -> None:
        if storage.value.flags & RETAINED:  # work that was set aside needs the old contents
            kept, old = self._computed(storage.value), storage.value
            new = self.allocate(old.layout).value  # whose storage goes at once
            assert new.block is not None
            self.stream.copy(new.block.buffer, kept.buffer, old.layout.nbytes)
            old.block, new.block, new.flags = new.block, kept, old.flags & LENT
            storage.take(new)
        storage.value.notes = {}

    def pin(self, storage: Storage) -> Block:
        """Keep a storage in its buffer for good, and defer nothing that reads or writes it."""
        with self.lock:
            block = self.writable_block(storage)
            if not storage.is_pinned:
                self.stream.pool._retire(block)
                self._pinned = [*map(weakref.ref, self.pinned()), weakref.ref(storage)]
                storage.is_pinned = True
            return block

    def pinned(self) -> list[Storage]:
        return [storage for reference in self._pinned if (storage := reference()) is not None]

    def host_copy(self, storage: Storage, span: Span, is_written: bool) -> HostCopy:
        """The host's copy of a storage, valid within `span`. A span that is there needs no device."""
        effects.note()
        with self.lock:
            if storage.is_pinned and storage.host and not (storage.mappings or storage.host.is_lent):
                self.bring_back(storage)  # others may have changed the buffer
            block = storage.value.block if storage.host else self._computed(storage.value)
            assert block is not None
            copy = storage.host or HostCopy(storage.value.layout.nbytes, self.device._transfers)
            storage.host = copy
            copy.cover(block.buffer, span, is_written)
            return copy

    def bring_back(self, storage: Storage) -> None:
        """Bring the device up to date with the host's copy, which goes unless it is lent."""
        if copy := storage.host:
            is_lent = copy.is_lent  # asked first, since another thread may write and then let go
            if copy.written:
                self.run()  # what is pending reads the old contents
                self._make_writable(storage)
                copy.send(self._computed(storage.value).buffer)
            if not is_lent:
                storage.host = None

    def notes_on(self, storage: Storage) -> dict[Any, Any]:
        """A place for facts about a storage's contents, which is forgotten when they change."""
        effects.note()
        if not storage.is_plain():
            return {}
        if storage.value.notes is None:
            storage.value.notes = {}
        return storage.value.notes

    def _new_block(self, nbytes: int) -> Block:
        self._allocated_since_check += nbytes
        if self.entries and self._allocated_since_check > MOST_ORPHANED_BYTES // 4:
            self._allocated_since_check = 0
            inputs = {value for entry in self.entries for value in entry.inputs}
            if sum(v.block.size for v in inputs if v.block and not v.is_named()) > MOST_ORPHANED_BYTES:
                self.run()
        try:
            return self.stream.pool._allocate(nbytes)
        except MemoryError:
            self.run()  # which may free what only the tape holds
        return self._reporting(self.stream.pool._allocate, nbytes)

    def _mixed_devices(self, other: Tape) -> ValueError:
        return ValueError(f"one operation mixes arrays on {self.device} and on {other.device}: use to_device")


def _succeed(storage: Storage, value: Value) -> None:
    """Make an entry the next version of a storage."""
    old = storage.value
    if value.operation.is_update:
        value.layout, value.flags = old.layout, old.flags & LENT
    old.flags |= SPARED
    storage.take(value)


def _take_operands(value: Value, first: Any, second: Any, third: Any) -> None:
    if second is None:
        value.inputs = (first._storage.value,)
        if first._offset:
            value.offsets = (first._offset,)
    elif third is None:
        value.inputs = first._storage.value, second._storage.value
        if first._offset or second._offset:
            value.offsets = first._offset, second._offset
    else:
        value.inputs = first._storage.value, second._storage.value, third._storage.value
        if first._offset or second._offset or third._offset:
            value.offsets = first._offset, second._offset, third._offset
    _untrack(value.inputs)  # noqa: F821
    if value.offsets is not None:
        _untrack(value.offsets)  # noqa: F821


def _offsets_of(operands: Sequence[Tensor]) -> tuple[int, ...] | None:
    offsets, is_moved = [], False
    for operand in operands:
        offsets.append(operand._offset)
        is_moved = is_moved or operand._offset != 0
    return tuple(offsets) if is_moved else None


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


def has_tapes() -> bool:
    return bool(_tapes)


def start_all(needs_all: bool = False) -> list[Tape]:
    """Run every device's tape, and return the tapes."""
    tapes = [*_tapes.values()]
    for tape in tapes:
        tape.run()
        if needs_all:
            tape.report_failures()
    return tapes


deferred.starters.append(start_all)
