"""Describes the kernels that a pending value will be computed by, without running them."""

from typing import Any

from clarray.codegen.fused import families
from clarray.codegen.job import Body, Job
from clarray.engine.batch import Batch
from clarray.engine.schedule import placement, plan
from clarray.engine.storage import QuantizedStorage, Storage
from clarray.engine.tape import set_aside
from clarray.ir.operation import Call
from clarray.runtime.tuning.tuner import get_tuner
from clarray.spec.heuristics import heuristics


def explain(storage: Storage) -> str:
    tape = storage.tape
    with tape.lock:
        if isinstance(storage, QuantizedStorage):
            return "// This array is quantized: the kernels that read it decode it."
        value = storage.value
        if value.block is None and value.layout.nbytes:
            jobs, headline = _pending(storage), ""
        else:
            call = getattr(getattr(value, "operation", None), "function", None)
            if not (isinstance(call, Call) and call.is_urgent):
                return "// Nothing is pending: this array is in memory."
            buffers = tuple(range(max(call.buffers, default=0) + 1))
            jobs = [(Job(Body((), ()), (), (), (), len(buffers), call_buffers=buffers), call)]
            headline = ", already started"
    parts: list[str] = []
    for job, call in jobs:
        candidates = families.candidates(
            job, tape.features, heuristics(tape.device.target, tape.features.is_cpu), call
        )
        parameters = get_tuner()._parameters(tape.device, candidates.tunable, None)
        over = f", over {job.extents}" if job.extents else ""
        for launch in candidates.schedule(parameters).launches:
            parts.append(
                f"// Kernel {len(parts) + 1}: {launch.source.name}{over}\n"
                f"// global size {launch.global_size}, local size {launch.local_size}\n"
                f"// tuner key {candidates.tunable.key}: {parameters}\n{launch.source.text}"
            )
    count = f"{len(parts)} kernel{'' if len(parts) == 1 else 's'}"
    return "\n".join([f"// {count} on {tape.device.name}{headline}\n", *parts])


def _pending(storage: Storage) -> list[tuple[Job, Any]]:
    """The jobs that lead to a value, each with its `Call` if it has one."""
    batch = Batch(
        set_aside.with_ancestors([*storage.tape.entries, storage.value]), (), storage.tape.interprets()
    )
    placement.place(batch)
    wanted, (steps, sizes) = {batch.slots[storage.value]}, plan.make(batch, storage.tape.features)
    jobs = []
    for step, own in zip(reversed(steps), reversed(sizes), strict=True):
        if any(output.slot in wanted for output in step.outputs):
            wanted.update(step.slots)
            jobs.append(
                (step.job(own), None if step.call is None else batch.values[step.call].operation.function)
            )
    return jobs[::-1]
