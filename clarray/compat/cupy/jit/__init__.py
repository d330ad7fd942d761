"""`cupyx.jit`: kernels in Python. They are translated to CUDA C++, which `RawKernel` takes."""
