"""SciPy's linear algebra, on stacks of matrices. The `overwrite_` arguments change nothing."""

from clarray.linalg import LinAlgError
from clarray.scipy.linalg.elimination import lu, lu_factor, lu_solve
from clarray.scipy.linalg.exponential import expm
from clarray.scipy.linalg.matrices import (
    block_diag,
    circulant,
    companion,
    convolution_matrix,
    dft,
    fiedler,
    fiedler_companion,
    hadamard,
    hankel,
    helmert,
    hilbert,
    khatri_rao,
    leslie,
    toeplitz,
)
from clarray.scipy.linalg.orthogonal import eigh, eigvalsh, lstsq, pinv, pinvh, qr, svd, svdvals
from clarray.scipy.linalg.systems import det, inv, norm, solve
from clarray.scipy.linalg.triangles import cho_factor, cho_solve, cholesky, solve_triangular

__all__ = [
    "LinAlgError",
    "block_diag",
    "cho_factor",
    "cho_solve",
    "cholesky",
    "circulant",
    "companion",
    "convolution_matrix",
    "det",
    "dft",
    "eigh",
    "eigvalsh",
    "expm",
    "fiedler",
    "fiedler_companion",
    "hadamard",
    "hankel",
    "helmert",
    "hilbert",
    "inv",
    "khatri_rao",
    "leslie",
    "lstsq",
    "lu",
    "lu_factor",
    "lu_solve",
    "norm",
    "pinv",
    "pinvh",
    "qr",
    "solve",
    "solve_triangular",
    "svd",
    "svdvals",
    "toeplitz",
]
