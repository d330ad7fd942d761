cimport cython

cdef object _SMALLEST
