"""What is measured together in one process, in the order in which it runs."""

from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.measure.machine import Machine


class Group(NamedTuple):
    name: str
    #: The tests in benchmarks/, and their options. `{large}` and `{middle}` are sides that suit the device.
    tests: str
    #: Roughly the seconds that it takes on an H100 and on two CPU cores, compiling included.
    on_gpu: int
    on_cpu: int
    #: Those beside CuPy, or beside NumPy where there is no CuPy. They run if they are installed.
    peers: Sequence[str] = ()
    #: Packages without which it cannot run.
    needs: Sequence[str] = ()
    #: Whether a GPU starts with empty kernel caches, since the first calls count.
    is_cold: bool = False
    #: Among how many processes `--jobs` deals out its cases.
    parts: int = 1

    def estimate(self, machine: Machine) -> int:
        return self.on_gpu if machine.kind == "gpu" else self.on_cpu

    def starts_cold(self, machine: Machine) -> bool:
        return self.is_cold and machine.kind == "gpu"

    def arguments(self, machine: Machine, is_smoke: bool) -> list[str]:
        """Those of `pytest`."""
        words = self.tests.format(large=machine.large_side, middle=min(machine.large_side, 8192)).split()
        words = [word if word.startswith("-") else f"benchmarks/{word}" for word in words]
        peers = [name for name in self.peers if name in machine.software]
        if "cupy" in machine.software:  # numexpr would work on the host, at a GPU's sizes
            peers = ["cupy", *(name for name in peers if name != "numexpr")]
        else:
            peers = ["numpy", *peers]
        words.append(f"--libraries={','.join(dict.fromkeys(['clarray', *peers]))}")
        return words + ["--first-calls"] * self.starts_cold(machine) + _SMOKE * is_smoke


_SMOKE = ["--smoke", "--sides=64", "--whole-size=tiny", "--elements=16384", "--seconds=0.01"]
_PROGRAMS = "test_programs.py::test_"

GROUPS = [
    Group(
        "twelve",
        _PROGRAMS + "twelve --sides={large} --seconds=0.3",
        130,
        50,
        ["numexpr", "torch", "jax"],
        parts=2,
    ),
    Group("twelve-small", _PROGRAMS + "twelve --sides=32 --seconds=0.5", 20, 10),
    Group("views", _PROGRAMS + "views --sides={middle} --seconds=0.3", 60, 30, ["torch"]),
    Group("heavy-maps", _PROGRAMS + "heavy_maps --sides={middle} --seconds=0.3", 40, 25, ["torch"]),
    Group("whole", _PROGRAMS + "whole --seconds=0.5", 50, 45),
    Group("small", _PROGRAMS + "small --seconds=0.3", 50, 20, ["numpy"]),
    Group("first-calls", "test_first_calls.py", 70, 40),
    Group("products", "test_products.py::test_products test_products.py::test_bytes_by_bytes", 80, 20),
    Group("quantized", "test_products.py::test_quantized_weights_times_a_vector", 70, 20),
    Group("gpt2", "test_gpt2.py --seconds=0.5", 50, 40),
    Group("float64", "test_software_float64.py", 15, 10),
    Group("routines", "test_routines.py", 50, 25),
    Group("libraries", "test_libraries.py", 60, 50, needs=["pylops", "sigpy"]),
    Group("overheads", "test_transfers.py test_overheads.py", 15, 15),
    Group("scipy", "test_scipy.py --elements=16777216", 250, 300, needs=["scipy"], parts=7),
    Group("sweep", "test_sweep.py --seconds=0.03", 500, 120, is_cold=True, parts=13),
]
#: These have no targets, and run last.
EXTRA_GROUPS = [
    Group("steps", _PROGRAMS + "steps --sides={middle} --seconds=0.3", 80, 70, ["torch"], parts=6),
    Group("others", _PROGRAMS + "others --sides={large}", 50, 60),
    Group("whole-float64", _PROGRAMS + "whole_float64 --seconds=0.5", 60, 65),
    Group("linalg", "test_linalg.py", 50, 35),
    Group("fft", "test_fft.py", 50, 20),
    Group("custom", "test_custom.py", 15, 10),
    Group("estimators", "test_estimators.py::test_estimators", 50, 30, needs=["scikit-learn"]),
    Group("startup", "test_startup.py", 60, 45),
]
BY_NAME = {group.name: group for group in GROUPS + EXTRA_GROUPS}
