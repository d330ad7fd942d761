"""Shades an elevation model on the OpenCL device, checks the picture against NumPy's, and writes a PNG.

python examples/hillshade.py                       # matplotlib's sample: the Jacksboro fault, Tennessee
python examples/hillshade.py --enlarge 8
python examples/hillshade.py heights.npy --cell 30
"""

import argparse
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import clarray as ca

try:
    from matplotlib import cbook, image
except ImportError:
    sys.exit("hillshade: this example needs matplotlib: pip install matplotlib")

SAMPLE = "jacksboro_fault_dem.npz"
METRES_PER_DEGREE = 111_195
#: Red, green and blue at the lowest, the middle and the highest ground.
TINTS = ((0.36, 0.60, 0.38), (0.90, 0.80, 0.52), (1.0, 0.97, 0.94))
AMBIENT = 0.2


def hillshade(xp: ModuleType, z: Any, dx: float, dy: float, azimuth: float, altitude: float) -> Any:
    """An RGB picture of the heights `z`, less their border. North is up, and angles are in radians."""
    # Horn's slopes, from the eight neighbours.
    west = z[:-2, :-2] + 2 * z[1:-1, :-2] + z[2:, :-2]
    east = z[:-2, 2:] + 2 * z[1:-1, 2:] + z[2:, 2:]
    north = z[:-2, :-2] + 2 * z[:-2, 1:-1] + z[:-2, 2:]
    south = z[2:, :-2] + 2 * z[2:, 1:-1] + z[2:, 2:]
    eastward, northward = (east - west) / (8 * dx), (north - south) / (8 * dy)

    slope = xp.arctan(xp.hypot(eastward, northward))
    facing = xp.arctan2(-eastward, -northward)
    sun = math.sin(altitude) * xp.cos(slope) + math.cos(altitude) * xp.sin(slope) * xp.cos(azimuth - facing)
    light = AMBIENT + (1 - AMBIENT) * xp.clip(sun, 0, 1)

    lowest = z.min()
    height = 2 * (z[1:-1, 1:-1] - lowest) / xp.maximum(z.max() - lowest, 1e-6) - 1
    planes = xp.empty((3, *light.shape), xp.uint8)
    for channel, (low, middle, high) in enumerate(zip(*TINTS, strict=True)):
        tint = middle + height * xp.where(height < 0, middle - low, high - middle)
        planes[channel] = xp.rint(255 * light * tint)
    return xp.moveaxis(planes, 0, -1)


def load_sample() -> tuple[np.ndarray, float, float]:
    """The heights, and a cell's size from west to east and from north to south, all in metres."""
    with np.load(cbook.get_sample_data(SAMPLE, asfileobj=False)) as sample:
        latitude = math.radians((sample["ymin"] + sample["ymax"]) / 2)
        dx, dy = (float(sample[name]) * METRES_PER_DEGREE for name in ("dx", "dy"))
        return sample["elevation"].astype(np.float32), dx * math.cos(latitude), dy


def load_file(path: Path) -> np.ndarray:
    with path.open("rb") as stream:
        try:
            heights = np.lib.format.read_array(stream)
        except ValueError as error:
            raise ValueError(f"{path} is not a .npy file of numbers ({error})") from None
    if heights.dtype.kind not in "iuf":
        raise ValueError(f"{path} must hold real numbers, not {heights.dtype}")
    if heights.ndim != 2 or min(heights.shape) < 3:
        raise ValueError(f"{path} must hold a 2-D array of at least 3 x 3, not the shape {heights.shape}")
    if not (np.abs(heights.astype(np.float64)) < 1e30).all():
        raise ValueError(f"{path} holds NaN, infinite or no-data heights: fill them in first")
    return np.ascontiguousarray(heights, np.float32)


def enlarged(z: np.ndarray, factor: int) -> np.ndarray:
    """Interpolated linearly along both axes."""
    for _ in range(2):
        places = np.arange((len(z) - 1) * factor + 1) / factor
        before = np.minimum(places.astype(int), len(z) - 2)
        share = (places - before).astype(np.float32)[:, None]
        z = (z[before] + share * (z[before + 1] - z[before])).T
    return np.ascontiguousarray(z)


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    """The result, and the milliseconds of the best of three calls."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        result = call()
        ca.synchronize()
        times.append(time.perf_counter() - started)
    return result, min(times) * 1e3


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("heights", nargs="?", type=Path, help="a .npy file with a 2-D array, north first")
    parser.add_argument("--cell", type=float, help="a cell's side, in the heights' unit (30 for your file)")
    parser.add_argument("--enlarge", type=int, default=1, metavar="N", help="interpolate to N times the side")
    parser.add_argument("--azimuth", type=float, default=315, help="the sun's bearing in degrees (315)")
    parser.add_argument("--altitude", type=float, default=45, help="the sun's height in degrees (45)")
    parser.add_argument("--output", type=Path, default=Path("hillshade.png"), help="(hillshade.png)")
    options = parser.parse_args()
    if options.enlarge < 1:
        parser.error("--enlarge must be 1 or more")
    if options.cell is not None and not 0 < options.cell < math.inf:
        parser.error("--cell must be a positive number")
    if not (0 <= options.altitude <= 90 and abs(options.azimuth) <= 360):
        parser.error("--altitude must be from 0 to 90, and --azimuth from -360 to 360")
    return options


def main() -> None:
    options = parse_options()
    heights, dx, dy = (load_file(options.heights), 30.0, 30.0) if options.heights else load_sample()
    heights = enlarged(heights, options.enlarge)
    cell = [(options.cell or size) / options.enlarge for size in (dx, dy)]
    scene = (*cell, math.radians(options.azimuth), math.radians(options.altitude))

    print(f"device:  {ca.current_device().name}")
    print(f"heights: {options.heights or SAMPLE}, {heights.shape[0]} x {heights.shape[1]}")
    z = ca.asarray(heights)
    started = time.perf_counter()
    with ca.profile() as counts:
        picture = hillshade(ca, z, *scene)
    first = time.perf_counter() - started
    picture, ours = timed(lambda: hillshade(ca, z, *scene))
    expected, theirs = timed(lambda: hillshade(np, heights, *scene))
    print(f"kernels: {counts.launches}")
    print(f"clarray: {ours:.2f} ms (the first call, which builds the kernels, took {first:.2f} s)")
    print(f"NumPy:   {theirs:.2f} ms, {theirs / ours:.1f} times as long")

    pixels = picture.get()
    # The last bit of a sine can tip the rounding to the next level.
    if (gap := np.abs(pixels.astype(np.int16) - expected).max()) > 1:
        sys.exit(f"hillshade: the picture differs from NumPy's by up to {gap} levels of 255")
    print(f"check:   {np.mean(pixels == expected):.3%} of the values equal NumPy's, all are within 1 of 255")
    image.imsave(options.output, np.ascontiguousarray(pixels), format="png")
    print(f"wrote    {options.output}")


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError, MemoryError, ca.DeviceError) as error:
        sys.exit(f"hillshade: {error}")
