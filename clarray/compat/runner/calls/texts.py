"""Text that the script runs is a part of it, and can reach its proxies. So it gets hooks too."""

import __future__

import functools
import operator
import timeit
import weakref
from types import CodeType, ModuleType
from typing import Any

from clarray.compat.runner import callers, state
from clarray.compat.runner.calls.borrowing import Pending
from clarray.compat.runner.source import rewriting

_FUTURES = functools.reduce(
    operator.or_, (getattr(__future__, name).compiler_flag for name in __future__.all_feature_names)
)
#: What `compile` gave the script has no hooks, since it may be stored or examined. This is its source.
_sources: weakref.WeakKeyDictionary[CodeType, tuple[str | bytes, str]] = weakref.WeakKeyDictionary()
_rewritten = functools.lru_cache(maxsize=256)(rewriting.compiled)


def compile_text(*args: Any, **options: Any) -> Any:
    if len(args) != 3 or options or type(args[0]) not in (str, bytes):
        return Pending(compile, *args, **options)
    code = compile(args[0], args[1], args[2], _futures(), dont_inherit=True)
    _sources[code] = args[0], args[2]
    return code


def _futures() -> int:
    """Text inherits those of the code that runs it."""
    return 0 if (frame := callers.asker()) is None else frame.f_code.co_flags & _FUTURES


def run(hooks: ModuleType, function: Any, source: Any, /, *args: Any, **options: Any) -> Pending:
    """`exec` or `eval`. Only statements are worth hooks before there is a proxy, since they can make one."""
    if function is exec or state.has_proxies:
        if type(source) is CodeType and source in _sources:
            text, mode = _sources[source]
            source = _rewritten(text, source.co_filename, hooks, mode, source.co_flags & _FUTURES)
        elif type(source) in (str, bytes) and function is exec:
            source = _rewritten(source, "<string>", hooks, "exec", _futures())
        elif type(source) is str and "(" in source:
            source = _rewritten(source.lstrip(" \t"), "<string>", hooks, "eval", _futures())
    return Pending(function, source, *args, **options)


def install(hooks: ModuleType) -> None:
    def compile_for_timeit(source: str, file: str, mode: str) -> CodeType:
        return _rewritten(source, file, hooks, mode, 0) if state.has_proxies else compile(source, file, mode)

    vars(timeit)["compile"] = compile_for_timeit
