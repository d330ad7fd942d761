cimport cython
from clarray.core.array cimport wrap
from clarray.core.elementwise cimport is_same_view, repeated
from clarray.engine.storage cimport Tensor
from clarray.engine.tape.recorder cimport Tape
from clarray.ir.operation cimport Operation
from clarray.spec.layout cimport Layout

cdef int SCALAR, WRITABLE, _COPY, _ELEMENT, _VIEW
cdef int _MOST_DIGITS
cdef long long _NO_ELEMENT
cdef object ClArray, _MOST_NUMBERED, _copying, _parts

@cython.locals(view=Layout)
cdef Operation _element_copy(Tensor array)

@cython.locals(outcome=int, shift=cython.longlong)
cpdef get(Tensor array, key)

@cython.locals(element=Tensor, tape=Tape, operation=Operation)
cdef _snapshot(Tensor array, long long offset)

@cython.locals(items=tuple, axis=Py_ssize_t, n=cython.longlong, index=cython.longlong, step=cython.longlong,
               shift=cython.longlong, is_single=bint)
cdef long long _element(Layout source, key) except? -1

@cython.locals(source=Tensor, view=Layout, outcome=int, shift=cython.longlong)
cpdef put(Tensor array, key, value)

@cython.locals(source=Tensor)
cpdef assign(Tensor target, value)

@cython.locals(items=tuple, found=tuple)
cdef tuple _locate(Layout source, key)

@cython.locals(axis=Py_ssize_t, ndim=Py_ssize_t, part=slice, n=cython.longlong, start=cython.longlong,
               digit=cython.longlong, step=cython.longlong, number=cython.longlong, shift=cython.longlong)
cdef tuple _locate_part(Layout source, tuple items)

cdef tuple _locate_whole(Layout source, tuple items)

@cython.locals(at=cython.longlong)
cdef long long _bound(given, long long default, long long n) except -1

@cython.locals(plain=list, shape=list, strides=list, lengths=tuple, steps=tuple, axis=Py_ssize_t)
cdef tuple _locate_slowly(Layout source, tuple items)
