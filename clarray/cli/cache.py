"""`clarray cache`. The folder may be shared with other files, so ours are known by their names."""

import contextlib
import re
import shutil
from pathlib import Path

from clarray.cli import text
from clarray.runtime import program_cache
from clarray.runtime.drivers import pocl_folder
from clarray.runtime.tuning import tuner, tuner_file
from clarray.spec import settings
from clarray.spec.errors import TunerFileError

_PROGRAM = re.compile(r"[0-9a-f]{40}\.bin|tmp\w{8}\.tmp")
_POCL_LINKS = re.compile(r"pocl-links-[0-9a-f]{12}")


def show() -> int:
    programs = _named(program_cache.folder(), _PROGRAM)
    print(f"folder: {settings.cache_dir()}")
    print(f"programs: {len(programs)}, {text.size(_bytes(programs))}")
    if pocl := pocl_folder.items():
        print(f"PoCL's programs: {text.size(_bytes(pocl))}")
    try:
        tables = tuner_file.read(tuner.cache_path()) if tuner.cache_path().exists() else {}
    except TunerFileError as error:
        print(f"tuner: {error}")
        return 0
    print(f"tuner: {sum(map(len, tables.values()))} entries")
    for device, table in tables.items():
        print(f"  {device.name}, driver {device.driver}")
        if table:
            print(text.table([("  ", key, text.parameters(table[key])) for key in sorted(table)], "<<<"))
    return 0


def clear(part: str) -> int:
    if part in ("all", "programs"):
        paths = _named(program_cache.folder(), _PROGRAM)
        freed = _bytes(paths + pocl_folder.items())
        pocl_folder.sweep()
        freed -= _bytes(pocl_folder.items())  # running processes keep theirs
        paths += _named(settings.cache_dir(), _POCL_LINKS)
        for path in paths:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        for folder in (program_cache.folder(), pocl_folder.root()):
            with contextlib.suppress(OSError):  # it is missing, or holds somebody else's files
                folder.rmdir()
        print(f"Cleared {text.size(max(freed, 0))} of programs.")
    if part in ("all", "tuner"):
        tuner_file.remove(tuner.cache_path())
        print("Cleared the tuner's entries.")
    return 0


def _named(folder: Path, pattern: re.Pattern[str]) -> list[Path]:
    return [path for path in folder.glob("*") if pattern.fullmatch(path.name)]


def _bytes(paths: list[Path]) -> int:
    total = 0
    for path in paths:
        with contextlib.suppress(OSError):  # another process has just removed it
            total += sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
    return total
