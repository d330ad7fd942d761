"""Finds the code that asked for something, however many of our frames lie between."""

import inspect
import os
from collections.abc import Callable, Sequence
from types import FrameType, FunctionType
from typing import Any

import clarray
from clarray.compat.runner import libraries
from clarray.compat.script import STAND_IN

_PACKAGE = os.path.join(os.path.dirname(clarray.__file__), "")
_stand_ins: dict[tuple[str, int], Callable[..., Any]] = {}


def asker(frame: FrameType | None = None) -> FrameType | None:
    """The innermost frame that is not clarray's, or the next such frame beyond `frame`."""
    frame = inspect.currentframe() if frame is None else frame.f_back
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return frame


def package_of(frame: FrameType | None) -> str:
    return "" if frame is None else libraries.package_of_code(frame.f_code, frame.f_globals)


def takes_proxies() -> bool:
    """Whether the code that is asking can work with a proxy."""
    return package_of(asker()) in libraries.KEEPING


def name(frame: FrameType | None = None) -> str:
    """What a report calls the code of a frame, by default the code that is asking."""
    frame = frame or asker()
    if frame is None or package_of(frame) == libraries.SCRIPT:
        return "(the script)"
    return f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}"


def forget() -> None:
    """Let go of the askers' globals."""
    _stand_ins.clear()


_CALL = (lambda function, args, options: function(*args, **options)).__code__


def call_as_caller(function: Callable[..., Any], args: Sequence[Any], options: dict[str, Any]) -> Any:
    """Call from a frame with the asker's file, line and globals, so that NumPy's warnings point there."""
    if (frame := asker()) is None:
        return function(*args, **options)
    file, line = key = frame.f_code.co_filename, frame.f_lineno or 1
    if (call := _stand_ins.get(key)) is None:
        code = _CALL.replace(co_filename=file, co_firstlineno=line, co_name=STAND_IN)
        call = _stand_ins[key] = FunctionType(code, frame.f_globals)
    return call(function, args, options)
