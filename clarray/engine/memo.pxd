cimport cython

cdef long long _SLOTS

@cython.final
cdef class _Slot:
    cdef object first, second, third, fourth, item

@cython.final
cdef class Memo:
    cdef list _slots
    cdef object _all

    @cython.locals(slot=_Slot, at=cython.longlong, mixed=cython.longlong, is_near=bint)
    cpdef get(self, first, second, third, fourth)

    cpdef keep(self, first, second, third, fourth, item)
