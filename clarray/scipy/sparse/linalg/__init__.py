"""Iterative solvers, eigenvalues and norms for sparse matrices and linear operators on the device."""

from clarray.scipy.sparse.formats.matrix import matrix_power
from clarray.scipy.sparse.linalg.block_eigen import lobpcg
from clarray.scipy.sparse.linalg.eigen import ArpackError, ArpackNoConvergence, eigsh
from clarray.scipy.sparse.linalg.gradients import bicgstab, cg
from clarray.scipy.sparse.linalg.least_squares import lsmr, lsqr
from clarray.scipy.sparse.linalg.norms import norm
from clarray.scipy.sparse.linalg.operators import LinearOperator, aslinearoperator
from clarray.scipy.sparse.linalg.residuals import gmres, minres
from clarray.scipy.sparse.linalg.singular import svds

__all__ = [
    "ArpackError",
    "ArpackNoConvergence",
    "LinearOperator",
    "aslinearoperator",
    "bicgstab",
    "cg",
    "eigsh",
    "gmres",
    "lobpcg",
    "lsmr",
    "lsqr",
    "matrix_power",
    "minres",
    "norm",
    "svds",
]
