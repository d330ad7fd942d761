"""The kernel of one pass, and the shape of its launch."""

import itertools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from clarray.codegen.fused.calls import Function
from clarray.codegen.library.fft import butterflies, plan, tables
from clarray.codegen.writer import templates
from clarray.ir.ops import spelling
from clarray.spec import dtypes
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.kernel_source import KernelSource

#: In single precision, what a pass reads is multiplied by this if it is added or turned as it is loaded.
HEADROOM = 1 / 8

_BANKS = 32
_CACHE_LINE = 128
_SHORT_LINE = 256


class Variant(NamedTuple):
    """What the text of `fft/pass.cl` depends on."""

    dtype: DType
    index_type: str
    #: The forms of the data, by their names in that file.
    reads: str
    writes: str
    #: Whether the source is shorter than the transform.
    pads: bool
    #: Whether other axes lie inside this one, and whether it consists of several lines.
    has_inner: bool
    has_columns: bool
    #: Whether the twiddles of a real transform come in two levels.
    splits_halves: bool
    #: Whether the pass continues the work of an earlier one.
    twists: bool
    #: The three products of Bluestein's algorithm: before, between and after its two transforms.
    chirps_first: bool
    filters: bool
    chirps_last: bool
    #: The placeholders for the work that is fused into its loads and its stores.
    fused: tuple[tuple[str, Any], ...]

    @property
    def real(self) -> str:
        return dtypes.c_name(dtypes.real_part(self.dtype))

    @property
    def convolves(self) -> bool:
        """Whether this one pass makes both transforms of a convolution."""
        return self.chirps_first and self.chirps_last


class Shaped(NamedTuple):
    source: KernelSource
    #: The work-items of a group, and the lines that it takes.
    local: int
    lines: int


def fused(load: Function | None, store: Function | None, features: Features) -> tuple[tuple[str, Any], ...]:
    sources = [function.source for function in (load, store) if function]
    declared = {
        p.name: text for own in sources for p, text in zip(own.parameters, own.declarations, strict=True)
    }
    placeholders: dict[str, Any] = {
        "FUSED": "".join(f"{text}\n\n" for source in sources for text in source.definitions),
        "FUSED_PARAMETERS": "".join(f", {text}" for text in declared.values()),
        "FUSED_FIELDS": "".join(f"\n    {text.removeprefix('const ')};" for text in declared.values()),
        "FUSED_ARGUMENTS": "".join(f", {name}" for name in declared),
        "fused": tuple(parameter for source in sources for parameter in source.parameters),
        "rounds_correctly": features.correct_rounding or not sources,
    }
    for name, function in (("LOAD", load), ("STORE", store)):
        placeholders[f"{name}_PARTS"] = 0 if function is None else 1 + function.is_complex
        parameters = function.source.parameters if function else ()
        placeholders[f"{name}_ARGUMENTS"] = "".join(f", pass->{parameter.name}" for parameter in parameters)
    return tuple(placeholders.items())


def fused_arguments(load: Function | None, store: Function | None) -> Iterable[Any]:
    """What a launch passes for the parameters that `fused` declares."""
    functions = [function for function in (load, store) if function]
    return {
        p.name: own for f in functions for p, own in zip(f.source.parameters, f.arguments, strict=True)
    }.values()


def untangling(variant: Variant, local: int) -> Shaped:
    return Shaped(_kernel("untangle", "fft_untangle", variant), local, local)


def in_tile(variant: Variant, length: int, local: int, features: Features) -> Shaped:
    """The kernel for any length."""
    lanes, room = plan.lanes(variant.dtype, features), plan.tile_room(variant.dtype, features)
    # One kernel serves more problems, at little cost. On a GPU these are small, and the cost is none.
    variant = variant._replace(has_inner=True)
    if not features.is_cpu:
        variant = variant._replace(pads=True)
        room = min(room, _SHORT_LINE) if length * (1 + variant.convolves) <= _SHORT_LINE else room
    source = _kernel(
        "in_tile",
        "fft",
        variant,
        LANES=lanes,
        WIDTH=spelling.suffix(lanes),
        ROOM=room,
        IS_ALONE=int(features.is_cpu),
        CONVOLVES=int(variant.convolves),
        LARGEST_PRIME=plan.largest_prime(features),
        BUTTERFLIES=_butterflies(plan.TILE_RADICES, variant),
        CASES=" ".join(f"CASE({radix})" for radix in plan.TILE_RADICES),
    )
    return Shaped(source, 1 if features.is_cpu else min(local, spelling.power_of_two_above(length)), lanes)


