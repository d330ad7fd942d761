"""A quantized matrix times a few vectors, which is bound by reading the matrix."""

import functools
import math
from typing import Any, Literal, NamedTuple

from clarray.codegen.fused import choices
from clarray.codegen.fused.calls import Function, Fusion
from clarray.codegen.job import BufferSlot, Candidates, Launch, ScalarSlot, Schedule
from clarray.codegen.library.quantized import vectors as for_cpus, words as for_gpus
from clarray.codegen.library.quantized.units import WIDTH, Unit
from clarray.codegen.writer import templates
from clarray.ir.ops.spelling import power_of_two_below
from clarray.spec import dtypes, tuning
from clarray.spec.dtypes import FLOAT32, DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.stored_types import STORED_TYPES
from clarray.spec.tuning import Choice, Parameters, Tunable

_CPU_UNIT = 64
_CPU_VECTORS = 4
_CPU_SUMS = 8
_CPU_CHUNK = 128
#: The weights of a line that one work-item of a CPU sums across a chunk.
_CPU_STRIP = 2048
_SHORTEST_CHUNK = 16


class Matrix(NamedTuple):
    format: str
    lines: int
    length: int
    #: The bytes, up to 16, that each line starts at a multiple of.
    alignment: int
    #: Whether the sums run along its lines, rather than across them.
    is_along: bool
    #: How the scales change along a line.
    scales: Literal["SAME", "BLOCKS", "EACH"]
    #: The weights of a line that have one scale, for "BLOCKS"; else 0.
    block: int
    #: So many lines in a row, up to 16, have the same scales.
    sharing: int
    #: None where a number is passed instead.
    scale_dtype: DType | None
    zero_dtype: DType | None
    #: Whether the number for the zero point is 0.
    is_centred: bool


