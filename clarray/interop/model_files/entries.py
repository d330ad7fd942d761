"""Where a tensor lies in a file, and the checks that the formats share."""

import itertools
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from clarray.spec.stored_types import is_packed, stored_type


class Entry(NamedTuple):
    name: str
    file: Path
    #: A NumPy dtype in the file's byte order, or the name of a block type.
    dtype: Any
    shape: tuple[int, ...]
    offset: int

    @property
    def nbytes(self) -> int:
        itemsize = (
            stored_type(self.dtype).itemsize if is_packed(self.dtype) else np.dtype(self.dtype).itemsize
        )
        return int(math.prod(self.shape) * itemsize)

    @property
    def end(self) -> int:
        return self.offset + self.nbytes


def fault(file: Path, name: str, text: str) -> ValueError:
    return ValueError(f"{file}: the tensor {name!r} {text}")


def unknown_type(file: Path, name: str, own: object, known: Iterable[str]) -> ValueError:
    return fault(file, name, f"has the type {own}, but clarray reads only {', '.join(known)}")


def check_places(file: Path, entries: Sequence[Entry]) -> None:
    """Raise unless each tensor has bytes of its own within the file."""
    size, placed = file.stat().st_size, sorted((e for e in entries if e.nbytes), key=lambda e: e.offset)
    for entry, following in itertools.zip_longest(placed, placed[1:]):
        if following and following.offset < entry.end:
            raise fault(file, entry.name, f"of shape {entry.shape} overlaps the tensor {following.name!r}")
        if entry.end > size:
            raise fault(
                file, entry.name, f"ends at byte {entry.end:,}, but the file is truncated at {size:,}"
            )
