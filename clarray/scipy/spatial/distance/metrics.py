"""Each metric, from totals over pairs of rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from clarray import linalg
from clarray.core import ufuncs
from clarray.core.array import ClArray
from clarray.core.primitives.choosing import select
from clarray.routines.manipulation.joining import concatenate
from clarray.routines.operands import as_given
from clarray.scipy.host import on_host, uploaded
from clarray.scipy.spatial.distance.pairs import Pairs


def _changed(pairs: Pairs, change: Callable[[ClArray], ClArray]) -> Pairs:
    a = change(pairs.a)
    return pairs._replace(a=a, b=a if pairs.is_condensed else change(pairs.b))


def _total_weight(pairs: Pairs) -> float:
    return pairs.a.shape[1] if pairs.weights is None else float(pairs.weights.sum())


def _row_sums(pairs: Pairs, x: ClArray) -> ClArray:
    return (x if pairs.weights is None else x * uploaded(pairs.weights, x, x.dtype)).sum(1, keepdims=True)


def _truths(pairs: Pairs) -> Pairs:
    return _changed(pairs, lambda x: (x != 0).astype(x.dtype))


def _observations(pairs: Pairs) -> ClArray:
    return pairs.a if pairs.is_condensed else concatenate([pairs.a, pairs.b])


def _minkowski(pairs: Pairs, p: float = 2.0) -> ClArray:
    if p == 2:
        return pairs.total("square", takes_root=True)
    if p in (1, np.inf):
        return pairs.total("gap" if p == 1 else "largest")
    return pairs.total("power", float(p)) ** (1 / float(p) if p else np.inf)


def _cosine(pairs: Pairs) -> ClArray:
    units = _changed(pairs, lambda x: x / ufuncs.sqrt(_row_sums(pairs, x * x)))
    return (1 - units.total("product")).clip(0, 2)


def _correlation(pairs: Pairs) -> ClArray:
    return _cosine(_changed(pairs, lambda x: x - _row_sums(pairs, x) / _total_weight(pairs)))


def _seuclidean(pairs: Pairs, V: Any = None) -> ClArray:  # noqa: N803
    variances = on_host(_observations(pairs).var(0, ddof=1) if V is None else V)
    if variances.shape != pairs.a.shape[1:]:
        raise ValueError(f"V must have one variance for each column, but has the shape {variances.shape}")
    with np.errstate(divide="ignore"):
        return _minkowski(pairs._replace(weights=1 / variances.astype(float)))


def _mahalanobis(pairs: Pairs, VI: Any = None) -> ClArray:  # noqa: N803
    rows, columns = _observations(pairs), pairs.a.shape[1]
    if VI is None:
        if len(rows) <= columns:
            raise ValueError(f"the covariance of {columns} columns needs more than {len(rows)} rows")
        centred = rows - rows.mean(0)
        inverse = linalg.inv(centred.T @ centred / (len(rows) - 1))
    elif as_given(VI).shape != (columns, columns):
        raise ValueError(f"VI must have the shape {(columns, columns)}")
    else:
        inverse = uploaded(VI, rows, rows.dtype)
    # Rows far from the origin would lose their differences in the product.
    origin = select(ufuncs.isfinite(rows[:1]), rows[:1], 0) if len(rows) else 0
    return _changed(pairs, lambda x: concatenate([x, (x - origin) @ inverse], 1)).total(
        "bilinear", takes_root=True
    )


def _jensenshannon(pairs: Pairs) -> ClArray:
    def distribution(x: ClArray) -> ClArray:
        """A row that is none becomes negative, which is infinitely far from any other."""
        sums = x.sum(1, keepdims=True)
        return select((x < 0) | (sums == 0), -1, x / abs(sums))

    return ufuncs.sqrt(ufuncs.maximum(_changed(pairs, distribution).total("entropy"), 0) / 2)


def _braycurtis(pairs: Pairs) -> ClArray:
    return pairs.total("gap") / pairs._replace(b=-pairs.b).total("gap")


def _dice(pairs: Pairs) -> ClArray:
    """Alone of the metrics for truth values, it takes other numbers as they are."""
    a, b = pairs.a, pairs.b
    unequal = pairs._replace(b=1 - b).total("product") + pairs._replace(a=1 - a).total("product")
    return unequal / (2 * pairs.total("product") + unequal)


def _jaccard(pairs: Pairs) -> ClArray:
    unequal, both = map(_truths(pairs).total, ("unequal", "product"))
    return select(unequal == 0, 0, unequal / (unequal + both))


def _rogerstanimoto(pairs: Pairs) -> ClArray:
    unequal = _truths(pairs).total("unequal")
    return 2 * unequal / (_total_weight(pairs) + unequal)


def _sokalsneath(pairs: Pairs) -> ClArray:
    unequal, both = map(_truths(pairs).total, ("unequal", "product"))
    return 2 * unequal / (2 * unequal + both)


def _yule(pairs: Pairs) -> ClArray:
    a, b = _truths(pairs)[:2]
    both, first, second, neither = (
        pairs._replace(a=x, b=y).total("product") for x in (a, 1 - a) for y in (b, 1 - b)
    )
    against = first * second
    return select(against == 0, 0, 2 * against / (both * neither + against))


#: Each metric under all of its names. It takes its options as keywords.
METRICS: dict[str, Callable[..., ClArray]] = {
    name: metric
    for names, metric in {
        "braycurtis": _braycurtis,
        "canberra": lambda pairs: pairs.total("relative"),
        "chebyshev chebychev cheby cheb ch": lambda pairs: pairs.total("largest"),
        "cityblock cblock cb c": lambda pairs: pairs.total("gap"),
        "correlation co": _correlation,
        "cosine cos": _cosine,
        "dice": _dice,
        "euclidean euclid eu e": lambda pairs: pairs.total("square", takes_root=True),
        "hamming matching hamm ha h": lambda pairs: pairs.total("unequal") / _total_weight(pairs),
        "jaccard jacc ja j": _jaccard,
        "jensenshannon js": _jensenshannon,
        "mahalanobis mahal mah": _mahalanobis,
        "minkowski mi m pnorm": _minkowski,
        "rogerstanimoto": _rogerstanimoto,
        "russellrao": lambda pairs: 1 - _truths(pairs).total("product") / _total_weight(pairs),
        "seuclidean se s": _seuclidean,
        "sokalsneath": _sokalsneath,
        "sqeuclidean sqeuclid sqe": lambda pairs: pairs.total("square"),
        "yule": _yule,
    }.items()
    for name in names.split()
}
UNWEIGHTED = (_jensenshannon, _mahalanobis, _seuclidean)
