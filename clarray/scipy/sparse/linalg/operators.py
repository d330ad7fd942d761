"""`LinearOperator`: a matrix that is known only by its products with device arrays."""

from __future__ import annotations

from collections.abc import Callable
from types import GenericAlias
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from clarray.core import conversion
from clarray.core.array import ClArray
from clarray.core.warning import warn
from clarray.routines.creation.arrays import zeros
from clarray.routines.manipulation.joining import concatenate, with_dims
from clarray.scipy.sparse import operands
from clarray.scipy.sparse.formats.base import Base, as_sparse, is_sparse
from clarray.spec.dtypes import INT8

Product = Callable[[ClArray], Any]


class LinearOperator:
    """`LinearOperator(shape, matvec, rmatvec=None, matmat=None, dtype=None, rmatmat=None)`.

    The functions take and return device arrays. A subclass calls `__init__(dtype, shape)` and defines
    `_matvec` or `_matmat`, and for the adjoint `_rmatvec`, `_rmatmat` or `_adjoint`.
    """

    __module__ = "clarray.scipy.sparse.linalg"  # what pickles refer to
    __array_ufunc__ = None
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]
    ndim = 2
    #: Whether a product has no side effect and a modest cost, so that a solver may compute a few too many.
    _is_plain = False
    #: An array on the operator's device, if that is known.
    _beside: ClArray | None = None

    def __new__(cls, *args: Any, **options: Any) -> Any:
        made = object.__new__(Functions if cls is LinearOperator else cls)
        if not (made._defines("_matvec") or made._defines("_matmat")):
            warn("a subclass of LinearOperator must define _matvec or _matmat", RuntimeWarning)
        return made

    def __init__(self, dtype: DTypeLike | None, shape: Any) -> None:
        if not operands.is_shape(shape := tuple(shape)):
            raise ValueError(f"the shape {shape} is not two integers")
        self.dtype: Any = None if dtype is None else np.dtype(dtype)
        self.shape = operands.as_shape(shape, (2,))

    def _defines(self, name: str) -> bool:
        return getattr(type(self), name) is not getattr(LinearOperator, name)

    def _init_dtype(self) -> None:
        """If no dtype was given, take that of a product with the narrowest vector."""
        if self.dtype is None:
            try:
                self.dtype = self.matvec(zeros(self.shape[1], INT8)).dtype
            except OverflowError:  # the product has a Python integer that int8 cannot hold
                self.dtype = np.dtype(int)

    def _matvec(self, x: ClArray) -> Any:
        return self.matmat(x.reshape(-1, 1))

    def _matmat(self, x: Any) -> Any:
        return _by_columns(self.matvec, x)

    def _rmatvec(self, x: ClArray) -> Any:
        if self._defines("_adjoint"):
            return self.H.matvec(x)
        if self._defines("_rmatmat"):
            return self._rmatmat(x.reshape(-1, 1))
        raise NotImplementedError("this operator has no adjoint")

    def _rmatmat(self, x: Any) -> Any:
        return self.H.matmat(x) if self._defines("_adjoint") else _by_columns(self.rmatvec, x)

    def _adjoint(self) -> LinearOperator:
        return Functions(
            self.shape[::-1], self._rmatvec, self._matvec, self._rmatmat, self.dtype, self._matmat
        )

    def _transpose(self) -> LinearOperator:
        def product(x: ClArray, is_adjoint: bool) -> ClArray:
            return self._apply(x.conj(), not is_adjoint).conj()

        return _Derived(self.shape[::-1], self.dtype, product, self)

    def matvec(self, x: Any) -> ClArray:
        """The product with a vector or a single column."""
        return self._with_vector(self._matvec, x, *self.shape)

    def rmatvec(self, x: Any) -> ClArray:
        """The product of the adjoint with a vector or a single column."""
        return self._with_vector(self._rmatvec, x, *self.shape[::-1])

    def matmat(self, X: Any) -> Any:
        """The product with a matrix."""
        return self._with_matrix(self._matmat, X, self.shape[1])

    def rmatmat(self, X: Any) -> Any:
        """The product of the adjoint with a matrix."""
        return self._with_matrix(self._rmatmat, X, self.shape[0])

    def _with_vector(self, product: Product, given: Any, *shape: int) -> ClArray:
        x = conversion.as_array_beside(given, self._beside)
        if x.shape not in ((shape[1],), (shape[1], 1)):
            raise ValueError(f"an operator of shape {shape} takes no vector of shape {x.shape}")
        y, wanted = conversion.as_array_beside(product(x), x), (shape[0], *x.shape[1:])
        return y if y.shape == wanted else y.reshape(wanted)

    def _with_matrix(self, product: Product, given: Any, length: int) -> Any:
        x = self._operand(given)
        if x.ndim != 2 or x.shape[0] != length:
            raise ValueError(f"expected a matrix of {length} rows, not the shape {x.shape}")
        y = product(x)
        return y if is_sparse(y) else conversion.as_array_beside(y, x)

    def _operand(self, x: Any) -> Any:
        return as_sparse(x, self._beside) if is_sparse(x) else conversion.as_array_beside(x, self._beside)

    def _apply(self, x: Any, is_adjoint: bool = False) -> Any:
        if x.ndim == 1 or (x.shape[1:] == (1,) and isinstance(x, ClArray)):
            return self.rmatvec(x) if is_adjoint else self.matvec(x)
        return self.rmatmat(x) if is_adjoint else self.matmat(x)

    def adjoint(self) -> LinearOperator:
        """The conjugate transpose."""
        return self._adjoint()

    def transpose(self) -> LinearOperator:
        return self._transpose()

    @property
    def H(self) -> LinearOperator:
        return self.adjoint()

    @property
    def T(self) -> LinearOperator:
        return self.transpose()

    def dot(self, x: Any) -> Any:
        """The product with an operator, a number or an array."""
        if operands.is_scalar(x):
            return self._scaled(x)
        if not isinstance(x, LinearOperator):
            return self._apply(self._operand(x))
        if self.shape[1] != x.shape[0]:
            raise ValueError(f"operators of the shapes {self.shape} and {x.shape} have no product")

        def product(v: ClArray, is_adjoint: bool) -> ClArray:
            return x._apply(self._apply(v, True), True) if is_adjoint else self._apply(x._apply(v))

        return _Derived((self.shape[0], x.shape[1]), _common(self.dtype, x.dtype), product, self, x)

    def _scaled(self, factor: Any) -> LinearOperator:
        def product(x: ClArray, is_adjoint: bool) -> ClArray:
            return self._apply(x, is_adjoint) * (factor.conjugate() if is_adjoint else factor)

        return _Derived(
            self.shape, _common(self.dtype, getattr(factor, "dtype", type(factor))), product, self
        )

    def __call__(self, x: Any) -> Any:
        return self @ x

    def __mul__(self, x: Any) -> Any:
        return self.dot(x)

    def __rmul__(self, x: Any) -> Any:
        return self._scaled(x) if operands.is_scalar(x) else self.T._apply(self._operand(x).T).T

    def __matmul__(self, x: Any) -> Any:
        if operands.is_scalar(x):
            raise ValueError("@ takes no number: use *")
        return self.dot(x)

    def __rmatmul__(self, x: Any) -> Any:
        if operands.is_scalar(x):
            raise ValueError("@ takes no number: use *")
        return self.__rmul__(x)

    def __truediv__(self, x: Any) -> LinearOperator:
        if not operands.is_scalar(x):
            raise ValueError("an operator can be divided only by a number")
        return self._scaled(1.0 / x)

    def __pow__(self, power: Any) -> Any:
        if not np.isscalar(power):
            return NotImplemented
        if self.shape[0] != self.shape[1] or not isinstance(power, int | np.integer) or power < 0:
            raise ValueError("a power needs a square operator, and an integer that is not negative")

        def product(x: ClArray, is_adjoint: bool) -> ClArray:
            for _ in range(power):
                x = self._apply(x, is_adjoint)
            return x if power else x.copy()

        return _Derived(self.shape, self.dtype, product, self)

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, LinearOperator):
            return NotImplemented
        if self.shape != other.shape:
            raise ValueError(f"operators of the shapes {self.shape} and {other.shape} have no sum")

        def product(x: ClArray, is_adjoint: bool) -> ClArray:
            return self._apply(x, is_adjoint) + other._apply(x, is_adjoint)

        return _Derived(self.shape, _common(self.dtype, other.dtype), product, self, other)

    def __neg__(self) -> LinearOperator:
        return self._scaled(-1)

    def __sub__(self, other: Any) -> Any:
        return self.__add__(-other)

    def __repr__(self) -> str:
        return f"<{self.shape[0]}x{self.shape[1]} LinearOperator with dtype={self.dtype}>"


