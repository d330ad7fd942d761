"""More steps of simulations and image pipelines, in one to three dimensions, and maps with much to do.

They show whether the speed of the view workloads comes from general rules. None changes its inputs.
"""

from types import ModuleType

from clarray.cli.bench.view_workloads import interior_laplacian
from clarray.cli.bench.workloads import Array, Workload, listed

STEPS: list[Workload] = []
HEAVY_MAPS: list[Workload] = []
#: These assign to a part of an array, which JAX does not allow.
ASSIGNING = ("wave", "heat_3d", "fdtd", "red_black")

_VELOCITIES = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)]
_WEIGHTS = [4 / 9] + [1 / 9] * 4 + [1 / 36] * 4


def _cube(matrix: Array) -> Array:
    side = int(matrix.shape[0] ** (2 / 3) + 1e-6)
    return matrix.reshape(-1)[: side**3].reshape(side, side, side)


@listed(STEPS, passes=2)
def burgers(xp: ModuleType, x: Array) -> Array:
    """In one dimension, by the midpoint rule."""

    def rate(u: Array) -> Array:
        left, right = xp.roll(u, 1), xp.roll(u, -1)
        return 0.1 * (left - 2 * u + right) - u * (u - left)

    u = x.reshape(-1)
    return u + 0.1 * rate(u + 0.05 * rate(u))


@listed(STEPS, passes=2)
def moving_average(xp: ModuleType, x: Array) -> Array:
    signal = xp.pad(xp.abs(x.reshape(-1) - 0.5), 4, mode="edge")
    return xp.mean(xp.lib.stride_tricks.sliding_window_view(signal, 9), axis=-1)


@listed(STEPS, passes=3)
def wave(xp: ModuleType, now: Array, before: Array) -> Array:
    """With reflecting walls."""
    after = xp.zeros_like(now)
    after[1:-1, 1:-1] = 2 * now[1:-1, 1:-1] - before[1:-1, 1:-1] + 0.25 * interior_laplacian(now)
    after[0], after[-1] = after[1], after[-2]
    after[:, 0], after[:, -1] = after[:, 1], after[:, -2]
    return after


@listed(STEPS, passes=1)
def life(xp: ModuleType, x: Array) -> Array:
    cells = xp.asarray(x > 0.75, dtype=xp.uint8)
    shifts = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]
    neighbours = sum(xp.roll(cells, shift, (0, 1)) for shift in shifts)
    return (neighbours == 3) | ((cells == 1) & (neighbours == 2))


@listed(STEPS, passes=6)
def shallow_water(xp: ModuleType, height: Array, u: Array, v: Array) -> tuple[Array, ...]:
    """On a periodic staggered grid. The height follows the new velocities."""
    u = u - 0.1 * (xp.roll(height, -1, 1) - height)
    v = v - 0.1 * (xp.roll(height, -1, 0) - height)
    east, south = u * (height + xp.roll(height, -1, 1)) / 2, v * (height + xp.roll(height, -1, 0)) / 2
    return height - 0.01 * (east - xp.roll(east, 1, 1) + south - xp.roll(south, 1, 0)), u, v


