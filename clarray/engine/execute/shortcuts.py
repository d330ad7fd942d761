"""Runs a frequent batch of one launch by straight-line code, in a third of the time that a plan takes.

The code checks all that the batch's key holds, and its offsets. It changes nothing until it has launched.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from clarray.engine.batch import Batch
from clarray.engine.schedule.plan import Plan
from clarray.engine.storage import HELD, Value
from clarray.runtime.stream import Stream
from clarray.runtime.tuning.tuner import get_tuner

#: Given all of a tape's entries, it runs them and empties the list, or finds that they are others.
Shortcut = Callable[[list[Value]], bool]

#: Writing one takes as long as this many runs of the plan.
RUNS_FOR_A_SHORTCUT = 16


def is_possible(plan: Plan) -> bool:
    if len(plan.steps) != 1 or plan.steps[0].preserved:
        return False
    (bound,) = plan.bound
    return len(bound.launches) == 1 and not (bound.scratch or bound.images)


def write(batch: Batch, plan: Plan, stream: Stream) -> Shortcut:
    """Call this when `plan` has run on `batch`, while its entries still have their inputs."""
    ((kernel, global_size, local_size, sizes, fill, _),) = plan.bound[0].launches
    names: dict[str, Any] = {"launch": stream.launch, "allocate": stream.pool._allocate, "fill": fill}
    names |= {"kernel": kernel, "get_tuner": get_tuner, "stamp": plan.stamp, "is_brief": plan.is_brief}
    (step,) = plan.steps
    blocks = [f"value{slot}.block" for slot in step.slots]
    lines = [*_checks(batch, names), "if get_tuner()._stamp is not stamp: return False"]
    for number, slot, donor, _ in step.outputs:
        nbytes = batch.values[slot].layout.nbytes
        lines.append(f"block{slot} = {f'allocate({nbytes})' if donor is None else blocks[donor]}")
        blocks[number] = f"block{slot}"
    scalars = [
        f"value{slot}.scalars[{number}]"
        for slot, entry in enumerate(batch.entries)
        for number in range(len(entry.scalars))
    ]
    data = (
        _listed([f"{block}.buffer" for block in blocks]),
        _listed([scalars[number] for number in step.scalars]),
        _listed([batch.offsets[number] for number in step.offsets]),
        sizes,
    )
    # As in `Execution`, Ctrl-C cannot come between the launch and its log, nor among plain assignments.
    lines += [
        "events = []",
        f"try: launch(kernel, {global_size}, {local_size}, fill{_listed(data)}, events, None, is_brief)",
        "finally:",
        " if events:",
        *(f"  value{out.slot}.block = block{out.slot}; value{out.slot}.inputs = ()" for out in step.outputs),
        *(f"  value{slot}.block = None" for slot in step.released),
        "  del entries[:]",
        "return True",
    ]
    exec("\n ".join(["def run(entries):", *lines]), names)
    return names.pop("run")


def _checks(batch: Batch, names: dict[str, Any]) -> Iterator[str]:
    """Lines that name each value by its slot, and return unless the entries are like those of `batch`."""
    count, slots = len(batch.entries), batch.slots
    yield f"{_listed([f'value{slot}' for slot in range(count)])} = entries"
    named = count
    for slot, entry in enumerate(batch.entries):
        names[f"operation{slot}"] = entry.operation
        offsets = f"!= {entry.offsets}" if entry.offsets else "is not None"
        yield f"if value{slot}.operation is not operation{slot}: return False"
        yield f"if value{slot}.offsets {offsets}: return False"
        targets, differences = [], []
        for number, source in enumerate(map(slots.__getitem__, entry.inputs)):
            if source == named:
                targets.append(f"value{source}")
                named += 1
            else:
                targets.append(f"input{number}")
                differences.append(f"input{number} is not value{source}")
        if targets:
            yield f"{_listed(targets)} = value{slot}.inputs"
        if differences:
            yield f"if {' or '.join(differences)}: return False"
    for slot, value in enumerate(batch.values):
        state = batch.state(slot)
        dropped = "not " if state & HELD else ""
        yield f"if value{slot}.flags != {state & ~HELD} or {dropped}value{slot}.is_named(): return False"
        if slot >= count:
            names[f"layout{slot}"] = value.layout
            yield f"if value{slot}.layout is not layout{slot} or value{slot}.block is None: return False"
    if len(inputs := [f"value{slot}" for slot in range(count, len(batch.values))]) > 1:
        yield f"if len({{{', '.join(inputs)}}}) < {len(inputs)}: return False"


def _listed(items: Sequence[Any]) -> str:
    return f"({''.join(f'{item}, ' for item in items)})"
