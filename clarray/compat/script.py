"""Runs a user's script in this process, as `python script.py` would."""

import builtins
import json
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import BuiltinImporter, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import clarray as ca

#: The name of a frame of ours that poses as the script's.
STAND_IN = "<clarray>"


def check(path: str) -> None:
    """Refuse what is no Python source."""
    if not Path(path).exists():
        raise FileNotFoundError(f"there is no script {path}")
    if not Path(path).is_file():  # a pipe can be read only once
        return
    content = Path(path).read_bytes()
    if b"\0" in content:
        raise ValueError(f"{path} is no Python script: it holds binary data")
    if path.endswith(".ipynb") or _is_notebook(content):
        raise ValueError(
            f"{path} is a notebook, not a script: `jupyter nbconvert --to script {path}` makes one"
        )


def _is_notebook(content: bytes) -> bool:
    try:
        return content.lstrip().startswith(b"{") and "cells" in json.loads(content)
    except ValueError:
        return False


def run(path: str, args: Sequence[str]) -> int:
    """The script's exit status. Its errors are printed, and only Ctrl-C is raised too."""
    before = sys.argv, sys.path.copy(), sys.modules["__main__"]
    try:
        return run_as_main(path, args, lambda source, file: compile(source, file, "exec", dont_inherit=True))
    finally:
        sys.argv, sys.path[:], sys.modules["__main__"] = before


def run_as_main(path: str, args: Sequence[str], compiled: Callable[[bytes, str], CodeType]) -> int:
    """Like `run`, but the script stays `__main__`, for its threads and exit handlers."""
    file = os.path.abspath(path)

    def body(names: dict[str, Any]) -> None:
        loader = SourceFileLoader("__main__", file)
        names.update(__file__=file, __cached__=None, __loader__=loader)
        exec(compiled(loader.get_data(file), file), names)

    return as_main(body, [path, *args], str(Path(path).resolve().parent))


def as_main(body: Callable[[dict[str, Any]], object], argv: list[str], folder: str) -> int:
    """Call `body` with the globals of a new `__main__`, and with `folder` first on the path."""
    main = ModuleType("__main__")
    vars(main).update(__annotations__={}, __builtins__=builtins, __loader__=BuiltinImporter)
    sys.argv, sys.modules["__main__"] = argv, main
    sys.path.insert(0, folder)
    process = os.getpid()
    try:
        try:
            body(vars(main))
            status = 0
        except SystemExit as stop:
            status = _status_of(stop)
        if os.getpid() == process:  # a forked child has no device to wait for
            ca.synchronize()
    except BaseException as error:
        hide_our_frames(error)
        sys.excepthook(type(error), error, error.__traceback__)
        if isinstance(error, KeyboardInterrupt):
            raise
        return 1
    return status


def _status_of(stop: SystemExit) -> int:
    if stop.code is None or isinstance(stop.code, int):
        return stop.code or 0
    print(stop.code, file=sys.stderr)
    return 1


def hide_our_frames(error: BaseException) -> None:
    """Leave in a traceback, and in those of its causes, what they would hold with NumPy."""
    seen, errors = set(), [error]
    while errors:
        if id(each := errors.pop()) not in seen:
            seen.add(id(each))
            errors += [cause for cause in (each.__cause__, each.__context__) if cause is not None]
            _hide_frames(each)


def _hide_frames(error: BaseException) -> None:
    if type(error.__context__).__module__.startswith("clarray.core."):  # these only steer our own code
        error.__suppress_context__ = True
    kept, entry, is_ours = [], error.__traceback__, False
    while entry is not None:
        module = str(entry.tb_frame.f_globals.get("__name__"))
        is_ours = module.startswith("clarray.") or (is_ours and module == "contextlib")
        if not is_ours and entry.tb_frame.f_code.co_name != STAND_IN:
            kept.append(entry)
        entry = entry.tb_next
    for outer in reversed(kept):
        outer.tb_next, entry = entry, outer
    error.__traceback__ = entry
