"""SciPy's sparse arrays and matrices on the device, in the formats CSR, CSC, COO and DIA."""

from clarray.scipy.sparse import linalg
from clarray.scipy.sparse.banded import diags, diags_array, eye, eye_array, identity, spdiags
from clarray.scipy.sparse.combining import (
    block_array,
    block_diag,
    bmat,
    find,
    hstack,
    kron,
    kronsum,
    tril,
    triu,
    vstack,
)
from clarray.scipy.sparse.formats.base import sparray
from clarray.scipy.sparse.formats.compressed import csc_array, csc_matrix, csr_array, csr_matrix
from clarray.scipy.sparse.formats.coordinates import coo_array, coo_matrix
from clarray.scipy.sparse.formats.diagonals import dia_array, dia_matrix
from clarray.scipy.sparse.formats.matrix import spmatrix
from clarray.scipy.sparse.kinds import (
    issparse,
    isspmatrix,
    isspmatrix_coo,
    isspmatrix_csc,
    isspmatrix_csr,
    isspmatrix_dia,
)
from clarray.scipy.sparse.operands import SparseEfficiencyWarning, SparseWarning

__all__ = [
    "SparseEfficiencyWarning",
    "SparseWarning",
    "block_array",
    "block_diag",
    "bmat",
    "coo_array",
    "coo_matrix",
    "csc_array",
    "csc_matrix",
    "csr_array",
    "csr_matrix",
    "dia_array",
    "dia_matrix",
    "diags",
    "diags_array",
    "eye",
    "eye_array",
    "find",
    "hstack",
    "identity",
    "issparse",
    "isspmatrix",
    "isspmatrix_coo",
    "isspmatrix_csc",
    "isspmatrix_csr",
    "isspmatrix_dia",
    "kron",
    "kronsum",
    "linalg",
    "sparray",
    "spdiags",
    "spmatrix",
    "tril",
    "triu",
    "vstack",
]
