"""Gives the embedded PoCL built-in functions that fit its code on an AMD CPU with AVX-512.

Its LLVM 14 compiles for Zen 4 as for Zen 3, with AVX2, but PoCL picks the built-ins by the CPU's features.
The two pass 512-bit vectors differently, so builds crash or kernels compute nonsense. PoCL has no setting
for this, but finds its files from the path that it was first loaded by. So we load it through a folder of
links, in which the AVX-512 built-ins are the AVX2 ones.
"""

import contextlib
import ctypes
import importlib.util
import os
import sys
from pathlib import Path

from clarray.runtime import scratch

_PACKAGE = "pocl_binary_distribution"
#: What the code and the built-ins then use.
VECTOR_BYTES = 32

is_redirected = False


def redirect() -> None:
    """Call this before anything lists the OpenCL platforms. It loads PoCL, but does not start it."""
    global is_redirected
    package = importlib.util.find_spec(_PACKAGE) if _is_amd_with_avx512() else None
    if package is None or package.origin is None:
        return
    site = Path(package.origin).parents[1]
    for library in site.glob("pyopencl/.libs/libpocl*.so"):
        if not _is_loaded(library):
            with contextlib.suppress(OSError):  # the device then reports its fault
                ctypes.CDLL(str(_mirror(site, library, scratch.folder("clarray-zen-"))))
                is_redirected = True


def _is_amd_with_avx512() -> bool:
    if sys.platform != "linux":
        return False
    try:
        with open("/proc/cpuinfo", encoding="ascii", errors="replace") as file:
            first_core = file.read(4096).split()
    except OSError:
        return False
    return "AuthenticAMD" in first_core and "avx512f" in first_core


def _is_loaded(library: Path) -> bool:
    try:
        ctypes.CDLL(str(library), os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


def _mirror(site: Path, library: Path, root: Path) -> Path:
    """Links to the library and its data under `root`. Gives the library's link."""
    data = site / _PACKAGE / ".libs"
    for path in (library, *data.glob("*.so*"), *data.glob("share/pocl/*")):
        link = root / path.relative_to(site)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path.with_name(path.name.replace("-avx512.bc", "-avx2.bc")).absolute())
    return root / library.relative_to(site)
