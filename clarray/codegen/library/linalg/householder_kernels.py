"""The launches that make and apply Householder reflectors. The templates describe the buffers."""

from clarray.codegen.job import Candidates, Schedule
from clarray.codegen.library import flat
from clarray.codegen.library.linalg import launching, orthogonal
from clarray.ir.ops import spelling
from clarray.spec.dtypes import DType
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics
from clarray.spec.tuning import Parameters

#: The most columns of a panel, and the most reflectors that are applied as one block.
WIDEST_PANEL, WIDEST_BLOCK = 32, 64
#: One work-group sweeps this many elements in about the time that a launch takes: on a GPU, and on a CPU.
LONE_ELEMENTS = (1 << 14, 1 << 17)
#: Reflectors that change no more entries than this are applied one by one: on a GPU, and on a CPU. As
#: blocks, a matrix's ragged end would take more launches, and new product kernels for each size of tile.
LONGEST_UNBLOCKED = (256, 512)
#: The fewest rows of a panel that are worth a work-group. The first work-group must hold all pivot rows.
SHORTEST_CHUNK = 128
_CPU_CHUNK = 4096
#: The most lanes that share a column, where several work-groups share a matrix.
SWEEP_LANES = 128
# The most elements that one launch sweeps, so as not to trip a display's watchdog.
_LONGEST_LAUNCH = 1 << 31


def _most_workgroups(batch: int, features: Features) -> int:
    return max(1, features.compute_units // batch)


def panel(
    shape: tuple[int, int, int],
    start: int,
    width: int,
    dtype: DType,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are the columns, of the `shape` (batch, count, length), the reflectors and their taus."""
    batch, count, length = shape
    rows = length - start
    is_shared = rows * width > 3 * LONE_ELEMENTS[features.is_cpu]
    wanted = _most_workgroups(batch, features)
    if features.is_cpu:  # whose few accumulators would lose digits over a long chunk
        wanted = max(wanted, min(rows // _CPU_CHUNK, 256))
    most = min(wanted, rows // max(SHORTEST_CHUNK, width + 1)) if is_shared else 1
    chunk = -(-rows // max(most, 1))
    workgroups = -(-rows // chunk)

    def schedule(parameters: Parameters) -> Schedule:
        widest = min(count, WIDEST_PANEL)
        lanes = max(32, parameters["local"][0] // spelling.power_of_two_above(widest))
        workgroup = orthogonal.workgroup_for(length, widest, dtype, parameters, features, lanes)
        kernel = workgroup.kernel("panel", "factor_panel", dtype, WIDEST=WIDEST_PANEL)
        sizes = (batch, length, count, min(count, length), start, width, workgroups, chunk)
        passes = [(-1, width)] if workgroups == 1 else [(j, j + 1) for j in range(-1, width)]
        launches = (
            workgroup.launch(kernel, batch * workgroups, *launching.buffers(4), *sizes, *each)
            for each in passes
        )
        return Schedule(tuple(launches), (batch * 2 * width * (workgroups + 1) * dtype.itemsize,))

    tunable = launching.tunable("panel", dtype, batch * rows * width, 2 * heuristics.local, features)
    return Candidates(tunable, schedule, is_exact=False)


def reflect(
    shape: tuple[int, int, int],
    wanted: int,
    rank: int,
    steps: range,
    is_forward: bool,
    dtype: DType,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are the vectors, of the `shape` (batch, count, length), `rank` reflectors and the taus."""
    batch, count, length = shape

    def schedule(parameters: Parameters) -> Schedule:
        workgroup = orthogonal.workgroup_for(length, parameters["local"][0], dtype, parameters, features)
        sizes = (batch, length, count, wanted, rank, steps.start, len(steps), int(is_forward))
        if features.is_sequential:
            kernel = workgroup.kernel("reflect_packs", "reflect", dtype, LONGEST=LONGEST_UNBLOCKED[True])
            workgroups = batch * -(-wanted // workgroup.width(dtype))
        else:
            kernel = workgroup.kernel("reflect", "reflect", dtype)
            workgroups = -(-batch * wanted // workgroup.subgroups)
        return Schedule((workgroup.launch(kernel, workgroups, *launching.buffers(3), *sizes),))

    tunable = launching.tunable("reflect", dtype, batch * wanted * length, 64, features)
    return Candidates(tunable, schedule, is_exact=False)


def block_weights(
    shape: tuple[int, int, int],
    rank: int,
    start: int,
    is_forward: bool,
    dtype: DType,
    features: Features,
    heuristics: Heuristics,
) -> Candidates:
    """The buffers are a block's products with some vectors, its overlaps, the taus, and the weights.

    The first and the last have the `shape` (batch, count, width).
    """
    batch, count, width = shape
    widest = max(WIDEST_BLOCK if features.is_cpu else WIDEST_PANEL, spelling.power_of_two_above(width))
    kernel = orthogonal.Workgroup(1, 1, 1, False).kernel(
        "block_weights", "block_weights", dtype, WIDEST=widest, SHIFTS=int(not features.is_cpu)
    )

    def schedule(parameters: Parameters) -> Schedule:
        local = orthogonal.flat_group(batch * count, parameters, features)
        arguments = (*launching.buffers(4), *shape, rank, start, int(is_forward))
        return Schedule((flat.launch(kernel, batch * count, local, *arguments),))

    tunable = launching.tunable("block_weights", dtype, batch * count, 64, features)
    return Candidates(tunable, schedule, is_exact=True)


def condense(
    batch: int, n: int, sides: int, dtype: DType, features: Features, heuristics: Heuristics
) -> Candidates:
    """A reduction to tridiagonal form, or with two `sides` to bidiagonal form.

    The buffers are the matrices, the reflectors, their taus, the bands and the products.
    """
    name = "tridiagonalize" if sides == 1 else "bidiagonalize"
    most = _most_workgroups(batch, features)
    # Once little is left of the matrix, one work-group takes all further steps.
    # On a CPU it then needs only one triangle of a Hermitian matrix, which outweighs a few more cores.
    lone_elements = LONE_ELEMENTS[features.is_cpu] * (8 if features.is_sequential and sides == 1 else 1)
    shared_steps = sides * max(0, n - int(lone_elements**0.5)) if most > 1 else 0
    steps, run = sides * n, max(1, _LONGEST_LAUNCH // (batch * (n - shared_steps // sides) ** 2))

    def schedule(parameters: Parameters) -> Schedule:
        wide = orthogonal.workgroup_for(n, n, dtype, parameters, features, SWEEP_LANES)
        lone = orthogonal.workgroup_for(n, n, dtype, parameters, features, 16)
        workgroups = min(most, -(-n // wide.subgroups)) if shared_steps else 1
        stages = [(wide, workgroups, step, step + 1) for step in range(shared_steps)]
        stages += [(lone, 1, step, min(step + run, steps)) for step in range(shared_steps, steps, run)]
        kernels = {workgroup: workgroup.kernel("condense", name, dtype) for workgroup in (wide, lone)}
        launches = (
            workgroup.launch(
                kernels[workgroup], batch * count, *launching.buffers(6), batch, n, count, first, end
            )
            for workgroup, count, first, end in stages
        )
        return Schedule(tuple(launches), (batch * workgroups * 2 * n * dtype.itemsize,))

    tunable = launching.tunable(name, dtype, batch * n * n, 2 * heuristics.local, features)
    return Candidates(tunable, schedule, is_exact=False)
