cimport cython
from clarray.core.array cimport wrap
from clarray.engine.storage cimport Tensor
from clarray.spec.layout cimport Layout

cdef int READ_ONLY, SCALAR

cpdef view_of(Tensor array, Layout view, long long shift=*)

cdef _rearranged(Tensor array, Layout view)

cpdef transpose(Tensor array, axes=*)

@cython.locals(view=Layout)
cpdef reshape(Tensor array, shape, order=*, copy=*)
