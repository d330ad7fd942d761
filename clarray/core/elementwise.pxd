cimport cython
from clarray.engine.storage cimport Storage, Tensor
from clarray.engine.tape.recorder cimport Tape
from clarray.ir.operation cimport Operation
from clarray.spec.layout cimport Layout

cdef int SCALAR, WRITABLE
cdef dict _SCALAR_KINDS
cdef object ClArray

@cython.locals(tape=Tape, array=Tensor, operation=Operation, result=Layout, key=list, arrays=list, numbers=list)
cpdef apply(rule, operands, options=*, like=*)

@cython.locals(tape=Tape, storage=Storage, view=Layout, array=Tensor, target=Tensor, operation=Operation,
               key=list, arrays=list, numbers=list, is_whole=bint, overlaps=bint)
cpdef apply_into(out, rule, operands, options=*)

cpdef bint is_same_view(Tensor first, Tensor second) except -1
cdef bint _overlaps(Tensor operand, Tensor out) except -1
