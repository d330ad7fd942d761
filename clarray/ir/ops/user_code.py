"""An operation that calls a user's function, which `custom/module.py` writes."""

from dataclasses import dataclass

from clarray.ir.ops.formulas import ScalarOp


@dataclass(frozen=True, eq=False)
class UserOp(ScalarOp):
    """A user's function. Before its own operands comes a bool: whether the element exists."""

    #: Whether the user's preamble defines names, which another one could define again.
    has_own_names: bool = False
