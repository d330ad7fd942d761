"""Work that could not run leaves the tape, and comes back when one of its results is read.

A value that is set aside keeps its entry, and all that it needs is marked `RETAINED`: each such
value has a buffer that is never given away, or an entry whose inputs are retained.
"""

import weakref
from collections.abc import Iterable, Sequence

from clarray.engine.storage import RETAINED, SPARED, Value, pending


def without(entries: Sequence[Value], failed: Iterable[Value]) -> list[Value]:
    """`entries`, less the `failed` ones and those that depend on them."""
    aside = set(failed)
    for entry in entries:
        if not aside.isdisjoint(entry.inputs):
            aside.add(entry)
    unmarked, outputs = list(aside), dict[Value, list[Value]]()
    for entry in entries:
        if entry.operation.kind == "output":
            outputs.setdefault(entry.inputs[0], []).append(entry)
    while unmarked:
        value = unmarked.pop()
        if not value.flags & RETAINED:
            value.flags |= RETAINED | SPARED
            unmarked += value.inputs if value.block is None else ()
            if value in outputs:
                value.outputs = [(weakref.ref(own), own.operation, own.inputs[1:]) for own in outputs[value]]
                unmarked += outputs[value]
    return [entry for entry in entries if entry not in aside]


def with_ancestors(wanted: Iterable[Value]) -> list[Value]:
    """The `wanted` values in order, each after all that it needs and that has no buffer."""
    ordered: dict[Value, None] = {}
    for root in wanted:
        path = [root]
        while path:
            missing = next((v for v in path[-1].inputs if v.block is None and v not in ordered), None)
            if missing is None:
                ordered[value := path.pop()] = None
                if getattr(value, "outputs", None):
                    ordered.update(dict.fromkeys(_outputs(value)))
            else:
                path.append(missing)
    return list(ordered)


def _outputs(call: Value) -> list[Value]:
    """The entries that must follow it. Its kernels also write those that nobody has any more."""
    found, known = [], []
    for entry, operation, old in getattr(call, "outputs", None) or ():
        if (output := entry()) is None:
            output = pending(operation, (call, *old), ())
            output.flags |= RETAINED
        found.append(output)
        known.append((weakref.ref(output), operation, old))
    call.outputs = known
    return found
