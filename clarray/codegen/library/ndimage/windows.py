"""What a filter does with the taps of a window: as one fusing operation, or as a kernel with a loop."""

import functools
import textwrap
from typing import Any, NamedTuple

import numpy as np

from clarray.codegen.job import BufferSlot, Candidates, Schedule
from clarray.codegen.library import flat
from clarray.codegen.library.ndimage import launches
from clarray.ir.ops import spelling
from clarray.ir.ops.composite import Composite
from clarray.ir.ops.formulas import Term, render_cast
from clarray.ir.ops.instructions import Instruction
from clarray.ir.ops.reducers import BY_UFUNC
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics

#: A correlation leaves out weights that are no greater.
NEGLIGIBLE = float(np.finfo(np.float64).eps)
#: The most taps that a sorting network holds in registers.
_MOST_IN_A_NETWORK = 128
_LEAST_SLIDING = 48


class Fold(NamedTuple):
    """Terms are combined in order, in `dtype`. A term is a tap or a pair of taps, with its weight.

    The operations go by the names of their ufuncs.
    """

    dtype: DType
    combine: str
    weigh: str | None = None
    #: What makes one term of two taps. The first tap stays single.
    pair: str | None = None
    #: Whether the weights are yet to be tested for being negligible.
    skips: bool = False
    #: If given, the result is instead the tap of this rank. The taps must be unsigned keys.
    rank: int | None = None

    def terms(self, taps: int) -> int:
        return (taps + 1) // 2 if self.pair else taps


