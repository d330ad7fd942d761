"""Eight steps whose intermediate values are read shifted, padded, joined or transposed."""

from types import ModuleType

from clarray.cli.bench.workloads import Array, Workload, listed

VIEW_WORKLOADS: list[Workload] = []


def periodic_laplacian(xp: ModuleType, grid: Array) -> Array:
    vertical = xp.roll(grid, 1, 0) + xp.roll(grid, -1, 0)
    return vertical + xp.roll(grid, 1, 1) + xp.roll(grid, -1, 1) - 4 * grid


def interior_laplacian(grid: Array) -> Array:
    south, north, east, west = grid[2:, 1:-1], grid[:-2, 1:-1], grid[1:-1, 2:], grid[1:-1, :-2]
    return south + north + east + west - 4 * grid[1:-1, 1:-1]


@listed(VIEW_WORKLOADS, passes=4)
def reaction_diffusion(xp: ModuleType, substrate: Array, catalyst: Array) -> tuple[Array, Array]:
    """Gray and Scott's model."""
    converted = substrate * catalyst * catalyst
    return (
        substrate + (0.16 * periodic_laplacian(xp, substrate) - converted + 0.035 * (1 - substrate)),
        catalyst + (0.08 * periodic_laplacian(xp, catalyst) + converted - 0.1 * catalyst),
    )


@listed(VIEW_WORKLOADS, passes=2)
def phase_separation(xp: ModuleType, phase: Array) -> Array:
    """The Cahn-Hilliard equation: a stencil of a stencil."""
    chemical_potential = phase * phase * phase - phase - 0.5 * periodic_laplacian(xp, phase)
    return phase + 0.01 * periodic_laplacian(xp, chemical_potential)


@listed(VIEW_WORKLOADS, passes=2)
def padded_laplacian(xp: ModuleType, grid: Array) -> Array:
    return interior_laplacian(xp.pad(grid, 1))


@listed(VIEW_WORKLOADS, passes=2)
def slope(xp: ModuleType, elevation: Array) -> Array:
    return xp.hypot(*xp.gradient(elevation))


@listed(VIEW_WORKLOADS, passes=3)
def upwind_flux(xp: ModuleType, density: Array, wind: Array) -> Array:
    at_faces = 0.5 * (wind[:, 1:] + wind[:, :-1]) - 0.6
    upstream = xp.where(at_faces > 0, density[:, :-1], density[:, 1:])
    return density[:, 1:-1] - 0.1 * xp.diff(upstream * at_faces, axis=1)


@listed(VIEW_WORKLOADS, passes=1)
def total_variation(xp: ModuleType, image: Array) -> Array:
    lightness = xp.sqrt(image)
    vertical, horizontal = xp.diff(lightness, axis=0), xp.diff(lightness, axis=1)
    return xp.sum(xp.abs(vertical)) + xp.sum(xp.abs(horizontal))


@listed(VIEW_WORKLOADS, passes=4)
def rotate_halves(xp: ModuleType, x: Array, cosines: Array, sines: Array) -> Array:
    """A rotary position embedding."""
    middle = x.shape[1] // 2
    rotated = xp.concatenate([-x[:, middle:], x[:, :middle]], axis=1)
    return x * cosines + rotated * sines


@listed(VIEW_WORKLOADS, passes=3)
def symmetrise(xp: ModuleType, a: Array, b: Array) -> Array:
    weighted = a * b
    return 0.5 * (weighted + weighted.T)
