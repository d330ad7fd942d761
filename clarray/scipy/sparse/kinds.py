"""Which kind of sparse matrix an object is. Each is false for SciPy's own, which are on the host."""

from typing import Any

from clarray.scipy.sparse.formats.base import Base
from clarray.scipy.sparse.formats.matrix import spmatrix


def issparse(x: Any) -> bool:
    """Whether it is a sparse array or a sparse matrix."""
    return isinstance(x, Base)


def isspmatrix(x: Any) -> bool:
    """Whether it is a sparse matrix, and not a sparse array."""
    return isinstance(x, spmatrix)


def isspmatrix_csr(x: Any) -> bool:
    """Whether it is a `csr_matrix`."""
    return isspmatrix(x) and x.format == "csr"


def isspmatrix_csc(x: Any) -> bool:
    """Whether it is a `csc_matrix`."""
    return isspmatrix(x) and x.format == "csc"


def isspmatrix_coo(x: Any) -> bool:
    """Whether it is a `coo_matrix`."""
    return isspmatrix(x) and x.format == "coo"


def isspmatrix_dia(x: Any) -> bool:
    """Whether it is a `dia_matrix`."""
    return isspmatrix(x) and x.format == "dia"
