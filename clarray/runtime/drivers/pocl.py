"""What PoCL alone needs: its settings, checks that keep it from aborting, and shorter builds.

The checks of the CPU and the linker, and the short builds, are for the `pocl-binary-distribution` wheel.
A PoCL from a distribution or from conda is installed along with its linker, and finds it in other ways.
"""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING

from clarray.runtime.drivers import pocl_folder, pocl_zen

if TYPE_CHECKING:
    import pyopencl as cl

_WHEEL_VERSION = re.compile(r"PoCL 3\.0-rc2 .*RELOC, LLVM 14\.")

_LINKER_PACKAGES = (
    "Install them with `apt install binutils gcc libc6-dev` (Debian, Ubuntu) "
    "or `dnf install binutils gcc glibc-devel` (Fedora, RHEL)"
)

# The wheel takes twenty instructions for each of these, and its compiler one.
_ROUNDINGS = {"floor": "floor", "ceil": "ceil", "trunc": "trunc", "rint": "roundeven"}
_ROUNDING_CALL = re.compile(rf"\b({'|'.join(_ROUNDINGS)})\(")

# Where the wheel's Clang looks, in its order. It was configured for /usr/local.
_LINKER_FOLDER = "/usr/local/bin"
_GCC_ROOTS = ("usr/local", "opt/rh/*toolset-*/root/usr", "usr")
_LIBRARY_FOLDERS = (
    "/lib/x86_64-linux-gnu",
    "/lib64",
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib64",
    "/lib",
    "/usr/lib",
)


def is_pocl(device: cl.Device) -> bool:
    return device.platform.name == "Portable Computing Language"


def is_wheel(device: cl.Device) -> bool:
    return _WHEEL_VERSION.search(device.platform.version) is not None


def is_misjudged(device: cl.Device) -> bool:
    """Whether it reports AVX-512, but compiles without."""
    return is_wheel(device) and _is_zen(device) and device.native_vector_width_float == 16


def _is_zen(device: cl.Device) -> bool:
    return re.search(r"-znver\d$", device.version.strip()) is not None


def configure() -> dict[str, str]:
    """Set what PoCL reads at each launch, and return the variables that it reads only as it starts."""
    # Otherwise each new local size compiles the kernel again, and the result is no faster.
    os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")
    if os.environ.get("POCL_CACHE_DIR"):
        return {}
    folder = pocl_folder.own()
    return {"POCL_CACHE_DIR": str(folder)} if folder else {}


def threads() -> set[int]:
    """Those of this process, on Linux."""
    try:
        return set(map(int, os.listdir("/proc/self/task")))
    except OSError:
        return set()


def pin(started: set[int], devices: list[cl.Device]) -> None:
    """If the threads that listing the devices `started` are PoCL's, one for each CPU, keep each on its own.

    Linux often wakes two of them on one CPU, and a kernel of a few milliseconds then takes twice as long.
    `POCL_AFFINITY` would not do: it ignores which CPUs the process may use, and can abort there.
    """
    if not started or "POCL_AFFINITY" in os.environ:
        return
    cpus = sorted(os.sched_getaffinity(0))
    if [device.max_compute_units for device in devices if is_pocl(device)] == [len(started)] == [len(cpus)]:
        with contextlib.suppress(OSError):
            for thread, cpu in zip(started, cpus, strict=True):
                # Or each launch would make a worker push the program's own thread off its CPU.
                os.sched_setscheduler(thread, os.SCHED_BATCH, os.sched_param(0))
                os.sched_setaffinity(thread, {cpu})


def cache_identity(device: cl.Device) -> tuple[str, ...]:
    """Keeps binaries apart by where PoCL made them: a folder of the user's may give it a damaged library."""
    return (os.environ.get("POCL_CACHE_DIR", ""),) if is_pocl(device) else ()


def note_build(device: cl.Device) -> None:
    if is_pocl(device) and not os.environ.get("POCL_CACHE_DIR"):
        pocl_folder.note_build()


def fault(device: cl.Device) -> str | None:
    """Why PoCL cannot run kernels on this machine, and what to install; None if it can."""
    cache = (os.environ.get("POCL_CACHE_DIR") or pocl_folder.own()) if is_pocl(device) else None
    if cache and pocl_folder.is_noexec(cache):
        return f"PoCL cannot run kernels from {cache}, which is mounted noexec. Set POCL_CACHE_DIR elsewhere"
    if not is_wheel(device):
        return None
    if device.version.strip().endswith("-generic"):
        return (
            "The embedded PoCL does not know this CPU, so it cannot compile for it. "
            "Install a newer PoCL with `apt install pocl-opencl-icd` (Debian, Ubuntu) "
            "or `dnf install pocl` (Fedora)"
        )
    if is_misjudged(device) and not pocl_zen.mirror:
        return (
            "The embedded PoCL miscompiles for this CPU unless clarray loads it, through its cache folder. "
            "Import clarray before other code lists the OpenCL platforms"
        )
    problem = _linker_problem()
    if problem is None:
        return None
    return (
        "The embedded PoCL needs the system's linker with the development files of libgcc and libc, "
        f"but {problem}. {_LINKER_PACKAGES}"
    )


