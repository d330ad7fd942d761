"""Random orders, and random choices among given items."""

import math
import operator
from collections.abc import MutableSequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from clarray.codegen.library import ties
from clarray.core import conversion, elementwise, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.primitives import calls, indirect, reducing, sorting
from clarray.core.primitives.indirect import taken
from clarray.engine.tape.recorder import Tape
from clarray.random.bit_generator import BitGenerator
from clarray.random.draws import Draws, as_shape, is_single
from clarray.random.parameters import real, refuse
from clarray.routines.manipulation.shapes import moveaxis
from clarray.routines.operands import as_given, tape_beside
from clarray.spec import layout
from clarray.spec.dtypes import INT64, UINT8, UINT32, UINT64, finfo, kind_of

_SHORTEST_IN_TWO_STAGES = 256


def _order(draws: Draws) -> ClArray:
    """A permutation along the last axis: the order of random keys, which are too long to tie."""
    if (length := draws.shape[-1]) < _SHORTEST_IN_TWO_STAGES or 0 in draws.shape:
        return sorting.order_of([draws.bits()])
    # The keys are spread evenly, so their first few bits leave only short runs to be put in order.
    bits, stream = -(-(length.bit_length() + 2) // 8) * 8, draws.source._next_stream()
    heads = draws.draw("bits", dtype=UINT64, stream=stream) >> 64 - bits
    order = views.packed(sorting.order_of([heads.astype(UINT32 if bits <= 32 else UINT64)], bits))
    del heads
    places = order.astype(UINT64) + reducing.counter((*draws.shape[:-1], 1), UINT64, draws.tape) * length
    tensors: list[Any] = [draws.bits_at(places, stream), order, layout.dense(order.shape, order.dtype)]
    del places
    return calls.run(ties.settle, (order.size, length, 64 - bits, order.dtype), tensors)[0]


def _as_items(given: Any, tape: Tape) -> Any:
    """An array on the device. Strings, dates and objects, which no device holds, stay in NumPy's."""
    items = as_given(given)
    return conversion.as_array(given, tape) if kind_of(items.dtype) in "biufc" else items


def _taken(items: Any, indices: ClArray, axis: int) -> Any:
    if type(items) is not ClArray:
        return items.take(indices.get(), axis)
    return views.scalar_if_0d(taken(items, axis, indices))


def _distinct(draws: Draws, population: int, wanted: int) -> ClArray:
    """`wanted` different integers below `population`, in a random order."""
    if population <= max(4096, 16 * wanted):
        return _order(draws.shaped((population,)))[:wanted]
    # Few of many: draw spares, and put repeats last. The chance that too few are left is below 1e-40.
    drawn = draws.shaped((2 * wanted + 64,)).up_to(population - 1)
    order = sorting.order_of([drawn], (population - 1).bit_length())
    ordered = sorting.take_along_rows(drawn, order)
    repeats = elementwise.filled(layout.dense(drawn.shape, UINT8), 0, draws.tape)
    indirect.scatter(indirect.anchored(repeats), order[1:], (ordered[1:] == ordered[:-1]).astype(UINT8))
    return sorting.take_along_rows(drawn, sorting.order_of([repeats], 1)[:wanted])


def _weighted(draws: Draws, population: int, p: Any, replace: bool) -> ClArray:
    is_rough = getattr(getattr(p, "dtype", None), "char", "") in ("e", "f")
    given = p.dtype if is_rough else draws.dtype
    p = draws.array(real(p))
    refuse(p.shape != (population,), "p must have one dimension, and be as long as a")
    refuse(~(p >= 0), "the probabilities must not be negative or NaN")
    refuse(abs(p.sum() - 1) > math.sqrt(finfo(given).eps), "the probabilities do not sum to 1")
    if replace:
        # Sums of integers are exact: they never decrease, and an item of probability 0 gets no room.
        ends = (p * 2.0**62).astype(UINT64).cumsum()
        return sorting.search(ends, draws.up_to(ends[-1] - 1), is_right=True)
    wanted = math.prod(draws.shape)
    refuse((p > 0).sum() < wanted, "fewer probabilities are above 0 than items are asked for")
    # Each item arrives after an exponential time, at its own rate.
    arrivals = ufuncs.log(draws.shaped(p.shape).exponential()) - ufuncs.log(p)
    return sorting.order_of([sorting.to_keys(arrivals)])[:wanted]


def choice(source: BitGenerator, a: Any, size: Any, replace: bool, p: Any, axis: int) -> ClArray:
    draws = Draws.beside(source, as_shape(size), tape_beside(a, p), [p])
    items, wanted = None, math.prod(draws.shape)
    if is_single(a) or isinstance(a, str | bytes):
        try:
            population = operator.index(a)
        except TypeError:
            raise ValueError("a must be a sequence or an integer") from None
    else:
        items = _as_items(a, draws.tape)
        axis = normalize_axis_index(axis, items.ndim)
        population = items.shape[axis]
    refuse(population > 2**63, "the integers below a must fit in int64")
    refuse(population <= 0 and wanted > 0, "there is nothing in a to choose from")
    refuse(
        not replace and wanted > max(population, 0), "without replacement, size cannot exceed the population"
    )
    if p is not None:
        indices = _weighted(draws, population, p, replace)
    elif replace or not wanted:
        indices = draws.up_to(max(population - 1, 0))
    else:
        indices = _distinct(draws, population, wanted)
    indices = indices.reshape(draws.shape)
    return views.scalar_if_0d(indices.astype(INT64)) if items is None else _taken(items, indices, axis)


def permutation(source: BitGenerator, x: Any, axis: int) -> ClArray:
    tape = tape_beside(x)
    if isinstance(x, int | np.integer) or (type(x) is ClArray and not x.ndim and x.dtype.kind in "iu"):
        return _order(Draws(source, (max(int(x), 0),), tape)).astype(INT64)
    x = _as_items(x, tape)
    axis = normalize_axis_index(axis, x.ndim)
    return _taken(x, _order(Draws(source, (x.shape[axis],), tape_beside(x))), axis)


def permuted(source: BitGenerator, x: ClArray, axis: int | None) -> ClArray:
    if axis is None:
        return views.owning(permutation(source, x.reshape(-1), 0).reshape(x.shape))
    rows = moveaxis(x, normalize_axis_index(axis, x.ndim), -1)
    order = _order(Draws(source, rows.shape, x._storage.tape))
    return views.owning(moveaxis(sorting.take_along_rows(rows, order), -1, axis))


def shuffle(source: BitGenerator, x: Any, axis: int) -> None:
    length = len(x)
    if type(x) is ClArray:
        x[...] = permutation(source, x, axis)
    elif isinstance(x, np.ndarray):  # the host's data stays there, and only the order is fetched
        x[...] = _taken(x, permutation(source, x.shape[normalize_axis_index(axis, x.ndim)], 0), axis)
    elif not isinstance(x, MutableSequence):
        raise TypeError(f"a {type(x).__name__} cannot be shuffled in place")
    elif axis != 0:
        raise NotImplementedError("the argument axis is only supported for arrays")
    else:
        items = list(x)
        for place, index in enumerate(permutation(source, length, 0).tolist()):
            x[place] = items[index]
