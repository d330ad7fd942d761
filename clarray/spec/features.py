"""What a device can do. Generators ask this, never a device's name."""

from dataclasses import dataclass

from numpy.typing import DTypeLike

from clarray.spec import dtypes
from clarray.spec.dtypes import DType

WIDE_ATOMICS = "cl_khr_int64_base_atomics"


@dataclass(frozen=True)
class Features:
    """A device's abilities and limits. The defaults describe a modest OpenCL 1.2 GPU."""

    is_cpu: bool = False
    opencl_version: tuple[int, int] = (1, 2)
    extensions: frozenset[str] = frozenset()
    fp16: bool = False
    fp64: bool = True
    #: Whether, for lack of `fp64`, doubles are computed in software.
    soft_fp64: bool = False
    subgroups: bool = False
    non_uniform_work_groups: bool = False
    images: bool = True
    image_from_buffer: bool = False
    ptx: bool = False
    #: NVIDIA's compute capability, such as 90; 0 without `ptx`.
    ptx_arch: int = 0
    #: Whether generated kernels may use vector types.
    vectors: bool = True
    #: Whether float32 division and square root can be made to round as IEEE 754 says.
    correct_rounding: bool = True
    #: The best vector width for items of 1, 2, 4 and 8 bytes.
    vector_widths: tuple[int, int, int, int] = (1, 1, 1, 1)
    compute_units: int = 8
    max_work_group_size: int = 256
    max_work_item_sizes: tuple[int, ...] = (256, 256, 64)
    local_memory: int = 32768
    max_parameter_size: int = 1024
    #: Whether the system may stop a kernel that runs for a second or two.
    watchdog: bool = False
    #: Whether a work-item's loops may have any number of rounds. Mesa's llvmpipe ends them after 65,535.
    long_loops: bool = True

    def vector_width(self, dtype: DTypeLike) -> int:
        """How many items of `dtype` the device likes in one vector: 1, 2, 4, 8 or 16."""
        stored = dtypes.canonical(dtype)
        return 1 if stored.kind == "c" else self.vector_widths[stored.itemsize.bit_length() - 1]

    def c_type(self, dtype: DTypeLike) -> str:
        """The OpenCL C type in which the device stores `dtype`."""
        stored = dtypes.canonical(dtype)
        return dtypes.c_name(stored if self.fp64 else dtypes.NARROWED.get(stored, stored))

    def _in_kernels(self, dtype: DType) -> DType:
        """What stands for a dtype in the library's kernels."""
        if self.fp64:
            return dtype
        return (dtypes.SOFTWARE if self.soft_fp64 else dtypes.NARROWED).get(dtype, dtype)

    @property
    def is_sequential(self) -> bool:
        """Whether it is fastest with a few work-items, each of which has a long loop."""
        return self.is_cpu and self.long_loops

    @property
    def math_width(self) -> int:
        """The one vector width at which math functions are called, since their last bit can depend on it."""
        return max(4, self.vector_widths[2]) if self.is_cpu and self.vectors else 1
