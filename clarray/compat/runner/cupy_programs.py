"""Recognises a CuPy program. That has said what belongs on the host, so its NumPy is left alone.

Its files are searched before it starts. What that misses is learnt when one of them asks for CuPy.
"""

import ast
import dataclasses
import importlib.util
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from clarray.compat import serving
from clarray.compat.runner import callers, libraries, state
from clarray.compat.runner.source import syntax

_IMPORTERS = ("__import__", "find_spec", "import_module", "importorskip")
#: The first installed library that has looked for CuPy, and so has made up its mind without ours.
_prober = ""


class LateCuPyError(BaseException):
    """It is no `Exception`, since programs guard their import of CuPy, and would go on without it."""


def _run_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    """`ast.walk`, without what only a type checker reads."""
    waiting = [tree]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, ast.If) and syntax.last_name(node.test) == "TYPE_CHECKING":
            waiting += node.orelse
        else:
            waiting += ast.iter_child_nodes(node)


def _imported(tree: ast.AST, package: str) -> Iterator[str]:
    """The names of all that the code may import as a module."""
    for node in _run_nodes(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package and package.split(".")):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and syntax.last_name(node.func) in _IMPORTERS:
            names = (getattr(first, "value", None) for first in node.args[:1])
            yield from (name for name in names if isinstance(name, str))


def _parsed(source: str | bytes) -> ast.AST:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source)
    except (RecursionError, SyntaxError, ValueError):  # Python reports it, if the file is ever imported
        return ast.Module([], [])


def is_in(source: str | bytes) -> bool:
    """Whether one file imports CuPy."""
    has_word = "cupy" in source if isinstance(source, str) else b"cupy" in source
    return has_word and any(map(serving.is_cupys, _imported(_parsed(source), "")))


def is_reached(source: str | bytes, folders: Sequence[str], is_own: Callable[[str], bool]) -> bool:
    """Whether this code imports CuPy, or any of the program's own files that it leads to does."""
    waiting = [(source, "")]
    paths: dict[str, Sequence[str]] = {"": folders}
    while waiting:
        source, package = waiting.pop()
        for name in _imported(_parsed(source), package):
            if serving.is_cupys(name):
                return True
            parent = ""
            for part in name.split("."):
                if (module := f"{parent}.{part}".lstrip(".")) not in paths:
                    # By its last name, since a namespace package would look for its parent in `sys.modules`.
                    spec = PathFinder.find_spec(part, paths[parent]) if part and paths[parent] else None
                    paths[module] = _folders_of(spec)
                    if spec and str(spec.origin).endswith(".py") and is_own(str(spec.origin)):
                        waiting.append((_read(str(spec.origin)), module if paths[module] else parent))
                parent = module
    return False


def _folders_of(spec: ModuleSpec | None) -> list[str]:
    return list(spec.submodule_search_locations or ()) if spec else []


def _read(file: str) -> bytes:
    try:
        return Path(file).read_bytes()
    except OSError:
        return b""


def _obstacle() -> str:
    """Why it is too late to run this as a CuPy program, if it is."""
    if state.has_proxies:
        return "its NumPy arrays are on the device already"
    return f"{_prober} has looked for CuPy already" if _prober else ""


def begin() -> None:
    """From here on, this is a CuPy program. The hooks in code that has them make no proxy."""
    serving.serve_cupy()
    state.settings, state.has_device = dataclasses.replace(state.settings, cupy=True), False


def begin_if_in_time(file: str) -> None:
    """For a file that may import CuPy. If it is too late, only the import itself is an error."""
    if not _obstacle() or sys.modules.get("cupy") is not None:  # then no finder would see the import
        _begin_late(file)


def _begin_late(file: str) -> None:
    if reason := _obstacle():
        raise LateCuPyError(f"{file} imports CuPy, but {reason}: start it with `clarray run --cupy`")
    begin()


class _Watcher:
    """A finder that sees who asks for CuPy."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        global _prober
        if name not in serving.PACKAGES or serving.is_served():
            return None
        frame = callers.asker()
        while frame is not None and callers.package_of(frame) in ("importlib", "_frozen_importlib"):
            frame = callers.asker(frame)
        if frame is None or callers.package_of(frame) not in (libraries.SCRIPT, "__main__"):
            _prober = _prober or callers.package_of(frame)
            return None
        _begin_late(frame.f_code.co_filename)
        return importlib.util.find_spec(name)


def watch() -> None:
    sys.meta_path.insert(0, _Watcher())
