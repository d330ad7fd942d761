"""Where in a tensor a tile lies."""

import operator
from collections.abc import Sequence
from typing import Any

from clarray.codegen.writer.tile import Tile

BORDERS = ("none", "skip", "clamp", "zero")


class Sampler:
    """The coordinates of a tile's first element, one for each axis, and what happens at the borders.

    A tile's columns run along `column_axis` and its rows along `row_axis`, `dilation` (rows, columns)
    apart. A coordinate is an int or a tile of integers. A tile with several rows or columns gives each
    row or column a coordinate of its own: an indirect access.

    `border` is one mode, or one for each axis:
    "none": the coordinate is always inside. "clamp": a load takes the nearest element inside.
    "zero" and "skip": a load outside touches no memory and gives 0.
    A store outside is dropped in every mode but "none".
    """

    def __init__(
        self,
        *coordinates: Any,
        border: str | Sequence[str] = "none",
        dilation: int | tuple[int, int] = 1,
        row_axis: int = -2,
        column_axis: int = -1,
    ) -> None:
        ndim = len(coordinates)
        self.coordinates = tuple(map(_coordinate, coordinates))
        self.border = (border,) * ndim if isinstance(border, str) else tuple(border)
        if len(self.border) != ndim or any(mode not in BORDERS for mode in self.border):
            raise ValueError(f"border must be one of {BORDERS}, or {ndim} of them, not {border!r}")
        steps = dilation if isinstance(dilation, Sequence) else (dilation, dilation)
        self.dilation = tuple(map(operator.index, steps))
        if len(self.dilation) != 2 or min(self.dilation) < 1:
            raise ValueError(f"dilation must be a positive integer or two, not {dilation!r}")
        #: None where the tensor has too few axes; the tile then has one row, or one column.
        self.row_axis = _axis(row_axis, ndim, default=-2)
        self.column_axis = _axis(column_axis, ndim, default=-1)
        #: A promise that a row of the tile is never partly inside, which saves a test for each lane.
        self._whole_rows = False
        #: A promise that a row starts at a multiple of its size, whatever the tensor says.
        self._aligned = False


def _coordinate(value: Any) -> Tile | int:
    if not isinstance(value, Tile):
        return operator.index(value)
    if value.dtype.kind not in "iu":
        raise TypeError(f"coordinates are integers, not {value.dtype}")
    return value


def _axis(axis: int, ndim: int, default: int) -> int | None:
    if -ndim <= axis < ndim:
        return axis % ndim
    if axis != default:
        raise ValueError(f"a sampler with {ndim} coordinates has no axis {axis}")
    return None
