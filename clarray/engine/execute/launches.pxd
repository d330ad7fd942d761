cimport cython

cdef int _BUFFER, _OFFSET, _SCALAR, _REAL, _IMAGINARY

@cython.locals(arguments=list, at=Py_ssize_t, kind=int, number=Py_ssize_t)
cpdef list filled(tuple given, tuple gaps, list buffers, list scalars, list offsets)
