"""`einsum`, as a sequence of products of two operands."""

import functools
import sys
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from clarray.core import elementwise, orders, precision, views
from clarray.core.array import ClArray
from clarray.core.conversion import as_array_beside
from clarray.core.indexing import basic
from clarray.core.primitives import reducing
from clarray.core.registry import routine
from clarray.ir.ops import spelling
from clarray.routines.creation.arrays import zeros
from clarray.routines.linear_algebra import subscripts
from clarray.routines.linear_algebra.products import contract, sum_of_products
from clarray.routines.linear_algebra.subscripts import LETTERS, Labels, Subscripts
from clarray.routines.manipulation.shapes import shape as shape_of
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import DType
from clarray.spec.layout import Shape

#: Each step takes the terms at these places out of the list, and appends their product.
Path = Sequence[Sequence[int]]


class _Term(NamedTuple):
    """An array with a label for each axis. No label repeats, and no axis has the length 1."""

    array: ClArray
    labels: Labels

    def over(self, labels: Labels) -> ClArray:
        """A view with these axes. Those that the term lacks have the length 1."""
        return _relabelled(self.array, self.labels, labels)


@routine
def einsum(
    *operands: Any,
    out: ClArray | None = None,
    optimize: Any = False,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    casting: str = "safe",
) -> ClArray:
    """Sums of products, in Einstein's notation. Operands are always contracted in pairs, in a good order."""
    text, given = subscripts.split_arguments(operands)
    arrays = [as_array_beside(x, *given, out, asked=dtype) for x in given]
    parsed = subscripts.parse(text, tuple(x.shape for x in arrays), optimize is not False)
    letter = orders.order_letter(order, default="K")
    if len(arrays) == 1 and out is None and len(parsed.output) == len(parsed.lengths):
        return views.scalar_if_0d(_relabelled(arrays[0], parsed.inputs[0], parsed.output))
    if out is not None:
        _check_output(out, parsed)
    wanted = _result_dtype(arrays, out, dtype, casting)
    result = _evaluated(arrays, parsed, wanted, optimize)
    if out is not None:
        basic.assign(out, result)
        return out
    if letter == "A":
        letter = "F" if all(x._layout.f_contiguous for x in arrays) else "C"
    if any(result._storage is x._storage for x in arrays):  # only axes of length 1 were summed
        result = result.copy("K")
    return views.scalar_if_0d(views.in_order(result, letter))


@routine
def einsum_path(*operands: Any, optimize: Any = "greedy", einsum_call: bool = False) -> Any:
    """NumPy's order of contraction for operands of these shapes, and its description."""
    text, given = subscripts.split_arguments(operands)
    return np.einsum_path(text, *(_stand_in(shape_of(x)) for x in given), optimize=optimize)


def _stand_in(shape: Shape) -> np.ndarray:
    return np.broadcast_to(np.False_, shape)


def _check_output(out: ClArray, parsed: Subscripts) -> None:
    elementwise.check_writable(out)
    shape = tuple(parsed.lengths[label] for label in parsed.output)
    if out.ndim != len(shape) or not layout.broadcasts_to(shape, out.shape):
        raise ValueError(f"einsum: the output has shape {out.shape}, but the result has {shape}")


def _result_dtype(arrays: list[ClArray], out: ClArray | None, dtype: DTypeLike | None, casting: Any) -> DType:
    given = [x.dtype for x in (arrays if out is None else (*arrays, out))]
    wanted = np.result_type(*given) if dtype is None else dtypes.canonical(dtype)
    tape = arrays[0]._storage.tape
    narrowed = precision.derived(wanted, tape, *given) if dtype is None else precision.on_device(wanted, tape)
    casts = [(each, wanted) for each in given] + ([] if out is None else [(narrowed, out.dtype)])
    for old, new in casts:
        if not precision.can_cast(old, new, casting, arrays[0]._storage.tape):
            raise TypeError(f"einsum: cannot cast from {old!r} to {new!r} according to the rule {casting!r}")
    return narrowed


def _relabelled(array: ClArray, own: Labels, wanted: Labels) -> ClArray:
    """A view with an axis for each wanted label: a diagonal where it repeats, and new where it is absent."""
    if own == wanted:
        return array
    shape = tuple(array.shape[own.index(label)] if label in own else 1 for label in wanted)
    strides = tuple(
        sum(stride for each, stride in zip(own, array.strides, strict=True) if each == label)
        if label in own
        else array.itemsize
        for label in wanted
    )
    return views.view_of(array, layout.strided(shape, array.dtype, strides))


