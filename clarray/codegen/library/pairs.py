"""Totals over the columns of every pair of rows, from which distances are made."""

from typing import Any, NamedTuple

from clarray.codegen.job import BufferSlot, Candidates, Schedule
from clarray.codegen.library import flat, plain
from clarray.codegen.writer import templates
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics

_ENTROPY = "({0} == zero ? zero : {0} * log(2 * {0} / (a + b)))"
#: The next total, from the elements a and b of two rows, the weight w and the exponent p.
STEPS = {
    "square": "total + w * (a - b) * (a - b)",
    "gap": "total + w * fabs(a - b)",
    "power": "total + w * pow(fabs(a - b), p)",
    "largest": "w > zero ? fmax(total, fabs(a - b)) : total",
    "relative": "total + w * fabs(a - b) / (fabs(a) + fabs(b) == zero ? one : fabs(a) + fabs(b))",
    "unequal": "total + (a != b ? w : zero)",
    "product": "total + w * a * b",
    "entropy": f"a < zero || b < zero ? one / zero : total + {_ENTROPY.format('a')} + {_ENTROPY.format('b')}",
    # The rows have a second half, with the elements a2 and b2.
    "bilinear": "total + (a - b) * (a2 - b2)",
}
_LEAST_SHARE = 256


class Problem(NamedTuple):
    step: str
    dtype: DType
    rows: int
    others: int
    columns: int
    #: How many columns one work-item takes.
    share: int
    is_weighted: bool
    is_condensed: bool
    takes_root: bool


def block(features: Features) -> tuple[int, int]:
    """How many rows of each matrix a work-item takes."""
    return (4, 8) if features.is_cpu and features.vectors else (8, 1)


def column_share(pairs: int, columns: int, features: Features) -> int:
    """Few, long rows are cut, so that there is work for the whole device."""
    wanted = features.compute_units * (256 if features.is_cpu else 4096)
    return max(_LEAST_SHARE, -(-columns // max(1, wanted // pairs)))


def candidates(problem: Problem, features: Features, heuristics: Heuristics) -> Candidates:
    """The buffers are one matrix, the other transposed, the exponent with the weights, and the totals."""
    step, dtype, rows, others, columns, share = problem[:6]
    (height, width), real = block(features), dtypes.c_name(dtype)
    pitch = -(-others // width) * width
    work_items = -(-columns // share) * -(-rows // height) * (pitch // width)
    source = templates.kernel(
        "pairs.cl",
        "total_of_pairs",
        REAL=real,
        VECTOR=f"{real}{width if width > 1 else ''}",
        INDEX=plain.index_type(work_items, 2 * columns * max(rows, pitch)),
        ROWS=height,
        WIDTH=width,
        STEP=STEPS[step],
        PLANES=2 if step == "bilinear" else 1,
        WEIGHTED=int(problem.is_weighted),
        CONDENSED=int(problem.is_condensed),
        ROOT=int(problem.takes_root),
    )
    arguments: tuple[Any, ...] = (*map(BufferSlot, range(4)), rows, others, pitch, columns, share)

    def schedule(local: int) -> Schedule:
        return Schedule((flat.launch(source, work_items, local, *arguments),))

    return plain.candidates("pairs", dtype, rows * others * columns, schedule, features, heuristics)