class Functions(LinearOperator):
    """What `LinearOperator(...)` makes."""

    def __init__(
        self,
        shape: Any,
        matvec: Product | None,
        rmatvec: Product | None = None,
        matmat: Product | None = None,
        dtype: DTypeLike | None = None,
        rmatmat: Product | None = None,
    ) -> None:
        super().__init__(dtype, shape)
        self._forward, self._backward = (matvec, matmat), (rmatvec, rmatmat)
        self._init_dtype()

    def _matvec(self, x: ClArray) -> Any:
        return _first_of(self._forward, x)

    def _rmatvec(self, x: ClArray) -> Any:
        return _first_of(self._backward, x)

    def _matmat(self, x: Any) -> Any:
        return self._forward[1](x) if self._forward[1] else _by_columns(self.matvec, x)

    def _rmatmat(self, x: Any) -> Any:
        return self._backward[1](x) if self._backward[1] else _by_columns(self.rmatvec, x)

    def __reduce__(self) -> tuple[Any, ...]:
        (matvec, matmat), (rmatvec, rmatmat) = self._forward, self._backward
        return LinearOperator, (self.shape, matvec, rmatvec, matmat, self.dtype, rmatmat)


class _Derived(LinearOperator):
    """An expression in other operators. `product` takes a vector or a matrix, and whether to be adjoint."""

    def __init__(
        self, shape: Any, dtype: Any, product: Callable[[Any, bool], Any], *parts: LinearOperator
    ) -> None:
        super().__init__(dtype, shape)
        self._product, self._is_plain = product, all(part._is_plain for part in parts)
        self._beside = operands.first_on_device(*(part._beside for part in parts))

    def _matvec(self, x: Any) -> Any:
        return self._product(x, False)

    def _rmatvec(self, x: Any) -> Any:
        return self._product(x, True)

    _matmat, _rmatmat = _matvec, _rmatvec

    def _adjoint(self) -> LinearOperator:
        return _Derived(self.shape[::-1], self.dtype, lambda x, adjoint: self._product(x, not adjoint), self)