@functools.lru_cache(maxsize=256)
def network(count: int, rank: int) -> tuple[tuple[int, int], ...]:
    """The exchanges of Batcher's odd-even merge sort that one rank depends on."""
    exchanges = []
    for run in (1 << bits for bits in range((count - 1).bit_length())):
        for gap in (run >> bits for bits in range(run.bit_length())):
            lows = (low for low in range(gap % run, count - gap) if (low - gap % run) // gap % 2 == 0)
            exchanges += [(low, low + gap) for low in lows if low // (2 * run) == (low + gap) // (2 * run)]
    needed, kept = {rank}, []
    for exchange in reversed(exchanges):
        if needed.intersection(exchange):
            needed.update(exchange)
            kept.append(exchange)
    return tuple(reversed(kept))


@functools.lru_cache(maxsize=256)
def unrolled(fold: Fold, taps: int) -> Composite:
    """Its arguments are the taps, and then any weights."""
    count = taps + (fold.terms(taps) if fold.weigh else 0)
    steps = [Instruction("load", fold.dtype, source=number) for number in range(count)]

    def applied(name: str, *inputs: int) -> int:
        steps.append(Instruction("apply", fold.dtype, inputs=inputs, source=OPS[name]))
        return len(steps) - 1

    values = list(range(taps))
    if fold.rank is not None:
        exchanges = network(taps, fold.rank)
        for number, (low, high) in enumerate(exchanges):
            later, inputs = {fold.rank}.union(*exchanges[number + 1 :]), (values[low], values[high])
            for index, name in ((low, "minimum"), (high, "maximum")):
                if index in later:
                    values[index] = applied(name, *inputs)
        return Composite("rank", tuple(steps))
    total = 0
    for number in range(fold.terms(taps)):
        term = applied(fold.pair, 2 * number - 1, 2 * number) if fold.pair and number else number
        term = applied(fold.weigh, term, taps + number) if fold.weigh else term
        total = applied(fold.combine, total, term) if number else term
    return Composite("window", tuple(steps))


def looped(
    fold: Fold,
    taps: int,
    source: DType,
    result: DType,
    outer: int,
    rows: int,
    length: int,
    index: DType,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are those of `fold_windows`. The result has `rows` of `length`, over `outer` axes."""
    dtype, is_rank = fold.dtype, fold.rank is not None
    width = min(16, spelling.power_of_two_below(length)) if features.is_cpu and features.vectors else 1
    if is_rank:  # a second register for each tap would only be spilled
        width = min(width, max(4, 32 // dtype.itemsize))
    items = (
        1 if is_rank else 4 if not features.is_cpu or dtype.itemsize <= 2 else 2 if dtype.itemsize == 4 else 1
    )

    def applied(name: str | None, second_width: int = width) -> str:
        terms = [Term("a", dtype, width), Term("b", dtype, second_width)]
        return OPS[name].render(terms, dtype, width, features.math_width) if name else "a"

    def cast(text: str, old: DType, new: DType) -> str:
        return text if old == new else render_cast(Term(text, old, width), new, features.math_width)

    text = launches.kernel(
        ("windows",),
        "fold_windows",
        INDEX=dtypes.c_name(index),
        SOURCE=dtypes.c_name(source),
        RESULT=dtypes.c_name(result),
        SOURCES=spelling.type_name(source, width),
        RESULTS=spelling.type_name(result, width),
        SCALAR=dtypes.c_name(dtype),
        VECTOR=spelling.type_name(dtype, width),
        WIDTH=width,
        ITEMS=items,
        OUTER=outer,
        LOADED=cast("((global const sources_t *)at)->lanes" if width > 1 else "*at", source, dtype),
        STORED=cast("a", dtype, result),
        COMBINED=applied(fold.combine),
        PAIRED=applied(fold.pair),
        WEIGHED=applied(fold.weigh, 1),
        IDENTITY=spelling.literal(BY_UFUNC[fold.combine].neutral(dtype), dtype),
        HAS_PAIRS=int(bool(fold.pair)),
        WEIGHT="weights[k]" if fold.weigh else "0",
        COUNTS_IN=f"fabs(weight) > {spelling.literal(NEGLIGIBLE, dtype)}" if fold.skips else "true",
        **_ranking(fold, taps, width),
    )

    def schedule(local: int) -> Schedule:
        work_items = -(-rows * -(-length // width) // items)
        numbers = (rows, length, fold.terms(taps), fold.rank or 0)
        return Schedule((flat.launch(text, work_items, local, *map(BufferSlot, range(4)), *numbers),))

    return launches.by_local_size("windows", dtype.itemsize, rows * length, schedule, features, heuristics)


def slides(taps: int, length: int, features: Features) -> bool:
    """Whether `sliding` is the faster way to a rank among consecutive taps."""
    return features.is_cpu and _LEAST_SLIDING <= taps <= length


def sliding(
    key: DType, taps: int, rank: int, rows: int, length: int, features: Features, heuristics: Heuristics
) -> Candidates:
    """The buffers are rows of keys with their borders, and the `rows` of `length` results."""
    source = launches.kernel(("sliding_rank",), "sliding_rank", KEY=dtypes.c_name(key))
    chunk = 16 * taps  # its first result can cost as much as `taps` others
    arguments = (BufferSlot(0), BufferSlot(1), rows, length, chunk, taps, rank)
    schedule = Schedule((flat.launch(source, rows * -(-length // chunk), 1, *arguments),))
    return launches.by_local_size(
        "sliding_rank", key.itemsize, rows * length, lambda local: schedule, features, heuristics
    )


def _ranking(fold: Fold, taps: int, width: int) -> dict[str, Any]:
    rank = fold.rank or 0
    exchanges = network(taps, rank) if fold.rank is not None and taps <= _MOST_IN_A_NETWORK else ()
    lines = textwrap.wrap(" ".join(f"EXCHANGE({low},{high})" for low, high in exchanges), 100)
    count = np.dtype(f"i{max(fold.dtype.itemsize, 2 if width > 1 and taps < 2**15 else 4)}")
    counts, mask = spelling.type_name(count, width), spelling.type_name(spelling.mask_type(fold.dtype), width)
    return {
        "IS_RANK": int(fold.rank is not None),
        "NETWORK": "\n    ".join(lines),
        "NETWORK_TAPS": taps if exchanges else 0,
        "NETWORK_RANK": rank if exchanges else 0,
        "COUNT": dtypes.c_name(count),
        "COUNTS": counts,
        "AS_COUNTS": f"convert_{counts}" if width > 1 else "",
        "AS_MASK": f"convert_{mask}" if width > 1 else "",
    }
