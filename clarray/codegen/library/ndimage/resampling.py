"""Spline interpolation at points that are given, or that an affine map gives."""

import math
from typing import Literal

from clarray.codegen.job import BufferSlot, Candidates, Schedule
from clarray.codegen.library import flat
from clarray.codegen.library.ndimage import launches
from clarray.ir.ops import spelling
from clarray.spec import dtypes
from clarray.spec.dtypes import BOOL, FLOAT64, DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.layout import Shape

#: Where points come from, and the numbers for each axis of the source. Each ends with a margin, added last.
#: "points": nothing else. "matrix": the offset and a row. "scales": (index + first) * second + third.
Mapping = Literal["points", "matrix", "scales"]

#: No axis may be longer, so that its indices and their reflections fit an int.
LONGEST = 1 << 29
_MOST_UNROLLED = 64


def candidates(
    mapping: Mapping,
    mode: str,
    orders: tuple[int, ...],
    shapes: tuple[Shape, Shape],
    types: tuple[DType, DType, DType, DType],
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """`types` are those of the buffers of `resample`, and `shapes` those of its first and its last."""
    (source_shape, shape), (value, point, real, result) = shapes, types
    size, axes = math.prod(shape), range(len(orders))
    names = [*(f"length{axis}" for axis in axes), *(f"count{axis}" for axis in range(len(shape)))]
    index = dtypes.c_name(dtypes.index_dtype(size * len(orders), math.prod(source_shape)))
    # Vectors find their indices by dividing doubles.
    width = 8 if features.is_cpu and features.vectors and index == "int" and real == FLOAT64 else 1
    pieces: dict[str, str] = {}
    for prefix, lanes in (("", 1), ("ALL_", width)):
        call, found = ("locate_all", "&first") if prefix else ("locate", "indices[{}]")
        located = (f"{call}(x{a}, {orders[a]}, length{a}, {found.format(a)}, weights[{a}])" for a in axes)
        pieces |= {
            f"{prefix}COORDINATES": "\n        ".join(_coordinates(mapping, len(orders), len(shape), lanes)),
            f"{prefix}LOCATED": "\n                && ".join(located),
            f"{prefix}SUM": "\n            ".join(_sum(orders, mode == "grid-constant", lanes)),
            f"{prefix}STORED": _stored(result, spelling.suffix(lanes)),
        }
    source = launches.kernel(
        ("resample",),
        "resample",
        VALUE=dtypes.c_name(value),
        POINT=dtypes.c_name(point),
        REAL=dtypes.c_name(real),
        RESULT=dtypes.c_name(result),
        INDEX=index,
        WIDTH=width,
        MODE=mode.upper().replace("-", "_"),
        AXES=len(orders),
        ORDER=max(orders),
        FARTHEST=spelling.literal(2 * LONGEST, real),
        LENGTHS=", ".join(f"const {index} {name}" for name in names),
        GATHERED=", ".join(f"values[at.s{lane}]" for lane in range(width)),
        **pieces,
    )

    def schedule(local: int) -> Schedule:
        arguments = (*map(BufferSlot, range(4)), size, *source_shape, *shape)
        return Schedule((flat.launch(source, -(-size // width), local, *arguments),))

    return launches.by_local_size("resample", value.itemsize, size, schedule, features, heuristics)


def _indices(axes: int, width: int) -> list[str]:
    """Those of the result, as reals."""
    if width == 1:
        lines = ["index_t rest = number;"]
        for axis in range(axes - 1, 0, -1):
            lines += [f"const real_t at{axis} = rest % count{axis};", f"rest /= count{axis};"]
        return [*lines, "const real_t at0 = rest;"]
    lines = [f"reals_t at0 = (real_t)start + (reals_t){tuple(range(width))}, rest;"]
    for axis in range(axes - 1, 0, -1):
        lines += [
            f"rest = convert_double{width}(convert_int{width}((at0 + 0.5) * (1.0 / count{axis})));",
            f"const reals_t at{axis} = at0 - rest * (real_t)count{axis};",
            "at0 = rest;",
        ]
    return lines


def _coordinates(mapping: Mapping, source_axes: int, axes: int, width: int) -> list[str]:
    lines = [] if mapping == "points" else _indices(axes, width)
    each = {"points": 1, "matrix": axes + 2, "scales": 4}[mapping]
    for axis in range(source_axes):
        *own, margin = (f"numbers[{1 + axis * each + k}]" for k in range(each))
        if mapping == "matrix":
            point = " + ".join([own[0], *(f"at{k} * {factor}" for k, factor in enumerate(own[1:]))])
        elif mapping == "scales":
            point = f"(at{axis} + {own[0]}) * {own[1]} + {own[2]}"
        elif width > 1:
            point = f"convert_double{width}(vload{width}(0, points + {axis} * size + start))"
        else:
            point = f"(real_t)points[{axis} * size + number]"
        lines.append(f"const {'reals_t' if width > 1 else 'real_t'} x{axis} = {point} + {margin};")
    return lines


def _sum(orders: tuple[int, ...], has_outside: bool, width: int) -> list[str]:
    """A loop for each axis. The weights multiply a coefficient one by one, as they do in SciPy."""
    lines, axes, address = [], range(len(orders)), ""
    for axis in axes:
        if math.prod(order + 1 for order in orders[axis:]) <= _MOST_UNROLLED:
            lines.append("#pragma unroll")
        lines.append(f"for (int k{axis} = 0; k{axis} <= {orders[axis]}; k{axis}++)")
        own = f"k{axis}" if width > 1 else f"indices[{axis}][k{axis}]"
        address = f"({address}) * length{axis} + {own}" if axis else f"(index_t){own}"
    value = f"gathered(values + {address}, first)" if width > 1 else f"(real_t)values[{address}]"
    if has_outside and width == 1:
        value = f"(({' | '.join(f'indices[{a}][k{a}]' for a in axes)}) < 0 ? outside : {value})"
    factors = [value, *(f"weights[{axis}][k{axis}]" for axis in axes if orders[axis])]
    return [*lines, f"    total += {' * '.join(factors)};"]


def _stored(dtype: DType, lanes: str) -> str:
    """An integer is rounded away from zero, and saturates. A bool is true unless its low byte is 0."""
    name = dtypes.c_name(dtype) + lanes
    if dtype == BOOL:
        return f"min(convert_{name}(convert_int{lanes}_sat(total)), ({name})1)"
    if dtype.kind == "f":
        return f"convert_{name}(total)"
    half = f"({'reals_t' if lanes else 'real_t'})0.5f"
    return f"convert_{name}_sat(total + copysign({half}, total))"
