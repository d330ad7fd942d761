"""Tells quickly that NumPy's `errstate` is one under which nothing is reported."""

from numpy._core.umath import _extobj_contextvar

#: NumPy's current settings, as an opaque object. `geterr` would take as long as recording an operation.
_settings = _extobj_contextvar.get
_calm: object = None


def is_calm() -> bool:
    """Whether these are the last settings that were found to report nothing."""
    return _settings() is _calm


def note_calm() -> None:
    global _calm
    _calm = _settings()