def _evaluated(arrays: list[ClArray], parsed: Subscripts, dtype: DType, optimize: Any) -> ClArray:
    if 0 in parsed.lengths.values():  # the sum of no terms is 0, even beside an infinite factor
        return zeros([parsed.lengths[label] for label in parsed.output], dtype, device=arrays[0].device)
    terms = []
    for array, own in zip(arrays, parsed.inputs, strict=True):
        labels = tuple(dict.fromkeys(label for label, n in zip(own, array.shape, strict=True) if n != 1))
        terms.append(_Term(_relabelled(array.astype(dtype, copy=False), own, labels), labels))
    held = spelling.held_as(dtype)  # what is not yet the result is not rounded to float16
    for step in _path(terms, parsed, optimize):
        chosen = [terms[place] for place in step]
        terms = [term for place, term in enumerate(terms) if place not in step]
        product = chosen.pop()
        while chosen:
            other = chosen.pop()
            later = [label for term in (*terms, *chosen) for label in term.labels]
            product = _product(other, product, (*parsed.output, *later), held if terms or chosen else dtype)
        terms.append(product)
    total = _summed(terms[0], parsed.output)
    return _Term(total.array.astype(dtype, copy=False), total.labels).over(parsed.output)


def _path(terms: list[_Term], parsed: Subscripts, optimize: Any) -> Path:
    if isinstance(optimize, list | tuple) and optimize and optimize[0] == "einsum_path":
        return _checked(optimize[1:], len(terms))
    if optimize is None or isinstance(optimize, bool):
        optimize = "greedy"
    # Under NumPy's own limit on memory, the rest would be left to one loop over all the labels.
    search = (optimize, sys.maxsize) if isinstance(optimize, str) else tuple(optimize)
    return _searched(
        tuple(term.labels for term in terms), tuple(term.array.shape for term in terms), parsed.output, search
    )


def _checked(path: Path, count: int) -> Path:
    for step in path:
        if not step or len(set(step)) != len(step) or not set(step) <= set(range(count)):
            raise ValueError(f"einsum: the step {step} of the path does not pick from {count} operands")
        count -= len(step) - 1
    if count != 1:
        raise RuntimeError(f"einsum: the path leaves {count} operands, not one")
    return path


@functools.lru_cache(maxsize=1024)
def _searched(inputs: tuple[Labels, ...], shapes: tuple[Shape, ...], output: Labels, search: Any) -> Path:
    used = dict.fromkeys(label for labels in inputs for label in labels)
    if len(used) > len(LETTERS):
        return [range(len(inputs))]
    letters = dict(zip(used, LETTERS, strict=False))
    *given, wanted = ("".join(letters.get(label, "") for label in labels) for labels in (*inputs, output))
    return np.einsum_path(f"{','.join(given)}->{wanted}", *map(_stand_in, shapes), optimize=search)[0][1:]


def _summed(term: _Term, needed: Collection[int]) -> _Term:
    """Sum over the labels that are not needed."""
    axes = tuple(axis for axis, label in enumerate(term.labels) if label not in needed)
    if not axes:
        return term
    total = reducing.reduce(reducing.SUM, term.array, axes, spelling.held_as(term.array.dtype), False)
    return _Term(total, tuple(label for label in term.labels if label in needed))


def _product(left: _Term, right: _Term, needed: Labels, dtype: DType) -> _Term:
    """The product of two terms in `dtype`, summed over the labels that are not needed."""
    left, right = _summed(left, needed + right.labels), _summed(right, needed + left.labels)
    if left.array.itemsize > dtype.itemsize or right.array.itemsize > dtype.itemsize:
        dtype = spelling.held_as(dtype)
    shared = tuple(label for label in left.labels if label in right.labels)
    summed = tuple(label for label in shared if label not in needed)
    if not summed or len(left.labels) == len(right.labels) == len(shared):
        # The larger term is read as it is, so the work that makes it fuses with this.
        larger, smaller = (left, right) if len(left.labels) >= len(right.labels) else (right, left)
        labels = larger.labels + tuple(label for label in smaller.labels if label not in shared)
        if len(labels) > len(larger.labels):
            labels = tuple(sorted(labels, key=needed.index))
        axes = tuple(map(labels.index, summed))
        total = sum_of_products(left.over(labels), right.over(labels), axes, dtype)
        return _Term(total, tuple(label for label in labels if label not in summed))
    batch = tuple(label for label in shared if label in needed)
    rows, columns = (tuple(label for label in term.labels if label not in shared) for term in (left, right))
    if rows and columns and needed.index(columns[0]) < needed.index(rows[0]):
        left, right, rows, columns = right, left, columns, rows
    a, b = left.over(batch + rows + summed), right.over(batch + summed + columns)
    pairs = [(len(batch + rows) + place, len(batch) + place) for place in range(len(summed))]
    return _Term(contract(a, b, pairs, dtype, len(batch)), batch + rows + columns)
