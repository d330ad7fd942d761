"""Programs whose time goes to the host: loops over elements and short rows, and steps on everyday grids.

None changes its inputs, which are uniform in [0, 1).
"""

import math
from collections.abc import Callable
from types import ModuleType

from clarray.cli.bench.whole_programs import Sizes, WholeProgram
from clarray.cli.bench.workloads import Array, Function

LOOPS: list[WholeProgram] = []
GRID_STEPS: list[WholeProgram] = []


def _listed(group: list[WholeProgram], *shapes: tuple[int, ...]) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        group.append(
            WholeProgram(
                function,
                lambda rng, size, dtype: tuple(rng.random(shape, dtype) for shape in shapes),
                Sizes(1, 1, 1),
                lambda size: 1e-7,
            )
        )
        return function

    return register


@_listed(LOOPS, (600, 600), (600,))
def back_substitution(xp: ModuleType, upper: Array, b: Array) -> Array:
    x, n = xp.zeros_like(b), len(b)
    for row in reversed(range(n)):
        x[row] = (b[row] - upper[row, row + 1 :] @ x[row + 1 :]) / (upper[row, row] + n)
    return x


@_listed(LOOPS, (40, 40))
def relaxation_by_elements(xp: ModuleType, grid: Array) -> Array:
    u, inner = grid.copy(), range(1, len(grid) - 1)
    for _ in range(3):
        for i in inner:
            for j in inner:
                u[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])
    return u


@_listed(LOOPS, (800, 128), (800, 128))
def tridiagonal_systems(xp: ModuleType, diagonal: Array, sides: Array) -> Array:
    diagonal, sides = diagonal + 3, sides.copy()
    for row in range(1, len(sides)):
        multiplier = -1 / diagonal[row - 1]
        diagonal[row] += multiplier
        sides[row] -= multiplier * sides[row - 1]
    return sides


@_listed(LOOPS, (1500, 20), (1500,))
def descent_by_samples(xp: ModuleType, samples: Array, targets: Array) -> Array:
    weights = xp.zeros(samples.shape[1])
    for sample, target in zip(samples, targets, strict=True):
        weights -= 0.05 * (1 / (1 + xp.exp(-(sample @ weights))) - target) * sample
    return weights


@_listed(LOOPS, (3,))
def runge_kutta(xp: ModuleType, state: Array) -> Array:
    """Rössler's system, by the midpoint rule."""

    def rate(p: Array) -> Array:
        return xp.array([-p[1] - p[2], p[0] + 0.2 * p[1], 0.2 + p[2] * (p[0] - 5.7)])

    for _ in range(400):
        state = state + 0.01 * rate(state + 0.005 * rate(state))
    return state


@_listed(LOOPS, (40, 40, 4), (3, 3, 4))
def filter_by_windows(xp: ModuleType, image: Array, taps: Array) -> Array:
    side = len(image) - 2
    filtered = xp.empty((side, side))
    for i in range(side):
        for j in range(side):
            filtered[i, j] = xp.sum(image[i : i + 3, j : j + 3] * taps)
    return filtered


@_listed(LOOPS, (6000,), (600,))
def ragged_sums(xp: ModuleType, values: Array, lengths: Array) -> Array:
    ends, means = xp.cumsum((lengths * 9).astype(int) + 1), xp.zeros(len(lengths))
    for row in range(1, len(ends)):
        means[row] = values[ends[row - 1] : ends[row]].mean()
    return means


@_listed(LOOPS, (3000,))
def branching_walk(xp: ModuleType, steps: Array) -> Array:
    walkers = xp.zeros(100)
    for step in steps:
        walkers = walkers + step if step < 0.5 else walkers * 0.5
    return walkers


@_listed(GRID_STEPS, (128, 128), (128, 128))
def pressure_iteration(xp: ModuleType, start: Array, source: Array) -> Array:
    p = start.copy()
    for _ in range(300):
        old = p.copy()
        around = old[1:-1, 2:] + old[1:-1, :-2] + old[2:, 1:-1] + old[:-2, 1:-1]
        p[1:-1, 1:-1] = around / 4 - 0.01 * source[1:-1, 1:-1]
        p[:, -1] = p[:, -2]
        p[0] = p[1]
        p[:, 0] = p[:, 1]
        p[-1] = 0
    return p


@_listed(GRID_STEPS, (100, 400, 5))
def lattice_streaming(xp: ModuleType, start: Array) -> Array:
    f, moves = start.copy(), list(enumerate([(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)]))
    for _ in range(40):
        for i, (down, across) in moves:
            f[:, :, i] = xp.roll(xp.roll(f[:, :, i], down, axis=0), across, axis=1)
        density = f.sum(axis=2)
        vy, vx = (f[:, :, 2] - f[:, :, 4]) / density, (f[:, :, 1] - f[:, :, 3]) / density
        for i, (down, across) in moves:
            f[:, :, i] += 0.8 * (density / 5 * (1 + 2 * (down * vy + across * vx)) - f[:, :, i])
    return f


@_listed(GRID_STEPS, (256, 256))
def staggered_waves(xp: ModuleType, start: Array) -> Array:
    e, hx, hy, probe = start.copy(), xp.zeros((256, 255)), xp.zeros((255, 256)), xp.zeros(200)
    for step in range(len(probe)):
        hx -= 0.5 * xp.diff(e, axis=1)
        hy += 0.5 * xp.diff(e, axis=0)
        e[1:-1, 1:-1] += 0.5 * (xp.diff(hy, axis=0)[:, 1:-1] - xp.diff(hx, axis=1)[1:-1])
        e[128, 128] += math.sin(0.1 * step)
        probe[step] = e[64, 64]
    return probe


@_listed(GRID_STEPS, (256, 256))
def split_step(xp: ModuleType, potential: Array) -> Array:
    k, wave = xp.fft.fftfreq(len(potential)), potential + 0j
    drift = xp.exp(-0.5j * (k[:, None] ** 2 + k**2))
    for _ in range(60):
        wave = wave * xp.exp(-0.1j * (potential + xp.abs(wave) ** 2))
        wave = xp.fft.ifft2(drift * xp.fft.fft2(wave))
    return wave


@_listed(GRID_STEPS, (3200, 64), (64, 128), (128, 10))
def small_network(xp: ModuleType, samples: Array, first: Array, second: Array) -> Array:
    first, second = (first - 0.5) / 8, (second - 0.5) / 8
    for start in range(0, len(samples), 32):
        batch = samples[start : start + 32]
        hidden = xp.maximum(batch @ first, 0)
        scores = hidden @ second
        odds = xp.exp(scores - scores.max(axis=1, keepdims=True))
        error = odds / odds.sum(axis=1, keepdims=True) - batch[:, :10] / 5
        first -= 0.01 * batch.T @ (error @ second.T * (hidden > 0))
        second -= 0.01 * hidden.T @ error
    return second


@_listed(GRID_STEPS, (40000,), (40000,))
def particles_on_a_mesh(xp: ModuleType, position: Array, start: Array) -> Array:
    speed = start.copy()
    for _ in range(50):
        cell = xp.floor(position * 256).astype(int) % 256
        charge = xp.bincount(cell, weights=1 + 0.1 * speed, minlength=256)
        field = xp.cumsum(charge - charge.mean()) / len(speed)
        speed += 0.1 * field[cell]
        position = (position + 0.01 * speed) % 1
    return speed
