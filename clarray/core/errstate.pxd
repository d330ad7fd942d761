cdef object _calm, _settings

cpdef bint is_calm() except -1
