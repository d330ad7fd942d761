"""A chunk's size, by which a worker spills.

A worker asks for it in the task's thread, before it reports the task as finished. That is the one moment that
Dask gives a chunk type, so the task's deferred work is done here too.
"""

import logging
import math
import sys
from typing import Any

from dask.sizeof import sizeof

from clarray.core.array import ClArray
from clarray.core.quantization.quantized import Quantized
from clarray.routines.support.execution import synchronize
from clarray.spec.errors import CompileError, DeviceError

#: The share of a worker's memory limit that the pool may keep for reuse, where that is the host's memory.
_IDLE_SHARE = 0.05


def size_of(chunk: ClArray) -> int:
    """Its bytes as stored, with its scales. As in NumPy, a view counts only its own share of a buffer."""
    if (worker := _running_worker()) is not None:
        _finish(chunk, worker.memory_manager.memory_limit)
    distinct = math.prod(n for n, stride in zip(chunk.shape, chunk.strides, strict=True) if stride)
    own, whole = distinct * chunk.itemsize, max(chunk._storage.value.layout.nbytes, 1)
    return max(_bytes_behind(chunk) * min(own, whole) // whole, sys.getsizeof(chunk))


def _bytes_behind(chunk: ClArray) -> int:
    storage = chunk._storage
    if isinstance(storage, Quantized):  # whose buffer may hold a whole file of other tensors
        start, end = storage.info._byte_bounds()
        return end - start + sum(getattr(table, "nbytes", 0) for table in (storage.scale, storage.zero))
    has_failed = storage.value not in storage.tape.entries and storage.value.block is None
    return 0 if has_failed else storage.value.layout.nbytes


def _running_worker() -> Any:
    """The worker whose task this thread runs. Its event loop asks for sizes too, but must not wait."""
    state = getattr(sys.modules.get("distributed.worker"), "thread_state", None)
    return getattr(state, "execution_state", {}).get("worker")


def _finish(chunk: ClArray, memory_limit: int | None) -> None:
    try:
        synchronize(chunk)
    except (MemoryError, CompileError, DeviceError) as error:
        # Dask would swallow it. The work is set aside, and whoever reads the chunk tries it again.
        logging.getLogger("distributed.worker").warning("A task's work on the device failed: %s", error)
    device = chunk.device
    pool, is_host_memory = device._stream.pool, not device._transfers._has_own_memory
    # The worker cannot spill idle buffers, and would pause for good if they filled its process.
    if is_host_memory and memory_limit and pool.free_bytes() > _IDLE_SHARE * memory_limit:
        pool.free_all_blocks()


sizeof.register(ClArray, size_of)
