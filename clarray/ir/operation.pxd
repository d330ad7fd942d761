from clarray.spec.layout cimport Layout

cdef class Operation:
    cdef public Layout result
    cdef public tuple arguments, shape
    cdef public list layouts, offset_kinds
    cdef public bint avoids_update, collides, is_ordered, is_small, is_update
    cdef public object axes, dtype, function, kind, outline, position, routine, scatters, token
