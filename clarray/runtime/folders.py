"""Folders that hold code which we run."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

_owners: dict[Path, int] = {}


def is_private(path: Path) -> bool:
    """Whether nobody else can have put anything there."""
    status = path.stat()
    return not hasattr(os, "getuid") or (status.st_uid == os.getuid() and not status.st_mode & 0o022)


def temporary(prefix: str) -> Path:
    """A new private folder, which lasts as long as the process."""
    path = Path(tempfile.mkdtemp(prefix=prefix))
    _owners[path] = os.getpid()
    return path


@atexit.register  # on import, so that it follows the program's own exit handlers, which may build kernels
def _remove_temporaries() -> None:
    for path, owner in _owners.items():
        if os.getpid() == owner:  # a forked child inherits the exit handlers
            shutil.rmtree(path, ignore_errors=True)
