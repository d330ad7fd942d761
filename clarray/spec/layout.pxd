cdef class Layout:
    cdef public tuple shape, strides
    cdef public object dtype, size, nbytes, outline
    cdef public bint is_dense
