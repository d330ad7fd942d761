"""The entries of a .safetensors file, or of the shards that an index lists."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors

from clarray.interop.model_files.entries import Entry, check_places, fault, unknown_type
from clarray.spec.dtypes import bfloat16

_DTYPES = {
    "BOOL": np.dtype(bool),
    **{f"{kind.upper()}{8 * n}": np.dtype(f"<{kind}{n}") for kind in "iu" for n in (1, 2, 4, 8)},
    **{f"F{8 * n}": np.dtype(f"<f{n}") for n in (2, 4, 8)},
    "BF16": bfloat16(),
    "C64": np.dtype("<c8"),
}
#: The format's own limit.
_LONGEST_HEADER = 100_000_000


def entries_of(file: Path) -> list[Entry]:
    try:
        with safetensors.safe_open(file, "numpy") as opened:
            parts = [(name, opened.get_slice(name)) for name in opened.offset_keys()]
            described = [(name, part.get_dtype(), part.get_shape()) for name, part in parts]
    except safetensors.SafetensorError as error:
        _blame_a_tensor(file)
        raise ValueError(f"{file} is damaged or truncated: {error}") from None
    # The package has checked that the tensors fill the rest of the file, with no gaps.
    entries, offset = [], 8 + _header_length(file)
    for name, dtype, shape in described:
        entries.append(_entry(file, name, dtype, shape, offset))
        offset = entries[-1].end
    return entries


def entries_of_index(index: Path) -> list[Entry]:
    try:
        homes = json.loads(index.read_bytes())["weight_map"].items()
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ValueError(f'{index} is no index of shards, which is JSON with a "weight_map"') from None
    shards: dict[str, dict[str, Entry]] = {}
    entries = []
    for name, home in homes:
        if not isinstance(home, str) or Path(home).anchor or ".." in Path(home).parts:
            raise fault(index, name, f"is said to be in {home!r}, which is no file in the index's folder")
        if home not in shards:
            if not (index.parent / home).is_file():
                raise FileNotFoundError(f"{index}: the tensor {name!r} is in {home}, which is missing")
            shards[home] = {entry.name: entry for entry in entries_of(index.parent / home)}
        if name not in shards[home]:
            raise fault(index, name, f"is said to be in {home}, but is not")
        entries.append(shards[home][name])
    return entries


def _entry(file: Path, name: str, dtype: str, shape: list[int], offset: int) -> Entry:
    if dtype not in _DTYPES:
        raise unknown_type(file, name, dtype, _DTYPES)
    return Entry(name, file, _DTYPES[dtype], tuple(shape), offset)


def _header_length(file: Path) -> int:
    with file.open("rb") as stream:
        return int.from_bytes(stream.read(8), "little")


def _blame_a_tensor(file: Path) -> None:
    """Raise if the header shows which tensor made the package refuse the file, since that does not say."""
    length = _header_length(file)
    with file.open("rb") as stream:
        stream.seek(8)
        try:
            header = json.loads(stream.read(min(length, _LONGEST_HEADER)))
        except (ValueError, RecursionError):
            return
    entries = []
    for name, own in header.items() if isinstance(header, dict) else ():
        if name == "__metadata__":
            continue
        fields: Any = own if isinstance(own, dict) else {}
        dtype, shape, span = fields.get("dtype"), fields.get("shape"), fields.get("data_offsets")
        if not (isinstance(dtype, str) and _are_sizes(shape) and _are_sizes(span) and len(span) == 2):
            raise fault(file, name, "lacks a valid dtype, shape or data_offsets")
        start, end = span
        entries.append(entry := _entry(file, name, dtype, shape, 8 + length + start))
        if end - start != entry.nbytes:
            raise fault(
                file,
                name,
                f"has {end - start:,} bytes, but {dtype} of shape {entry.shape} takes {entry.nbytes:,}",
            )
    check_places(file, entries)
    end = 8 + length
    for entry in sorted(entries, key=lambda entry: (entry.offset, entry.end)):
        if entry.offset != end:
            raise fault(
                file, entry.name, f"starts at byte {entry.offset:,}, but what precedes it ends at {end:,}"
            )
        end = entry.end


def _are_sizes(values: Any) -> bool:
    return isinstance(values, list) and all(type(n) is int and n >= 0 for n in values)
