cdef class Routine:
    cdef public object family, words
    cdef public bytes codes
    cdef public int items, length, moved_itemsize, room, scratch
