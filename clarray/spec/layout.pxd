cdef class Layout:
    cdef public tuple shape, strides
    cdef public object dtype, element_copy, size, nbytes, outline
    cdef public bint is_dense