@listed(STEPS, passes=6)
def fdtd(xp: ModuleType, ez: Array, hx: Array, hy: Array) -> tuple[Array, ...]:
    """Yee's scheme for Maxwell's equations, with a point source."""
    ez, hx, hy = xp.copy(ez), xp.copy(hx), xp.copy(hy)
    hx[:, :-1] -= 0.5 * (ez[:, 1:] - ez[:, :-1])
    hy[:-1] += 0.5 * (ez[1:] - ez[:-1])
    ez[1:, 1:] += 0.5 * (hy[1:, 1:] - hy[:-1, 1:] - hx[1:, 1:] + hx[1:, :-1])
    ez[len(ez) // 2, len(ez) // 2] += 1
    return ez, hx, hy


@listed(STEPS, passes=2)
def lattice_boltzmann(xp: ModuleType, x: Array) -> Array:
    """D2Q9: collision, then streaming."""
    side = x.shape[0] // 3
    f = x.reshape(-1)[: 9 * side * side].reshape(9, side, side)
    density = xp.sum(f, axis=0)
    u = (f[1] + f[5] + f[8] - f[3] - f[6] - f[7]) / density
    v = (f[2] + f[5] + f[6] - f[4] - f[7] - f[8]) / density
    at_rest = 1 - 1.5 * (u * u + v * v)
    streamed = []
    for k, (right, down) in enumerate(_VELOCITIES):
        along = 3 * (right * u + down * v)
        equilibrium = _WEIGHTS[k] * density * (at_rest + along + 0.5 * along * along)
        streamed.append(xp.roll(f[k] + 0.8 * (equilibrium - f[k]), (down, right), (0, 1)))
    return xp.stack(streamed)


@listed(STEPS, passes=3)
def red_black(xp: ModuleType, guess: Array, source: Array) -> Array:
    """A Gauss-Seidel sweep for Poisson's equation."""
    u, end = xp.copy(guess), len(guess) - 1
    for top, left in ((1, 1), (2, 2), (1, 2), (2, 1)):
        rows, columns = slice(top, end, 2), slice(left, end, 2)
        vertical = u[top - 1 : end - 1 : 2, columns] + u[top + 1 :: 2, columns]
        horizontal = u[rows, left - 1 : end - 1 : 2] + u[rows, left + 1 :: 2]
        u[rows, columns] = 0.25 * (vertical + horizontal - 0.01 * source[rows, columns])
    return u


@listed(STEPS, passes=2)
def sobel(xp: ModuleType, image: Array) -> Array:
    padded = xp.pad(image, 1, mode="reflect")
    smooth_rows = padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:]
    smooth_columns = padded[:-2] + 2 * padded[1:-1] + padded[2:]
    down, across = smooth_rows[2:] - smooth_rows[:-2], smooth_columns[:, 2:] - smooth_columns[:, :-2]
    return xp.sqrt(down * down + across * across)


@listed(STEPS, passes=2)
def pyramid_detail(xp: ModuleType, image: Array) -> Array:
    """A level of a Laplacian pyramid: the image less its halved and enlarged copy."""
    side = image.shape[0] // 2 * 2
    fine = image[:side, :side]
    coarse = 0.25 * (fine[::2, ::2] + fine[1::2, ::2] + fine[::2, 1::2] + fine[1::2, 1::2])
    return fine - xp.repeat(xp.repeat(coarse, 2, axis=0), 2, axis=1)


@listed(STEPS, passes=2)
def heat_3d(xp: ModuleType, x: Array) -> Array:
    u = _cube(x)
    neighbours = u[2:, 1:-1, 1:-1] + u[:-2, 1:-1, 1:-1] + u[1:-1, 2:, 1:-1] + u[1:-1, :-2, 1:-1]
    neighbours = neighbours + u[1:-1, 1:-1, 2:] + u[1:-1, 1:-1, :-2]
    after = xp.copy(u)
    after[1:-1, 1:-1, 1:-1] += 0.1 * (neighbours - 6 * u[1:-1, 1:-1, 1:-1])
    after[0] = 1
    return after


@listed(STEPS, passes=4)
def vorticity_3d(xp: ModuleType, a: Array, b: Array, c: Array) -> Array:
    """The length of the curl of a periodic flow."""

    def derivative(field: Array, axis: int) -> Array:
        return 0.5 * (xp.roll(field, -1, axis) - xp.roll(field, 1, axis))

    flow = [_cube(a), _cube(b), _cube(c)]
    curl = [derivative(flow[j], i) - derivative(flow[i], j) for i, j in ((1, 2), (2, 0), (0, 1))]
    return xp.sqrt(curl[0] ** 2 + curl[1] ** 2 + curl[2] ** 2)


@listed(HEAVY_MAPS, passes=2)
def nine_point_root(xp: ModuleType, u: Array) -> Array:
    sides = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
    corners = u[:-2, :-2] + u[:-2, 2:] + u[2:, :-2] + u[2:, 2:]
    return xp.sqrt(0.25 * u[1:-1, 1:-1] + 0.125 * sides + 0.0625 * corners)


@listed(HEAVY_MAPS, passes=2)
def count_greater(xp: ModuleType, a: Array, b: Array) -> Array:
    return xp.sum(a > b)


@listed(HEAVY_MAPS, passes=3)
def nearest_level(xp: ModuleType, x: Array) -> Array:
    """The levels are sixteenths, so that every library breaks ties alike."""
    levels = xp.floor(16 * x[0, :8]) / 16
    return xp.argmin((x[:, :, None] - levels) ** 2, axis=2)


@listed(HEAVY_MAPS, passes=3)
def rescale(xp: ModuleType, x: Array) -> Array:
    low, high = xp.min(x), xp.max(x)
    return (x - low) / (high - low)
