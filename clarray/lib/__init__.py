"""The parts of `numpy.lib` that work on arrays."""

from clarray.lib import stride_tricks as stride_tricks
