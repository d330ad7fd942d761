"""CUDA C that is plain enough to be OpenCL C under other names."""

import re

from clarray.ir.ops.user_code import _OVERLOADED
from clarray.spec import kernel_files

_PREAMBLE = """
#define ALONG_XYZ(f) ((uint3)((uint)f(0), (uint)f(1), (uint)f(2)))
#define threadIdx ALONG_XYZ(get_local_id)
#define blockIdx ALONG_XYZ(get_group_id)
#define blockDim ALONG_XYZ(get_local_size)
#define gridDim ALONG_XYZ(get_num_groups)
#define __syncthreads() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define __shared__ local
#define __restrict__
#line 1
"""
_KERNEL = re.compile(r"__global__\s+void\s+(\w+)\s*\(([^)]*)\)")


def translated(code: str) -> str:
    code, blocks = re.subn(r'extern\s+"C"\s*\{', "", code)
    if blocks:
        code = "".join(code.rpartition("}")[::2])
    code = re.sub(r'extern\s+"C"|__host__|__forceinline__|__device__(\s+inline\b)?', "", code)
    code = re.sub(r"\blong\s+long\b", "long", code)
    code = re.sub(rf"(?<![\w.])({_OVERLOADED})(?=\s*\()", r"cuda_\1", code)

    def in_global_memory(kernel: re.Match[str]) -> str:
        parameters = (f"global {each}" if "*" in each else each for each in kernel[2].split(","))
        return f"kernel void {kernel[1]}({','.join(parameters)})"

    return kernel_files.read("cuda_names.cl") + _PREAMBLE + _KERNEL.sub(in_global_memory, code)
