"""The primitive: a transform of one axis of an array, with the tables that it keeps on the device."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from clarray.codegen.library.fft import passes, plan, tables
from clarray.codegen.library.fft.passes import Kind, Problem
from clarray.codegen.library.fft.plan import Plan
from clarray.core import conversion, elementwise, macros
from clarray.core.array import ClArray
from clarray.core.primitives import calls
from clarray.engine.tape.recorder import Tape
from clarray.spec import dtypes, layout
from clarray.spec.layout import Layout

#: A device keeps the tables of so many plans, in no more than this share of its pool's room, or these bytes.
_MOST_PLANS, _MEMORY_SHARE, _MOST_BYTES = 64, 1 / 32, 1 << 30


class _Constants(NamedTuple):
    table: ClArray
    contents: tables.Contents
    #: That of Bluestein's filter. Without one it is the table again.
    spectrum: ClArray
    nbytes: int


#: For each device, with the one that was used last at the end.
_kept: dict[Tape, dict[Plan, _Constants]] = {}


def transform(
    source: ClArray, target: Layout, axis: int, n: int, kind: Kind, is_inverse: bool, scale: float
) -> ClArray:
    """`scale` times the transform of `n` points, for which `source` is cut or padded, laid out as `target`.

    Neither is empty, and they have one precision.
    """
    tape, view = source._storage.tape, source._layout
    is_aligned = source._offset % (2 * view.dtype.itemsize) == 0
    span = source._storage.value.layout.nbytes // view.dtype.itemsize
    key = (transform, view, target, axis, n, kind, is_inverse, is_aligned, span)
    known: Any = tape.checked.get((key, scale))
    if known is None:
        problem = _problem(*key[1:], tape)
        known = tape.checked.keep((key, scale), (problem, problem and passes.factors(problem, scale)))
    problem, factors = known
    if problem is None:
        dense = layout.dense(view.shape, view.dtype, tuple(_order(target)))
        return transform(elementwise.cast(source, dense), target, axis, n, kind, is_inverse, scale)
    constants = _constants(problem.plan, tape)
    itemsize = problem.plan.dtype.itemsize // (2 if problem.source.form in ("REAL", "PAIRS") else 1)
    tensors, scalars = (
        (source, constants.table, constants.spectrum, target),
        [source._offset // itemsize, *factors],
    )
    return calls.run(passes.candidates, (problem, constants.contents), tensors, scalars, fuses=True)[0]


def _problem(
    source: Layout,
    target: Layout,
    axis: int,
    n: int,
    kind: Kind,
    is_inverse: bool,
    is_aligned: bool,
    span: int,
    tape: Tape,
) -> Problem | None:
    """None if the source's other axes do not merge into one outside `axis`, and one inside it."""
    order = _order(target)
    merged = [_merged(source, axes) for axes in (order[: order.index(axis)], order[order.index(axis) + 1 :])]
    if merged[0] is None or merged[1] is None:
        return None
    (outer, outer_stride), (inner, inner_stride) = merged[0], merged[1]
    length, step = source.shape[axis], source.strides[axis] // source.dtype.itemsize
    is_paired = kind != "complex" and n % 2 == 0
    if kind == "to_real":
        form = "TANGLED" if is_paired else "HALF"
    else:
        form = "PAIRS" if is_paired else "COMPLEX" if source.dtype.kind == "c" else "REAL"
    are_even = (min(length, n) | outer_stride | inner_stride) % 2 == 0
    if form == "PAIRS" and step == 1 and is_aligned and are_even:
        form, length, outer_stride, inner_stride = (
            "COMPLEX",
            length // 2,
            outer_stride // 2,
            inner_stride // 2,
        )
    dtype = dtypes.canonical(np.result_type(source.dtype, 1j))
    chosen = plan.make(dtype, n // 2 if is_paired else n, is_paired, inner, outer, tape.features)
    side = passes.source_side(form, length, (outer_stride, step, inner_stride))
    return Problem(chosen, kind, is_inverse, outer, inner, side, span)


def _order(dense: Layout) -> list[int]:
    """The axes from the outermost to the innermost."""
    return sorted(range(len(dense.shape)), key=lambda axis: -dense.strides[axis])


def _merged(view: Layout, axes: list[int]) -> tuple[int, int] | None:
    """The length and the stride in elements of nested `axes` as one, if they are evenly spaced."""
    axes = [axis for axis in axes if view.shape[axis] > 1]
    for outside, inside in itertools.pairwise(axes):
        if view.strides[outside] != view.shape[inside] * view.strides[inside]:
            return None
    stride = view.strides[axes[-1]] // view.dtype.itemsize if axes else 0
    return math.prod(view.shape[axis] for axis in axes), stride


def _constants(chosen: Plan, tape: Tape) -> _Constants:
    with tape.lock:
        pool = tape.stream.pool
        if (kept := _kept.get(tape)) is None:
            kept = _kept[tape] = {}
            pool._cache_clearers.append(kept.clear)
        if (found := kept.pop(chosen, None)) is not None:
            kept[chosen] = found
            return found
        found = _made(chosen, tape)
        bound = min((pool.get_limit() or tape.device.memory) * _MEMORY_SHARE, _MOST_BYTES)
        if found.nbytes <= bound:
            kept[chosen] = found
        held = kept.copy()  # another thread may have the pool clear it meanwhile
        while len(held) > _MOST_PLANS or sum(each.nbytes for each in held.values()) > bound:
            oldest = next(iter(held))
            del held[oldest]
            kept.pop(oldest, None)
        return found


def _made(chosen: Plan, tape: Tape) -> _Constants:
    host, contents = tables.make(chosen)
    macros.note_constant(table := conversion.from_host(host, tape))
    if not chosen.convolves:
        return _Constants(table, contents, table, table.nbytes)
    taps = conversion.from_host(tables.chirp_filter(host, contents, chosen), tape)
    spectrum = transform(taps, taps._layout, 0, chosen.size, "complex", False, 1 / chosen.size)
    macros.note_constant(spectrum)
    return _Constants(table, contents, spectrum, table.nbytes + spectrum.nbytes)
