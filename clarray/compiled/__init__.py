"""Has Python load the compiled forms of the modules that every operation passes through.

`setup.py` puts them here. They are used only if each was made from the source that is here now.
"""

import json
import sys
import zlib
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from typing import Any

from clarray.spec import settings

_FOLDER = Path(__file__).parent


def _find() -> tuple[dict[str, Path], str | None]:
    """The files by their modules' names, or why there are none."""
    if not settings.uses_compiled():
        return {}, "CLARRAY_COMPILED is 0"
    files = {}
    try:
        for name, checksum in json.loads(
            (_FOLDER / f"{sys.implementation.cache_tag}.json").read_bytes()
        ).items():
            source = _FOLDER.parents[1].joinpath(*name.split("."))
            if (
                zlib.crc32(b"".join(source.with_suffix(end).read_bytes() for end in (".py", ".pxd")))
                != checksum
            ):
                return {}, "its source has changed: install clarray again"
            files[name] = (_FOLDER / f"{source.name}{EXTENSION_SUFFIXES[0]}").resolve(strict=True)
    except (OSError, ValueError):
        return {}, "it was not built: install a C compiler and Python's headers, then `--force-reinstall` it"
    return files, None


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return spec_from_file_location(name, _files[name]) if name in _files else None


#: `why_not` is None if they are used.
_files, why_not = _find()
if _files:
    sys.meta_path.insert(0, _Finder())
