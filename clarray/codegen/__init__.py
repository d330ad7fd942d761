"""Writing kernels in Python. The four names here are public; `clarray.Kernel` runs what they write."""

from clarray.codegen.sampler import Sampler
from clarray.codegen.tensor_argument import TensorArgument
from clarray.codegen.tile import Tile
from clarray.codegen.writer import KernelWriter

__all__ = ["KernelWriter", "Sampler", "TensorArgument", "Tile"]
