"""How a chunk travels between workers, and to a worker's disk and back. It arrives on the current device."""

from typing import Any

from distributed.protocol.serialize import dask_deserialize, dask_serialize, pickle_dumps, pickle_loads

from clarray.core import views
from clarray.core.array import ClArray
from clarray.core.quantization.quantized import Quantized
from clarray.engine.storage import Storage


def dumps(chunk: ClArray, context: dict[str, Any] | None = None) -> tuple[dict[str, Any], list[Any]]:
    """Its pickle, with the values in frames of their own. What a broadcast repeats is sent once."""
    repeats = [n > 1 and not stride for n, stride in zip(chunk.shape, chunk.strides, strict=True)]
    distinct = chunk[tuple(slice(1 if is_so else None) for is_so in repeats)] if any(repeats) else chunk
    header, frames = pickle_dumps(distinct, context)
    if not context:  # a connection has one, so this is a spill
        _release_with(chunk)
    return {**header, "shape": chunk.shape}, frames


def loads(header: dict[str, Any], frames: list[Any]) -> ClArray:
    # The values are only read, so a frame that is read-only needs no copy.
    chunk = pickle_loads({**header, "writeable": [False] * len(header["writeable"])}, frames)
    return chunk if chunk.shape == (shape := tuple(header["shape"])) else views.broadcast_to(chunk, shape)


def _release_with(chunk: ClArray) -> None:
    """Empty the pool, and have the chunk's buffers go to the driver, not to the pool, when it is dropped."""
    tape = chunk._storage.tape
    with tape.lock:
        for storage in _storages_of(chunk):
            if storage.value.block is not None:
                tape.stream.pool._retire(storage.value.block)
    tape.stream.pool.free_all_blocks()


def _storages_of(chunk: ClArray) -> set[Storage]:
    """All that it keeps alive: of a quantized one, also the scales and the zero points."""
    storage = chunk._storage
    if not isinstance(storage, Quantized):
        return {storage}
    tables = (table for table in (storage.scale, storage.zero) if type(table) is ClArray)
    return {storage.backing}.union(*map(_storages_of, tables))


dask_serialize.register(ClArray, dumps)
dask_deserialize.register(ClArray, loads)
