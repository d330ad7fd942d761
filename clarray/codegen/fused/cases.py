"""Kernels whose body has cases: plain vectors within each box, and single elements on the borders."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

from clarray.codegen.fused.kernel import FusedKernel, Site
from clarray.codegen.job import Case
from clarray.codegen.writer.index import all_of, bare
from clarray.codegen.writer.sampler import Sampler
from clarray.codegen.writer.tile import Tile, Variable
from clarray.ir.ops import spelling

#: The steps along each axis from the corner of a block of elements.
Steps = tuple[int, ...]
_BYTES_AHEAD = 4096


class CaseKernel(FusedKernel):
    def ends(self, case: int, axis: int) -> tuple[Any, Any]:
        """The range of an axis in a case's box."""
        low, high = self.pattern.boxes[case][axis]
        return (
            self.size(low) if isinstance(low, str) else low,
            self.size(high) if isinstance(high, str) else self.dims[axis],
        )

    def holds(self, case: int, corner: Sequence[Any], sides: Mapping[int, int], unsure: Sequence[int]) -> Any:
        """Whether a block lies in a case's box. On the `unsure` axes it may reach past the end."""
        conditions = []
        for axis, side in sides.items():
            (low, high), at = self.ends(case, axis), corner[axis]
            if not isinstance(low, int):
                conditions.append(low <= at)
            if self.pattern.boxes[case][axis][1] or axis in unsure:
                conditions.append(at < high if side == 1 else at + side <= high)
        return all_of(conditions)

    def branches(self, conditions: Sequence[Any]) -> Iterator[int]:
        """Opens the block of each condition in turn, and then that for all else."""
        for number, condition in enumerate([*conditions, True]):
            test = (
                ""
                if condition is True
                else f"if ({int(condition) if condition is False else bare(condition)})"
            )
            with self.writer.code.block(f"else {test}".strip() if number else test):
                yield number
            if condition is True:
                return

    def block(self, case: Case, corner: Sequence[Any], rows: Sequence[Steps], width: int) -> list[Site]:
        """Sites of the main body at these rows of a block, with the values that a case gives there."""
        return self._computed(case, self._loaded(case, corner, rows, width))

    def _loaded(self, case: Case, corner: Sequence[Any], rows: Sequence[Steps], width: int) -> list[Site]:
        axis, sites = self.pattern.vector_axis, []
        for row in rows:
            at = (start + step for start, step in zip(corner, row, strict=True))
            sites.append(Site(case.body, Sampler(*at, column_axis=axis), axis, width))
        self._load_shared(sites, corner, rows)
        return sites

    def _computed(self, case: Case, sites: Sequence[Site]) -> list[Site]:
        self.compute(sites, case.outputs)
        mains = [Site(self.body, site.sampler, site.axis, site.width) for site in sites]
        for site, main in zip(sites, mains, strict=True):
            for index in self.body.of_kind("case"):
                main.values[index] = site[case.outputs[self.body.instructions[index].source]]
        return mains

    @contextlib.contextmanager
    def element(self, at: Sequence[Any], unsure: Sequence[int]) -> Iterator[Site]:
        """A block for one element, by the general case, unless it is past the end."""
        inside = all_of([at[axis] < self.dims[axis] for axis in unsure])
        with contextlib.nullcontext() if inside is True else self.writer.if_(inside):
            yield self.block(self.body.cases[-1], at, [(0,) * len(at)], 1)[0]

    def compute_cases(self, sites: Sequence[Site]) -> None:
        writer, boxes = self.writer, range(len(self.pattern.boxes))
        for site in sites:
            for index in self.body.of_kind("case"):
                zero = writer.constant(0, self.body.instructions[index].dtype)
                site.values[index] = writer.vector_variable("value", zero, site.width)
        # Without a branch between them, the loads of all sites are in flight together.
        together = [all_of([self._holds_site(0, site) for site in sites])] if len(sites) > 1 else []
        for branch in self.branches(together):
            if branch < len(together):
                self._assign(0, sites)
                continue
            for site in sites:
                for case in self.branches([self._holds_site(case, site) for case in boxes]):
                    if case in boxes:
                        self._assign(case, [site])
                    elif self.has_border(site.width):
                        self._lane_by_lane(site)

    def _holds_site(self, case: int, site: Site) -> Any:
        sides = {axis: site.width if axis == site.axis else 1 for axis in range(len(self.dims))}
        return self.holds(case, site.sampler.coordinates, sides, _unsure(site))

    def _assign(self, number: int, sites: Sequence[Site]) -> None:
        case, rows = self.body.cases[number], [(0,) * len(self.dims)]
        loaded = [self._loaded(case, site.sampler.coordinates, rows, site.width)[0] for site in sites]
        for site, found in zip(sites, self._computed(case, loaded), strict=True):
            for index, value in found.values.items():
                cast(Variable, site.values[index]).assign(value)

    def has_border(self, width: int) -> bool:
        """Whether the first box can leave out any element."""
        return any(low or high for low, high in self.pattern.boxes[0]) or (self.pattern.ragged and width > 1)

    def _lane_by_lane(self, site: Site) -> None:
        writer, width = self.writer, site.width
        values = {index: site.values[index] for index in self.body.of_kind("case")}
        arrays = {index: writer.code.fresh("lanes") for index in values}
        for index, name in arrays.items():
            writer.raw(f"{spelling.type_name(values[index].dtype)} {name}[{width}];")
        with writer.loop(width, name="lane") as lane:
            for name in arrays.values():
                writer.raw(f"{name}[{lane}] = 0;")
            at = [
                own + lane if axis == site.axis else own for axis, own in enumerate(site.sampler.coordinates)
            ]
            with self.element(at, _unsure(site)) as found:
                for index, name in arrays.items():
                    writer.raw(f"{name}[{lane}] = {found[index]};")
        for index, name in arrays.items():
            writer.raw(f"{values[index]} = {f'vload{width}(0, {name})' if width > 1 else f'{name}[0]'};")

    def _load_shared(self, sites: Sequence[Site], corner: Sequence[Any], rows: Sequence[Steps]) -> None:
        """Load each element once, for all the rows and the shifts that need it."""
        axis, width, tensors = sites[0].axis, sites[0].width, self.pattern.tensors
        #: By origin and row: the site, the instruction and the first column of each load.
        wanted: dict[tuple[int, Steps], list[tuple[Site, int, int]]] = {}
        for index in sites[0].body.of_kind("load"):
            tensor = tensors[sites[0].body.instructions[index].source]
            for site, row in zip(sites, rows, strict=True):
                steps = [
                    (a + b) * (stride != 0)
                    for a, b, stride in zip(row, tensor.shift, tensor.strides, strict=True)
                ]
                column, steps[axis] = steps[axis], 0
                wanted.setdefault((tensor.origin, tuple(steps)), []).append((site, index, column))
        if width > 1:
            along = (key for key in wanted if tensors[key[0]].strides[axis] == 1)
            self._fetch_ahead([key for key in along if tensors[key[0]].is_streamed], corner, axis)
        for (origin, row), loads in wanted.items():
            step = tensors[origin].strides[axis]
            own = width if step != 0 else 1
            firsts = sorted({column for _, _, column in loads})
            if step == 1 and own > 1 and not self.writer.features.is_cpu:
                lanes: dict[int, str] = {}
                for first, count in _pieces(
                    {c + i for c in firsts for i in range(own)}, tensors[origin].alignment
                ):
                    at = self._at(corner, row, first, True)
                    term = self.writer.term(self.writer.load(self.origins[origin], at, 1, count))
                    lanes.update({first + i: term.lane(i) for i in range(count)})
                dtype = tensors[origin].dtype
                tiles = {
                    c: self.writer.from_elements("near", dtype, [[lanes[c + i] for i in range(own)]])
                    for c in firsts
                }
            else:
                tiles = {
                    c: self.writer.load(self.origins[origin], self._at(corner, row, c), 1, own)
                    for c in firsts
                }
            for site, index, column in loads:
                site.values[index] = tiles[column]

    def _fetch_ahead(self, rows: Sequence[tuple[int, Steps]], corner: Sequence[Any], axis: int) -> None:
        """A long body leaves a CPU few loads in flight. The rows before a plane's last are still cached."""
        lasts = {(origin, row[: max(0, axis - 1)]): row for origin, row in sorted(rows)}
        for (origin, _), row in lasts.items():
            tensor = self.origins[origin]
            self.prefetch(tensor, self._at(corner, row, _BYTES_AHEAD // tensor.dtype.itemsize))

    def store_row(self, operand: int, site: Site, value: Tile, is_aligned: bool = False) -> None:
        """Store a vector that is wholly inside, on a GPU in aligned pieces."""
        writer, tensor, width = self.writer, self.pattern.tensors[operand], site.width
        column, row = (
            tensor.shift[site.axis],
            [0 if a == site.axis else n for a, n in enumerate(tensor.shift)],
        )
        is_split = tensor.strides[site.axis] == 1 and not writer.features.is_cpu
        pieces = (
            _pieces(set(range(column, column + width)), tensor.alignment) if is_split else [(column, width)]
        )
        for first, count in pieces:
            part = (
                value
                if value.width == 1 or count == width
                else value[:, first - column : first - column + count]
            )
            at = self._at(site.sampler.coordinates, row, first, is_split or is_aligned)
            writer.store_vector(self.origins[operand], at, part, count)

    def _at(
        self, corner: Sequence[Any], row: Sequence[int], column: int, is_aligned: bool = False
    ) -> Sampler:
        axis = self.pattern.vector_axis
        at = (
            start + step + column * (a == axis)
            for a, (start, step) in enumerate(zip(corner, row, strict=True))
        )
        return self.writer.promising(Sampler(*at, column_axis=axis), aligned=is_aligned)


def _unsure(site: Site) -> list[int]:
    return [axis for axis, border in enumerate(site.sampler.border) if border != "none"]


def _pieces(columns: set[int], alignment: int) -> list[tuple[int, int]]:
    """The first column and the width of aligned vectors that cover just these columns."""
    pieces = []
    while columns:
        first, count = min(columns), alignment
        while first % count or not columns.issuperset(range(first, first + count)):
            count //= 2
        pieces.append((first, count))
        columns = columns.difference(range(first, first + count))
    return pieces
