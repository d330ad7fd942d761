"""Gives kernels the instructions that only Hopper has, which NVIDIA's driver refuses in OpenCL C.

The source has them as comments in inline assembly. The binary is PTX text, in which they can be uncovered.
"""

import re

from clarray.spec.errors import CompileError

COVER = '"//sm_90a '


def uncovered(ptx: bytes, source: str) -> bytes:
    marker = COVER[1:].encode()
    changed, targets = re.subn(rb"(?m)^\.target sm_90\b", b".target sm_90a", ptx)
    if targets != 1 or marker not in ptx:  # the kernel would run, and leave out its work
        reason = "the driver's binary is not PTX for sm_90 with its comments"
        raise CompileError(reason, reason, source)
    return changed.replace(marker, b"")
