from clarray.core.errstate cimport is_calm
from clarray.core.primitives cimport contraction
from clarray.engine.storage cimport Tensor

cdef _product(Tensor left, Tensor right, dtype, avoids_update)