def chunk_length(matrix: Matrix, features: Features) -> int:
    """The lines that make one partial sum across them."""
    if features.is_cpu:
        return -(-matrix.lines // (1024 * _CPU_CHUNK)) * _CPU_CHUNK
    wanted = min(
        4096, -(-4096 * features.compute_units * _unit(matrix, WIDTH, features).size // matrix.length)
    )
    return -(-matrix.lines // (wanted * _SHORTEST_CHUNK)) * _SHORTEST_CHUNK


def most_vectors(matrix: Matrix, features: Features) -> int:
    """With more, it pays to decode the matrix into the tiles of an ordinary product."""
    return 4 if not features.is_cpu else 48 if matrix.is_along else 16


def quantized_product(matrix: Matrix, vectors: int, *context: Any) -> Candidates:
    """The buffers are the vectors, the codes, the scales, the zero points and the result. Two are float32.

    The scalars are the kernel's own, from `start` to `zero`. Across the lines, each chunk has its own result.
    Along them, `context` starts with a `Fusion`. It ends with the features and the heuristics.
    """
    *fusion, features, heuristics = context
    store = (fusion[0] if fusion else Fusion()).store
    size = tuning.size_class(matrix.lines * matrix.length)
    key = f"matvec/{'along' if matrix.is_along else 'across'}/{matrix.format}/light/{size}"
    schedule = functools.partial(_schedule, matrix, vectors, store, features)
    return Candidates(Tunable(key, *_parameters(matrix, features, heuristics)), schedule, is_exact=False)


def _parameters(matrix: Matrix, features: Features, heuristics: Heuristics) -> tuple[Parameters, Any]:
    stored = STORED_TYPES[matrix.format]
    has_groups = bool(stored.scale and stored.scale.integers)
    if features.is_cpu:  # more lines share the work of splitting the vector
        items = 8 if _unit(matrix, WIDTH, features).is_split else 4
    else:
        items = 4 if matrix.is_along or has_groups else 8
    heuristic: Parameters = {
        "local": tuning.fitted((min(128, heuristics.local),), features),
        "items": items,
    }
    ranges = {"local": choices.local_sizes(features), "items": Choice((2, 4, 8), (1, 2, 4, 8, 16))}
    if matrix.is_along and not features.is_cpu:
        heuristic["rounds"], ranges["rounds"] = 1 if has_groups else 2, Choice((1, 2, 4), (1, 2, 4, 8))
        if stored.scale and stored.codes:  # a larger unit spreads the work on a block over more weights
            is_simple = not (stored.offset or stored.levels or stored.codes.bits[1:])
            heuristic["unit"] = 32 if has_groups else 8 if is_simple else 16
            ranges["unit"] = Choice((8, 16, 32), (8, 16, 32, 64))
    return heuristic, ranges


def _unit(matrix: Matrix, size: int, features: Features, vectors: int = 1) -> Unit:
    stored = STORED_TYPES[matrix.format]
    if features.is_cpu:
        # The vector must then be split too, which pays if many lines share that work.
        may_split = matrix.is_along and vectors == 1 and matrix.scales != "EACH"
        return for_cpus.unit_of(stored, math.gcd(_CPU_UNIT, matrix.length, matrix.block), may_split)
    unit = for_gpus.unit_of(stored, size, matrix.alignment)
    return unit._replace(alignment=math.gcd(matrix.alignment, unit.block_bytes))


def _schedule(
    matrix: Matrix, vectors: int, store: Function | None, features: Features, parameters: Parameters
) -> Schedule:
    # A CPU is bound by decoding, so it does that once for several vectors. Their sums take the registers.
    together = min(vectors, _CPU_VECTORS) if features.is_cpu and matrix.is_along else 1
    items = parameters["items"] if together == 1 else min(parameters["items"], _CPU_SUMS // together)
    unit = _unit(matrix, parameters.get("unit", WIDTH), features, vectors)
    units, parts, chunk = matrix.length // unit.size, unit.block // unit.size, chunk_length(matrix, features)
    local = power_of_two_below(
        min(parameters["local"][0], max(32, units), features.local_memory // (8 * items))
    )
    local, strip = (1, _CPU_STRIP // unit.size) if features.is_cpu else (local, 1)
    scale_dtype, fused = (
        FLOAT32 if matrix.scale_dtype is None else matrix.scale_dtype,
        store.source if store else None,
    )
    load = dtypes.traits(scale_dtype).load or "*(global const float{n} *)({at})"
    source = templates.kernel(
        "products/quantized.cl",
        "quantized_product",
        features.correct_rounding or not fused,
        FORMAT=matrix.format,
        DECODE=_decoding(unit, features.is_cpu),
        UNIT=unit.size,
        RUN=unit.run,
        IS_SPLIT=int(unit.is_split),
        SPACING=unit.spacing,
        SHARED=unit.shared,
        BLOCK=unit.block,
        PART_BITS=parts.bit_length() - 1,
        BLOCK_BYTES=unit.block_bytes,
        HAS_OFFSETS=int(unit.stored.offset is not None),
        LEVELS=", ".join(map(str, unit.stored.levels)),
        HAS_LEVELS=int(bool(unit.stored.levels)),
        SCALES=matrix.scales,
        SCALE=dtypes.c_name(scale_dtype),
        READ_SCALE=load.format(a="", n="", at="line.scales + at"),
        READ_SCALES=load.format(a="a", n=WIDTH, at="line.scales + at * 8"),
        BLOCK_BITS=max(matrix.block // unit.size, 1).bit_length() - 1,
        SHARING=math.gcd(matrix.sharing, items),
        ZERO="uchar" if matrix.zero_dtype is None else dtypes.c_name(matrix.zero_dtype),
        HAS_SCALES=int(matrix.scale_dtype is not None),
        HAS_ZEROS=int(matrix.zero_dtype is not None),
        IS_CENTRED=int(matrix.is_centred and features.is_cpu),
        VECTORS=together,
        ALONG=int(matrix.is_along),
        IS_CPU=int(features.is_cpu),
        LOCAL=local if matrix.is_along else 0,
        ROUNDS=1 if local % parts else parameters.get("rounds", 1),
        STRIP=strip,
        ITEMS=items,
        UNROLLED=1 if unit.size > _CPU_UNIT else items,
        fused=fused.parameters if fused else (),
        FUSED="\n\n".join(fused.definitions if fused else ()),
        FUSED_PARAMETERS="".join(f", {text}" for text in (fused.declarations if fused else ())),
        STORE=f"fused_store({', '.join(['at, sum', *(p.name for p in fused.parameters)])})"
        if fused
        else "products[at] = sum",
    )
    if matrix.is_along:
        whole = (-(-matrix.lines // items) * local, -(-vectors // together), 1)
    else:
        whole = (-(-units // (local * strip)) * local, vectors, -(-matrix.lines // chunk))
    scalars = (ScalarSlot(number, None) for number in range(7))
    arguments: Any = (
        *map(BufferSlot, range(5)),
        *scalars,
        2**23,
        matrix.lines,
        matrix.length,
        vectors,
        chunk,
    )
    return Schedule(
        (Launch(source, whole, (local, 1, 1), (*arguments, *(store.arguments if store else ()))),)
    )


@functools.lru_cache(maxsize=256)
def _decoding(unit: Unit, is_cpu: bool) -> str:
    return (for_cpus.VectorDecoder if is_cpu else for_gpus.WordDecoder)(unit).body()
