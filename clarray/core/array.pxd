cimport cython
from clarray.engine.storage cimport Storage, Tensor
from clarray.spec.layout cimport Layout

cdef object _allocate

@cython.locals(array=Tensor)
cpdef wrap(Storage storage, Layout view, offset, int mode, Tensor viewed=*)
