"""Reads the OpenCL C files of `kernels/`."""

import functools
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


@functools.cache
def read(name: str) -> str:
    """The text of `kernels/<name>`, such as `complex.cl` or `nvidia/gemm.cl`."""
    # An installed package holds the folder; in a checkout it lies beside the package. The order matters,
    # because beside an installed package `kernels` belongs to another project.
    installed = _PACKAGE / "kernels"
    folder = installed if installed.is_dir() else _PACKAGE.parent / "kernels"
    return (folder / name).read_text(encoding="utf-8")
