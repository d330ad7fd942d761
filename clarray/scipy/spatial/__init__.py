"""SciPy's spatial algorithms, of which the distances run on the device."""

from clarray.scipy.spatial import distance

__all__ = ["distance"]
