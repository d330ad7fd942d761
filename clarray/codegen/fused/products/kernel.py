"""What the product kernels share: their tile's place, reading the factors, and the work on the results."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from clarray.codegen.fused.kernel import FusedKernel, Site
from clarray.codegen.fused.products.problem import Factor, Frame
from clarray.codegen.writer import templates
from clarray.ir.ops import spelling
from clarray.ir.ops.formulas import Term

# Groups that run together take a band of this many tiles down, and so share their factors in the cache.
_BAND = 8


class Spread(NamedTuple):
    """A work-item's `length` rows or columns of a tile: runs of `run`, `gap` apart, from `first` on."""

    first: Any
    length: int
    run: int
    gap: int

    def at(self, number: Any) -> Any:
        return self.first + number // self.run * self.gap + number % self.run


class Piece(NamedTuple):
    """A vector of a factor, and its place in the tile."""

    site: Site
    outer: Any
    k: Any
    #: False for a work-item that has nothing to carry.
    is_needed: Any


class ProductKernel(FusedKernel):
    """A group takes one tile of one matrix, over one chunk of K."""

    def __init__(self, frame: Frame, local: int, rows: int | None = None, columns: int | None = None) -> None:
        """A side of the tile that is not given is an argument."""
        super().__init__("product", frame.pattern, frame.features)
        writer = self.writer
        writer.require_local_size(local)
        self.frame, self.local = frame, local
        self.k_axis = len(self.dims) - 1
        (self.total,) = self.body.of_kind("reduce")
        self.dtype = self.body.instructions[self.total].dtype
        self.type = spelling.type_name(self.dtype)
        self.me = writer.named(writer.local_id(), "me")

        down, across = self.size("tiles_down"), self.size("tiles_across")
        batch_axes, tile = range(self.k_axis - 2), writer.named(writer.group_id(), "tile")
        self.matrix = self.coordinates(tile // (down * across), batch_axes) if batch_axes else {}
        tile = writer.named(tile % (down * across), "tile") if batch_axes else tile
        top = writer.named(tile // (across * _BAND) * _BAND, "band_top")
        height = self.least("band_height", down - top, _BAND)
        within = writer.named(tile % (across * _BAND), "in_band")
        #: The tile's first row and first column.
        self.corner = {
            self.k_axis - 2: writer.named((top + within % height) * (rows or self.size("tile_rows")), "top"),
            self.k_axis - 1: writer.named(within // height * (columns or self.size("tile_columns")), "left"),
        }
        self._split = writer.named(writer.group_id(1), "split")
        self.start = writer.named(self._split * self.size("chunk"), "chunk_start")
        self.end = self.least("chunk_end", self.start + self.size("chunk"), self.dims[-1])

    def include(self, files: str | tuple[str, ...], **placeholders: Any) -> None:
        self.writer.include(templates.filled(files, **placeholders))

    def multiply_add(self, width: int = 1) -> str:
        """C for `a * b + c` in vectors of the sum's dtype."""
        name = spelling.type_name(self.dtype, width)
        if self.dtype.kind == "i":  # signed overflow is undefined
            return f"as_{name}(as_u{name}(a) * as_u{name}(b) + as_u{name}(c))"
        return "a * b + c"

    @contextlib.contextmanager
    def unrolled(self, count: int, name: str) -> Iterator[Any]:
        """A loop whose counter is a constant to the compiler, so that arrays stay in registers."""
        self.writer.raw("#pragma unroll")
        with self.writer.loop(count, name=name) as counter:
            yield counter

    def factor_site(self, factor: Factor, outer: Any, k: Any) -> Site:
        """`outer` counts from the tile's corner."""
        place = {factor.outer: self.corner[factor.outer] + outer, self.k_axis: k}
        return self.site(self.matrix | place, place, None, factor.inner(self.k_axis), factor.width)

    def factor_value(self, factor: Factor, site: Site) -> Term:
        """The elements at `site`; zeros beyond K."""
        self.compute([site], [factor.value])
        value = site[factor.value]
        if any(
            self.body.instructions[i].kind not in ("load", "cast")
            for i in self.body.needed_for([factor.value])
        ):
            value = self.writer.select(self.inside(site, [self.k_axis]), value, 0)
        return self.writer.term(value)

    def address(self, operand: int, factor: Factor) -> str:
        """A pointer to where the tile and the chunk begin in a factor that is in memory."""
        tensor = self.tensors[operand]
        place = self.matrix | {factor.outer: self.corner[factor.outer], self.k_axis: self.start}
        return (
            f"{tensor.buffer()} + {sum((at * tensor.stride(a) for a, at in place.items()), tensor.offset())}"
        )

    def lines_of(self, factor: Factor) -> str:
        """C arguments for a factor in memory: its start, the step between lines, and how much is left."""
        operand = self.body.instructions[factor.value].source
        apart = self.tensors[operand].stride(factor.outer if factor.along_k else -1)
        left = self.least("left_over", self.dims[factor.outer] - self.corner[factor.outer], 1024)
        return f"(global const uchar *)({self.address(operand, factor)}), {apart}, {left}"

    def declare_tiles(self, size: int) -> None:
        self.writer.declare_local(f"uchar tiles[{size}] __attribute__((aligned(128)))")

    def fetch(self, factor: Factor, side: int, k: int, first: Any) -> list[Piece]:
        """Start to load this work-item's share of `side` x `k` elements, from K `first` on."""
        length, lines = (k, side) if factor.along_k else (side, k)
        vectors = length // factor.width
        abreast = min(vectors, self.local)
        apart = min(self.local // abreast, lines)
        start = self.writer.named(self.me % abreast * factor.width, "start")
        line = self.writer.named(self.me // abreast % apart, "line")
        is_needed = apart * abreast == self.local or self.me < apart * abreast
        pieces = []
        for down in range(0, lines, apart):
            for along in range(0, length, abreast * factor.width):
                outer, deep = (line + down, start + along) if factor.along_k else (start + along, line + down)
                pieces.append(Piece(self.factor_site(factor, outer, first + deep), outer, deep, is_needed))
        loads = [i for i in self.body.needed_for([factor.value]) if self.body.instructions[i].kind == "load"]
        self.compute([piece.site for piece in pieces], loads)
        return pieces

    def sweep(
        self,
        tile: tuple[int, int, int],
        put: Callable[[int, Piece, Term, Any], None],
        multiply: Callable[[Any], None],
    ) -> None:
        """Go through the chunk in two stages of local memory: one fills while the other is multiplied."""
        writer, factors, k = self.writer, self.frame.factors, tile[2]

        def step(first: Any, stage: Any, between: Callable[[], None]) -> None:
            fetched = [self.fetch(factor, tile[side], k, first) for side, factor in enumerate(factors)]
            between()
            for side, pieces in enumerate(fetched):
                for piece in pieces:
                    value = self.factor_value(factors[side], piece.site)
                    with contextlib.nullcontext() if piece.is_needed is True else writer.if_(piece.is_needed):
                        put(side, piece, value, stage)
            writer.raw("barrier(CLK_LOCAL_MEM_FENCE);")

        step(self.start, 0, lambda: None)
        writer.raw("int stage = 0;")
        with writer.loop(self.start, self.end, k, name="at") as at:
            step(at + k, "(stage ^ 1)", lambda: multiply("stage"))
            writer.raw("stage ^= 1;")

    def declare_sums(self, rows: Spread, columns: Spread) -> None:
        self.writer.raw(f"{self.type} sums[{rows.length}][{columns.length}];")
        self.clear_sums(rows, columns)

    def clear_sums(self, rows: Spread, columns: Spread) -> None:
        with self.unrolled(rows.length, "row") as row, self.unrolled(columns.length, "column") as column:
            self.writer.raw(f"sums[{row}][{column}] = 0;")

    def finish_sums(self, rows: Spread, columns: Spread) -> None:
        """Store what the array `sums` leads to. A row's loads all come before its stores, to overlap."""
        width = self.frame.width
        with self.unrolled(rows.length, "row") as row:
            results = [
                (
                    columns.at(c),
                    spelling.pack(self.dtype, width, [f"sums[{row}][{c + n}]" for n in range(width)]),
                )
                for c in range(0, columns.length, width)
            ]
            self.finish(rows.at(row), results)

    def finish(self, row: Any, results: Sequence[tuple[Any, str]], is_inside: bool = False) -> None:
        """Do the work on some vectors of sums in one row of the tile, each given with its column."""
        writer, (down, across) = self.writer, self.corner
        row, sites = writer.named(self.corner[down] + row, "result_row"), []
        for column, text in results:
            place = {down: row, across: writer.named(self.corner[across] + column, "result_column")}
            # A partial sum has the chunks for its last axis, and nothing else has that axis.
            coordinates = self.matrix | place | {self.k_axis: self._split}
            if is_inside:
                sites.append(self.inner_site(coordinates, across, self.frame.width))
            else:
                sites.append(self.site(coordinates, place, None, across, self.frame.width))
            sites[-1].values[self.total] = writer.declare("total", self.dtype, self.frame.width, [text])
        self.store(sites, self.body.stores)
