"""`ClArray.flags`."""

from typing import Any

from clarray.core.array import FROZEN, SCALAR, WRITABLE, ClArray

_SHORT = {"C": "c_contiguous", "F": "f_contiguous", "O": "owndata", "W": "writeable", "A": "aligned"}


class Flags:
    """How an array lies in memory, and whether it can be written. Keys such as "C_CONTIGUOUS" work too."""

    __slots__ = ("_array",)

    def __init__(self, array: ClArray) -> None:
        self._array = array

    @property
    def c_contiguous(self) -> bool:
        """Whether the elements lie in C order, without gaps."""
        return self._array._layout.c_contiguous

    contiguous = c_contiguous

    @property
    def f_contiguous(self) -> bool:
        """Whether the elements lie in Fortran order, without gaps."""
        return self._array._layout.f_contiguous

    @property
    def owndata(self) -> bool:
        """Whether it is not a view of another array."""
        return self._array.base is None

    @property
    def writeable(self) -> bool:
        """Whether it can be assigned to. This can be set, as far as its base allows."""
        return self._array._mode == WRITABLE

    @writeable.setter
    def writeable(self, write: Any) -> None:
        array, base = self._array, self._array._base
        if array._mode == SCALAR or bool(write) == self.writeable:
            return
        # A decorated view may be read-only for reasons of its own.
        is_free = array._mode == FROZEN or (base is not None and base._storage is array._storage)
        if write and not (is_free and (base is None or base._mode == WRITABLE)):
            raise ValueError("cannot set WRITEABLE flag to True of this array")
        array._mode = WRITABLE if write else FROZEN

    @property
    def aligned(self) -> bool:
        """Always true: a view that would be misaligned is refused."""
        return True

    def __getitem__(self, key: str) -> Any:
        name = _SHORT.get(key, key.lower())
        if name not in (*_SHORT.values(), "contiguous"):
            raise KeyError(f"unknown flag {key!r}")
        return getattr(self, name)

    def __setitem__(self, key: str, value: Any) -> None:
        if _SHORT.get(key, key.lower()) != "writeable":
            raise KeyError(f"the flag {key!r} cannot be set")
        self.writeable = value

    def __repr__(self) -> str:
        return "".join(f"  {name.upper()} : {getattr(self, name)}\n" for name in _SHORT.values())
