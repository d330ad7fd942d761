"""A quantized matrix times a few vectors, which is bound by reading the matrix."""

from typing import Any, Literal, NamedTuple

from clarray.codegen.fused import choices
from clarray.codegen.job import BufferSlot, Candidates, Launch, ScalarSlot, Schedule
from clarray.codegen.writer import templates
from clarray.ir.ops.spelling import power_of_two_below
from clarray.spec import dtypes, tuning
from clarray.spec.dtypes import FLOAT16, DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.tuning import Choice, Parameters, Tunable

#: The weights that a work-item decodes at a time.
UNIT = 8
_CPU_CHUNK = 64
_SHORTEST_CHUNK = 16


class Matrix(NamedTuple):
    format: str
    lines: int
    length: int
    #: Whether the sums run along its lines, rather than across them.
    is_along: bool
    #: How the scales change along a line.
    scales: Literal["SAME", "BLOCKS", "EACH"]
    #: A block along a line has 2 to this power units. So many lines in a row, up to 16, have the same scales.
    block_bits: int
    sharing: int
    #: None where a number is passed instead.
    scale_dtype: DType | None
    zero_dtype: DType | None


def chunk_length(matrix: Matrix, features: Features) -> int:
    """The lines that make one partial sum across them."""
    if features.is_cpu:
        return -(-matrix.lines // (1024 * _CPU_CHUNK)) * _CPU_CHUNK
    wanted = min(4096, -(-4096 * features.compute_units * UNIT // matrix.length))
    return -(-matrix.lines // (wanted * _SHORTEST_CHUNK)) * _SHORTEST_CHUNK


def candidates(matrix: Matrix, vectors: int, features: Features, heuristics: Heuristics) -> Candidates:
    """The buffers are the codes, the scales, the zero points, the vectors and the result, both float32.

    The scalars are the kernel's own, from `first` to `zero`. Across the lines, each chunk has its own result.
    """
    is_half, units, chunk = (
        matrix.scale_dtype == FLOAT16,
        matrix.length // UNIT,
        chunk_length(matrix, features),
    )

    def schedule(parameters: Parameters) -> Schedule:
        items = parameters["items"]
        local = power_of_two_below(
            min(parameters["local"][0], max(32, units), features.local_memory // (4 * items))
        )
        local = 1 if features.is_cpu and matrix.is_along else local
        source = templates.kernel(
            "products/quantized.cl",
            "quantized_product",
            FORMAT=matrix.format,
            SIGNED=int(matrix.format.startswith("int")),
            SCALES=matrix.scales,
            SCALE="half" if is_half else "float",
            BLOCK_BITS=matrix.block_bits,
            SHARING=min(matrix.sharing, items),
            ROUNDS=parameters.get("rounds", 1),
            READ_SCALES="vloada_half8(unit, line.scales)"
            if is_half
            else "((global const float8 *)line.scales)[unit]",
            READ_SCALE="vload_half(at, line.scales)" if is_half else "line.scales[at]",
            ZERO="uchar" if matrix.zero_dtype is None else dtypes.c_name(matrix.zero_dtype),
            HAS_SCALES=int(matrix.scale_dtype is not None),
            HAS_ZEROS=int(matrix.zero_dtype is not None),
            ALONG=int(matrix.is_along),
            LOCAL=local if matrix.is_along else 0,
            SUM="float8" if local == 1 else "float",
            ITEMS=items,
        )
        if matrix.is_along:
            whole = (-(-matrix.lines // items) * local, vectors, 1)
        else:
            whole = (-(-units // local) * local, vectors, -(-matrix.lines // chunk))
        scalars = (ScalarSlot(number, None) for number in range(7))
        arguments: Any = (*map(BufferSlot, range(5)), *scalars, 2**23, matrix.lines, matrix.length, chunk)
        return Schedule((Launch(source, whole, (local, 1, 1), arguments),))

    size = tuning.size_class(matrix.lines * matrix.length)
    key = f"matvec/{'along' if matrix.is_along else 'across'}/{matrix.format}/light/{size}"
    heuristic = {
        "local": tuning.fitted((min(128, heuristics.local),), features),
        "items": 4 if matrix.is_along or features.is_cpu else 8,
    }
    ranges = {"local": choices.local_sizes(features), "items": Choice((2, 4, 8), (1, 2, 4, 8, 16))}
    if matrix.is_along and not features.is_cpu:
        heuristic["rounds"], ranges["rounds"] = 2, Choice((1, 2, 4), (1, 2, 4, 8))
    return Candidates(Tunable(key, heuristic, ranges), schedule, is_exact=False)