@functools.cache
def _linker_problem() -> str | None:
    """Link an empty library the way that PoCL links a kernel, where a failure aborts the process."""
    path = os.pathsep.join([_LINKER_FOLDER, *filter(None, [os.environ.get("PATH")])])
    linker = shutil.which("x86_64-unknown-linux-gnu-ld", path=path) or shutil.which("ld", path=path)
    if linker is None:
        return "`ld` is not on the PATH"
    folders = [f"-L{folder}" for folder in (*_gcc_folders(), *_LIBRARY_FOLDERS)]
    command = [linker, "-m", "elf_x86_64", "-shared", "-o", os.devnull, *folders, "-lgcc", "-lgcc_s", "-lc"]
    try:
        run = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", check=False
        )
    except OSError as error:
        return f"{linker} does not run ({error.strerror})"
    if run.returncode != 0:
        return f"a trial link failed ({'; '.join(run.stderr.splitlines()) or f'status {run.returncode}'})"
    return None


def _gcc_folders() -> list[Path]:
    """The newest GCC's folder, which holds libgcc; empty if there is no GCC."""
    for root in _GCC_ROOTS:
        found = [file.parent for file in Path("/").glob(f"{root}/lib*/gcc/x86_64-*linux*/*/crtbegin.o")]
        if found:
            return [max(found, key=lambda folder: [int(n) for n in re.findall(r"\d+", folder.name)])]
    return []


def quick_build(device: cl.Device, source: str) -> tuple[str, list[str]] | None:
    """The source behind the part of `opencl-c.h` that it can use, and the option that skips the rest.

    Parsing that header's 14,000 prototypes is most of a build. A function keeps all of its overloads, under
    their own `#if`s, or none. So a call either resolves as it does with the whole header, or is an error.
    """
    # An included file could declare its own overload of a built-in that the source never names.
    if not is_wheel(device) or re.search(r"#\s*include", source):
        return None
    header = _header()
    if not header:
        return None
    parts = _name_parts(source)
    kept = "\n".join(text for needed, text in header if needed <= parts)
    opening, closing = _inlining(device, source)
    start = f"#undef _OPENCL_H_\n{kept}\n{opening}\n{_rounding(device, source)}"
    return f"{start}\n#line 1\n{source}\n{closing}\n", ["-D_OPENCL_H_"]


def _rounding(device: cl.Device, source: str) -> str:
    """The macros that give a source the rounding instructions of a CPU with AVX."""
    if not is_wheel(device) or device.native_vector_width_float < 8:
        return ""
    return "".join(
        f"#undef {name}\n#define {name}(x) __builtin_elementwise_{_ROUNDINGS[name]}(x)\n"
        for name in sorted(set(_ROUNDING_CALL.findall(source)))
    )


def _inlining(device: cl.Device, source: str) -> tuple[str, str]:
    """The pragmas around a source that get its calls inlined."""
    if re.search(r"\b(__)?local\s+\w+[^;(){}]*\[", source):
        # A local array that a called function gets is shared by all work-groups. This slows the build.
        attribute = "flatten"
    elif _is_zen(device):
        # Its built-ins are compiled for Haswell, and LLVM inlines none of them into code for AMD's Zen.
        attribute = 'target("arch=haswell")'
    else:
        return "", ""
    opening = f"#pragma clang attribute push(__attribute__(({attribute})), apply_to = function)"
    return opening, "#pragma clang attribute pop"


def _name_parts(text: str) -> frozenset[str]:
    """Words and numbers: `convert_##T##_sat` with `int8` has all the parts of `convert_int8_sat`."""
    # PoCL renames atom_add and atomic_add to one function, so their overloads must stay together.
    return frozenset(re.findall(r"[a-z]+|[0-9]+", text.replace("atom_", "atomic_")))


@functools.cache
def _header() -> list[tuple[frozenset[str], str]]:
    """The wheel's `opencl-c.h` in pieces, each with the name parts that call for it; directives need none."""
    package = importlib.util.find_spec("pocl_binary_distribution")
    if package is None or package.origin is None:
        return []
    try:
        text = (Path(package.origin).parent / ".libs/share/pocl/include/opencl-c.h").read_text("utf-8")
    except OSError:
        return []
    text = re.sub(r"/(?:/.*|\*[^*]*\*+(?:[^/*][^*]*\*+)*/)", "", text.replace("\\\n", ""))  # comments
    text = text.replace('#include "opencl-c-base.h"', "")  # PoCL includes it by itself
    parts_of = functools.cache(_name_parts)
    pieces = []
    for piece in re.findall(r"#.*|[^\s#][^;#]*;?", text):
        is_prototype = piece[0] != "#" and piece.endswith(");")
        name = piece.rpartition("(")[0].split()[-1] if is_prototype else ""
        pieces.append((parts_of(name), piece))
    return pieces