def in_registers(
    variant: Variant, radices: tuple[int, ...], inner: int, local: int, items: int, features: Features
) -> Shaped:
    """The kernel for one length. A group has about `local` work-items, with about `items` elements each."""
    length, itemsize = math.prod(radices), variant.dtype.itemsize
    items = max(min(items, length // 4), *radices)
    subgroup = max(-(-length // (items // radix * radix)) for radix in radices)
    most = min(features.max_work_group_size, features.max_work_item_sizes[0])
    subgroup = min(subgroup, most)

    is_strided = inner * itemsize >= plan.SHORTEST_RUN_BYTES
    reads_across = variant.has_columns or inner > 1
    writes_across = is_strided or variant.twists
    steps = [(radix, math.prod(radices[:stage])) for stage, radix in enumerate(radices)]
    spread = max(length + (length - 1) // span * gap for span, gap in (_gaps(*step) for step in steps))

    def pitch(lines: int) -> int:
        """Lines start in other banks than those that the line before is using."""
        used = max(1, _BANKS // lines) if writes_across else spelling.power_of_two_above(subgroup)
        return spread if lines == 1 or used >= _BANKS else (-(-spread // used) | 1) * used

    lines = spelling.power_of_two_below(max(1, local // subgroup))
    if reads_across:
        lines = max(lines, min(_CACHE_LINE // itemsize, _CACHE_LINE if variant.has_columns else inner))
    while lines > 1 and (
        lines * subgroup > most or lines * pitch(lines) * itemsize // 2 > features.local_memory * 15 // 16
    ):
        lines //= 2
    source = _kernel(
        "in_registers",
        f"fft_{length}",
        variant,
        LENGTH=length,
        SUBGROUP=subgroup,
        LINES=lines,
        PITCH=pitch(lines),
        HELD=max(-(-length // (radix * subgroup)) * radix for radix in radices),
        READS_ACROSS=int(reads_across),
        WRITES_ACROSS=int(writes_across),
        BUTTERFLIES=_butterflies(radices, variant),
        STAGES="\n    ".join(f"{call};" for call in _stages(steps * (1 + variant.convolves), variant)),
    )
    return Shaped(source, lines * subgroup, lines)


def _stages(steps: list[tuple[int, int]], variant: Variant) -> list[str]:
    """The macros of `fft/in_registers.cl` for each radix, and the length of the transforms that it joins."""
    calls, seat = [f"LOAD({steps[0][0]})", f"BUTTERFLIES({steps[0][0]})"], "reader"
    for (last, last_done), (radix, done) in itertools.pairwise(steps):
        span, gap = _gaps(last, last_done)
        calls += [f"FILTER({seat}, {last})"] if done == 1 else []
        calls.append(f"EXCHANGE({seat}, {last}, {last_done}, {radix}, {span}, {gap})")
        calls += [f"TWIDDLE({radix}, {done})"] if done > 1 else []
        calls.append(f"BUTTERFLIES({radix})")
        seat = "writer"
    return [*calls, f"{'STORE_UNTANGLED' if variant.writes == 'TANGLED' else 'STORE'}({steps[-1][0]})"]


def _gaps(radix: int, done: int) -> tuple[int, int]:
    """After how many of a stage's results comes a gap in local memory, and its size: an eighth at most."""
    span = -(-_BANKS // (radix * done)) * radix * done
    return span, done if radix % 2 == 0 and done < _BANKS and 8 * done <= span else 0


def _butterflies(radices: tuple[int, ...], variant: Variant) -> str:
    return "\n\n".join(butterflies.function(radix, variant.real) for radix in sorted(set(radices)))


def _kernel(file: str, name: str, variant: Variant, **placeholders: Any) -> KernelSource:
    flags = {key.upper(): int(value) for key, value in variant._asdict().items() if isinstance(value, bool)}
    return templates.kernel(
        ("fft/pass.cl", f"fft/{file}.cl", "fft/kernel.cl"),
        name,
        NAME=name,
        REAL=variant.real,
        INDEX=variant.index_type,
        READS=variant.reads,
        WRITES=variant.writes,
        FINE_HALVES=tables.FINE_HALVES,
        GUARDS=int(variant.dtype == dtypes.COMPLEX64),
        HEADROOM=HEADROOM,
        **flags,
        **dict(variant.fused),
        **placeholders,
    )
