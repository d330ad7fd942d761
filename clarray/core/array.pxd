cimport cython
from clarray.engine.storage cimport Storage, Tensor
from clarray.spec.layout cimport Layout

cdef type _KIND

@cython.locals(array=Tensor)
cpdef wrap(Storage storage, Layout view, long long offset, int mode, Tensor viewed=*)
