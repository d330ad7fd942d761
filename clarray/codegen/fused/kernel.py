"""What the map, reduce and scan generators share: a pattern's arguments, and its body as tiles."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from clarray.codegen.fused.space import Pattern
from clarray.codegen.job import Body, Store
from clarray.codegen.writer.index import Index, all_of, bare
from clarray.codegen.writer.library_writer import LibraryWriter
from clarray.codegen.writer.sampler import Sampler
from clarray.codegen.writer.tensor_argument import Component, TensorArgument
from clarray.codegen.writer.tile import Tile
from clarray.ir.ops.composite import formula
from clarray.ir.ops.scalar_ops import OPS
from clarray.ir.ops.user_code import UserOp
from clarray.spec import dtypes
from clarray.spec.dtypes import BOOL, INT32, INT64, UINT32, DType
from clarray.spec.features import WIDE_ATOMICS, Features
from clarray.spec.kernel_source import Parameter

# Loads that start before any arithmetic overlap their latencies, but each takes registers.
_MOST_EARLY_LOADS = 24

_VECTOR_DIVISIONS = {
    OPS[name]: formula(name, f"vector_{name}_$T($a, $b)") for name in ("floor_divide", "remainder")
}


class Site:
    """One vector of the index space, and the instructions' values there."""

    def __init__(
        self, body: Body, sampler: Sampler, axis: int, width: int, row: "Site | None" = None
    ) -> None:
        self.body = body
        self.sampler = sampler
        self.axis = axis
        self.width = width
        #: The site that has the per-row values.
        self.row = row
        self.values: dict[int, Tile] = {}

    def has(self, instruction: int) -> bool:
        return instruction in self.values or (self.row is not None and instruction in self.row.values)

    def __getitem__(self, instruction: int) -> Tile:
        return (
            self.values[instruction] if instruction in self.values or not self.row else self.row[instruction]
        )


