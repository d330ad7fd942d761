"""Writing kernels in Python. The four names here are public; `clarray.Kernel` runs what they write."""

from clarray.codegen.writer.kernel_writer import KernelWriter
from clarray.codegen.writer.sampler import Sampler
from clarray.codegen.writer.tensor_argument import TensorArgument
from clarray.codegen.writer.tile import Tile

__all__ = ["KernelWriter", "Sampler", "TensorArgument", "Tile"]
