"""SciPy's functions on the device. Each submodule loads when it is first used."""

import importlib as _importlib
from types import ModuleType as _ModuleType

__all__ = ["fft", "interpolate", "linalg", "ndimage", "signal", "sparse", "spatial", "special"]


def __getattr__(name: str) -> _ModuleType:
    if name not in __all__:
        raise AttributeError(f"module 'clarray.scipy' has no attribute {name!r}")
    return _importlib.import_module(f"{__name__}.{name}")


def __dir__() -> list[str]:
    return [*__all__, *(name for name in globals() if name.startswith("__"))]
