"""Private folders that last as long as the process."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path


def folder(prefix: str) -> Path:
    path = Path(tempfile.mkdtemp(prefix=prefix))
    atexit.register(_remove_if_owner, path, os.getpid())
    return path


def _remove_if_owner(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child inherits the exit handlers
        shutil.rmtree(path, ignore_errors=True)
