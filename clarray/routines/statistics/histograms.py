"""Histograms in one or more dimensions."""

import math
import operator
from typing import Any

import numpy as np

from clarray.core import conversion, ufuncs
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.primitives import binning, sorting
from clarray.core.primitives.choosing import select
from clarray.core.registry import routine
from clarray.core.warning import warn
from clarray.ir.ops import spelling
from clarray.routines.creation.arrays import arange, linspace
from clarray.routines.manipulation.shapes import ndim
from clarray.routines.operands import as_given, default_float, promoted
from clarray.routines.sorting.sorts import searchsorted, sort
from clarray.routines.statistics.counts import adds_in_chunks, sum_by_bin, sum_in_chunks
from clarray.routines.statistics.quantiles import percentile
from clarray.spec.dtypes import BOOL, FLOAT32, FLOAT64, UINT8, DType, finfo, index_dtype, kind_of

#: The outer edges, as scalars on the host. Their types take part in the edges' dtype.
Limits = tuple[Any, Any]

_RULES = ("auto", "doane", "fd", "rice", "scott", "sqrt", "stone", "sturges")


def _limits(line: ClArray, given: Any) -> Limits:
    if given is None:
        given = (line.min(), line.max()) if line.size else (0, 1)
    low, high = (end.get()[()] if type(end) is ClArray else end for end in given)
    if not (math.isfinite(low) and math.isfinite(high) and low <= high):
        raise ValueError(f"the range [{low}, {high}] must be finite and must not fall")
    if low == high:  # NumPy's integers would become doubles
        middle = int(low) if isinstance(low, np.integer) else low
        return middle - 0.5, middle + 0.5
    return low, high


def _count_of_least_risk(line: ClArray, limits: Limits) -> int:
    """Stone's rule: the number of bins whose histogram does best in cross-validation.

    Each candidate is a row of edges, and one search in the sorted values counts them all.
    """
    n, most = line.size, max(100, math.isqrt(line.size))
    work = promoted(line, *limits, 1.0)
    dtype = promoted(line, *limits, line.dtype, 1.0)
    low, high = map(work.type, limits)
    indices = arange(most + 1, device=line.device)
    counts = indices[1:, None]
    edges = (indices.astype(work) * ((high - low) / counts.astype(work)) + low).astype(dtype)
    below = select(indices < counts, searchsorted(sort(line.astype(dtype)), edges), n)
    shares = (below[:, 1:] - below[:, :-1]) / n
    best = int(((2 - (n + 1) * (shares * shares).sum(1)) * indices[1:]).argmin()) + 1
    if best == most:
        warn("The number of bins estimated may be suboptimal.", RuntimeWarning)
    return best


def _width_by_rule(line: ClArray, rule: str, limits: Limits) -> float:
    """The width of a bin that a rule of thumb suggests, or 0 for data without spread."""
    n, ends = line.size, (line.min(), line.max())
    spread = ends[1].item() - ends[0].item()
    if rule in ("sqrt", "sturges", "rice"):
        return float(
            spread / {"sqrt": math.sqrt(n), "sturges": math.log2(n) + 1, "rice": 2 * n ** (1 / 3)}[rule]
        )
    if rule == "stone":
        return float(spread / _count_of_least_risk(line, limits)) if spread else 0
    if rule == "scott":
        return float((24 * math.sqrt(math.pi) / n) ** (1 / 3) * float(line.std()))
    if rule == "doane":
        if n <= 2 or not spread:
            return 0
        skew = float((((line - line.mean()) / line.std()) ** 3).mean())
        error = math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
        return float(spread / (1 + math.log2(n) + math.log2(1 + abs(skew) / error)))
    quartiles = percentile(line, [25, 75])
    width = float(2 * float(quartiles[1] - quartiles[0]) * n ** (-1 / 3))
    if rule == "fd":
        return width
    return float(min(max(width, spread / math.sqrt(n) / 2), spread / (math.log2(n) + 1)))


def _count_by_rule(line: ClArray, rule: str, limits: Limits, is_cut: bool) -> int:
    if rule not in _RULES:
        raise ValueError(f"{rule!r} is not a valid estimator for `bins`")
    line = line[(line >= limits[0]) & (line <= limits[1])] if is_cut else line
    if not (line.size and (width := _width_by_rule(line, rule, limits))):
        return 1
    width = max(width, 1) if line.dtype.kind in "iu" else width
    return math.ceil((float(limits[1]) - float(limits[0])) / width)


