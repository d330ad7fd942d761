"""A CPU's scatter in the order of the indices, which may repeat."""

from typing import Any

from clarray.codegen.job import BufferSlot, Candidates, ScalarSlot, Schedule
from clarray.codegen.library import sequential
from clarray.codegen.writer import templates
from clarray.ir.ops.formulas import ScalarOp, Term
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec import dtypes
from clarray.spec.dtypes import BOOL, FLOAT32, FLOAT64, DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics

_LEAST_UNCACHED_BYTES = 1 << 18
_LEAST_MEAN_TERMS = 4


def candidates(
    op: ScalarOp | None,
    target: DType,
    span: int,
    index: DType,
    count: int,
    value: DType,
    is_single: bool,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are the target of `span` elements, `count` indices, and as many values or a single one.

    The scalar is the element that indices count from. `op` works in the values' dtype. Without one, they
    are written.
    """
    is_widened = (
        op is OPS["add"] and target is FLOAT32 and features.fp64 and count >= _LEAST_MEAN_TERMS * span
    )
    total, work = (FLOAT64, FLOAT64) if is_widened else (target, value)
    if op is None:  # which only moves bits, so all dtypes of one size share a kernel
        names, combined = [sequential.bits_type(value.itemsize)] * 4, "b"
    else:
        names = [dtypes.c_name(dtype) for dtype in (target, value, total, work)]
        combined = op.render([Term(name, work, 1) for name in "ab"], work, 1, features.math_width)
    placeholders: dict[str, Any] = dict(zip(("TARGET", "VALUE", "TOTAL", "WORK"), names, strict=True))
    source = templates.kernel(
        ("batches.cl", "scatter_in_order.cl"),
        "scatter_in_order",
        **placeholders,
        IS_WIDENED=int(is_widened),
        INDEX=dtypes.c_name(index),
        OLD="old != 0" if op and target == BOOL else "old",
        NEW="value != 0" if op and value == BOOL else "value",
        COMBINED=combined,
        FETCHES=int(span * target.itemsize >= _LEAST_UNCACHED_BYTES),
        STEP=int(not is_single),
    )
    source = templates.uncontracted(source)
    buffers = map(BufferSlot, (0, 1, 2, 3 if is_widened else 0))
    launch = sequential.launch(source, 1, *buffers, ScalarSlot(0, None), span, count)
    schedule = Schedule((launch,), (span * total.itemsize,) if is_widened else ())
    return sequential.untuned(f"scatter/whole/{target.itemsize}B/light", count, schedule)
