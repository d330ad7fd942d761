"""What a tape entry does, apart from the data that it does it to."""

import copy
import functools
import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from clarray.ir.index import Border
from clarray.ir.ops.composite import Composite
from clarray.ir.ops.formulas import ScalarOp
from clarray.ir.ops.reducers import Reducer
from clarray.spec.dtypes import DType
from clarray.spec.layout import Layout, Shape, may_overlap_itself

#: The fewest elements that gain from vectors.
_LEAST_ALIGNED = 2048
#: The most elements of an operation that is interpreted.
MOST_INTERPRETED = 2048
#: The most elements of a scan of floats that one work-item takes in turn.
_LONGEST_ORDERED = 128


class Argument(NamedTuple):
    """An operand, and the dtype that it is cast to first."""

    dtype: DType
    #: None for a scalar.
    layout: Layout | None = None
    #: In a join, for each axis: where it starts in the result, and what lies beyond its ends.
    window: tuple[tuple[int, Border], ...] = ()


@dataclass(frozen=True, eq=False)
class Call:
    """Kernels with an algorithm of their own: `family(*problem, features, heuristics)` gives them.

    Each array that they write is an entry. The first has all the inputs, and the others follow it at once.
    """

    family: Callable[..., Any]
    problem: tuple[Any, ...]
    #: For each buffer of the kernels: its number among those entries, and then the inputs.
    buffers: tuple[int, ...]
    #: Whether the family also takes a `Fusion`: for its first input and its only result, or just for that.
    fuses: bool | Literal["result"] = False
    #: Whether it starts at once, so that its caller gets any error.
    is_urgent: bool = False

    @property
    def name(self) -> str:
        return self.family.__name__


#: Each element comes from the last argument that is valid there. The first is valid wherever no other is.
JOIN = ScalarOp("join", {}, cost=0, exact=True)
#: Each element comes from the first argument, as many elements further on as the second says.
GATHER = ScalarOp("gather", {}, cost=0, exact=True)


