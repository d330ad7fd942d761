"""Has the script's own modules compiled with hooks. Installed ones are loaded as always."""

import functools
import os
import runpy
import site
import sysconfig
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from clarray.compat.runner import cupy_programs, state
from clarray.compat.runner.calls import hooks
from clarray.compat.runner.source import rewriting


def compiled(source: str | bytes, file: str) -> CodeType:
    if not state.settings.cupy and cupy_programs.is_in(source):
        cupy_programs.begin_if_in_time(file)
    if state.settings.cupy:
        return compile(source, file, "exec", dont_inherit=True)
    return rewriting.compiled(source, file, hooks)


def install() -> None:
    get_code = SourceFileLoader.get_code

    def get_script_code(self: SourceFileLoader, name: str) -> CodeType | None:
        """Rewritten code is neither read from `__pycache__` nor written there."""
        if state.settings.cupy or not _is_scripts(self.path):
            return get_code(self, name)
        state.modules.add(name)
        return compiled(self.get_data(self.path), self.path)

    def compile_for_runpy(source: Any, file: str, mode: str, **options: Any) -> Any:
        """This is how a spawned child loads the script."""
        return compiled(source, file) if _is_scripts(file) else compile(source, file, mode, **options)

    SourceFileLoader.get_code = get_script_code  # type: ignore[method-assign, assignment]
    vars(runpy)["compile"] = compile_for_runpy
    cupy_programs.watch()


def _is_scripts(file: str) -> bool:
    return is_own(state.settings, file)


def is_own(settings: state.Settings, file: str) -> bool:
    return file == settings.main_file or _is_scripts_folder(os.path.dirname(file), settings.roots)


@functools.cache
def _is_scripts_folder(folder: str, roots: tuple[Path, ...]) -> bool:
    path = Path(os.path.realpath(folder))
    if path.is_relative_to(Path(__file__).resolve().parents[2]):
        return False
    # An environment may lie in the script's folder, as it does when that is a project's or the home.
    installed = [Path(each).resolve() for each in (sysconfig.get_path("stdlib"), site.getusersitepackages())]
    return any(
        path.is_relative_to(root)
        and not any(path.is_relative_to(each) and not root.is_relative_to(each) for each in installed)
        and {"site-packages", "dist-packages"}.isdisjoint(path.relative_to(root).parts)
        for root in roots
    )
