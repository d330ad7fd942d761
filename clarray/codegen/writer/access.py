"""Loads and stores: the C that moves one row of a tile between a tensor and a variable."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from clarray.codegen.writer.index import Index, all_of, bare, never_negative
from clarray.codegen.writer.sampler import Sampler
from clarray.codegen.writer.tensor_argument import IMAGE_TYPES, TensorArgument
from clarray.codegen.writer.tile import Tile
from clarray.ir.ops import spelling
from clarray.ir.ops.formulas import Term
from clarray.spec import dtypes
from clarray.spec.dtypes import BOOL, FLOAT16

if TYPE_CHECKING:
    from clarray.codegen.writer.kernel_writer import KernelWriter

IMAGE_SAMPLER = "nearest_pixel"


def check(tensor: TensorArgument, sampler: Sampler, height: int, width: int) -> None:
    if len(sampler.coordinates) != tensor.ndim:
        count = len(sampler.coordinates)
        raise ValueError(f"tensor {tensor.name!r} has {tensor.ndim} dimensions, but the sampler has {count}")
    indirect = [c for c in sampler.coordinates if isinstance(c, Tile)]
    for side, (length, axis) in enumerate(((height, sampler.row_axis), (width, sampler.column_axis))):
        given = {c.shape[side] for c in indirect} - {1}
        if given - {length}:
            raise ValueError(f"tile shapes do not match: coordinates for {given} and a side of {length}")
        if length > 1 and axis is None and not given:
            raise ValueError(f"tensor {tensor.name!r} has too few dimensions for a {height} x {width} tile")


class RowAccess:
    """One row of a tile, in a tensor."""

    def __init__(
        self, writer: KernelWriter, tensor: TensorArgument, sampler: Sampler, row: int, width: int
    ) -> None:
        self._writer, self._tensor, self._sampler = writer, tensor, sampler
        self._row, self._width = row, width
        self._lanes = spelling.power_of_two_above(width)
        #: Local memory holds what variables do.
        self._traits = dtypes.traits(
            tensor.dtype if tensor.storage == "buffer" else spelling.held_as(tensor.dtype)
        )
        tiles = [c for c in sampler.coordinates if isinstance(c, Tile)]
        self._rows_given = any(tile.height > 1 for tile in tiles)
        self._columns_given = any(tile.width > 1 for tile in tiles)
        self._is_aligned = tensor._aligned or sampler._aligned
        self._is_vector = width == self._lanes and not self._columns_given and tensor.storage != "image"

    def load(self) -> str:
        """An expression of the row's values, after any statements that it needs."""
        dtype = self._tensor.dtype
        if self._width == 1 or not self._is_vector:
            parts = [self._load_element(column) for column in range(self._width)]
            return spelling.pack(dtype, self._lanes, parts + parts[-1:] * (self._lanes - self._width))
        first, inside = self._place(0, clamps=True, whole_row=True)
        if not (self._may_straddle() or (self._is_picked() and inside is not True)):
            return _or_zero(inside, self._read_vector(first), spelling.type_name(dtype, self._width))
        code = self._writer._code
        name = code.fresh(f"{self._tensor.name}_row")
        code.line(f"{spelling.type_name(dtype, self._width)} {name};")
        with code.block(f"if ({_condition(inside)})"):
            code.line(f"{name} = {self._read_vector(first)};")
        with code.block("else"):
            if not self._may_straddle():
                code.line(f"{name} = 0;")
                return name
            lanes = self._lane_array()
            with self._lane_loop() as lane:
                code.line(f"{lanes}[{lane}] = {self._load_element(lane)};")
            code.line(f"{name} = vload{self._width}(0, {lanes});")
        return name

    def store(self, value: Term) -> None:
        if self._width == 1 or not self._is_vector:
            for column in range(self._width):
                self._store_element(column, value.lane(column))
            return
        first, inside = self._place(0, clamps=False, whole_row=True)
        with self._only_if(inside):
            self._write_vector(first, value)
        if self._may_straddle() and inside is not True:
            with self._writer._code.block("else"):
                lanes = self._lane_array()
                self._writer.raw(f"vstore{self._width}({value.widened(self._width)}, 0, {lanes});")
                with self._lane_loop() as lane:
                    self._store_element(lane, f"{lanes}[{lane}]")

    def _may_straddle(self) -> bool:
        axis = self._sampler.column_axis
        return axis is not None and self._sampler.border[axis] != "none" and not self._sampler._whole_rows

    def _lane_loop(self) -> AbstractContextManager[Any]:
        self._writer._code.lane_loops.append(len(self._writer._code.lines))
        return self._writer.loop(self._width, name="lane")

    def _lane_array(self) -> str:
        name = self._writer._code.fresh("lanes")
        self._writer.raw(f"{spelling.type_name(self._tensor.dtype)} {name}[{self._width}];")
        return name

    def _coordinate(self, axis: int, column: Any) -> Any:
        sampler = self._sampler
        start: Any = sampler.coordinates[axis]
        if isinstance(start, Tile) and not isinstance(start, Index):
            text = start._term(self._row).lane(column if start.width > 1 else 0)
            if start.dtype != self._writer.index_dtype:
                text = _as_index(text, start.dtype, self._writer.index_dtype)
            start = Index(self._writer, text, start._scope, never_negative=False)
        if axis == sampler.row_axis and not self._rows_given:
            start += self._row * sampler.dilation[0]
        if axis == sampler.column_axis and not self._columns_given:
            start += column * sampler.dilation[1]
        return start

    def _place(self, column: Any, clamps: bool, whole_row: bool = False) -> tuple[list[Any], Any]:
        """An element's coordinates, and the condition that it (or its whole row) is inside."""
        coordinates, conditions = [], []
        for axis, border in enumerate(self._sampler.border):
            at = last = self._coordinate(axis, column)
            is_run = whole_row and axis == self._sampler.column_axis and not self._sampler._whole_rows
            if is_run:
                last = self._coordinate(axis, self._width - 1)
            if border == "clamp" and clamps and not is_run:
                self._tensor._clamped.add(axis)
                name = dtypes.c_name(self._writer.index_dtype)
                text = f"clamp(({name}){at}, ({name})0, ({name}){self._tensor.dim(axis) - 1})"
                at = Index(self._writer, text, self._writer._code.scope)
            elif border != "none":
                conditions += [never_negative(at) or at >= 0, last < self._tensor.dim(axis)]
            coordinates.append(at)
        return coordinates, all_of(conditions)

    def _address(self, coordinates: list[Any]) -> Any:
        address = self._tensor.offset()
        for axis, at in enumerate(coordinates):
            if not (isinstance(at, int) and at == 0):
                address = address + at * self._tensor.stride(axis)
        return address

    def _lane_step(self) -> Any:
        assert self._sampler.column_axis is not None
        return self._tensor.stride(self._sampler.column_axis) * self._sampler.dilation[1]

    def _load_element(self, column: Any) -> str:
        coordinates, inside = self._place(column, clamps=True)
        tensor = self._tensor
        if tensor.storage == "image":
            read = f"read_image{IMAGE_TYPES[tensor.dtype.name][0]}"
            text = f"{read}({tensor._c_name}, {IMAGE_SAMPLER}, {_pixel(coordinates)}).x"
            is_bits = tensor.dtype == FLOAT16
            text = f"half_from_bits_float({text})" if is_bits else spelling.convert(text, tensor.dtype, 1)
        else:
            text = self._read(self._address(coordinates))
        text = _or_zero(inside, text, spelling.type_name(tensor.dtype))
        narrow = inside is not True and spelling.held_as(tensor.dtype).itemsize < 4
        return spelling.convert(text, tensor.dtype, 1) if narrow else text

    def _store_element(self, column: Any, value: str) -> None:
        coordinates, inside = self._place(column, clamps=False)
        tensor = self._tensor
        with self._only_if(inside):
            if tensor.storage == "image":
                ending, channel = IMAGE_TYPES[tensor.dtype.name]
                value = f"half_to_bits_float({value})" if tensor.dtype == FLOAT16 else value
                color = f"({channel}4)(({channel}){value})"
                self._writer.raw(f"write_image{ending}({tensor._c_name}, {_pixel(coordinates)}, {color});")
            else:
                self._write(self._address(coordinates), value)

    def _read(self, address: Any) -> str:
        name = self._tensor._c_name
        if self._traits.load:
            return self._traits.load.format(a="", n="", at=f"{name} + {address}")
        # Any byte but 0 is true.
        return (
            f"(uchar)({name}[{bare(address)}] != 0)"
            if self._tensor.dtype == BOOL
            else f"{name}[{bare(address)}]"
        )

    def _write(self, address: Any, value: str) -> None:
        name, store = self._tensor._c_name, self._traits.store
        text = store.format(a="", n="", at=f"{name} + {address}", value=value)
        self._writer.raw(f"{text};" if store else f"{name}[{bare(address)}] = {value};")

    def _read_vector(self, coordinates: list[Any]) -> str:
        tensor, width, step = self._tensor, self._width, self._lane_step()
        address = self._address(coordinates)
        if isinstance(step, int) and step == 1:
            text = self._vector_access(address, self._is_aligned)
        elif self._is_picked():
            text = self._picked(address, step)
        else:
            addresses = [address] if isinstance(step, int) and step == 0 else self._lane_addresses(address)
            return spelling.pack(tensor.dtype, width, [self._read(at) for at in addresses])
        return f"min({text}, (uchar{width})(1))" if tensor.dtype == BOOL else text

    def _is_picked(self) -> bool:
        step = self._lane_step()
        return self._tensor._has_quiet_gaps and isinstance(step, int) and 1 < step <= self._width // 2

    def _picked(self, address: Any, step: int) -> str:
        """Every few elements, out of whole vectors. The last vector ends with the last lane's element."""
        code, width, dtype = self._writer._code, self._width, self._tensor.dtype
        first, lanes = self._writer._named(address, "first"), []
        for start in range(0, step * width, width):
            wanted = [at for at in range(0, step * width, step) if start <= at < start + width]
            start, name = min(start, (step - 1) * (width - 1)), code.fresh("stretch")
            code.line(
                f"const {spelling.type_name(dtype, width)} {name} = {self._vector_access(first + start)};"
            )
            lanes += [spelling.lane(name, at - start, width) for at in wanted]
        return spelling.pack(dtype, width, lanes)

    def _write_vector(self, coordinates: list[Any], value: Term) -> None:
        address, step, vector = self._address(coordinates), self._lane_step(), value.widened(self._width)
        if isinstance(step, int) and step == 1:
            self._writer.raw(f"{self._vector_access(address, self._is_aligned, vector)};")
        else:
            for column, at in enumerate(self._lane_addresses(address)):
                self._write(at, value.lane(column))

    def _lane_addresses(self, first: Any) -> list[Any]:
        first = self._writer._named(first, "first")
        return [first + column * self._lane_step() for column in range(self._width)]

    def _vector_access(self, address: Any, is_aligned: bool = False, value: str = "") -> str:
        """A load, or a store of `value`. Through a vector pointer if it is aligned: NVIDIA splits `vload`."""
        tensor, width = self._tensor, self._width
        at = f"{tensor._c_name} + {address}"
        if converting := self._traits.store if value else self._traits.load:
            return converting.format(a="a" * is_aligned, n=width, at=at, value=value)
        name, space = (
            spelling.type_name(tensor.dtype, width),
            "local" if tensor.storage == "local" else "global",
        )
        if value and is_aligned and tensor._is_streamed:
            return f"stream_{name}({value}, {at})"
        if not is_aligned:
            if tensor.dtype.itemsize > 1 or not self._writer._features.is_cpu:
                return f"vstore{width}({value}, 0, {at})" if value else f"vload{width}(0, {at})"
            # PoCL's `vload` of bytes takes five times as long.
            self._writer._preambles[f"typedef {name} __attribute__((aligned(1))) loose_{name};"] = None
            name = f"loose_{name}"
        return f"*({space} {name} *)({at}) = {value}" if value else f"*({space} const {name} *)({at})"

    @contextlib.contextmanager
    def _only_if(self, condition: Any) -> Iterator[None]:
        if condition is True:
            yield
        else:
            with self._writer._code.block(f"if ({_condition(condition)})"):
                yield


def _condition(condition: Any) -> str:
    return str(int(condition)) if isinstance(condition, bool) else bare(condition)


def _or_zero(inside: Any, text: str, type_name: str) -> str:
    return text if inside is True else f"{_condition(inside)} ? {text} : ({type_name})(0)"


def _as_index(text: str, dtype: dtypes.DType, index_dtype: dtypes.DType) -> str:
    """A coordinate in the index type. One that is far outside stays outside, with room to add to it."""
    name = dtypes.c_name(index_dtype)
    if dtype.itemsize < index_dtype.itemsize:
        return f"(({name}){text})"
    far = spelling.literal(dtypes.highest(index_dtype) - 65536, index_dtype)
    return f"clamp(convert_{name}_sat({text}), -{far}, {far})"


def _pixel(coordinates: list[Any]) -> str:
    row, column = coordinates
    return f"(int2)((int){column}, (int){row})"
