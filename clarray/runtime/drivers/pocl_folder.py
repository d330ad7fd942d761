"""The folder where PoCL keeps the libraries that it runs.

PoCL trusts whatever it finds there, and a damaged library kills the process. So each process gives it a new,
private folder. What lasts is in our own cache, whose checked binaries PoCL unpacks into that folder.
A process holds a lock on its folder, and a later one deletes the folders that nobody holds. Deleting at exit
would miss killed processes, and would abort those that still build in an exit handler or a thread.
"""

import contextlib
import functools
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from clarray.runtime import folders, program_cache
from clarray.spec import settings

_PROCESS = re.compile(r"process-\w{8}")
# PoCL files a program under two letters of its hash. Older versions of clarray left these in the root.
_SHARED = re.compile(r"[A-P]{2}|(tempfile[-_]|_UNCACHED_)[-\w]+(\.\w+)*")
_BUILDS_BETWEEN_TRIMS = 512
_builds = 0


def root() -> Path:
    return settings.cache_dir().absolute() / "pocl"


@functools.cache
def own() -> Path | None:
    """This process's folder. PoCL shows no device without one, and aborts if it cannot run code there."""
    with contextlib.suppress(OSError):
        root().mkdir(mode=0o700, parents=True, exist_ok=True)
        if sys.platform != "win32" and folders.is_private(root()) and not is_noexec(root()):
            sweep()
            for _ in range(8):  # another process may sweep it away before it is locked
                folder = Path(tempfile.mkdtemp(prefix="process-", dir=root()))
                if _lock(folder) is not None:  # until the process ends
                    return folder
                shutil.rmtree(folder, ignore_errors=True)
    try:
        return folders.temporary("clarray-pocl-")
    except OSError:
        return None


def is_noexec(folder: str | Path) -> bool:
    if sys.platform != "linux" or not os.path.isdir(folder):
        return False
    return bool(os.statvfs(folder).f_flag & os.ST_NOEXEC)


def items() -> list[Path]:
    """What PoCL and we have put in the root, which may hold other files too."""
    return [
        path for path in root().glob("*") if _PROCESS.fullmatch(path.name) or _SHARED.fullmatch(path.name)
    ]


def sweep() -> None:
    """Delete all that no running process uses."""
    for path in items():
        with contextlib.suppress(OSError):  # another process is sweeping too
            if path.is_symlink() or not path.is_dir():
                path.unlink()
            elif not _PROCESS.fullmatch(path.name):
                shutil.rmtree(path)
            elif (descriptor := _lock(path)) is not None:
                shutil.rmtree(path, ignore_errors=True)
                os.close(descriptor)


def note_build() -> None:
    """Keep a long-lived process within the limit. PoCL links a deleted library again if it needs it."""
    global _builds
    _builds += 1
    if _builds % _BUILDS_BETWEEN_TRIMS or (folder := own()) is None:
        return
    with contextlib.suppress(OSError):  # another thread's build has just renamed a file
        room = program_cache.MOST_BYTES
        for program in sorted(folder.glob("??/*"), key=lambda path: -path.stat().st_mtime):
            room -= sum(file.stat().st_size for file in program.rglob("*"))
            if room < 0:
                shutil.rmtree(program)


def _lock(folder: Path) -> int | None:
    """A descriptor that holds the folder's lock until it is closed; None if it is taken or gone.

    Forked children share it, as they share the folder.
    """
    if sys.platform == "win32":
        return None
    import fcntl

    try:
        descriptor = os.open(folder / "lock", os.O_RDWR | os.O_CREAT, 0o600)
    except FileNotFoundError:
        return None
    with contextlib.suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.path.samestat(os.fstat(descriptor), (folder / "lock").stat()):
            return descriptor
    os.close(descriptor)
    return None
