cimport cython

cdef extern from *:
    size_t _id "(size_t)"(object)

cdef size_t _SLOTS

@cython.final
cdef class _Slot:
    cdef object first, second, third, fourth, item

@cython.final
cdef class Memo:
    cdef list _slots
    cdef object _all

    @cython.locals(slot=_Slot, at=size_t, mixed=size_t, is_near=bint)
    cpdef get(self, first, second, third, fourth)

    cpdef keep(self, first, second, third, fourth, item)
