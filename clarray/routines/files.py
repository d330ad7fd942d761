"""Files and text. NumPy reads, parses and writes them, and takes the options; these move the data."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from clarray.core import conversion
from clarray.core.array import READ_ONLY, ClArray
from clarray.core.registry import routine
from clarray.engine.tape.recorder import Tape, tape_of
from clarray.routines.creation.arrays import tape_like
from clarray.spec import dtypes
from clarray.spec.dtypes import kind_of


def _on_host(value: Any) -> Any:
    if isinstance(value, list | tuple) and conversion.holds_arrays(value):
        return [_on_host(item) for item in value]
    return value.get() if type(value) is ClArray else value


def _placed(found: Any, tape: Tape, mirrors: bool = False) -> Any:
    """What NumPy has read: on the device if that can hold it, and else as it is.

    An array that `mirrors` a buffer or a file is read-only, since a write would not get there.
    """
    if type(found) not in (np.ndarray, np.memmap) or kind_of(found.dtype) not in "biufc":
        return found
    if not dtypes.is_supported(found.dtype.newbyteorder("=")):
        return found
    array = conversion.from_host(found, tape)
    if mirrors:
        array._mode = READ_ONLY
    return array


def _from_npy(found: Any) -> Any:
    """The format has no name for bfloat16, which NumPy writes as two raw bytes."""
    return found.view(dtypes.bfloat16()) if isinstance(found, np.ndarray) and found.dtype == "V2" else found


def _table(found: Any, like: Any) -> Any:
    """Unpacked records are a list of columns, each of its own dtype."""
    tape = tape_like(like)
    return [_placed(column, tape) for column in found] if isinstance(found, list) else _placed(found, tape)


class _Members:
    """The arrays of an archive as attributes."""

    def __init__(self, archive: "NpzFile") -> None:
        self.__archive = archive

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_Members__archive", ()):
            raise AttributeError(name)
        return self.__archive[name]

    def __dir__(self) -> list[str]:
        return list(self.__archive)


class NpzFile(Mapping[str, Any]):
    """The arrays of an .npz file by name. Each goes to the device when it is asked for."""

    def __init__(self, archive: Any) -> None:
        self._archive, self._tape = archive, tape_of()
        self.files: list[str] = archive.files

    @property
    def f(self) -> _Members:
        """`archive.f.name` is `archive["name"]`."""
        return _Members(self)

    @property
    def zip(self) -> Any:
        """The `ZipFile`, or None once it is closed."""
        return self._archive.zip

    def __getitem__(self, name: str) -> Any:
        return _placed(_from_npy(self._archive[name]), self._tape)

    def __contains__(self, name: object) -> bool:
        return name in self._archive

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __repr__(self) -> str:
        return repr(self._archive)

    def __enter__(self) -> "NpzFile":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._archive.close()


@routine
def load(file: Any, mmap_mode: Any = None, *args: Any, **options: Any) -> Any:
    """The array in an .npy file, or the arrays in an .npz file by name.

    Strings, objects, records and dates, which no device holds, come back as NumPy's arrays.
    """
    if mmap_mode not in (None, "r", "c", "readonly", "copyonwrite"):
        raise NotImplementedError(f"mmap_mode={mmap_mode!r}: writes on a device cannot reach a file")
    found = np.load(file, mmap_mode, *args, **options)
    if isinstance(found, np.lib.npyio.NpzFile):
        return NpzFile(found)
    return _placed(_from_npy(found), tape_of(), mirrors=isinstance(found, np.memmap) and found.mode == "r")


@routine
def save(file: Any, arr: Any, allow_pickle: bool = True) -> None:
    """Write an array to an .npy file."""
    np.save(file, _on_host(arr), allow_pickle)


@routine
def savez(file: Any, *args: Any, **kwds: Any) -> None:
    """Write arrays to an .npz file."""
    np.savez(file, *map(_on_host, args), **{name: _on_host(value) for name, value in kwds.items()})


@routine
def savez_compressed(file: Any, *args: Any, **kwds: Any) -> None:
    """Write arrays to a compressed .npz file."""
    np.savez_compressed(file, *map(_on_host, args), **{name: _on_host(value) for name, value in kwds.items()})


@routine
def savetxt(fname: Any, X: Any, *args: Any, **options: Any) -> None:  # noqa: N803
    """Write a 1-D array or a matrix as text."""
    np.savetxt(fname, _on_host(X), *args, **options)


@routine
def loadtxt(fname: Any, *args: Any, like: Any = None, **options: Any) -> Any:
    """The table in a text file. What no device holds, such as strings or records, stays in NumPy."""
    return _table(np.loadtxt(fname, *args, **options), like)


@routine
def genfromtxt(fname: Any, *args: Any, like: Any = None, **options: Any) -> Any:
    """As `loadtxt`, for a table that may lack some values."""
    return _table(np.genfromtxt(fname, *args, **options), like)


@routine
def frombuffer(buffer: Any, *args: Any, like: Any = None, **options: Any) -> ClArray:
    """A read-only copy of the bytes of a buffer, as a 1-D array."""
    return _placed(np.frombuffer(_on_host(buffer), *args, **options), tape_like(like), mirrors=True)


@routine
def fromfile(file: Any, *args: Any, like: Any = None, **options: Any) -> ClArray:
    """The raw bytes or the separated numbers in a file, as a 1-D array."""
    return _placed(np.fromfile(file, *args, **options), tape_like(like))


@routine
def fromiter(iter: Any, dtype: Any, count: int = -1, *, like: Any = None) -> ClArray:
    """The numbers that an iterable gives."""
    return _placed(np.fromiter(_on_host(iter), dtype, count), tape_like(like))


@routine
def fromstring(string: Any, *args: Any, like: Any = None, **options: Any) -> ClArray:
    """The numbers in a text, with `sep` between them."""
    return _placed(np.fromstring(string, *args, **options), tape_like(like))


@routine
def array2string(a: Any, *args: Any, **options: Any) -> str:
    """An array as text, with every option of printing."""
    return np.array2string(_on_host(a), *args, **options)


@routine
def array_repr(arr: Any, *args: Any, **options: Any) -> str:
    """`repr` of an array, with a line width and a precision."""
    return np.array_repr(_on_host(arr), *args, **options)


@routine
def array_str(a: Any, *args: Any, **options: Any) -> str:
    """`str` of an array, with a line width and a precision."""
    return np.array_str(_on_host(a), *args, **options)
