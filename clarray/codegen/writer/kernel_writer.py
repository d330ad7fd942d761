"""The kernel writer: every generated kernel gets its signature and its tensor access here."""

from __future__ import annotations

import contextlib
import math
import operator
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from clarray.codegen.writer import access, helpers
from clarray.codegen.writer.code import Code, check_name, spelled
from clarray.codegen.writer.index import Index, bare, never_negative
from clarray.codegen.writer.sampler import Sampler
from clarray.codegen.writer.tensor_argument import IMAGE_TYPES, Component, TensorArgument, TensorDeclaration
from clarray.codegen.writer.tile import Tile, Variable, check_shape, common_shape
from clarray.ir.ops import spelling, type_rules
from clarray.ir.ops.formulas import ScalarOp
from clarray.ir.ops.scalar_ops import OPS
from clarray.spec import dtypes, layout
from clarray.spec.dtypes import BOOL, INT32, INT64, DType
from clarray.spec.features import Features
from clarray.spec.kernel_source import KernelSource, Parameter

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.S)


class KernelWriter:
    """Writes one OpenCL C kernel, statement by statement. It needs no device.

    `features` (a device's `features`) says what the code may assume. `index_dtype` is the type of
    ids, dims and strides: int32, or int64 for tensors of 2**31 elements and more.
    """

    def __init__(
        self,
        name: str,
        comment: str = "",
        *,
        features: Features | None = None,
        index_dtype: DTypeLike = np.int32,
    ) -> None:
        self.name = check_name(name)
        self.index_dtype: DType = np.dtype(index_dtype)
        if self.index_dtype not in (INT32, INT64):
            raise TypeError(f"index_dtype must be int32 or int64, not {self.index_dtype}")
        self._comment = comment
        self._features = features or Features()
        self._code = Code()
        self._tensors: dict[str, TensorArgument] = {}
        #: The arguments of a call, in order: tensors, and the dtypes of scalars.
        self._declared: dict[str, TensorDeclaration | DType] = {}
        self._parameters: dict[str, Parameter] = {}
        #: The names of those that the code has used, in that order. No other is declared.
        self._used: dict[str, None] = {}
        self._has_barrier, self._widest = False, 1
        self._local_arrays: list[str] = []
        self._preambles: dict[str, None] = {}
        #: The parameters of the functions that it calls, with their declarations.
        self._passed_on: dict[Parameter, str] = {}
        self._loaded: dict[tuple[Any, ...], Tile] = {}
        self._open_if: int | None = None  # the line count at which an else may follow
        self._required_local_size: tuple[int, ...] | None = None

    # Arguments

    def tensor(
        self,
        name: str,
        dtype: DTypeLike,
        shape: int | Sequence[int | None],
        *,
        storage: str = "buffer",
        dims_by_value: bool = False,
        contiguous: bool = False,
    ) -> TensorArgument:
        """Declare a tensor. `shape` is its number of dimensions, or its dims with None for the unknown.

        `storage` is "buffer" or "image". With `dims_by_value` the known dims are literals.
        `contiguous` promises a stride of 1 on the last axis, which lets a row of a tile be one load.
        """
        dims = tuple(shape) if isinstance(shape, Sequence) else (None,) * operator.index(shape)
        stored = self._dtype(dtype)
        if storage not in ("buffer", "image"):
            raise ValueError(f'storage must be "buffer" or "image", not {storage!r}')
        if storage == "image" and len(dims) != 2:
            raise ValueError(f"an image has two dimensions, but tensor {name!r} has {len(dims)}")
        if storage == "image" and stored.name not in IMAGE_TYPES:
            raise TypeError(f"an image holds {', '.join(IMAGE_TYPES)}, not {stored}")
        known: dict[Component, Any] = {
            ("dim", axis): operator.index(n) for axis, n in enumerate(dims) if dims_by_value and n is not None
        }
        if contiguous and dims and storage == "buffer":
            known["stride", len(dims) - 1] = 1
        tensor = self._add_tensor(name, stored, len(dims), storage, known)
        self._declared[name] = TensorDeclaration(tensor, dims, ("stride", len(dims) - 1) in known)
        return tensor

    def scalar(self, name: str, dtype: DTypeLike) -> Tile:
        """Declare a value that is given at each call."""
        stored, text = self._dtype(dtype), self._code.claim(name)
        self._declared[name] = stored
        passed = (
            dtypes.UINT8 if stored == BOOL else dtypes.canonical(spelling.held_as(dtypes.real_part(stored)))
        )
        if stored.kind == "c":  # drivers disagree on how a vector is passed
            parts = [self._code.fresh(f"{name}_{part}") for part in ("real", "imag")]
            for axis, part in enumerate(parts):
                self._parameters[part] = Parameter(part, "scalar", name, passed, axis)
            text = f"(({spelling.type_name(stored)})({', '.join(parts)}))"
        else:
            parts, self._parameters[text] = [text], Parameter(text, "scalar", name, passed)
        tile = Tile(self, stored, 1, [text], self._code.root)
        tile._arguments = dict.fromkeys(parts)
        return tile

    def local(self, name: str, dtype: DTypeLike, shape: int | Sequence[int]) -> TensorArgument:
        """Declare a tensor in the memory that a work-group shares."""
        dims, stored = layout.as_shape(shape), self._dtype(dtype)
        if min(dims, default=1) < 1:
            raise ValueError(f"local memory cannot have the shape {dims}")
        known: dict[Component, Any] = {("offset", None): 0}
        for axis, stride in enumerate(layout.dense_strides(dims, 1)):
            known["dim", axis], known["stride", axis] = dims[axis], stride
        tensor = TensorArgument(self, name, stored, len(dims), "local", known)
        self._local_arrays.append(
            f"    local {spelling.type_name(stored)} {tensor._c_name}[{int(np.prod(dims))}];"
        )
        return tensor

    # Work-items

    def global_id(self, axis: int = 0) -> Any:
        """This work-item's index among all, along an axis."""
        return self._work_item_query("global_id", axis)

    def global_size(self, axis: int = 0) -> Any:
        """The number of work-items along an axis."""
        return self._work_item_query("global_size", axis)

    def local_id(self, axis: int = 0) -> Any:
        """This work-item's index within its group, along an axis."""
        return self._work_item_query("local_id", axis)

    def local_size(self, axis: int = 0) -> Any:
        """The number of work-items in a group, along an axis."""
        return self._work_item_query("local_size", axis)

    def group_id(self, axis: int = 0) -> Any:
        """This work-group's index along an axis."""
        return self._work_item_query("group_id", axis)

    def barrier(self) -> None:
        """Wait for the whole work-group, and see what it has stored."""
        self._code.line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);")
        self._has_barrier = True
        self._loaded.clear()

    # Tiles

    def constant(self, values: ArrayLike, dtype: DTypeLike | None = None) -> Tile:
        """A tile of literals, from a number, a row or a matrix. Python floats are float32 by default."""
        matrix = np.array(values, dtype, ndmin=2)
        if dtype is None and not isinstance(values, np.ndarray | np.generic):
            matrix = np.array(values, {"f": "f4", "i": "i4", "c": "c8"}.get(matrix.dtype.kind), ndmin=2)
        if matrix.ndim != 2:
            raise ValueError(f"a tile has two dimensions, not {matrix.ndim}")
        stored = self._dtype(matrix.dtype)
        elements = [[spelling.literal(value, stored) for value in row] for row in matrix]
        if matrix.shape == (1, 1):
            return Tile(self, stored, 1, elements[0], self._code.root)
        return self._from_elements("table", stored, elements)

    def variable(self, initial: Any, dtype: DTypeLike | None = None, *, name: str = "value") -> Variable:
        """A tile that `assign` and `+=` can change. It has the shape of `initial`."""
        tile = initial if isinstance(initial, Tile) else self.constant(initial, dtype)
        return self._variable(name, tile if dtype is None else tile.astype(dtype), tile.width)

    def apply(self, name: str, *operands: Any) -> Tile:
        """The NumPy ufunc `name` of tiles and numbers."""
        given = [self.constant(x) if isinstance(x, np.generic | np.ndarray | bool) else x for x in operands]
        op, inputs, result = type_rules.resolve(
            name, [dtypes.canonical(x.dtype) if isinstance(x, Tile) else type(x) for x in given]
        )
        tiles = [self._as_tile(x, self._dtype(dtype)) for x, dtype in zip(given, inputs, strict=True)]
        return self._compute(op, tiles, self._dtype(result))

    def select(self, condition: Tile, if_true: Any, if_false: Any) -> Tile:
        """`np.where` for tiles."""
        kinds = [x.dtype if isinstance(x, Tile) else x for x in (if_true, if_false)]
        if not any(isinstance(x, Tile) for x in (if_true, if_false)):
            kinds = [self.constant(x).dtype for x in (if_true, if_false)]
        dtype = self._dtype(np.result_type(*kinds))
        operands = [
            self._as_tile(condition, BOOL),
            self._as_tile(if_true, dtype),
            self._as_tile(if_false, dtype),
        ]
        return self._compute(OPS["where"], operands, dtype, "chosen")

    # Memory

    def load(self, tensor: TensorArgument, sampler: Sampler, height: int = 1, width: int = 1) -> Tile:
        """The tile of `tensor` that `sampler` points at."""
        self._check_access(tensor, sampler, height, width)
        tensor._note_use(is_read=True)
        rows = [access.RowAccess(self, tensor, sampler, row, width).load() for row in range(height)]
        return self._declare(f"{tensor.name}_at", tensor.dtype, width, rows)

    def load_once(
        self, operand: TensorArgument | Tile, sampler: Sampler, height: int = 1, width: int = 1
    ) -> Tile:
        """A component's operand: a tile is passed on, and the same part of a tensor is loaded only once.

        It loads again after a store to the tensor, a barrier, the start of a loop or the end of its block.
        """
        if isinstance(operand, Tile):
            tile = self._fitted(operand, operand.dtype, (height, width))
            if tile.shape == (height, width) and not isinstance(tile, Variable):
                return tile
            rows = [tile._term(row).widened(spelling.power_of_two_above(width)) for row in range(height)]
            return self._declare("passed", tile.dtype, width, rows)
        if any(isinstance(c, Variable) for c in sampler.coordinates):
            return self.load(operand, sampler, height, width)
        places = tuple(c._rows if isinstance(c, Tile) else c for c in sampler.coordinates)
        key = (
            operand,
            places,
            sampler.border,
            sampler.dilation,
            sampler.row_axis,
            sampler.column_axis,
            height,
            width,
        )
        if key not in self._loaded or not self._loaded[key]._scope.is_open:
            self._loaded[key] = self.load(operand, sampler, height, width)
        return self._loaded[key]

    def store(self, tensor: TensorArgument, sampler: Sampler, tile: Any) -> None:
        """Write `tile`, cast to the tensor's dtype, where `sampler` points."""
        tile = self._as_tile(tile, tensor.dtype)
        self._store(tensor, sampler, tile, tile.width)

    # Control flow and text

    @contextlib.contextmanager
    def if_(self, condition: Tile | bool) -> Iterator[None]:
        """A `with` block that runs where a 1 x 1 tile is true."""
        test = self._fitted(condition, BOOL, (1, 1))
        with self._code.block(f"if ({bare(test)})"):
            yield
        self._open_if = len(self._code.lines)

    @contextlib.contextmanager
    def else_(self) -> Iterator[None]:
        """A `with` block that runs where the `if_` block just before it did not."""
        if self._open_if != len(self._code.lines):
            raise ValueError("else_() must directly follow an if_() block")
        with self._code.block("else"):
            yield

    @contextlib.contextmanager
    def loop(self, start: Any, stop: Any = None, step: Any = 1, *, name: str = "i") -> Iterator[Any]:
        """Count as `range` does. A step that is a tile must be positive."""
        bounds = (0, start, step) if stop is None else (start, stop, step)
        start, stop, step = (self._as_index(bound) for bound in bounds)
        if isinstance(step, int) and step == 0:
            raise ValueError("a loop's step must not be zero")
        rises = not isinstance(step, int) or step > 0
        counter = self._code.fresh(name)
        self._loaded.clear()  # the body may store after it has loaded, and then come round again
        head = f"{dtypes.c_name(self.index_dtype)} {counter} = {bare(start)}"
        with self._code.block(
            f"for ({head}; {counter} {'<' if rises else '>'} {stop}; {counter} += {bare(step)})"
        ):
            yield Index(self, counter, self._code.scope, rises and never_negative(start))

    def comment(self, text: str) -> None:
        """Add a comment to the source."""
        for line in _comment_lines(text):
            self._code.line(line)

    def raw(self, code: str) -> None:
        """Add C as it is. In an f-string a tile of one row gives its C text."""
        for line in textwrap.dedent(code).strip("\n").splitlines():
            self._code.line(line)
        # Only here is C opaque: it may name an argument, or wait at a barrier.
        words = re.findall(r"(?<![\w.])[A-Za-z]\w*", _COMMENT.sub("", code))
        self._used |= {word: None for word in words if word in self._parameters}
        self._has_barrier |= "barrier" in words
        self._loaded = {key: kept for key, kept in self._loaded.items() if not key[0]._is_written}

    def source(self) -> str:
        """The kernel as written so far."""
        return self._finish().text

    # What tiles, tensors and the library's generators build on

    def _finish(self, guarded_axes: int = 0) -> KernelSource:
        """With `guarded_axes`, work-items beyond the arguments `work_items<axis>` do nothing."""
        limits = [f"work_items{axis}" for axis in range(guarded_axes)]
        guards = [f"    if (get_global_id({axis}) >= {limit}) return;" for axis, limit in enumerate(limits)]
        lines = list(self._code.lines)
        # Beside a barrier, PoCL miscomputes a loop in a branch that only some work-items take.
        for at in reversed(self._code.lane_loops) if self._has_barrier else ():
            lines.insert(at, " " * lines[at].index("for") + "#pragma unroll")
        body = "\n".join([*self._local_arrays, *guards, *lines])
        parameters = (
            *(Parameter(name, "work_items", "", INT64, axis) for axis, name in enumerate(limits)),
            *(self._parameters[name] for name in self._used),
        )
        declarations = [*map(self._declaration, parameters), *self._passed_on.values()]
        parameters += tuple(self._passed_on)
        head = _comment_lines(self._comment)
        if self._required_local_size:
            sides = ", ".join(map(str, (*self._required_local_size, 1, 1)[:3]))
            head.append(f"__attribute__((reqd_work_group_size({sides})))")
        if self._features.is_cpu and self._goes_item_by_item():
            head.append("__attribute__((vec_type_hint(float4)))")
        signature = ",".join(f"\n        {declaration}" for declaration in declarations)
        kernel = "\n".join([*head, f"kernel void {spelled(self.name)}({signature}) {{", body, "}"])
        parts = [*self._preambles, kernel]
        if any(tensor.storage == "image" and tensor._is_read for tensor in self._tensors.values()):
            flags = "CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST"
            parts.insert(0, f"constant sampler_t {access.IMAGE_SAMPLER} = {flags};")
        called = helpers.definitions("\n\n".join(parts), self._features.correct_rounding)
        prelude = ("#pragma OPENCL FP_CONTRACT OFF", *called, *parts[:-1])
        text = "\n\n".join([*prelude, kernel]) + "\n"
        # A macro would change the meaning of the kernels after it.
        return KernelSource(spelled(self.name), text, parameters, (), () if "#define" in text else prelude)

    def _declaration(self, parameter: Parameter) -> str:
        if parameter.dtype is None:
            return self._tensors[parameter.owner]._declaration()
        return f"const {dtypes.c_name(self._dtype(parameter.dtype))} {parameter.name}"

    def _dtype(self, dtype: DTypeLike) -> DType:
        """A user's raw C could not compute with doubles in software, so here they are narrowed."""
        stored = dtypes.canonical(dtype)
        return stored if self._features.fp64 else dtypes.NARROWED.get(stored, stored)

    def _add_tensor(
        self,
        name: str,
        dtype: DType,
        ndim: int,
        storage: Any,
        known: Mapping[Component, Any],
        aligned: bool = False,
    ) -> TensorArgument:
        tensor = TensorArgument(self, name, self._dtype(dtype), ndim, storage, known, aligned)
        self._tensors[name] = tensor
        self._parameters[tensor._c_name] = Parameter(tensor._c_name, storage, name)
        return tensor

    def _index_parameter(self, parameter: Parameter, never_negative: bool = True) -> Any:
        self._parameters[parameter.name] = parameter
        index = Index(self, parameter.name, self._code.root, never_negative)
        index._arguments = {parameter.name: None}
        return index

    def _work_item_query(self, query: str, axis: int) -> Index:
        if axis not in (0, 1, 2):
            raise ValueError(f"work-items have the axes 0, 1 and 2, not {axis!r}")
        return Index(self, f"({dtypes.c_name(self.index_dtype)})get_{query}({axis})", self._code.root)

    def _named(self, value: Any, hint: str) -> Any:
        """An index, kept in a constant so that its expression is written once."""
        if isinstance(value, int) or bare(value).isidentifier() or bare(value) == "0":
            return value
        name = self._code.fresh(hint)
        self._code.line(f"const {dtypes.c_name(self.index_dtype)} {name} = {bare(value)};")
        return Index(self, name, self._code.scope, never_negative(value))

    def _as_index(self, value: Any) -> Any:
        if not isinstance(value, Tile):
            return operator.index(value)
        if value.dtype.kind not in "iu":
            raise TypeError(f"a loop counts with integers, not {value.dtype}")
        tile = self._fitted(value, self.index_dtype, (1, 1)).astype(self.index_dtype)  # fixes a variable
        return tile if isinstance(tile, Index) else Index(self, str(tile), tile._scope, never_negative=False)

    def _check_own(self, things: Sequence[Tile | TensorArgument]) -> None:
        for thing in things:
            if thing._writer is not self:
                raise ValueError(f"{thing!r} belongs to another kernel")

    def _check_access(self, tensor: TensorArgument, sampler: Sampler, height: int, width: int) -> None:
        if not isinstance(tensor, TensorArgument) or not isinstance(sampler, Sampler):
            raise TypeError(f"expected a tensor and a sampler, not {tensor!r} and {sampler!r}")
        self._check_own([tensor, *(c for c in sampler.coordinates if isinstance(c, Tile))])
        check_shape(tensor.dtype, height, width)
        access.check(tensor, sampler, height, width)

    def _as_tile(self, value: Any, dtype: DType) -> Tile:
        if not isinstance(value, Tile):
            return self.constant(value, dtype)
        self._check_own([value])
        return value if value.dtype == dtype else value.astype(dtype)

    def _fitted(self, value: Any, dtype: DType, shape: tuple[int, int]) -> Tile:
        tile = self._as_tile(value, dtype)
        if not layout.broadcasts_to(tile.shape, shape):
            raise ValueError(f"tile shapes do not match: expected {shape}, got {tile.shape}")
        return tile

    def _store(self, tensor: TensorArgument, sampler: Sampler, tile: Tile, width: int) -> None:
        self._check_access(tensor, sampler, tile.height, width)
        tensor._note_use(is_written=True)
        for row in range(tile.height):
            access.RowAccess(self, tensor, sampler, row, width).store(tile._term(row))
        self._loaded = {key: kept for key, kept in self._loaded.items() if key[0] is not tensor}

    def _compute(self, op: ScalarOp, tiles: Sequence[Tile], dtype: DType, hint: str = "") -> Tile:
        (height, width), dtype = common_shape(tiles), self._dtype(dtype)
        lanes, math_width = spelling.power_of_two_above(width), self._features.math_width
        rows = [
            op.render([tile._term(row) for tile in tiles], dtype, lanes, math_width) for row in range(height)
        ]
        if op.preamble:
            self._preambles[op.preamble] = None
        return self._declare(hint or f"{op.name}_of", dtype, width, rows)

    def _declare(
        self, hint: str, dtype: DType, width: int, rows: Sequence[str], kind: type[Tile] = Tile
    ) -> Any:
        check_shape(dtype, len(rows), width)
        self._widest = max(self._widest, width)
        declared = spelling.type_name(dtype, spelling.power_of_two_above(width))
        names = [self._code.fresh(hint) for _ in rows]
        for name, text in zip(names, rows, strict=True):
            self._code.line(f"{'' if kind is Variable else 'const '}{declared} {name} = {text};")
        return kind(self, dtype, width, names, self._code.scope)

    def _variable(self, hint: str, initial: Tile, width: int) -> Variable:
        self._check_own([initial])
        lanes = spelling.power_of_two_above(width)
        rows = [initial._term(row).widened(lanes) for row in range(initial.height)]
        variable: Variable = self._declare(hint, initial.dtype, width, rows, Variable)
        return variable

    def _goes_item_by_item(self) -> bool:
        """Or Intel's runtime would also vectorise across work-items, which is slow to build and can crash."""
        return math.prod(self._required_local_size or (0,)) == 1 or self._widest >= 4

    def _from_elements(self, hint: str, dtype: DType, elements: Sequence[Sequence[str]]) -> Tile:
        width = len(elements[0])
        check_shape(dtype, len(elements), width)
        lanes = spelling.power_of_two_above(width)
        rows = [spelling.pack(dtype, lanes, [*row, *[row[-1]] * (lanes - width)]) for row in elements]
        tile: Tile = self._declare(hint, dtype, width, rows)
        return tile


def _comment_lines(text: str) -> list[str]:
    # A final backslash, also spelled as a trigraph, would comment out the next line too.
    return [f"// {line}".rstrip("\\ \t").replace("??/", "?? /") for line in text.splitlines()]
