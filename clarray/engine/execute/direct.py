"""Runs a kernel family that fuses with nothing, at once, after all that is pending."""

from collections.abc import Callable, Sequence
from typing import Any

from clarray.codegen.job import Offer
from clarray.engine.execute import dispatch
from clarray.engine.storage import Tensor
from clarray.runtime.tuning.trials import Written
from clarray.runtime.tuning.tuner import get_tuner
from clarray.spec.heuristics import habits


def run(
    family: Callable[..., Offer],
    problem: tuple[Any, ...],
    tensors: Sequence[Tensor],
    results: Sequence[int],
    scalars: Sequence[Any] = (),
    updated: Sequence[int] = (),
) -> None:
    """`family(*problem, features, habits)` gives the kernels, whose buffers are those of `tensors`.

    The kernels get whole buffers, so a view's offset must be among the `scalars`. They write all of the
    tensors that `results` numbers, and change those that `updated` numbers in place.
    """
    storages = [tensor._storage for tensor in tensors]
    tape, tuner = storages[0].tape, get_tuner()
    with tape.lock:
        changed = [storages[number] for number in (*results, *updated)]
        blocks = tape.blocks_for(storages, changed)
        buffers = [block.buffer for block in blocks]
        if (bound := tape.recipes.get(key := (family, problem, tuner._stamp))) is None:
            written = {
                n: Written(tensors[n]._layout.dtype, storages[n].value.layout.nbytes, n in results)
                for n in (*results, *updated)
            }
            liked = habits(tape.device.target, tape.features.is_cpu)
            call = dispatch.Call(buffers, scalars, (), written)
            bound = dispatch.bind(lambda own: family(*problem, own, liked), tape.device, tuner, call)
            tape.recipes.keep(key, bound)
        scratch = [tape.stream.pool._allocate(nbytes) for nbytes in bound.scratch]
        buffers += [block.buffer for block in scratch]
        for launch in bound.launches:
            arguments = launch.arguments(buffers, scalars, ())
            tape.stream.launch(launch.kernel, launch.global_size, launch.local_size, arguments, [])
        tape.note_written(changed)
