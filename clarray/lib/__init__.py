"""The parts of `numpy.lib` that work on arrays. `interop` adds the others, which run on the host."""

from clarray.lib import stride_tricks as stride_tricks

__all__ = ["stride_tricks"]
