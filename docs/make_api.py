"""Writes api.md from the signatures and docstrings of the public names that NumPy does not have."""

import inspect
import textwrap
from pathlib import Path

import numpy as np

from clarray.codegen import Tile
from tests import surface

#: For each page that explains some names: a heading, and those names below `clarray`.
TOPICS = {
    "interop": ("Arrays", "ClArray asnumpy get_array_module to_pyopencl from_pyopencl transfer_guard"),
    "devices": ("Devices", "devices current_device is_available Device Device().features Target"),
    "execution": (
        "Running and timing",
        """evaluate synchronize explain profile profile() profile().kernels[i] benchmark benchmark()
        get_default_memory_pool get_default_memory_pool()""",
    ),
    "quantization": ("Decorating and quantizing", "TensorInfo Quantization quantize dequantize load_tensors"),
    "tuning": ("Tuning", "Tuner get_tuner set_tuner"),
    "custom-kernels": ("Custom kernels", "ElementwiseKernel ReductionKernel RawKernel fuse"),
    "kernel-writer": (
        "The kernel writer",
        """Kernel codegen.KernelWriter codegen.Tile codegen.KernelWriter.variable() codegen.Sampler
        codegen.TensorArgument""",
    ),
    "cupy": ("Serving CuPy", "serve_cupy"),
    "dask": ("Dask", "dask.DeviceCluster"),
}
#: For what is not spelled `ca.<name>`.
LABELS = {
    "clarray.Device().features": "`device.features`",
    "clarray.profile()": "A profile",
    "clarray.profile().kernels[i]": "An item of its `kernels`",
    "clarray.benchmark()": "A benchmark's result",
    "clarray.get_default_memory_pool()": "A pool",
    "clarray.codegen.KernelWriter.variable()": "A variable",
}
INHERITED = {
    "clarray.ClArray": dir(np.ndarray),
    "clarray.codegen.KernelWriter.variable()": [*dir(Tile), "dtype", "height", "width"],
}
INTRODUCTION = """# API reference

What `import clarray as ca` has beyond [NumPy's names](coverage.md), which take NumPy's arguments.
`ca.dask` needs `import clarray.dask`. `python -m docs.make_api` writes this page."""
PAGE = Path(__file__).with_name("api.md")


def bullet(text: str, indent: str = "") -> str:
    first, rest = f"{indent}- ", f"{indent}  "
    words = " ".join(text.split())
    return textwrap.fill(words, 120, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)


def own_members(entry: surface.Entry) -> list[surface.Entry]:
    """Without operators, and without what is described elsewhere."""
    inherited = INHERITED.get(entry.path, ())
    return [
        member
        for member in entry.members
        if (member.name == "__call__" and member.value.__doc__)
        or not (member.name.startswith("_") or member.name in inherited)
    ]


def item(entry: surface.Entry) -> str:
    label = LABELS.get(entry.path) or f"`ca.{entry.path.removeprefix('clarray.')}{entry.parameters or ''}`"
    members = own_members(entry)
    lines = [bullet(f"**{label}**: {entry.value.__doc__}")]
    if fields := [f"`.{member.name}`" for member in members if member.value is None]:
        lines.append(bullet(", ".join(fields), "  "))
    described = [f"`.{m.name}{m.parameters or ''}`: {m.value.__doc__}" for m in members if m.value]
    return "\n".join([*lines, *(bullet(text, "  ") for text in described)])


def is_error(entry: surface.Entry) -> bool:
    return inspect.isclass(entry.value) and issubclass(entry.value, Exception)


def page(entries: list[surface.Entry]) -> str:
    by_path = {entry.path: entry for entry in entries}
    parts = [INTRODUCTION]
    for guide, (title, names) in TOPICS.items():
        items = (item(by_path[f"clarray.{name}"]) for name in names.split())
        parts += [f"## {title}", f"See [{guide}.md]({guide}.md).", "\n".join(items)]
    rows = [
        f"| `ca.{error.path.removeprefix('clarray.')}` | `{error.value.__base__.__name__}` "
        f"| {' '.join(error.value.__doc__.split())} |"
        for error in filter(is_error, entries)
    ]
    parts += ["## Errors and warnings", "\n".join(["| class | base | meaning |", "|---|---|---|", *rows])]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(list(surface.entries())))
