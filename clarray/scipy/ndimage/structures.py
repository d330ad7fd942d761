"""Structuring elements. They are NumPy's arrays, since they decide what kernels there are."""

from typing import Any

import numpy as np

from clarray.scipy.host import on_host
from clarray.scipy.ndimage.arguments import per_axis


def generate_binary_structure(rank: int, connectivity: int) -> np.ndarray:
    """The neighbours that differ from the centre along at most `connectivity` axes."""
    if rank < 1:
        return np.array(True)
    return (np.indices((3,) * rank) != 1).sum(0) <= max(connectivity, 1)


def iterate_structure(structure: Any, iterations: int, origin: Any = None) -> Any:
    """The structure that does in one step what this one does in several; with `origin`, its origin too."""
    structure = on_host(structure)
    if iterations < 2:
        return structure.copy()
    grown = structure != 0
    for _ in range(iterations - 1):
        last, grown = grown, np.zeros(np.add(grown.shape, structure.shape) - 1, bool)
        for corner in np.argwhere(structure):
            grown[tuple(map(slice, corner, corner + last.shape))] |= last
    return (
        grown if origin is None else (grown, [iterations * own for own in per_axis(origin, structure.ndim)])
    )
