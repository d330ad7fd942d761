"""Compiled programs on disk. Any trouble with the folder costs only speed."""

import contextlib
import hashlib
import os
import tempfile
from pathlib import Path

from clarray.runtime import folders
from clarray.spec import settings

MOST_BYTES = 512 << 20
_STORES_BETWEEN_TRIMS = 512
_stores = 0


def folder() -> Path:
    return settings.cache_dir() / "programs"


def name_for(*parts: str) -> str:
    """A file name for everything that a binary depends on."""
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:40] + ".bin"


def load(name: str) -> bytes | None:
    try:
        if not folders.is_private(folder()):
            return None
        stored = (folder() / name).read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(folder() / name)  # trimming goes by last use
    checksum, binary = stored[:32], stored[32:]
    # Drivers crash on a damaged binary rather than reject it.
    return binary if hashlib.sha256(binary).digest() == checksum else None


def store(name: str, binary: bytes) -> None:
    global _stores
    with contextlib.suppress(OSError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, temporary = tempfile.mkstemp(dir=folder(), suffix=".tmp")
        try:
            with open(descriptor, "wb") as stream:
                stream.write(hashlib.sha256(binary).digest() + binary)
            os.replace(temporary, folder() / name)
        finally:
            Path(temporary).unlink(missing_ok=True)
        if _stores % _STORES_BETWEEN_TRIMS == 0:
            trim(MOST_BYTES)
        _stores += 1


def files() -> list[tuple[Path, os.stat_result]]:
    found = []
    for path in folder().glob("*"):
        with contextlib.suppress(OSError):  # another process has just removed it
            if path.suffix in (".bin", ".tmp"):
                found.append((path, path.stat()))
    return found


def trim(most_bytes: int) -> None:
    """Delete the programs that were used longest ago, until the rest fit."""
    for path, status in sorted(files(), key=lambda file: -file[1].st_mtime):
        most_bytes -= max(status.st_size, 1)
        if most_bytes < 0:
            path.unlink(missing_ok=True)
