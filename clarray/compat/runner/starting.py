"""Starts a script, a module or a string of code, as `python` does.

Each function sets the process up. What it gives then runs the script, and returns its exit status.
"""

import dataclasses
import functools
import importlib.machinery
import os
import runpy
import sys
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from clarray.compat import script
from clarray.compat.runner import cupy_programs, importing, processes
from clarray.compat.runner.state import Settings

Start = Callable[[], int]


def of_file(path: str, args: Sequence[str], settings: Settings) -> Start:
    if path == "-":
        return _of_text(sys.stdin.buffer.read(), "<stdin>", [path, *args], settings)
    if not path:
        raise ValueError("the name of the script is empty")
    file = Path(path)
    if file.is_dir() or (file.is_file() and zipfile.is_zipfile(file)):
        if file.is_dir() and not (file / "__main__.py").is_file():
            raise ValueError(f"{path} is a folder without a __main__.py")
        _set_up(settings, [file], "import __main__")
        body = _module("__main__", sets_argv=False)
        return functools.partial(script.as_main, body, [path, *args], os.path.abspath(path))
    script.check(path)
    source = file.read_bytes() if file.is_file() else b""  # a pipe can be read only once
    _set_up(settings, [file.resolve().parent], source, os.path.abspath(path))
    return functools.partial(script.run_as_main, path, args, importing.compiled)


def of_code(code: str, args: Sequence[str], settings: Settings) -> Start:
    return _of_text(code, "<string>", ["-c", *args], settings)


def _of_text(source: str | bytes, file: str, argv: list[str], settings: Settings) -> Start:
    def body(names: dict[str, Any]) -> None:
        exec(importing.compiled(source, file), names)

    _set_up(settings, [Path.cwd()], source)
    return functools.partial(script.as_main, body, argv, "")


def of_module(name: str, args: Sequence[str], settings: Settings) -> Start:
    """The module's package is the script's too, wherever it is installed, unless it is Python's own."""
    package = name.partition(".")[0]
    spec = importlib.machinery.PathFinder.find_spec(package, [os.getcwd(), *sys.path])
    source = f"__import__({f'{name}.__main__'!r})"
    if spec is None or package in sys.stdlib_module_names:
        _set_up(settings, [Path.cwd()], source)
    else:
        roots = [Path.cwd(), *map(Path, spec.submodule_search_locations or ())]
        _set_up(settings, roots, source, spec.origin or "")
    return functools.partial(script.as_main, _module(name, sets_argv=True), ["-m", *args], os.getcwd())


def _set_up(settings: Settings, roots: Sequence[Path], source: str | bytes, main_file: str = "") -> None:
    """`source` is the program's first file, or code that imports it."""
    if not getattr(sys.flags, "safe_path", sys.flags.isolated):
        sys.path.append(sys.path.pop(0))  # the command's own folder must not hide the script's libraries
    resolved = tuple(root.resolve() for root in roots)
    settings = dataclasses.replace(settings, roots=resolved, main_file=main_file)
    is_own = functools.partial(importing.is_own, settings)
    uses_cupy = settings.cupy or cupy_programs.is_reached(source, [str(resolved[0]), *sys.path], is_own)
    processes.set_up(dataclasses.replace(settings, cupy=uses_cupy))
    _unhide(resolved[0], main_file)


def _unhide(folder: Path, main_file: str) -> None:
    """The script's own `signal.py` or `json/` goes before a module that only we have imported."""
    names = [*sys.modules]
    for name in names[names.index("site") + 1 :] if "site" in names else names:
        found = getattr(sys.modules.get(name), "__spec__", None)
        if (
            "." in name
            or name in ("__main__", "clarray", "numpy")
            or not getattr(found, "has_location", False)
        ):
            continue
        own = importlib.machinery.PathFinder.find_spec(name, [str(folder)])
        if own is not None and own.origin not in (None, main_file, getattr(found, "origin", None)):
            for each in [each for each in sys.modules if each.partition(".")[0] == name]:
                del sys.modules[each]


def _module(name: str, sets_argv: bool) -> Callable[[object], None]:
    """What the interpreter itself calls for `-m`. `run_module` would not leave the module as `__main__`."""
    return lambda _: runpy._run_module_as_main(name, sets_argv)  # type: ignore[attr-defined]
