# The modules of this room refer to each other; `array` must start loading first.
from clarray.core import array as array
