"""Gives the host a storage's bytes for the time of a `with` block. No device work may touch it meanwhile."""

import contextlib
from collections.abc import Iterator

from clarray.engine.storage import LENT, Storage
from clarray.runtime import mapping
from clarray.runtime.transfers import Bytes


@contextlib.contextmanager
def mapped(storage: Storage, start: int, end: int, is_written: bool) -> Iterator[Bytes]:
    """All its bytes, of which those from `start` to `end` are valid. Nested uses share them."""
    tape = storage.tape
    with tape.lock:
        if not storage.mappings and storage.host is None:
            block = tape.writable_block(storage)
            value = storage.value
            if opened := mapping.opened(tape.device, block, value.layout.nbytes, not storage.is_pinned):
                storage.mapping, value.block = opened, opened.block
                value.flags |= LENT
        shared = storage.mapping
        memory = shared.memory if shared else tape.host_copy(storage, (start, end), is_written).memory
        storage.mappings += 1
    try:
        yield memory
    finally:
        with tape.lock:
            storage.mappings -= 1
            if not storage.mappings:
                storage.mapping = None
                if shared:
                    shared.close()
                else:
                    tape.bring_back(storage)
