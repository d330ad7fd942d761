"""Intel's CPU runtime: where pip put it, since pip cannot register a driver, and what its compiler needs."""

import ctypes
import os
import site
import sys

_GET_PLATFORMS = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_uint32, ctypes.c_void_p, ctypes.c_void_p)


def for_compiler(source: str) -> str:
    """Its loop vectoriser regroups sums of floats, whatever the build's options say.

    A source with its own directives keeps its loops, since a second one on a loop is an error.
    """
    loops = "" if "clang loop" in source else '#define for _Pragma("clang loop vectorize(disable)") for\n'
    return f"#define CLARRAY_INTEL_CPU\n{loops}#line 1\n{source}"


def rounds_correctly(version: str) -> bool:
    """It never says so, but from 2024 on its float32 division and square root are the processor's."""
    year = version.partition(".")[0]
    return year.isdigit() and int(year) >= 2024


def library() -> str | None:
    name = "Library/bin/intelocl64.dll" if sys.platform == "win32" else "lib/libintelocl.so"
    prefixes = [sys.prefix, site.getuserbase()] if site.ENABLE_USER_SITE else [sys.prefix]
    return next(filter(os.path.isfile, (os.path.normpath(os.path.join(p, name)) for p in prefixes)), None)


def variables() -> dict[str, str]:
    """Name it to the loader, which adds it to the drivers that it finds itself. The user's own copy wins."""
    named, path = _named(), library()
    if path is None or any("intelocl" in name for name in named):
        return {}
    return {"OCL_ICD_FILENAMES": os.pathsep.join([*named, path])}


def platform_addresses() -> list[int]:
    """Ask the runtime itself for its platform, if it is named to the loader.

    The loader reads the name only once, and never in an elevated process on Windows. But it passes calls
    on through a table in each object, so it serves a platform that it has not listed.
    """
    path = library()
    if path is None or path not in _named():
        return []
    try:
        find = ctypes.CDLL(path).clGetExtensionFunctionAddress
    except (OSError, AttributeError):
        return []
    find.restype = ctypes.c_void_p
    # A driver with the second function leaves that table for the loader to fill.
    if not (function := find(b"clIcdGetPlatformIDsKHR")) or find(b"clIcdSetPlatformDispatchDataKHR"):
        return []
    addresses = (ctypes.c_void_p * 4)()
    status = _GET_PLATFORMS(function)(len(addresses), addresses, None)
    return [] if status else list(filter(None, addresses))


def _named() -> list[str]:
    return [name for name in os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep) if name]
