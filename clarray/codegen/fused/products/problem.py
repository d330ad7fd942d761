"""A product's factors and sizes, and the launches that surround its main kernel."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from clarray.codegen.fused import reduce
from clarray.codegen.fused.space import Pattern, Space, Specialized, is_aligned
from clarray.codegen.job import Candidates, Operand, Schedule
from clarray.codegen.writer.tile import MAX_WIDTH
from clarray.ir.ops.spelling import power_of_two_above
from clarray.spec import tuning
from clarray.spec.dtypes import INT32
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Choice, Parameters, Tunable

_SHORTEST_CHUNK = 256
_SHORTEST_SPLIT = 1024  # a shorter sum takes less time than another launch
# These kernels are slow to build, and factorisations multiply many views. Long products get the leanest.
_MOST_GENERAL_OPERANDS, _LARGEST_GENERAL = 4, 1 << 32
_PTX_TYPES = {"int8": "s8", "uint8": "u8", "bool": "u8", "bfloat16": "bf16"}


class Factor(NamedTuple):
    """One side of a product."""

    #: The instruction that gives its elements.
    value: int
    #: Its own axis: the rows or the columns.
    outer: int
    #: Whether memory is closest to contiguous along K, rather than along `outer`.
    along_k: bool
    #: The elements in one load.
    width: int

    def inner(self, k_axis: int) -> int:
        return k_axis if self.along_k else self.outer


class Frame(NamedTuple):
    """What the text of every product kernel depends on."""

    pattern: Pattern
    factors: tuple[Factor, ...]
    #: The results in one store.
    width: int
    features: Features

    def ptx_types(self) -> str:
        """The types of factors that are in memory as bytes or 16-bit floats, as tensor cores name them."""
        loads = (self.pattern.body.instructions[factor.value] for factor in self.factors)
        return ".".join(_PTX_TYPES.get(load.dtype.name, "f16") for load in loads)


class Problem:
    def __init__(self, space: Space, features: Features, heuristics: Heuristics) -> None:
        self.space, self.features, self.heuristics = space, features, heuristics
        *batch, self.rows, self.columns, self.k = space.extents
        self.matrices = math.prod(batch)
        self.k_axis = len(space.extents) - 1
        (self.total,) = space.body.of_kind("reduce")
        (term,) = space.body.instructions[self.total].inputs
        self.dtype = space.body.instructions[term].dtype
        self.values = space.body.instructions[term].inputs
        #: The instructions that the factors were widened from, and their dtypes.
        steps = space.body.instructions
        self.narrow = [
            steps[value].inputs[0] if steps[value].kind == "cast" else value for value in self.values
        ]
        self.narrow_dtypes = tuple(steps[value].dtype for value in self.narrow)
        self.is_of_bytes = self.dtype == INT32 and all(dtype.itemsize == 1 for dtype in self.narrow_dtypes)
        #: The scratch buffers that are in use already.
        self.scratch: tuple[int, ...] = ()

    def with_space(self, space: Space, scratch: tuple[int, ...]) -> "Problem":
        changed = copy.copy(self)
        changed.space, changed.scratch = space, scratch
        return changed

    def operands_of(self, values: Sequence[int]) -> list[int]:
        """The operands that `values` walk, leaving out those that the sum needs."""
        body = self.space.body
        needed = [body.instructions[index] for index in body.needed_for(values, self.total.__eq__)]
        return [step.source for step in needed if step.kind in ("load", "position")]

    def factor(self, side: int, widest: int, value: int | None = None) -> Factor:
        value = self.values[side] if value is None else value
        operands = [self.space.operands[index] for index in self.operands_of([value])]
        outer = self.k_axis - 2 + side
        down, across = [abs(operands[0].strides[a]) for a in (-1, outer)] if operands else [0, 0]
        factor = Factor(value, outer, not across or 0 < down <= across, 1)
        inner = factor.inner(self.k_axis)
        width = self._fitting_width(inner, widest)
        # On a GPU, elements that make no aligned vector are better read by neighbours.
        while width > 1 and not (self.features.is_cpu or all(_is_whole(o, inner, width) for o in operands)):
            width //= 2
        return factor._replace(width=width)

    def tile(self, rows: int, columns: int, least: int, worthwhile: int) -> tuple[int, int]:
        """A tile no larger than the matrix needs, shrunk down to `worthwhile` sides to fill the device."""
        rows = min(rows, max(least, power_of_two_above(self.rows)))
        columns = min(columns, max(least, power_of_two_above(self.columns)))
        is_deep = self.k >= max(_SHORTEST_SPLIT, 16 * max(self.rows, self.columns))
        wanted = 0 if is_deep else self.features.compute_units * 3 // 4
        while self.tiles(rows, columns) < wanted and max(rows, columns) > worthwhile:
            rows, columns = halved(rows, columns)
        return rows, columns

    def tiles(self, rows: int, columns: int) -> int:
        return self.matrices * -(-self.rows // rows) * -(-self.columns // columns)

    def candidates(
        self, path: str, local: int, schedule: Callable[[Parameters], Schedule], **ranges: tuple[int, Choice]
    ) -> Candidates:
        """`ranges` has the heuristic value and the choices of each parameter beside the local size."""
        shape = "square" if min(self.rows, self.columns) >= 128 else "narrow"
        size = tuning.size_class(self.space.size >> 10)
        sizes = tuple((n,) for n in (64, 128, 256, 512) if tuning.fits((n,), self.features))
        heuristic: Parameters = {"local": tuning.fitted((local,), self.features)}
        heuristic.update({name: value for name, (value, _) in ranges.items()})
        choices = {name: choice for name, (_, choice) in ranges.items()}
        if local > 1 and sizes:
            choices["local"] = Choice(sizes[1:3], sizes)
        tunable = Tunable(f"matmul/{path}/{self.dtype.name}/{shape}/{size}", heuristic, choices)
        return Candidates(tunable, schedule, is_exact=self.dtype.kind not in "fc")

    def schedule(
        self,
        write: Callable[[Frame], KernelSource],
        factors: Sequence[Factor],
        tile: tuple[int, int, int],
        local: int,
        widest: int,
        resident: int,
    ) -> Schedule:
        """Launch a group for each tile. If fewer than `resident` for each unit, K is split too."""
        rows, columns, step = tile
        tiles, splits = self.tiles(rows, columns), 1
        if self.k >= _SHORTEST_SPLIT:
            splits = max(1, min(resident * self.features.compute_units // tiles, self.k // _SHORTEST_CHUNK))
        chunk = -(-self.k // (splits * step)) * step
        splits = -(-self.k // chunk)
        space, scratch, after = reduce.in_chunks(
            self.space, splits, self.scratch, self.features, self.heuristics
        )

        columns_axis = self.k_axis - 1
        width = self._fitting_width(columns_axis, widest)
        # One operand can be in both factors and in the epilogue. A CPU's tiles do not start at whole vectors.
        stores = space.body.stores
        finished = self.operands_of([index for store in stores for index in store.inputs])
        walks = [(index, columns_axis, width) for index in (*finished, *(store.operand for store in stores))]
        for factor in factors:
            walks += [(i, factor.inner(self.k_axis), factor.width) for i in self.operands_of([factor.value])]
        unaligned = {
            i for i, *walk in walks if self.features.is_cpu or not is_aligned(space.operands[i], *walk)
        }
        is_general = len(space.operands) <= _MOST_GENERAL_OPERANDS and space.size < _LARGEST_GENERAL
        special = Specialized(space, columns_axis, 1, {}, is_general)
        tensors = tuple(
            t._replace(alignment=1 if i in unaligned else MAX_WIDTH)
            for i, t in enumerate(special.pattern.tensors)
        )
        pattern = special.pattern._replace(tensors=tensors, ragged=self.features.is_cpu)
        launch = special.launch(
            write(Frame(pattern, tuple(factors), width, self.features)),
            (tiles, splits),
            (local, 1),
            tiles_down=-(-self.rows // rows),
            tiles_across=-(-self.columns // columns),
            tile_rows=rows,
            tile_columns=columns,
            chunk=chunk,
        )
        return Schedule((launch, *after), scratch)

    def _fitting_width(self, axis: int, widest: int) -> int:
        """A GPU's vectors are never partly outside."""
        if self.space.has_complex or not self.features.vectors:
            return 1
        while not self.features.is_cpu and self.space.extents[axis] % widest:
            widest //= 2
        return widest


def halved(rows: int, columns: int) -> tuple[int, int]:
    return (rows // 2, columns) if rows >= columns else (rows, columns // 2)


def _is_whole(operand: Operand, axis: int, width: int) -> bool:
    return operand.buffer is None or operand.strides[axis] == 0 or is_aligned(operand, axis, width)
