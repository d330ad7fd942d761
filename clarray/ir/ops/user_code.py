"""An operation that calls a user's function, which `custom/module.py` writes."""

from clarray.ir.ops.formulas import ScalarOp


class UserOp(ScalarOp):
    """A user's function. Before its own operands comes a bool: whether the element exists."""