def _positive(bins: Any) -> int:
    if (count := operator.index(bins)) < 1:
        raise ValueError("`bins` must be positive, when an integer")
    return count


def _given_edges(bins: Any, line: ClArray) -> ClArray:
    edges, given = as_array_beside(bins, line), as_given(bins, line)
    if edges.ndim != 1 or (given[1:] < given[:-1]).any():
        raise ValueError("`bins` must be 1-D and increase monotonically, when an array")
    return edges


def _are_far_apart(limits: Limits, bins: int, dtype: DType) -> bool:
    """Whether no rounding can make two edges equal, so that the device need not be asked."""
    (low, high), info = map(float, limits), finfo(dtype)
    largest = max(abs(low), abs(high))
    blur = max(largest * float(info.eps), float(info.smallest_normal))
    return largest < float(info.max) / 2 and (high - low) / bins > 16 * blur


def _edges(line: ClArray, bins: Any, given: Any, is_weighted: bool) -> tuple[ClArray, Limits | None]:
    """The edges, and their limits if they are evenly spaced."""
    if not isinstance(bins, str) and ndim(bins):
        return _given_edges(bins, line), None
    limits = _limits(line, given)
    if isinstance(bins, str):
        if is_weighted:
            raise TypeError("the number of bins cannot be estimated for weighted data")
        bins = _count_by_rule(line, bins, limits, given is not None)
    dtype = promoted(line, *limits, line.dtype, 1.0)
    edges: ClArray = linspace(*limits, _positive(bins) + 1, dtype=dtype, device=line.device)
    # Edges are NaN if the range overflows, and so fail this test too.
    if not (_are_far_apart(limits, bins, dtype) or (edges[1:] > edges[:-1]).all()):
        raise ValueError(f"Too many bins for data range. Cannot create {bins} finite-sized bins.")
    return edges, limits


def _as_lines(a: Any, bins: Any, weights: Any) -> tuple[ClArray, ClArray | None]:
    a = as_array_beside(a, bins, weights)
    if a.dtype.kind == "c":
        raise TypeError("a histogram takes real numbers")
    if weights is not None:
        if (weights := as_array_beside(weights, a)).shape != a.shape:
            raise ValueError("weights should have the same shape as a.")
        weights = weights.reshape(-1)
    return (a.astype(UINT8) if a.dtype == BOOL else a).reshape(-1), weights


def _bin_numbers(line: ClArray, edges: ClArray, limits: Limits | None = None) -> ClArray:
    """The bin of each value, or the number of bins if it is in none. The last includes its upper edge."""
    bins, wide = edges.size - 1, np.promote_types(edges.dtype, FLOAT32)
    if limits is None or (span := float(limits[1]) - float(limits[0])) > float(finfo(wide).max):
        found = searchsorted(edges[:-1], line, "right") - 1
        return select((found >= 0) & (line <= edges[-1]), found, bins)
    values, low = line.astype(edges.dtype, copy=False), float(limits[0])
    guess = ((values.astype(wide, copy=False) - low) / span * bins).astype(index_dtype(bins))
    guess = ufuncs.minimum(ufuncs.maximum(guess, 0), bins - 1)
    # Rounding can put the guess one bin off, so the edges themselves have the last word.
    is_early = (values >= sorting.take_along_rows(edges, guess + 1)) & (guess < bins - 1)
    found = guess + is_early - ((values < sorting.take_along_rows(edges, guess)) & (guess > 0))
    return select((line >= limits[0]) & (line <= limits[1]), found, bins)


def _for_kernel(line: ClArray, edges: ClArray, limits: Limits | None) -> tuple[ClArray, ClArray] | None:
    """The values and the edges, if the counting kernel can find the bins itself, so that none is stored."""
    features, common = line._storage.tape.features, promoted(line, line.dtype, edges.dtype)
    if not (line.size and binning.has_kernel(edges.size - 1, features)) or common.kind in "bc":
        return None
    if common == FLOAT64 and not features.fp64:
        return None
    if limits and line.dtype.kind in "iu" and max(abs(float(end)) for end in limits) * finfo(common).eps >= 1:
        return None  # the limits tell integers apart that the edges do not
    values = line if kind_of(line.dtype) == "f" or spelling.held_as(common) == common else line.astype(common)
    return values.astype(spelling.held_as(values.dtype), copy=False), edges.astype(
        spelling.held_as(common), copy=False
    )


