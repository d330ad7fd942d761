cimport cython
from clarray.core.array cimport wrap
from clarray.core.errstate cimport is_calm
from clarray.engine.storage cimport Tensor
from clarray.engine.tape.recorder cimport Tape
from clarray.ir.operation cimport Operation
from clarray.spec.layout cimport Layout

@cython.locals(tape=Tape, operation=Operation, result=Layout)
cpdef reduce(reducer, Tensor array, axes, dtype, keepdims)
