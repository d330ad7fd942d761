cimport cython
from clarray.core.array cimport wrap
from clarray.engine.storage cimport Tensor
from clarray.engine.tape.recorder cimport Tape
from clarray.ir.operation cimport Operation
from clarray.spec.layout cimport Layout

@cython.locals(tape=Tape)
cpdef tuple prepared(Tensor left, Tensor right, dtype, avoids_update=*)

@cython.locals(tape=Tape)
cpdef record(Tensor left, Tensor right, Operation operation, Layout result)
