"""Morphology of binary images. What is not zero is true."""

import operator
from typing import Any, NamedTuple

import numpy as np

from clarray.core import conversion, elementwise
from clarray.core.array import ClArray
from clarray.core.primitives import indirect
from clarray.core.primitives.choosing import select
from clarray.scipy.host import on_host
from clarray.scipy.ndimage import arguments
from clarray.scipy.ndimage.arguments import Output, as_axes, as_output, as_real_input
from clarray.scipy.ndimage.filters import ranks
from clarray.scipy.ndimage.measurements.components import components
from clarray.scipy.ndimage.structures import generate_binary_structure
from clarray.spec import layout
from clarray.spec.dtypes import BOOL

_MOST_STEPS_UNCHECKED = 32
_LEAST_SEPARATED = 10  # the elements of a box that is worth a pass for each axis


class _Step(NamedTuple):
    """An erosion or a dilation, as the "minimum" or the "maximum" filter that it is."""

    which: str
    footprint: np.ndarray
    origins: list[int]
    border: bool
    mask: ClArray | None

    def __call__(self, x: ClArray) -> ClArray:
        which, footprint, origins, border, mask = self
        if not footprint.any():
            new = elementwise.filled(layout.dense(x.shape, BOOL), which == "minimum", x._storage.tape)
        elif footprint.all() and footprint.size >= _LEAST_SEPARATED:
            sides = [(a, n, "constant", origins[a]) for a, n in enumerate(footprint.shape) if n > 1]
            new = ranks.in_box(which, x, sides, border, Output(BOOL, None))
        else:
            new = ranks.in_footprint(which, x, footprint, origins, "constant", border)
        return new if mask is None else select(mask, new, x)

    def neighbours(self) -> np.ndarray | None:
        """The footprint as a structure for `label`, if what it spreads fills whole components."""
        if any(self.origins) or not set(self.footprint.shape) <= {1, 3}:
            return None
        cube = np.pad(self.footprint, [(int(n == 1),) * 2 for n in self.footprint.shape])
        return cube if cube.flat[cube.size // 2] and (cube == np.flip(cube)).all() else None


def _step(which: str, x: ClArray, structure: Any, mask: Any, border: Any, origin: Any, axes: Any) -> _Step:
    axes = as_axes(axes, x.ndim)
    footprint = generate_binary_structure(len(axes), 1) if structure is None else on_host(structure, bool)
    footprint = footprint.reshape(arguments.window_shape(footprint.shape, axes, x.ndim))
    origins = arguments.spread(origin, axes, x.ndim)
    if which == "maximum":
        footprint, origins = np.flip(footprint), arguments.mirrored(origins, footprint.shape)
    if any(not 0 <= n // 2 + own < n for n, own in zip(footprint.shape, origins, strict=True)):
        raise IndexError(f"the origin {origin} is outside a structure of shape {footprint.shape}")
    if (
        mask is not None
        and (mask := conversion.as_array_beside(mask, x).astype(BOOL, copy=False)).shape != x.shape
    ):
        raise RuntimeError(f"the mask has the shape {mask.shape}, but the input {x.shape}")
    return _Step(which, footprint, origins, bool(operator.index(border)), mask)


def _flooded(step: _Step, x: ClArray, neighbours: np.ndarray) -> ClArray:
    """Where endless dilation leads: it fills each component of the mask that its first step reaches."""
    tape, seeds = x._storage.tape, step(x)
    mask = elementwise.filled(layout.dense(x.shape, BOOL), True, tape) if step.mask is None else step.mask
    found = components(mask, neighbours)
    is_reached, roots = elementwise.filled(layout.dense(found.near.shape, BOOL), False, tape), found.roots()
    indirect.scatter(indirect.anchored(is_reached), select(seeds, roots, -1), True)
    return seeds | indirect.gather(indirect.anchored(is_reached), roots)


def _repeated(step: _Step, x: ClArray, iterations: Any) -> ClArray:
    """So many steps; for fewer than 1, until nothing changes."""
    x = x.astype(BOOL, copy=False)
    for _ in range(count := operator.index(iterations)):
        x = step(x)
    if count > 0 or not x.size:
        return x
    if x.ndim and (neighbours := step.neighbours()) is not None:
        if step.which == "maximum":
            return _flooded(step, x, neighbours)
        return ~_flooded(step._replace(which="maximum", border=not step.border), ~x, neighbours)
    count = 2
    while True:  # each test waits for the device
        before = _repeated(step, x, count - 1)
        if not ((x := step(before)) != before).any():
            return x
        count = min(2 * count, _MOST_STEPS_UNCHECKED)


def _output(output: Any, x: ClArray) -> Output:
    """SciPy ignores a dtype here."""
    if not isinstance(output, ClArray | np.ndarray):
        return Output(BOOL, None)
    if output.dtype.kind == "c":
        raise TypeError("the output cannot be complex")
    return as_output(output, x)


def binary_erosion(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    mask: Any = None,
    output: Any = None,
    border_value: int = 0,
    origin: Any = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> ClArray:
    """True where the structure lies wholly on true elements. Only elements in `mask` change."""
    x = as_real_input(input, mask, output)
    step = _step("minimum", x, structure, mask, border_value, origin, axes)
    return _output(output, x).filled(_repeated(step, x, iterations), x)


def binary_dilation(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    mask: Any = None,
    output: Any = None,
    border_value: int = 0,
    origin: Any = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> ClArray:
    """True wherever the structure reaches from a true element. Only elements in `mask` change."""
    x = as_real_input(input, mask, output)
    step = _step("maximum", x, structure, mask, border_value, origin, axes)
    return _output(output, x).filled(_repeated(step, x, iterations), x)


def binary_opening(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    output: Any = None,
    origin: Any = 0,
    mask: Any = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> ClArray:
    """An erosion and then a dilation, which removes what the structure does not fit in."""
    eroded = binary_erosion(input, structure, iterations, mask, None, border_value, origin, axes=axes)
    return binary_dilation(eroded, structure, iterations, mask, output, border_value, origin, axes=axes)


def binary_closing(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    output: Any = None,
    origin: Any = 0,
    mask: Any = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Any = None,
) -> ClArray:
    """A dilation and then an erosion, which fills the gaps that the structure does not fit in."""
    dilated = binary_dilation(input, structure, iterations, mask, None, border_value, origin, axes=axes)
    return binary_erosion(dilated, structure, iterations, mask, output, border_value, origin, axes=axes)


def binary_hit_or_miss(
    input: Any,
    structure1: Any = None,
    structure2: Any = None,
    output: Any = None,
    origin1: Any = 0,
    origin2: Any = None,
    *,
    axes: Any = None,
) -> ClArray | None:
    """True where the first structure lies on true elements, and the second on false ones.

    Returns None if `output` is an array.
    """
    x = as_real_input(input, output).astype(BOOL, copy=False)
    count, out = len(as_axes(axes, x.ndim)), _output(output, x)
    hits = generate_binary_structure(count, 1) if structure1 is None else on_host(structure1, bool)
    misses, origin2 = ~hits if structure2 is None else structure2, origin1 if origin2 is None else origin2
    steps = (
        _step("minimum", x, hits, None, 0, origin1, axes),
        _step("minimum", x, misses, None, 1, origin2, axes),
    )
    result = out.filled(steps[0](x) & steps[1](~x))
    return result if out.array is None else None


def binary_propagation(
    input: Any,
    structure: Any = None,
    mask: Any = None,
    output: Any = None,
    border_value: int = 0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> ClArray:
    """Dilate within the mask until nothing changes."""
    return binary_dilation(input, structure, -1, mask, output, border_value, origin, axes=axes)


def binary_fill_holes(
    input: Any, structure: Any = None, output: Any = None, origin: Any = 0, *, axes: Any = None
) -> ClArray | None:
    """Fill the background that the border does not connect to. Returns None if `output` is an array."""
    x = conversion.as_array_beside(input, output).astype(BOOL, copy=False)
    nothing, out = elementwise.filled(layout.dense(x.shape, BOOL), False, x._storage.tape), _output(output, x)
    result = out.filled(~binary_propagation(nothing, structure, ~x, None, 1, origin, axes=axes))
    return result if out.array is None else None
