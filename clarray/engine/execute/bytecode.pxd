cimport cython

@cython.final
cdef class _View:
    cdef public object dtype, offset, source
    cdef public tuple shape, strides

    cpdef _View walked(self, tuple shape, tuple strides)

    @cython.locals(strides=list)
    cpdef _View broadcast(self, tuple shape)

@cython.locals(first=_View, axes=list)
cdef list _collapsed(list views)