class FusedKernel:
    def __init__(self, family: str, pattern: Pattern, features: Features) -> None:
        self.pattern, self.body = pattern, pattern.body
        names = [i.source.name for i in self.body.usual if i.kind in ("apply", "reduce", "scan")]
        distinct = list(dict.fromkeys(names)) or ["copy"]
        self.writer = LibraryWriter(
            "_".join([family, *distinct[-3:]])[:56],
            f"A fused {family} of {', '.join(distinct)}.",
            features=features,
            index_dtype=INT64 if pattern.wide else INT32,
        )
        self._sizes: dict[str, Any] = {}
        self._scalars: dict[int, Tile] = {}
        self.dims = [self.size(f"dim{axis}") if n is None else n for axis, n in enumerate(pattern.extents)]
        self.tensors: list[TensorArgument] = []
        #: For each tensor with a shift, the one without, which it shares with its neighbours.
        self.origins: dict[int, TensorArgument] = {}
        for index in range(len(pattern.tensors)):
            self.tensors.append(self._tensor(index))

    def size(self, name: str, dtype: DType | None = None, never_negative: bool = True) -> Any:
        """An integer argument. `Specialized.launch` finds its value by this name."""
        if name not in self._sizes:
            self.writer.code.claim(name)
            parameter = Parameter(name, "scalar", name, self.writer.index_dtype if dtype is None else dtype)
            self._sizes[name] = self.writer.index_parameter(parameter, never_negative)
        return self._sizes[name]

    def index(self, hint: str, text: str) -> Any:
        """Name a C expression of indices that is never negative."""
        return self.writer.named(Index(self.writer, text, self.writer.code.scope), hint)

    def least(self, hint: str, first: Any, second: Any) -> Any:
        name = dtypes.c_name(self.writer.index_dtype)
        return self.index(hint, f"min(({name})({bare(first)}), ({name})({bare(second)}))")

    def greatest(self, hint: str, first: Any, second: Any) -> Any:
        return second if isinstance(first, int) else self.index(hint, f"max({bare(first)}, {bare(second)})")

    @contextlib.contextmanager
    def counting(self, hint: str, start: str, test: str, step: str = "") -> Iterator[Any]:
        """A loop with any step, or with none if its body takes them."""
        code, name = self.writer.code, self.writer.code.fresh(hint)
        head = f"{dtypes.c_name(self.writer.index_dtype)} {name} = {start}"
        with code.block(f"for ({head}; {name} {test};{step and f' {name} {step}'})"):
            yield Index(self.writer, name, code.scope)

    def steps(self, axis: int) -> Any:
        """The number of vectors or elements along an axis."""
        extent = self.pattern.extents[axis]
        if axis != self.pattern.vector_axis or self.pattern.width == 1:
            return self.dims[axis]
        return self.size(f"steps{axis}") if extent is None else -(-extent // self.pattern.width)

    def coordinates(self, flat: Any, axes: Sequence[int]) -> dict[int, Any]:
        """Split a step number over `axes`. A number past the end leaves the first axis out of range."""
        found = {}
        rest = self.writer.named(flat, "flat")
        for axis in reversed(axes[1:]):
            rest, found[axis] = self.divmod(rest, self.steps(axis), str(axis))
        found[axes[0]] = rest
        if (axis := self.pattern.vector_axis) in found:
            found[axis] = self.writer.named(found[axis] * self.pattern.width, "start")
        return found

    def divmod(self, number: Any, divisor: Any, suffix: str) -> tuple[Any, Any]:
        """The arguments "multiplier" and "shift", with `suffix`, are the divisor's `reciprocal`."""
        if isinstance(divisor, int) or isinstance(number, int) or self.pattern.wide:
            outer = self.writer.named(number // divisor, "outer")
        else:
            reciprocal = f"{self.size(f'multiplier{suffix}', UINT32)}, {self.size(f'shift{suffix}', UINT32)}"
            outer = self.index("outer", f"quick_divide_int({number}, {reciprocal})")
        rest = number - outer * divisor
        return outer, rest if isinstance(rest, int) else self.index(f"step{suffix}", bare(rest))

    def site(
        self,
        coordinates: Mapping[int, Any],
        unsure: Iterable[int],
        row: Site | None = None,
        vector_axis: int | None = None,
        width: int | None = None,
    ) -> Site:
        """The site at `coordinates`, which may be past the end on the `unsure` axes. Other axes are at 0."""
        axis = self.pattern.vector_axis if vector_axis is None else vector_axis
        width = width or (self.pattern.width if axis in coordinates else 1)
        checked = {*unsure, *([axis] if self.pattern.ragged and width > 1 else [])}
        axes = range(len(self.dims))
        sampler = Sampler(
            *(coordinates.get(a, 0) for a in axes),
            border=["zero" if a in checked else "none" for a in axes],
            column_axis=axis,
        )
        self.writer.promising(sampler, whole_rows=not self.pattern.ragged)
        return Site(self.body, sampler, axis, width, row)

    def inner_site(self, coordinates: Mapping[int, Any], axis: int, width: int) -> Site:
        """A site that is wholly inside the space. Other axes are at 0."""
        sampler = Sampler(*(coordinates.get(a, 0) for a in range(len(self.dims))), column_axis=axis)
        return Site(self.body, sampler, axis, width)

    def inside(self, site: Site, axes: Iterable[int]) -> Any:
        """Which lanes of a site are within `axes`: a tile, or a bool where that is known."""
        conditions = []
        for axis in axes:
            at: Any = site.sampler.coordinates[axis]
            if site.sampler.border[axis] != "none":
                if axis == site.sampler.column_axis and self.pattern.ragged and site.width > 1:
                    at = self.lane_numbers(site) + at
                conditions.append(at < self.dims[axis])
        return all_of(conditions)

    def compute(self, sites: Sequence[Site], wanted: Iterable[int]) -> None:
        """Give each site the `wanted` values."""
        body = sites[0].body
        needed = body.needed_for(wanted, sites[0].has)
        if any(body.instructions[index].kind == "case" for index in needed):
            self.compute_cases(sites)
        loads = [index for index in needed if body.instructions[index].kind == "load"]
        for batch in (loads if len(loads) * len(sites) <= _MOST_EARLY_LOADS else [], needed):
            for site in sites:
                for index in batch:
                    if index not in site.values:
                        site.values[index] = self._value(site, index)

    def compute_cases(self, sites: Sequence[Site]) -> None:
        raise NotImplementedError

    def store(self, sites: Sequence[Site], stores: Sequence[Store]) -> None:
        """Compute and store. No load comes after a store, so a result may overwrite an input."""
        self.compute(sites, [index for store in stores for index in store.inputs])
        for site in sites:
            for store in stores:
                if store.address is None:
                    self.writer.store_vector(
                        self.tensors[store.operand], site.sampler, site[store.value], site.width
                    )
                elif store.combine == "set" and self._is_run(site, store.address):
                    self._scatter_run(site, store)
                else:
                    self._scatter(site, store)

    def prefetch(self, tensor: TensorArgument, at: Sampler, is_written: bool = False) -> None:
        """Ask the cache for an element, which may lie beyond the tensor."""
        address = f"{tensor.buffer(write=is_written)} + {self.element_number(at.coordinates, tensor)}"
        self.writer.raw(f"fetch_ahead_uchar((global const uchar *)({address}));")

    def _scatter_run(self, site: Site, store: Store) -> None:
        """One store, unless some of the lanes are beyond the space."""
        assert store.address is not None
        writer, last = self.writer, site.width - 1
        is_whole = all_of(
            [
                at + last * (axis == site.axis) < self.dims[axis]
                for axis, at in enumerate(site.sampler.coordinates)
                if site.sampler.border[axis] != "none"
            ]
        )
        with writer.if_(is_whole):
            start = Sampler(site[store.address][0, 0], border="skip")
            writer.store_vector(self.tensors[store.operand], start, site[store.value], site.width)
        if self.pattern.ragged:
            with writer.else_():
                self._scatter(site, store)

    def _scatter(self, site: Site, store: Store) -> None:
        assert store.address is not None
        writer, tensor, combine = self.writer, self.tensors[store.operand], store.combine
        address, value = site[store.address], site[store.value]
        if (inside := self.inside(site, range(len(self.dims)))) is not True:
            address = writer.select(inside, address, -1)
        # Lane by lane: even if they all go to one address, each of them counts.
        for lane in range(site.width):
            at, own = (tile[0, lane % tile.width] for tile in (address, value))
            if combine == "set":
                writer.store(tensor, Sampler(at, border="skip"), own)
                continue
            if is_wide := tensor.dtype.itemsize == 8:
                writer.include(f"#pragma OPENCL EXTENSION {WIDE_ATOMICS} : enable")
            with writer.if_((at >= 0) & (at < tensor.dim(0))):
                writer.raw(
                    f"{'atom' if is_wide else 'atomic'}_{combine}({tensor.buffer(write=True)} + {at}, {own});"
                )

    def _value(self, site: Site, index: int) -> Tile:
        kind, dtype, _, inputs, source, is_inside = site.body.instructions[index]
        if kind == "literal":
            return self.writer.constant(source, dtype)
        if kind == "load":
            is_uniform = self.pattern.tensors[source].strides[site.axis] == 0
            return self.writer.load_once(
                self.tensors[source], site.sampler, 1, 1 if is_uniform else site.width
            )
        if kind == "gather":
            return self._gather(site, self.tensors[source], inputs[0], is_inside)
        if kind == "scalar":
            if source not in self._scalars:
                self._scalars[source] = self.writer.scalar(f"scalar{source}", dtype)
            return self._scalars[source]
        if kind == "position":
            return self._position(site, self.tensors[source]).astype(dtype)
        if kind == "cast":
            return site[inputs[0]].astype(dtype)
        operands = [site[i] for i in inputs]
        if isinstance(source, UserOp):
            operands.insert(0, self.writer.as_tile(self.inside(site, range(len(self.dims))), BOOL))
        elif (
            source is OPS["divide"]
            and dtype.kind == "f"
            and site.body.instructions[inputs[1]].kind == "scalar"
        ):
            return self.writer.compute(OPS["scalar_divide"], operands, dtype, "divide_of")
        elif source in _VECTOR_DIVISIONS and dtype.kind in "iu" and self._divides_in_floats(operands):
            source = _VECTOR_DIVISIONS[source]
        return self.writer.compute(source, operands, dtype)

    def _divides_in_floats(self, operands: Sequence[Tile]) -> bool:
        features = self.writer.features
        has_doubles = features.fp64 and not features.soft_fp64
        return features.is_cpu and has_doubles and max(tile.width for tile in operands) >= 4

    def _is_run(self, site: Site, address: int) -> bool:
        """Whether a CPU's lanes have consecutive addresses, as they have when whole rows are picked."""
        kind, _, _, inputs, source, _ = site.body.instructions[address]
        if not (self.writer.features.is_cpu and site.has(address) and site[address].width > 1):
            return False
        if kind == "position":
            return self.pattern.tensors[source].strides[site.axis] == 1
        if kind != "apply" or source is not OPS["add"]:
            return False
        varying = [own for own in inputs if not site.has(own) or site[own].width > 1]
        return len(varying) == 1 and self._is_run(site, varying[0])

    def _gather(self, site: Site, tensor: TensorArgument, address: int, is_inside: bool) -> Tile:
        writer, at = self.writer, site[address]
        if is_inside or at.width == 1 or not writer.features.is_cpu:
            return writer.load(tensor, Sampler(at, border="none" if is_inside else "zero"), 1, at.width)
        if self._is_run(site, address):
            return writer.load(tensor, Sampler(at[0, 0], border="zero"), 1, at.width)
        # One test for the whole vector, and no branch.
        is_valid = (at >= 0) & (at < tensor.dim(0))
        found = writer.load(tensor, Sampler(writer.select(is_valid, at, 0)), 1, at.width)
        return writer.select(is_valid, found, writer.constant(0, found.dtype))

    def element_number(self, coordinates: Sequence[Any], tensor: TensorArgument) -> Any:
        """The number of an element in the tensor's buffer."""
        first = tensor.offset()
        for axis, at in enumerate(coordinates):
            first = first + at * tensor.stride(axis)
        return first

    def _position(self, site: Site, tensor: TensorArgument) -> Tile:
        first = str(self.element_number(site.sampler.coordinates, tensor))
        position = Index(self.writer, first, self.writer.code.scope, never_negative=False)
        if site.width == 1 or (isinstance(step := tensor.stride(site.axis), int) and not step):
            return position
        return self.lane_numbers(site) * tensor.stride(site.axis) + position

    def lane_numbers(self, site: Site) -> Tile:
        return self.writer.constant(list(range(site.width)), self.writer.index_dtype)

    def _tensor(self, index: int) -> TensorArgument:
        pattern = self.pattern.tensors[index]
        known: dict[Component, Any] = {} if pattern.has_offset else {("offset", None): 0}
        for axis, stride in enumerate(pattern.strides):
            known["dim", axis] = self.dims[axis]
            known["stride", axis] = (
                stride if isinstance(stride, int) else self.size(stride, never_negative=False)
            )
        ndim = len(pattern.strides)
        if pattern.is_flat:
            ndim, known = 1, {("offset", None): 0, ("stride", 0): 1, ("dim", 0): self.size(f"span{index}")}
        is_result = any(store.operand == index for store in self.body.stores)
        name = f"{'out' if is_result else 'in'}{index}"
        is_aligned = pattern.alignment >= max(2, self.pattern.width) and not pattern.shift
        tensor = self.writer.add_tensor(name, pattern.dtype, ndim, "buffer", known, is_aligned)
        if self.writer.features.is_cpu:
            # Only a strided result in an input's buffer can lie between the lanes of that input.
            written = (self.pattern.tensors[store.operand] for store in self.body.stores)
            is_quiet = all(own.is_streamed or own.strides[self.pattern.vector_axis] == 1 for own in written)
            self.writer.advise(
                tensor, is_streamed=pattern.is_streamed, has_quiet_gaps=is_quiet and not is_result
            )
        if pattern.pointer != index:
            self.writer.share_pointer(tensor, self.tensors[pattern.pointer])
        if not pattern.shift:
            return tensor
        self.origins[index] = origin = self.origins.get(pattern.origin, tensor)
        steps = (origin.stride(axis) * shift for axis, shift in enumerate(pattern.shift) if shift)
        return self.writer.at_offset(tensor, sum(steps, origin.offset()))
