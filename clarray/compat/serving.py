"""Makes `cupy` and `cupyx` importable in this process. Their code loads at the first import."""

import importlib
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

PACKAGES = ("cupy", "cupy_backends", "cupyx")
#: The release of CuPy whose interface is served: the first with NumPy 2's rules.
VERSION = "14.0.0"


def serve_cupy() -> None:
    """From here on, `import cupy` and `import cupyx` give clarray, everywhere in this process.

    Call it before you import a library that looks for CuPy.
    """
    if is_served():
        return
    if sys.modules.get("cupy") is not None:
        raise RuntimeError("another CuPy is imported already: call serve_cupy() before anything imports it")
    sys.meta_path.insert(0, _finder)


def is_served() -> bool:
    return _finder in sys.meta_path


def is_cupys(module: str) -> bool:
    return module.partition(".")[0] in PACKAGES


def _modules() -> Any:
    return importlib.import_module("clarray.compat.cupy.modules")


class _Finder:
    """A finder and loader for `sys.meta_path`."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not is_cupys(name):
            return None
        if name in PACKAGES or _modules().exists(name):
            return ModuleSpec(name, self, origin="clarray", is_package=True)  # type: ignore[arg-type]
        # `importlib.util.find_spec` must give None. An import statement can be told why.
        if sys._getframe(2).f_code.co_name == "_find_and_load_unlocked":
            _modules().explain_absence(name)
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        _modules().load(module)

    def find_distributions(self, context: Any = None) -> Iterator[Any]:
        """For `importlib.metadata.version("cupy")`. It is not among the installed packages."""
        if getattr(context, "name", None) == "cupy":
            yield _modules().Distribution()


_finder = _Finder()
