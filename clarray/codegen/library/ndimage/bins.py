"""A CPU's reduction by bin number, which needs no sort."""

from clarray.codegen.job import BufferSlot, Candidates, Schedule
from clarray.codegen.library import flat
from clarray.codegen.library.ndimage import launches
from clarray.ir.ops import spelling
from clarray.ir.ops.formulas import Term
from clarray.ir.ops.reducers import Reducer
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics


def chunks(size: int, bins: int, features: Features) -> int:
    """How many rows of partial results there are. Each is worth its bins."""
    return max(1, min(2 * features.compute_units, size // (4 * bins)))


def candidates(
    reducer: Reducer,
    value: DType | None,
    total: DType,
    size: int,
    bins: int,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are the int32 bin numbers, the values, and the rows. Without values, each counts as 1."""
    source = launches.kernel(
        ("bins",),
        "reduce_bins",
        VALUE="int" if value is None else dtypes.c_name(value),
        TERM="1" if value is None else "values[at]",
        TOTAL=dtypes.c_name(total),
        COMBINED=reducer.op.render([Term(name, total, 1) for name in "ab"], total, 1, features.math_width),
        IDENTITY=spelling.literal(reducer.neutral(total), total),
    )
    count = chunks(size, bins, features)
    launch = flat.launch(source, count, 1, *map(BufferSlot, range(3)), size, -(-size // count), bins)
    return launches.by_local_size(
        "bins", total.itemsize, size, lambda local: Schedule((launch,)), features, heuristics
    )
