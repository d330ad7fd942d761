cimport cython
from clarray.core.array cimport wrap
from clarray.engine.storage cimport Storage, Tensor
from clarray.engine.tape.recorder cimport Tape
from clarray.ir.operation cimport Operation
from clarray.spec.layout cimport Layout

cdef int SCALAR, WRITABLE
cdef dict _SCALAR_KINDS
cdef object ClArray

@cython.final
cdef class _Repeat:
    cdef Operation operation, update
    cdef object convert
    cdef int mode

@cython.locals(tape=Tape, array=Tensor, left=Tensor, right=Tensor, known=_Repeat, operation=Operation,
               numbers=tuple, third=Tensor)
cpdef repeated(rule, first, second, Tensor out)

@cython.locals(known=_Repeat, operation=Operation)
cdef _remember(Tape tape, rule, list kinds, out, checked)

@cython.locals(view=Layout)
cdef bint _is_whole(Tensor array) except -1

@cython.locals(tape=Tape, array=Tensor, operation=Operation, result=Layout, key=list, arrays=list, numbers=list,
               is_usual=bint)
cpdef apply(rule, operands, options=*, like=*)

@cython.locals(tape=Tape, storage=Storage, view=Layout, array=Tensor, target=Tensor, operation=Operation,
               key=list, arrays=list, numbers=list, is_whole=bint, overlaps=bint, is_usual=bint)
cpdef apply_into(out, rule, operands, options=*)

@cython.locals(array=Tensor, tape=Tape, known=_Repeat)
cpdef cast(source, Layout like)

cpdef bint is_same_view(Tensor first, Tensor second) except -1

@cython.locals(storage=Storage)
cdef bint _overlaps(Tensor operand, Tensor out) except -1
