"""Connected components: blocks alone, then their seams, then the roots. A further kernel numbers them."""

from typing import Any

from clarray.codegen.job import BufferSlot, Candidates, Launch, Schedule
from clarray.codegen.library import flat
from clarray.codegen.library.ndimage import launches
from clarray.ir.ops.spelling import power_of_two_above
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics

_CELLS, _WORD = 1024, 32
_MASK, _STEPS, _NEAR, _WORDS, _PARENTS = map(BufferSlot, range(5))


def candidates(
    height: int,
    width: int,
    neighbours: int,
    reach: int,
    is_along_rows: bool,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """`components.cl` describes the buffers. No neighbour is more than `reach` elements back."""
    size, buffers = height * width, (_MASK, _STEPS, _NEAR, _PARENTS)
    placeholders: dict[str, Any] = {
        "ALONG_ROWS": int(is_along_rows),
        "IS_CPU": int(features.is_cpu),
        "HAS_VECTORS": int(features.vectors),
    }
    if not features.is_cpu:
        columns = min(power_of_two_above(width), max(_WORD, _CELLS // power_of_two_above(height)))
        rows = _CELLS // columns
        placeholders.update(ROWS=rows, COLUMNS=columns)
    files = ("components", "components_in_strips" if features.is_cpu else "components_in_tiles")
    label, join, find = (
        launches.kernel(files, name, **placeholders) for name in ("label_blocks", "join_blocks", "find_roots")
    )

    def in_tiles(local: int) -> list[Launch]:
        tiles, arguments = -(-height // rows) * -(-width // columns), (*buffers, height, width, neighbours)
        first = flat.launch(label, tiles * local, local, *arguments)
        return [first, flat.launch(join, size, local, *arguments)] if tiles > 1 else [first]

    def in_strips(local: int) -> list[Launch]:
        strip = max(-(-size // (4 * features.compute_units)), min(size, 4 * reach))
        strips, arguments = -(-size // strip), (*buffers, size, width, neighbours, strip)
        first = flat.launch(label, strips, 1, *arguments)
        return [first, flat.launch(join, strips * reach, local, *arguments, reach)] if strips > 1 else [first]

    def schedule(local: int) -> Schedule:
        blocks = (in_strips if features.is_cpu else in_tiles)(local)
        work_items = -(-size // _WORD) if features.is_cpu else -(-size // _WORD**2) * local
        roots = flat.launch(find, work_items, local, _NEAR, _PARENTS, _WORDS, size)
        return Schedule((*blocks, roots), (4 * size,))

    return launches.by_local_size("components", 4, size, schedule, features, heuristics)


def numbering(height: int, width: int, length: int, features: Features, heuristics: Heuristics) -> Candidates:
    """The buffers are those of `number_components`."""
    piece = 512 if features.is_cpu else 1
    source = launches.kernel(("labels",), "number_components", PIECE=piece, HAS_VECTORS=int(features.vectors))

    def schedule(local: int) -> Schedule:
        arguments = (*map(BufferSlot, range(4)), height, width, length)
        return Schedule((flat.launch(source, height * -(-length // piece), local, *arguments),))

    return launches.by_local_size("labels", 4, height * length, schedule, features, heuristics)
