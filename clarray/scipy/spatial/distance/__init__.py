"""Distances between the rows of matrices."""

from clarray.scipy.spatial.distance.matrices import cdist, pdist, squareform

__all__ = ["cdist", "pdist", "squareform"]
