"""Folders that hold code which we run."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path


def is_private(path: Path) -> bool:
    """Whether nobody else can have put anything there."""
    status = path.stat()
    return not hasattr(os, "getuid") or (status.st_uid == os.getuid() and not status.st_mode & 0o022)


def temporary(prefix: str) -> Path:
    """A new private folder, which lasts as long as the process."""
    path = Path(tempfile.mkdtemp(prefix=prefix))
    atexit.register(_remove_if_owner, path, os.getpid())
    return path


def _remove_if_owner(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child inherits the exit handlers
        shutil.rmtree(path, ignore_errors=True)
