cimport cython

cdef int _MOST_WORDS
