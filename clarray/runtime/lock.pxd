cimport cython

@cython.final
cdef class Lock:
    cdef object _acquire, _release
    cdef int depth