@routine
def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> ClArray:
    """The edges that `histogram` would use."""
    return _edges(_as_lines(a, bins, weights)[0], bins, range, weights is not None)[0]


@routine
def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[ClArray, ClArray]:
    """How many values, or how much weight, each bin holds; and the edges of the bins."""
    line, weights = _as_lines(a, bins, weights)
    edges, limits = _edges(line, bins, range, weights is not None)
    if edges.size < 2:
        totals = binning.count_values(line, 0)
    elif (weights is None or adds_in_chunks(weights, edges.size - 1)) and (
        plain := _for_kernel(line, edges, limits)
    ):
        values, compared = plain
        if weights is None:
            totals = binning.in_bins(values, edges.size - 1, compared)
        else:
            totals = sum_in_chunks(values, weights, edges.size - 1, compared).astype(weights.dtype)
    elif weights is None:
        totals = binning.count_values(_bin_numbers(line, edges, limits), edges.size - 1)
    else:
        totals = sum_by_bin(_bin_numbers(line, edges, limits), weights, edges.size - 1).astype(weights.dtype)
    if density:
        widths = (edges[1:] - edges[:-1]).astype(default_float(line, edges, totals))
        totals = totals / widths / totals.sum()
    return totals, edges


def _coordinates(sample: Any, weights: Any) -> list[ClArray]:
    """A 1-D array for each dimension, from a matrix of points or from a sequence of such 1-D arrays."""
    points = as_array_beside(sample, weights)
    if points.ndim > 2:
        raise ValueError(f"the sample must have one or two dimensions, not {points.ndim}")
    if points.ndim < 2:
        return [points.reshape(-1)]
    return list(points.T if hasattr(sample, "shape") else points)


def _even_edges(line: ClArray, bins: Any, ends: Any) -> ClArray:
    dtype = FLOAT64 if line.dtype == FLOAT64 else None  # also if the ends are Python's numbers
    return linspace(*_limits(line, ends), _positive(bins) + 1, dtype=dtype, device=line.device)


@routine
def histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[ClArray, list[ClArray]]:
    """The histogram of points with several coordinates, and its edges along each axis."""
    lines = _coordinates(sample, weights)
    each = bins if isinstance(bins, list | tuple) or ndim(bins) else [bins] * len(lines)
    ranges = [None] * len(lines) if range is None else range
    if not len(each) == len(ranges) == len(lines):
        raise ValueError(f"bins and range must have an entry for each of the {len(lines)} dimensions")
    edges = [
        _given_edges(own, line) if ndim(own) else _even_edges(line, own, ends)
        for line, own, ends in zip(lines, each, ranges, strict=True)
    ]
    shape = tuple(own.size - 1 for own in edges)
    cells, real = math.prod(shape), default_float(lines[0], weights, *edges)
    if weights is None:
        totals = binning.count_values(_cell_numbers(lines, edges, cells), cells).astype(real)
    else:
        weights = as_array_beside(weights, lines[0]).astype(real, casting="same_kind", copy=False)
        if weights.shape != lines[0].shape:
            raise ValueError("there must be one weight for each point")
        totals = sum_by_bin(_cell_numbers(lines, edges, cells), weights, cells)
    totals = totals.reshape(shape)
    if density:
        whole = totals.sum()
        for axis, own in enumerate(edges):
            widths = own[1:] - own[:-1]
            totals = totals / widths.reshape(widths.shape + (1,) * (len(shape) - axis - 1))
        totals = totals / whole
    return totals, edges


def _cell_numbers(lines: list[ClArray], edges: list[ClArray], cells: int) -> ClArray:
    """The cell of each point in C order, or `cells` if it is in none."""
    numbers = conversion.as_array_beside(0, *lines)
    for line, own in zip(lines, edges, strict=True):
        found, bins = _bin_numbers(line, own), own.size - 1
        numbers = select((numbers == cells) | (found == bins), cells, numbers * bins + found)
    return numbers


@routine
def histogram2d(
    x: Any, y: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[ClArray, ClArray, ClArray]:
    """The histogram of points in a plane, and its edges along both axes."""
    if (isinstance(bins, list | tuple) or ndim(bins)) and len(bins) > 2:  # the same edges for both
        bins = [bins, bins]
    totals, edges = histogramdd([x, y], bins, range, density, weights)
    return totals, edges[0], edges[1]
