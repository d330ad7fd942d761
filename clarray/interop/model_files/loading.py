"""From a model's files to arrays on the device."""

import contextlib
import importlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from clarray.core import conversion
from clarray.core.array import ClArray
from clarray.engine.tape.recorder import Tape, tape_of
from clarray.interop.model_files.entries import Entry, fault
from clarray.spec.dtypes import UINT8
from clarray.spec.errors import OutOfMemoryError
from clarray.spec.stored_types import is_packed
from clarray.spec.tensor_info import TensorInfo


def load_tensors(path: str | os.PathLike[str]) -> dict[str, ClArray]:
    """The tensors of a .safetensors or .gguf file by name, on the current device and in their stored types.

    `path` may also be the .json index of a sharded model, or any part of a split GGUF model.
    """
    from tqdm import tqdm  # which `import clarray` need not wait for

    file, tape = Path(path), tape_of()
    entries: dict[str, Entry] = {}
    for entry in _entries_of(file):
        if entries.setdefault(entry.name, entry) is not entry:
            raise fault(entry.file, entry.name, "is listed twice")
        with _naming(entry):
            tape.check_size(entry.nbytes)
    total, is_shown = sum(entry.nbytes for entry in entries.values()), sys.stderr and sys.stderr.isatty()
    tensors = {}
    with tqdm(
        desc=file.name, total=total, unit="B", unit_scale=True, leave=False, disable=not is_shown
    ) as bar:
        try:
            for name, entry in entries.items():
                with _naming(entry):
                    tensors[name] = _uploaded(entry, tape)
                bar.update(entry.nbytes)
        except BaseException:
            tensors.clear()  # or the traceback would keep the device full
            raise
    return tensors


def _entries_of(file: Path) -> list[Entry]:
    """The format is known by its first bytes, or else by the name: a damaged file gets its format's error."""
    with file.open("rb") as stream:
        start = stream.read(9)
    suffix = file.suffix.lower()
    if suffix == ".json":
        return _reader("safetensors").entries_of_index(file)
    kind = "gguf" if start[:4] == b"GGUF" else "safetensors" if start[7:] == b"\0{" else suffix[1:]
    if kind not in ("gguf", "safetensors"):
        raise ValueError(f"{file} is neither a .safetensors nor a .gguf file")
    return _reader(kind).entries_of(file)


def _reader(package: str) -> Any:
    try:
        importlib.import_module(package)
    except ImportError as error:
        raise ImportError(
            f"to read .{package} files, `pip install {package}` ({error})", name=package
        ) from None
    return importlib.import_module(f"{__package__}.{package}_files")


def _uploaded(entry: Entry, tape: Tape) -> ClArray:
    """In a buffer of its own, so a file of any size fits, and a dropped tensor frees its memory."""
    raw = np.empty(0, UINT8)
    if entry.nbytes:
        raw = np.asarray(np.memmap(entry.file, UINT8, "r", entry.offset, entry.nbytes))
    if is_packed(entry.dtype):
        return conversion.from_host(raw, tape).decorate(TensorInfo(entry.shape, entry.dtype))
    if not entry.dtype.isnative:  # swapped as integers, since bfloat16 has only one byte order
        raw = raw.view(f"u{entry.dtype.itemsize}").byteswap()
    return conversion.from_host(raw.view(entry.dtype.newbyteorder("=")).reshape(entry.shape), tape)


@contextlib.contextmanager
def _naming(entry: Entry) -> Iterator[None]:
    try:
        yield
    except OutOfMemoryError as error:
        raise OutOfMemoryError(f"{entry.file}: the tensor {entry.name!r} does not fit: {error}") from None
    except (ValueError, OverflowError) as error:
        raise fault(entry.file, entry.name, f"of shape {entry.shape} cannot be loaded: {error}") from None