class Matrix(_Derived):
    """The operator of a sparse matrix, or a dense one on a device."""

    def __init__(self, matrix: Any) -> None:
        LinearOperator.__init__(self, matrix.dtype, matrix.shape)
        self.A, self._is_plain = matrix, True
        self._beside = matrix.data if isinstance(matrix, Base) else matrix

    def _product(self, x: Any, is_adjoint: bool) -> Any:
        if not is_adjoint:
            return self.A @ x
        return (x.T.conj() @ self.A).T.conj() if self.dtype.kind == "c" else (x.T @ self.A).T

    def __reduce__(self) -> tuple[Any, ...]:
        return aslinearoperator, (self.A,)


def aslinearoperator(A: Any) -> LinearOperator:
    """The operator of a dense or sparse matrix, or of an object with `shape` and `matvec`."""
    return as_operator(A, None)


aslinearoperator.__module__ = "clarray.scipy.sparse.linalg"  # what pickles refer to


def as_operator(given: Any, beside: Any) -> LinearOperator:
    """A matrix on the host goes to the device of `beside`, if that is a device array."""
    beside = operands.first_on_device(beside)
    if isinstance(given, LinearOperator):
        return given
    if is_sparse(given):
        return Matrix(as_sparse(given, beside))
    if isinstance(given, ClArray | np.ndarray):
        return Matrix(with_dims(conversion.as_array_beside(given, beside), 2))
    if not (hasattr(given, "shape") and hasattr(given, "matvec")):
        raise TypeError(f"a {type(given).__name__} is no linear operator")
    optional = {name: getattr(given, name, None) for name in ("rmatvec", "rmatmat", "dtype")}
    return Functions(given.shape, given.matvec, **optional)


def _first_of(products: tuple[Product | None, Product | None], x: ClArray) -> Any:
    of_vector, of_matrix = products
    if of_vector:
        return of_vector(x)
    if of_matrix:
        return of_matrix(x.reshape(-1, 1))
    raise NotImplementedError("this operator was given no function for that product")


def _by_columns(product: Product, x: Any) -> ClArray:
    if not isinstance(x, ClArray):
        raise TypeError("only the operator of a matrix can multiply a sparse matrix")
    return concatenate([product(x[:, j : j + 1]) for j in range(x.shape[1])], axis=1)


def _common(*dtypes: Any) -> Any:
    return np.result_type(*(float if dtype is None else dtype for dtype in dtypes))
