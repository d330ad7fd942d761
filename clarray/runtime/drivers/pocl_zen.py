"""Gives the embedded PoCL built-in functions that fit its code on an AMD CPU with AVX-512.

Its LLVM 14 compiles for Zen 4 as for Zen 3, with AVX2, but PoCL picks the built-ins by the CPU's features.
The two pass 512-bit vectors differently, so builds crash or kernels compute nonsense. PoCL has no setting
for this, but finds its files from the path that it was first loaded by. So we load it through a folder of
links, in which the AVX-512 built-ins are the AVX2 ones.
"""

import contextlib
import ctypes
import hashlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from clarray.runtime import folders
from clarray.spec import settings

_PACKAGE = "pocl_binary_distribution"
#: What the code and the built-ins then use.
VECTOR_BYTES = 32
#: Keeps programs apart, in our cache and in PoCL's, from those with the wrong built-ins.
BUILD_OPTION = "-DCLARRAY_AVX2_BUILT_INS"


class Mirror(NamedTuple):
    """Links under `root` to the `library` and its data, which are under `site`."""

    site: Path
    library: Path
    root: Path

    def make(self) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not folders.is_private(self.root):
            raise PermissionError(f"others can write to {self.root}")
        data = self.site / _PACKAGE / ".libs"
        for path in (self.library, *data.glob("*.so*"), *data.glob("share/pocl/*")):
            link, target = self.link_to(path), path.with_name(path.name.replace("-avx512.bc", "-avx2.bc"))
            link.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileExistsError):
                link.symlink_to(target)
            if link.readlink() != target:
                raise FileExistsError(link)

    def link_to(self, path: Path) -> Path:
        return self.root / path.relative_to(self.site)


#: The one that PoCL was loaded through.
mirror: Mirror | None = None


def redirect() -> None:
    """Call this before anything lists the OpenCL platforms. It loads PoCL, but does not start it."""
    global mirror
    package = importlib.util.find_spec(_PACKAGE) if _is_amd_with_avx512() else None
    if package is None or package.origin is None:
        return
    site = Path(package.origin).absolute().parents[1]
    library = next(site.glob("pyopencl/.libs/libpocl*.so"), None)
    if library is None or _is_loaded(library):
        return
    for root in _roots(site):
        with contextlib.suppress(OSError):  # if none will do, the device reports its fault
            (candidate := Mirror(site, library, root)).make()
            ctypes.CDLL(str(candidate.link_to(library)))
            mirror = candidate
            return


def restore() -> None:
    """Each build reads through the links, and a cache may be deleted at any time."""
    if mirror:
        with contextlib.suppress(OSError):  # the build then fails, and names the missing file
            mirror.make()


def _roots(site: Path) -> Iterator[Path]:
    yield settings.cache_dir().absolute() / f"pocl-links-{hashlib.sha256(bytes(site)).hexdigest()[:12]}"
    with contextlib.suppress(OSError):
        yield folders.temporary("clarray-links-")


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