class Operation:
    """A checked operation on operands of known layouts. Callers cache it, and plans key on its identity."""

    __slots__ = (
        "arguments",
        "avoids_update",
        "axes",
        "collides",
        "dtype",
        "function",
        "is_ordered",
        "is_small",
        "is_update",
        "kind",
        "layouts",
        "offset_kinds",
        "outline",
        "position",
        "result",
        "routine",
        "scatters",
        "shape",
        "token",
    )

    def __init__(
        self,
        kind: Literal["map", "reduce", "scan", "call", "output"],
        function: ScalarOp | Reducer | Composite | Call,
        arguments: tuple[Argument, ...],
        dtype: DType,
        result: Layout,
        *,
        shape: Shape | None = None,
        axes: tuple[int, ...] = (),
        is_update: bool = False,
        scatters: Literal["set", "max", "add"] | None = None,
        avoids_update: bool = False,
        position: Argument | None = None,
    ) -> None:
        self.kind = kind
        self.function = function
        self.arguments = arguments
        #: An index that the function gets after the arguments: each element's number in that layout.
        self.position = position
        #: For each input: the view that it is read or updated through, or None if its addresses are computed.
        self.layouts: list[Layout | None] = []
        for number in range(len(arguments)):
            if (layout := arguments[number].layout) is not None:
                self.layouts.append(None if _addresses(function, number) else layout)
        if is_update:
            self.layouts.append(None if scatters else result)
        #: For each input: if it is a small part of an array, a number that only equal views have. Its offset
        #: is compared with theirs alone, and its alignment is ignored, which spares a loop many plans.
        is_small = math.prod(result.shape if shape is None else shape) < _LEAST_ALIGNED
        self.offset_kinds = [
            id(own) if is_small and own and own.size < _LEAST_ALIGNED else 0 for own in self.layouts
        ]
        #: The dtype that `function` gives, which is then cast to that of `result`.
        self.dtype = dtype
        #: A new dense array; or, for an update, the view that is written in place.
        self.result = result
        #: The shape that the arguments are broadcast to, and the axes of it that are reduced or scanned.
        self.shape = result.shape if shape is None else shape
        self.axes = axes
        self.is_update = is_update
        #: Whether it may write one element from several positions, so that it must not read any of them.
        self.collides = is_update and not scatters and may_overlap_itself(result)
        #: If its last argument moves each result: how that meets what is there. Unless it is an update,
        #: the results fill a new 1-D array.
        self.scatters = scatters
        #: A promise that it reads no element that the next update of its inputs writes.
        self.avoids_update = avoids_update
        #: A hash that is the same in every process, and for all sizes.
        self.token = _token(kind, function.name, dtype.char, axes, not (arguments and arguments[-1].layout))
        self.outline: tuple[Any, Sequence[int]] | None = None
        self.is_small = not isinstance(function, Call) and math.prod(self.shape) <= MOST_INTERPRETED
        #: Whether it is a small reduction or a short scan whose bits depend on the order of its terms.
        self.is_ordered = (
            self.is_small
            and (
                kind == "reduce"
                or (kind == "scan" and math.prod(self.shape[a] for a in axes) <= _LONGEST_ORDERED)
            )
            and dtype.kind in "fc"
            and isinstance(function, Reducer)
            and function.op.name in ("add", "multiply")
        )
        #: How the interpreter runs it: None until that is asked, and False if it cannot.
        self.routine: Any = None

    @property
    def is_elementwise(self) -> bool:
        """Whether it can be given any values, at any positions."""
        is_moving = self.function is JOIN or self.function is GATHER or self.scatters
        return type(self.function) is ScalarOp and not (is_moving or self.position)

    @property
    def operands(self) -> tuple[Argument, ...]:
        """All that its function gets."""
        return (*self.arguments, self.position) if self.position else self.arguments

    def outlined(self) -> tuple[Any, Sequence[int]]:
        """What is left of it without its sizes, and those. `outline` keeps them."""
        result, sizes = self.result.outline or self.result.outlined()
        call = self.function if isinstance(self.function, Call) else None
        function = (call.buffers, call.fuses) if call else self.function  # a plan knows no more of a call
        form = [self.kind, function, self.dtype, self.axes, result, len(self.shape)]
        form += (
            self.is_update,
            self.collides,
            self.scatters,
            self.avoids_update,
            self.is_ordered,
            self.position is None,
            tuple(map(bool, self.offset_kinds)),
        )
        sizes = [*sizes, *self.shape]
        for dtype, layout, window in self.operands:
            own, own_sizes = (layout.outline or layout.outlined()) if layout else (None, ())
            form += dtype, own
            sizes += own_sizes
            for start, border in window:
                form.append(border)
                sizes.append(start)
        self.outline = tuple(form), sizes
        return self.outline

    def resized(self, size: Callable[[int], Any], layout: Callable[[Layout], Layout]) -> "Operation":
        """A stand-in whose sizes and layouts have gone through these functions."""
        new = copy.copy(self)
        new.arguments = tuple(
            a._replace(layout=a.layout and layout(a.layout), window=tuple((size(n), b) for n, b in a.window))
            for a in self.arguments
        )
        if self.position and self.position.layout:
            new.position = self.position._replace(layout=layout(self.position.layout))
        new.result, new.shape, new.outline = layout(self.result), tuple(map(size, self.shape)), None
        return new


def _addresses(function: Any, number: int) -> bool:
    """Whether a function works out for itself which elements of an argument it reads."""
    if type(function) is Composite:
        return any(step.kind == "gather" and step.source == number for step in function.steps)
    return isinstance(function, Call) or (function is GATHER and not number)


@functools.lru_cache(maxsize=1024)
def _token(*traits: Any) -> int:
    return zlib.crc32(repr(traits).encode())
