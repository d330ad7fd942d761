"""Times real jobs of libraries with a CuPy back end: the same code under clarray, CuPy and NumPy.

    python -m benchmarks.cupy_libraries [--side N] [--only JOB,...] [--backends clarray,cupy,numpy]

It needs `pip install pylops sigpy`. Each back end has a process of its own, since a library chooses its CuPy
when it is imported. A time is the best of a few runs, after two that compile, and includes the last wait.
"""

import argparse
import contextlib
import importlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import turns

ITERATIONS = 20
TOLERANCE = 2e-3


def _image(side):
    y, x = np.ogrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    return ((x * x + y * y < 0.6) * (1 + np.sign(np.sin(9 * x + 4 * y * y)) / 2)).astype("f4")


def seismic_inversion(xp, side):
    """PyLops: the impedance of a post-stack section, by CGLS with a Laplacian as regulariser."""
    import pylops
    from pylops.optimization.basic import cgls

    wavelet = pylops.utils.wavelets.ricker(np.arange(21) * 0.004, 20)[0].astype("f4")
    modelling = pylops.avo.poststack.PoststackLinearModelling(xp.asarray(wavelet), side, side)
    system = pylops.VStack([modelling, 0.1 * pylops.Laplacian((side, side), dtype="f4")], dtype="f4")
    data = system @ xp.asarray(_image(side).ravel())
    return lambda: cgls(system, data, xp.zeros(side * side, "f4"), niter=ITERATIONS, tol=0)[0]


def sense_reconstruction(xp, side):
    """SigPy: an image of a quarter of the side, from the radial samples of eight coils."""
    import sigpy.mri

    shape = (side // 4,) * 2
    maps = xp.asarray(sigpy.mri.birdcage_maps((8, *shape), dtype="c8"))
    spokes = xp.asarray(sigpy.mri.radial((side // 8, side // 4, 2), shape, dtype="f4"))
    samples = sigpy.nufft(maps * xp.asarray(_image(side // 4)), spokes)
    options = {"max_iter": ITERATIONS // 4, "device": sigpy.get_device(maps), "show_pbar": False}
    return lambda: sigpy.mri.app.SenseRecon(samples, maps, coord=spokes, **options).run()


JOBS = {job.__name__: job for job in (seismic_inversion, sense_reconstruction)}


def measure(backend, names, side, repeats, folder):
    """In a child. It saves each result, and prints the seconds."""
    if backend == "clarray":
        importlib.import_module("clarray").serve_cupy()
    xp = np if backend == "numpy" else importlib.import_module("cupy")
    seconds = {}
    for name in names:
        run, times = JOBS[name](xp, side), []
        for number in range(repeats + 2):
            with turns.alone() if number >= 2 else contextlib.nullcontext():
                start = time.perf_counter()
                result = run()
                if xp is not np:
                    xp.cuda.Device().synchronize()
                times.append(time.perf_counter() - start)
        np.save(Path(folder, f"{backend}-{name}.npy"), result if xp is np else result.get())
        seconds[name] = min(times[2:])
    print(json.dumps(seconds))


def defaults():
    """The side and the back ends for the current device."""
    import clarray as ca
    from clarray.cli.bench.libraries import has_cupy

    side = 1024 if ca.current_device().features.is_cpu else 4096
    return side, ["clarray", "cupy" if has_cupy() else "numpy"]


def compare(backends, names, side, repeats):
    """For each job, each back end's seconds, and how far the results differ."""
    line = [
        sys.executable,
        "-m",
        __spec__.name,
        f"--side={side}",
        f"--only={','.join(names)}",
        f"--repeats={repeats}",
    ]
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        outputs = (subprocess.check_output([*line, "--child", each, folder]) for each in backends)
        seconds = dict(zip(backends, (json.loads(each.splitlines()[-1]) for each in outputs), strict=True))
        for name in names:
            results = [np.load(Path(folder, f"{each}-{name}.npy")) for each in backends]
            error = np.max([np.linalg.norm(each - results[-1]) for each in results])
            found[name] = (
                {each: seconds[each][name] for each in backends},
                error / np.linalg.norm(results[-1]),
            )
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--side", type=int, help="of the section (4096 on a GPU, 1024 on a CPU)")
    parser.add_argument("--only", default=",".join(JOBS))
    parser.add_argument("--backends", help="(clarray, beside CuPy if that has a GPU, else beside NumPy)")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    names = given.only.split(",")
    if given.child:
        return measure(given.child[0], names, given.side, given.repeats, given.child[1])

    side, backends = defaults()
    side, backends = given.side or side, given.backends.split(",") if given.backends else backends
    print(f"side {side}")
    found = compare(backends, names, side, given.repeats)
    for name, (seconds, error) in found.items():
        times = ", ".join(f"{each} {seconds[each] * 1e3:.1f} ms" for each in backends)
        print(f"{name}: {times}; the results differ by {error:.0e}")
    return 0 if all(error < TOLERANCE for _, error in found.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
