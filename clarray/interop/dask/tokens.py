"""A chunk's token, which names it in a graph. It comes from the values, so a write changes it."""

from collections.abc import Iterator
from typing import Any

from dask.hashing import hash_buffer_hex
from dask.tokenize import normalize_token

from clarray.core.array import SCALAR, ClArray
from clarray.core.quantization.quantized import Quantized

#: The values come to the host in pieces of at most this size.
_PIECE_BYTES = 64 << 20


def token_of(array: ClArray) -> tuple[Any, ...]:
    storage, quantization = array._storage, None
    if isinstance(storage, Quantized):
        how = storage.quantization
        quantization = normalize_token(
            (storage.stored.name, how.scale, how.zero_point, how.axis, how.block_size)
        )
    kind = array.device.index, array.dtype.str, array.shape, array._mode == SCALAR
    return "clarray", kind, quantization, list(_hashes(array))


def _hashes(array: ClArray) -> Iterator[str]:
    if array.size * array.itemsize <= _PIECE_BYTES:
        yield hash_buffer_hex(array.get(order="C").reshape(-1).view("u1"))
    elif len(array) == 1:
        yield from _hashes(array[0])
    else:
        yield from _hashes(array[: len(array) // 2])
        yield from _hashes(array[len(array) // 2 :])


normalize_token.register(ClArray, token_of)
