"""The entries of a .gguf file, and of the others if it is one part of a split model."""

import re
import struct
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from clarray.interop.model_files.entries import Entry, check_places, fault, unknown_type
from clarray.spec.dtypes import bfloat16
from clarray.spec.stored_types import STORED_TYPES

_PLAIN = {
    f"{kind}{8 * n}": np.dtype(f"{kind}{n}") for kind in "fi" for n in (1, 2, 4, 8) if (kind, n) != ("f", 1)
}
_PLAIN["bf16"] = bfloat16()
_BLOCKS = {name: stored for name, stored in STORED_TYPES.items() if stored.scale}
_NAMES = {kind.value: kind.name.lower() for kind in gguf.GGMLQuantizationType}


class _Header(gguf.GGUFReader):
    """The package's reader, for the header alone: its errors about the data would name no tensor."""

    listed: list[Any]

    def _build_tensors(self, start: int, fields: list[Any]) -> None:
        self.listed = fields

    def _get(self, offset: int, dtype: Any, count: int = 1, *order: Any, **options: Any) -> Any:
        self._check_end(offset + np.dtype(dtype).itemsize * int(count))
        return super()._get(offset, dtype, count, *order, **options)

    def _get_field_parts(self, start: int, kind: int) -> Any:
        """Steps over lists, which the package takes seconds for where they are a vocabulary."""
        if kind != gguf.GGUFValueType.ARRAY:
            return super()._get_field_parts(start, kind)
        inner, count = int(self._get(start, np.uint32)[0]), self._get(start + 4, np.uint64)
        end, length = start + 12, int(count[0])
        self._check_end(end + length)
        if inner == gguf.GGUFValueType.STRING:
            read, memory = struct.Struct(count.dtype.str[0] + "Q").unpack_from, memoryview(self.data)
            for _ in range(length):
                self._check_end(end + 8)
                end += 8 + read(memory, end)[0]
        elif inner in self.gguf_scalar_to_np:
            end += length * np.dtype(self.gguf_scalar_to_np[inner]).itemsize
        else:
            for _ in range(length):
                end += self._get_field_parts(end, inner)[0]
        self._check_end(end)
        return end - start, [], [], [gguf.GGUFValueType.ARRAY]

    def _check_end(self, end: int) -> None:
        if end > len(self.data):
            raise ValueError("its header reaches beyond its end")


def entries_of(file: Path) -> list[Entry]:
    entries, parts = _read(file)
    if parts <= 1:
        return entries
    if not (named := re.fullmatch(rf"(.*)-\d{{5}}-of-{parts:05}\.gguf", file.name)):
        raise ValueError(
            f"{file} is one of {parts} parts, but is not named as in model-00001-of-{parts:05}.gguf"
        )
    files = (file.with_name(f"{named[1]}-{n + 1:05}-of-{parts:05}.gguf") for n in range(parts))
    return [entry for own in files for entry in (entries if own == file else _read(own)[0])]


def _read(file: Path) -> tuple[list[Entry], int]:
    """The entries of one file, and the number of files that its model has."""
    try:
        header = _Header(file)
        split = header.get_field(gguf.Keys.Split.LLM_KV_SPLIT_COUNT)
        parts = int(split.contents()) if split else 1
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise ValueError(f"{file} is damaged or truncated: {error}") from None
    entries = [_entry(file, header, field) for field in header.listed]
    check_places(file, entries)
    return entries, parts


def _entry(file: Path, header: _Header, field: Any) -> Entry:
    *_, lengths, (number,), (offset,) = (part.tolist() for part in field.parts)
    name, shape, is_swapped = field.name, tuple(reversed(lengths)), header.byte_order == "S"
    kind: Any = _NAMES.get(number, f"number {number}")
    if kind in _PLAIN:
        kind = _PLAIN[kind].newbyteorder() if is_swapped else _PLAIN[kind]
    elif kind not in _BLOCKS:
        raise unknown_type(file, name, kind, [*_PLAIN, *_BLOCKS])
    elif is_swapped:
        raise fault(file, name, f"has big-endian blocks of {kind}: convert the file with gguf-convert-endian")
    elif not shape or shape[-1] % _BLOCKS[kind].block:
        raise fault(
            file,
            name,
            f"has the shape {shape}, but {kind} needs rows of whole blocks of {_BLOCKS[kind].block}",
        )
    if offset % int(header.alignment):
        raise fault(file, name, f"has the offset {offset:,}, which is no multiple of {header.alignment}")
    return Entry(name, file, kind, shape, int(header.data_offset) + offset)
