"""Repeats a computation for other sizes, at the cost of its arithmetic alone.

Planning and generating take a thousand times as long as the few sums and comparisons in them that
depend on sizes. So they run once on `Size` objects, which write those down as a Python function. Each
comparison, and each use of a size as a plain int, becomes a guard: the function gives None for sizes
that would have taken another path. Code that is traced must never ask whether a size is an `int`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")

_MOST_REPLAYS = 48
#: A trace costs a few plain runs, so it waits for sizes that keep changing.
_MISSES_FOR_A_TRACE = 3


class Numbering(dict[Any, int]):
    """Gives distinct sizes the numbers from 2 on. 0 and 1 stay themselves, since they are structure."""

    def __init__(self, sizes: Iterable[Any] = ()) -> None:
        distinct = dict.fromkeys((0, 1, *sizes))
        super().__init__(zip(distinct, range(len(distinct)), strict=True))

    def __missing__(self, size: Any) -> int:
        self[size] = number = len(self)
        return number


class Replays(Generic[Result]):
    """The traces of one computation, whose only input is the sizes of a `Numbering`.

    With `compares_sizes`, it may put sizes in sets and dicts. There they equal no plain int but 0 and 1.
    """

    __slots__ = ("_compares_sizes", "_functions", "_misses")

    def __init__(self, compares_sizes: bool = False) -> None:
        self._functions: list[Callable[..., Result | None]] = []
        self._misses = 0
        self._compares_sizes = compares_sizes

    def replay(self, sizes: Sequence[int]) -> Result | None:
        for function in self._functions:
            if (result := function(sizes)) is not None:
                return result
        return None

    def note_miss(self, sizes: Sequence[int], compute: Callable[[Sequence[Any]], Result]) -> bool:
        """Whether it traced. Call it after the plain run, which fills caches that must hold no `Size`."""
        self._misses += 1
        if self._misses % _MISSES_FOR_A_TRACE:
            return False
        self.traced(sizes, compute)
        return True

    def traced(self, sizes: Sequence[int], compute: Callable[[Sequence[Any]], Result], free: int = 0) -> Any:
        """The result for `sizes`, of which the last `free` are not of the numbering, and may be anything."""
        trace = _Trace(sizes, self._compares_sizes)
        for size in trace.given[: len(trace.given) - free]:
            size.is_numbered = True
        function = trace.compiled(compute((0, 1, *trace.given)))
        self._functions = [function, *self._functions[: _MOST_REPLAYS - 1]]
        return function(sizes)


class _Trace:
    def __init__(self, sizes: Sequence[int], compares_sizes: bool) -> None:
        self.compares_sizes = compares_sizes
        self.given = [Size(self, f"given{number}", size) for number, size in enumerate(sizes[2:])]
        #: In order: each expression with its result, or with the outcome that a guard insists on.
        self._steps: dict[str, Size | bool] = {}
        self._constants: dict[str, Any] = {"new": tuple.__new__}

    def derived(self, text: str, value: int, *operands: Size | int) -> Size:
        if not isinstance(found := self._steps.get(text), Size):
            self._steps[text] = found = Size(self, f"derived{len(self._steps)}", value, operands)
        return found

    def guard(self, text: str, outcome: bool, *operands: Size | int) -> bool:
        self._steps[text] = outcome
        _mark_as_needed(operands)
        return outcome

    def compiled(self, result: Any) -> Callable[..., Any]:
        returned = self._spelled(result)
        lines = [f"_, _, {''.join(f'{size.name}, ' for size in self.given)} = sizes"]
        for text, step in self._steps.items():
            if not isinstance(step, Size):
                lines.append(f"if {'not ' if step else ''}{text}: return None")
            elif step.is_needed:
                lines.append(f"{step.name} = {text}")
        exec("\n ".join(["def replay(sizes):", *lines, f"return {returned}"]), self._constants)
        return self._constants.pop("replay")

    def _spelled(self, value: Any) -> str:
        if isinstance(value, Size):
            _mark_as_needed([value])
            return value.name
        if not _has_sizes(value):
            self._constants[name := f"constant{len(self._constants)}"] = value
            return name
        items = f"({''.join(f'{self._spelled(item)}, ' for item in value)})"
        return items if type(value) is tuple else f"new({self._spelled(type(value))}, {items})"


def _has_sizes(value: Any) -> bool:
    """Results hold sizes in tuples only."""
    return isinstance(value, Size) or (isinstance(value, tuple) and any(map(_has_sizes, value)))


def _mark_as_needed(operands: Iterable[Size | int]) -> None:
    waiting = list(operands)
    while waiting:
        if isinstance(size := waiting.pop(), Size) and not size.is_needed:
            size.is_needed = True
            waiting += size.operands


def _parts(operand: Size | int) -> tuple[str, int]:
    return (operand.name, operand.value) if isinstance(operand, Size) else (f"({int(operand)})", operand)


def _arithmetic(symbol: str, function: Callable[[int, int], int]) -> tuple[Any, Any]:
    """An operator of `Size`, and its reflection."""

    def combined(trace: _Trace, left: Any, right: Any) -> Any:
        if not (isinstance(left, Size | int) and isinstance(right, Size | int)):
            return NotImplemented
        if type(right) is int and isinstance(left, Size):
            if right == (1 if symbol in ("*", "//") else 0) and symbol not in ("%", "&"):
                return left
            if (symbol, right) in (("*", 0), ("%", 1)):
                return 0
            if symbol == "//" and left.factor == right:  # bytes back to elements
                return left.operands[0]
        (left_text, left_value), (right_text, right_value) = _parts(left), _parts(right)
        result = trace.derived(
            f"{left_text} {symbol} {right_text}", function(left_value, right_value), left, right
        )
        result.factor = right if symbol == "*" and type(right) is int else None
        return result

    def forward(self: Size, other: Any) -> Any:
        return combined(self.trace, self, other)

    def reflected(self: Size, other: Any) -> Any:
        return combined(self.trace, other, self)

    return forward, forward if symbol in "+*&|" else reflected


def _comparison(symbol: str, function: Callable[[Any, Any], bool]) -> Callable[[Size, Any], bool]:
    def compare(self: Size, other: Any) -> bool:
        if not isinstance(other, Size | int):
            return function(operator.index(self), other) if hasattr(other, "__float__") else NotImplemented
        text, value = _parts(other)
        outcome = function(self.value, value)
        is_numbered = other.is_numbered if isinstance(other, Size) else other in (0, 1)
        if other is self or (symbol == "==" and is_numbered and self.is_numbered):
            return outcome  # the numbering says which are equal
        return self.trace.guard(f"{self.name} {symbol} {text}", outcome, self, other)

    return compare


class Size:
    """Acts as the integer `value`, and tells its trace what is done with it."""

    __slots__ = ("factor", "is_needed", "is_numbered", "name", "operands", "trace", "value")

    def __init__(self, trace: _Trace, name: str, value: int, operands: Sequence[Size | int] = ()) -> None:
        self.trace, self.name, self.value = trace, name, value
        #: What it was computed from; nothing if it was given.
        self.operands = operands
        #: The constant that its first operand was multiplied by, if that is how it was made.
        self.factor: int | None = None
        self.is_needed = self.is_numbered = False

    __add__, __radd__ = _arithmetic("+", operator.add)
    __sub__, __rsub__ = _arithmetic("-", operator.sub)
    __mul__, __rmul__ = _arithmetic("*", operator.mul)
    __floordiv__, __rfloordiv__ = _arithmetic("//", operator.floordiv)
    __mod__, __rmod__ = _arithmetic("%", operator.mod)
    __and__, __rand__ = _arithmetic("&", operator.and_)
    __or__, __ror__ = _arithmetic("|", operator.or_)
    __lshift__, __rlshift__ = _arithmetic("<<", operator.lshift)
    __rshift__, __rrshift__ = _arithmetic(">>", operator.rshift)
    __eq__ = _comparison("==", operator.eq)
    __lt__, __le__ = _comparison("<", operator.lt), _comparison("<=", operator.le)
    __gt__, __ge__ = _comparison(">", operator.gt), _comparison(">=", operator.ge)

    def __neg__(self) -> Size:
        return self.trace.derived(f"-{self.name}", -self.value, self)

    def __abs__(self) -> Size:
        return self if self >= 0 else -self

    def bit_length(self) -> Size:
        return self.trace.derived(f"{self.name}.bit_length()", self.value.bit_length(), self)

    def __bool__(self) -> bool:
        return self != 0

    def __index__(self) -> int:
        self.trace.guard(f"{self.name} == {self.value}", True, self)
        return self.value

    def __hash__(self) -> int:
        if not self.trace.compares_sizes or self in (0, 1):
            return hash(operator.index(self))
        return -1  # so that a dict compares it with every other size, which makes the guards

    def __repr__(self) -> str:
        return str(operator.index(self))
