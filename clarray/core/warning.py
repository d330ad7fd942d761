"""Warnings that point at the caller's line, however deep in the library they arise."""

import inspect
import warnings

from clarray.engine import effects


def warn(message: str, category: type[Warning]) -> None:
    effects.note()
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("clarray."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
