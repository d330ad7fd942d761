"""Gives a compiler the script's functions without our hooks."""

import functools
import weakref
from types import CodeType, FunctionType
from typing import Any

#: By the identity of rewritten code: a reference that drops the entry as that code dies, and the original.
_pairs: dict[int, tuple[weakref.ref[CodeType], CodeType]] = {}


def note(rewritten: CodeType, original: CodeType) -> None:
    _pairs[id(rewritten)] = weakref.ref(rewritten, functools.partial(_pairs.pop, id(rewritten))), original
    ours, theirs = (
        sorted((x for x in code.co_consts if type(x) is CodeType), key=lambda x: x.co_firstlineno)
        for code in (rewritten, original)
    )
    for pair in zip(ours, theirs, strict=False):
        note(*pair)


def restore(value: Any) -> None:
    """Take the hooks out of a function of the script, or out of the methods of a class."""
    kind = type(value)
    if kind is FunctionType:
        if id(value.__code__) in _pairs:
            value.__code__ = _pairs[id(value.__code__)][1]
    elif kind is property:
        restore(value.fget)
        restore(value.fset)
    elif kind is staticmethod or kind is classmethod:
        restore(value.__func__)
    elif issubclass(kind, type):
        for owner in value.__mro__:
            for member in vars(owner).values():
                if not issubclass(type(member), type):
                    restore(member)
