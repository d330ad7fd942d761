cdef class Routine:
    cdef public object family, starts, taker, words
    cdef public bytes codes
    cdef public tuple steps
    cdef public int items, length, moved_itemsize, room, scratch, start
