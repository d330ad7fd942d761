"""Connected components, and `label`."""

import math
from typing import Any, NamedTuple

import numpy as np

from clarray.codegen.library.ndimage import components as kernels
from clarray.core import conversion, elementwise, precision, tables, ufuncs, views
from clarray.core.array import ClArray
from clarray.core.primitives import calls, indirect, reducing
from clarray.core.primitives.choosing import select
from clarray.scipy.host import on_host
from clarray.scipy.ndimage import windows
from clarray.scipy.ndimage.arguments import Output
from clarray.scipy.ndimage.structures import generate_binary_structure
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import BOOL, INT32, UINT32
from clarray.spec.layout import Shape

_MOST_ELEMENTS = 2**31 - 2**20


class Components(NamedTuple):
    """`kernels/ndimage/components.cl` describes the arrays. A root is an index into `near`."""

    near: ClArray
    words: ClArray
    #: The mask's shape without its axes of length 1, and with them.
    squeezed: Shape
    shape: Shape

    def _inside(self, padded: ClArray) -> ClArray:
        is_whole = padded.shape == self.shape
        return padded if is_whole else views.reshape(padded[tuple(map(slice, self.squeezed))], self.shape)

    def roots(self) -> ClArray:
        """That of each element, or -1 in the background."""
        near = self._inside(self.near)
        return select(near >= 0, indirect.gather(indirect.anchored(self.near), near), -1)

    def numbered(self) -> tuple[ClArray, ClArray]:
        """The labels, and their count."""
        (*outer, width), length = self.near.shape, self.squeezed[-1]
        counts = reducing.scan(reducing.RUNNING_SUM, ufuncs.bitwise_count(self.words), 0, INT32)
        like = layout.dense((*outer, length), INT32)
        (labels,) = calls.run(
            kernels.numbering, (math.prod(outer), width, length), [self.near, self.words, counts, like]
        )
        return self._inside(labels), counts[-1:]


def components(mask: ClArray, structure: np.ndarray) -> Components:
    """Of a bool array that is not empty. The structure is symmetric, and 3 long on each axis."""
    tape, shape = mask._storage.tape, mask.shape
    structure = structure[(*(1 if n == 1 else slice(None) for n in shape), ...)]
    mask = views.reshape(mask, tuple(n for n in shape if n > 1) or (1,))
    structure = structure if structure.ndim else np.zeros(3, bool)
    padded = windows.extended(mask, [0] * mask.ndim, [0] + [1] * (mask.ndim - 1), "constant", 0)
    if padded.size > _MOST_ELEMENTS:
        raise NotImplementedError("connected components are limited to about 2**31 elements")
    width, strides = padded.shape[-1], layout.dense_strides(padded.shape[:-1], 1)
    is_along_rows, steps = bool(structure.flat[structure.size // 2 - 1]), []
    for *outer, column in np.argwhere(structure).tolist():
        if (rows := sum((at - 1) * stride for at, stride in zip(outer, strides, strict=True))) < 0:
            steps.append((rows, column - 1, is_along_rows and column != 1 and structure[(*outer, 1)]))
    reach = max((-rows * width - columns for rows, columns, _ in steps), default=1)
    table = tables.table(np.array(steps or [(0, 0, 0)], INT32), tape)
    problem = (padded.size // width, width, len(steps), reach, is_along_rows)
    results = [layout.dense(padded.shape, INT32), layout.dense((-(-padded.size // 32),), UINT32)]
    near, words = calls.run(kernels.candidates, problem, [views.packed(padded), table, *results])
    return Components(near, words, mask.shape, shape)


def _output(output: Any, x: ClArray) -> Output:
    if not isinstance(output, ClArray | np.ndarray):
        return Output(INT32 if output is None else precision.on_device(output, x._storage.tape), None)
    elementwise.check_writable(output)
    assert isinstance(output, ClArray)
    if output.shape != x.shape:
        raise ValueError(f"the output has the shape {output.shape}, not {x.shape}")
    return Output(output.dtype, output)


def label(input: Any, structure: Any = None, output: Any = None) -> Any:
    """Number the connected regions that are not zero from 1, in the order of their first elements.

    Returns the labels and their count, or only the count if `output` is an array.
    """
    x = conversion.as_array_beside(input, output)
    if x.dtype.kind == "c":
        raise TypeError("this function takes no complex input")
    structure = generate_binary_structure(x.ndim, 1) if structure is None else on_host(structure, bool)
    if structure.ndim != x.ndim:
        raise RuntimeError(f"the structure has {structure.ndim} dimensions, but the input has {x.ndim}")
    if structure.shape != (3,) * x.ndim:
        raise ValueError(f"the structure must be 3 long on each axis, not {structure.shape}")
    out = _output(output, x)
    if not x.size:
        labels, count = out.filled(x, x), 0
    else:
        if (structure != np.flip(structure)).any():
            raise AssertionError("the structure must be symmetric about its centre")
        labels, total = components(x.astype(BOOL, copy=False), structure).numbered()
        labels = out.filled(labels)
        count = total.item()
    is_float = out.dtype.kind in "fc"
    if count > (math.ldexp(2, np.finfo(out.dtype).nmant) if is_float else dtypes.highest(out.dtype)):
        raise RuntimeError(f"{out.dtype} cannot hold {count} labels")
    return (labels, count) if out.array is None else count
