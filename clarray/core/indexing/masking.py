"""Reading and writing through one mask over the leading axes of an array."""

from __future__ import annotations

from clarray.core import views
from clarray.core.array import WRITABLE, ClArray, wrap
from clarray.core.primitives import compaction, indirect, reducing
from clarray.core.primitives.choosing import write_where
from clarray.engine.tape import spreading
from clarray.spec import layout
from clarray.spec.layout import Layout


def fits(array: ClArray, mask: ClArray) -> bool:
    """Whether the mask has the array's shape, or picks rows of it that are evenly spaced."""
    shape = mask._layout.shape
    if shape == array._layout.shape:
        return True
    return bool(shape) and shape == array.shape[: len(shape)] and _as_rows(array, mask) is not None


def get(array: ClArray, mask: ClArray) -> ClArray:
    """`array[mask]`."""
    total, rows = compaction.count(mask), _as_rows(array, mask)
    indices = None if rows is None else _reused_places(mask, array, rows)
    if indices is None and mask.ndim == array.ndim:
        array = compaction.source_for(mask, array, total)
        picked = compaction.compress(mask, array, total)
    else:
        assert rows is not None
        if indices is None:
            tape, step = array._storage.tape, rows.strides[0] // array.itemsize
            starts = reducing.counter(mask.shape, indirect.index_dtype(array), tape, step)
            indices = compaction.compress(mask, starts, total)
        first = layout.strided((1, *rows.shape[1:]), rows.dtype, (0, *rows.strides[1:]))
        column = views.reshape(indices, (total,) + (1,) * (len(rows.shape) - 1))
        picked = indirect.gather(views.view_of(array, first), column)
    if picked.size:
        notes = picked._storage.tape.notes_on(picked._storage)
        notes[spreading.Picking] = spreading.Picking(compaction.findings(mask), array._layout)
    return picked


def put_in_place(array: ClArray, mask: ClArray, values: ClArray) -> bool:
    """`array[mask] = values` as one map, if they are a function of the same mask's selections."""
    known = compaction.findings(mask)
    if (known.count or 0) < 2 or values.shape != (known.count, *array.shape[mask.ndim :]):
        return False
    if (storage := spreading.spread(values, array, known, mask.shape)) is None:
        return False
    everywhere = wrap(storage, layout.dense(array.shape, values.dtype), 0, WRITABLE)
    broadcast = views.reshape(mask, mask.shape + (1,) * (array.ndim - mask.ndim))
    write_where(array, broadcast, everywhere.astype(array.dtype, copy=False))
    return True


def put_in_order(array: ClArray, mask: ClArray, values: ClArray) -> None:
    """`array[mask] = values`, for a mask of the array's shape."""
    if values.ndim > 1:
        raise TypeError(f"assigning through a mask takes values of 0 or 1 dimensions, not {values.ndim}")
    if (total := compaction.count(mask)) != values.size:
        raise ValueError(f"cannot assign {values.size} values to the {total} places where the mask is true")
    if not total:
        return
    line, rows = values.astype(array.dtype, "C", copy=False), _as_rows(array, mask)
    if rows is not None and (indices := _reused_places(mask, array, rows)) is not None:
        indirect.scatter(indirect.anchored(array), indices, line)
    else:
        write_where(array, mask, indirect.gather(indirect.anchored(line), compaction.ranks(mask)))


def _as_rows(array: ClArray, mask: ClArray) -> Layout | None:
    """The array's layout with the mask's axes as one, if they can be joined."""
    view = array._layout
    return views.reshaped(view, (mask.size, *view.shape[mask.ndim :])) if view.size else None


def _reused_places(mask: ClArray, array: ClArray, rows: Layout) -> ClArray | None:
    """Where the picked rows start, counted from the array's first element, if that is worth knowing."""
    if (numbers := compaction.reused_places(mask)) is None:
        return None
    numbers, step = numbers.astype(indirect.index_dtype(array), copy=False), rows.strides[0] // array.itemsize
    return numbers if step == 1 else numbers * step
