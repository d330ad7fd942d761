"""Prints as JSON the kernels that the benchmarks would launch, for `kernel_diff.py`.

The clarray on the path may be an older one, so this replaces no more than building, launching and reading.
"""

import importlib
import json
import os
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

import clarray as ca
from clarray.spec.features import Features

ROOT = Path(__file__).resolve().parents[1]
H100 = Features(
    opencl_version=(3, 0),
    extensions=frozenset({"cl_khr_fp64", "cl_khr_int64_base_atomics", "cl_nv_device_attribute_query"}),
    ptx=True,
    ptx_arch=90,
    compute_units=132,
    max_work_group_size=1024,
    max_work_item_sizes=(1024, 1024, 64),
    local_memory=48 << 10,
    max_parameter_size=4352,
)
#: The other whole programs branch on values, which are never computed here.
_WHOLE = ("nbody", "heat", "training", "elimination")


def programs(side: int) -> dict[str, tuple[Callable[..., Any], Callable[[], list[Any]]]]:
    """Each function, and what makes its arguments. They come from this tree, whichever clarray runs them."""
    bench = sys.modules["clarray.cli.bench"] = ModuleType("clarray.cli.bench")
    bench.__path__ = [str(ROOT / "clarray" / "cli" / "bench")]
    names: dict[str, Any] = {}
    for module in ("workloads", "view_workloads", "whole_programs"):
        names |= vars(importlib.import_module(f"clarray.cli.bench.{module}"))
    for module in ("step_workloads", "other_workloads"):
        names |= runpy.run_path(str(ROOT / "benchmarks" / f"{module}.py"))

    def matrices(count: int) -> Callable[[], list[Any]]:
        return lambda: [names["matrix"](ca, side, seed) for seed in range(count)]

    def uploads(whole: Any) -> Callable[[], list[Any]]:
        return lambda: [
            ca.asarray(x) if isinstance(x, np.ndarray) else x
            for x in whole.arguments(whole.sizes.cpu, "float32")
        ]

    groups = ("WORKLOADS", "VIEW_WORKLOADS", "STEPS", "HEAVY_MAPS", "OTHERS")
    found = {each.name: (each.function, matrices(each.inputs)) for group in groups for each in names[group]}
    return found | {p.name: (p.function, uploads(p)) for p in names["WHOLE_PROGRAMS"] if p.name in _WHOLE}


def record_launches(device: ca.Device) -> list[str]:
    """From now on, a launch only adds its kernel's source to the list."""
    launched: list[str] = []

    def build(source: Any) -> SimpleNamespace:
        return SimpleNamespace(name=source.name, text=source.text, max_local_size=sys.maxsize)

    def launch(
        kernel: Any, global_size: Any, local_size: Any, arguments: Any, log: list[Any], *_: Any
    ) -> None:
        launched.append(kernel.text)
        log.append(None)

    def download(*_: Any) -> None:
        raise RuntimeError("it reads values")

    device._stream.programs.kernel, device._stream.launch = build, launch
    device._transfers.download = download
    return launched


def main(target: str, side: str, *names: str) -> None:
    os.environ["CLARRAY_EXECUTION"] = "compile"  # or what is cached would decide which kernels there are
    device = ca.current_device()
    if target == "h100":
        device.features, device.target = H100, ca.Target.from_name("NVIDIA H100 80GB HBM3", "NVIDIA")
    launched, known, found = record_launches(device), programs(int(side)), {}
    if unknown := set(names) - set(known):
        sys.exit(f"There is no program {min(unknown)}, only: {', '.join(known)}")
    for name in names or known:
        function, make_arguments = known[name]
        try:
            held = make_arguments()
            ca.synchronize()
            launched.clear()
            held.append(function(ca, *held))
            ca.synchronize()
            found[name] = {"launches": len(launched), "sources": list(dict.fromkeys(launched))}
        except Exception as error:  # one tree may lack what a program needs
            found[name] = {"error": repr(error)[:200]}
        held = []
        ca.get_default_memory_pool().free_all_blocks()
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
