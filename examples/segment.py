"""Finds a photograph's bright objects on the OpenCL device, checks them against SciPy's, and writes a PNG.

python examples/segment.py                         # scikit-image's sample: Greek coins from Pompeii
python examples/segment.py --enlarge 8
python examples/segment.py cells.png --size 40 --contrast 0.1
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

import clarray as ca
from clarray.scipy import ndimage

try:
    import scipy.ndimage
    from matplotlib import colormaps, image
    from matplotlib.figure import Figure
except ImportError:
    sys.exit("segment: this example needs SciPy and matplotlib: pip install scipy matplotlib")

MOST_NUMBERED = 200


class Objects(NamedTuple):
    labels: Any
    areas: Any
    brightness: Any
    centres: list[tuple[float, float]]


def segment(xp: ModuleType, ndi: ModuleType, grey: Any, size: int, contrast: float) -> Objects:
    """The objects, none wider than `size`, that are brighter than their background by `contrast`."""
    smooth = ndi.gaussian_filter(grey, size / 60)
    # An opening by a box that fits in no object leaves the background, however unevenly that is lit.
    mask = ndi.white_tophat(smooth, size) > contrast
    mask = ndi.binary_opening(ndi.binary_fill_holes(mask), np.ones((3, 3)), iterations=max(1, size // 20))
    labels, count = ndi.label(mask)
    index = xp.arange(1, count + 1)
    areas, brightness = ndi.sum_labels(mask, labels, index), ndi.mean(grey, labels, index)
    return Objects(labels, areas, brightness, ndi.center_of_mass(mask, labels, index))


def painted(grey: ca.ClArray, labels: ca.ClArray, thickness: int) -> np.ndarray:
    """The photograph, with each object tinted and outlined in a colour of its own."""
    palette = ca.asarray([each for each in colormaps["tab10"].colors if len(set(each)) > 1])  # all but grey
    is_outline = ndimage.morphological_gradient(labels, 2 * thickness + 1) != 0
    share = ca.where(labels > 0, ca.where(is_outline, 1.0, 0.35), 0.0)[..., None]
    return ((1 - share) * grey[..., None] + share * palette[labels % len(palette)]).clip(0, 1).get()


def write(path: Path, pixels: np.ndarray, centres: list[tuple[float, float]]) -> None:
    figure = Figure(figsize=(9, 9 * pixels.shape[0] / pixels.shape[1]))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    axes.imshow(pixels)
    for number, (row, column) in enumerate(centres if len(centres) <= MOST_NUMBERED else [], 1):
        axes.text(column, row, str(number), color="white", size=14, weight="bold", ha="center", va="center")
    figure.savefig(path, format="png")


def load(path: Path | None) -> np.ndarray:
    """Grey values from 0 to 1."""
    if path is None:
        try:
            from skimage.data import coins
        except ImportError:
            sys.exit("segment: the sample needs scikit-image: pip install scikit-image")
        pixels = coins()
    else:
        try:
            pixels = image.imread(path)
        except SyntaxError as error:  # Pillow's word for a broken file
            raise ValueError(f"{path} is not a picture ({error})") from None
    values = pixels / np.iinfo(pixels.dtype).max if pixels.dtype.kind in "iu" else pixels
    return (values[..., :3].mean(2) if values.ndim == 3 else values).astype(np.float32)


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    """The result, and the milliseconds of the best of three calls."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        result = call()
        ca.synchronize()
        times.append(time.perf_counter() - started)
    return result, min(times) * 1e3


def check(ours: Objects, theirs: Objects) -> str:
    """Exits unless they agree. Without float64, a pixel at the threshold can fall on the other side."""
    is_exact = ca.current_device().features.fp64
    differing = np.count_nonzero(ours.labels.get() != theirs.labels)
    if len(ours.centres) != len(theirs.centres) or differing > (
        0 if is_exact else theirs.labels.size // 1000
    ):
        sys.exit(f"segment: the labels differ from SciPy's in {differing} pixels")
    for name in ("areas", "brightness", "centres"):
        if not np.allclose(
            ca.asnumpy(getattr(ours, name)), getattr(theirs, name), 1e-9 if is_exact else 1e-2
        ):
            sys.exit(f"segment: the {name} differ from SciPy's")
    return f"{differing} pixels have another label than SciPy's, and the measurements agree"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("picture", nargs="?", type=Path, help="bright objects on a dark background")
    parser.add_argument("--size", type=int, default=80, help="more than an object's width in pixels (80)")
    parser.add_argument("--contrast", type=float, default=0.17, help="the least, of 1 for white (0.17)")
    parser.add_argument("--enlarge", type=int, default=1, metavar="N", help="interpolate to N times the side")
    parser.add_argument("--output", type=Path, default=Path("segment.png"), help="(segment.png)")
    options = parser.parse_args()
    if options.size < 1 or options.enlarge < 1:
        parser.error("--size and --enlarge must be 1 or more")
    return options


def main() -> None:
    options = parse_options()
    grey = ndimage.zoom(ca.asarray(load(options.picture)), options.enlarge, order=1, mode="nearest")
    host, scene = grey.get(), (options.size * options.enlarge, options.contrast)

    print(f"device:  {ca.current_device().name}")
    print(f"picture: {options.picture or 'coins'}, {grey.shape[0]} x {grey.shape[1]}")
    found, ours = timed(lambda: segment(ca, ndimage, grey, *scene))
    expected, theirs = timed(lambda: segment(np, scipy.ndimage, host, *scene))
    print(f"objects: {len(found.centres)}")
    if found.centres:
        print(f"areas:   {int(found.areas.min())} to {int(found.areas.max())} pixels")
    print(f"clarray: {ours:.2f} ms")
    print(f"SciPy:   {theirs:.2f} ms, {theirs / ours:.1f} times as long")
    print(f"check:   {check(found, expected)}")
    write(options.output, painted(grey, found.labels, options.enlarge), found.centres)
    print(f"wrote    {options.output}")


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError, MemoryError, ca.DeviceError) as error:
        sys.exit(f"segment: {error}")
