"""Describes the kernels that a pending value will be computed by, without running them."""

from clarray.codegen.fused import families
from clarray.engine.batch import Batch
from clarray.engine.schedule import placement, plan
from clarray.engine.storage import CodedStorage, Storage
from clarray.engine.tape import set_aside
from clarray.runtime.tuning.tuner import get_tuner
from clarray.spec.heuristics import habits


def explain(storage: Storage) -> str:
    tape = storage.tape
    with tape.lock:
        if isinstance(storage, CodedStorage):
            return "// This array is quantized: the kernels that read it decode it."
        if storage.value.block is not None or not storage.value.layout.nbytes:
            return "// Nothing is pending: this array is in memory."
        batch = Batch(set_aside.with_ancestors([*tape.entries, storage.value]))
        placement.place(batch)
        wanted, (planned, sizes) = {batch.slots[storage.value]}, plan.make(batch, tape.features)
    jobs = []
    for step, own in zip(reversed(planned), reversed(sizes), strict=True):
        if any(output.slot in wanted for output in step.outputs):
            wanted.update(step.slots)
            jobs.append(step.job(own))
    parts: list[str] = []
    for job in reversed(jobs):
        offer = families.offer(job, tape.features, habits(tape.device.target, tape.features.is_cpu))
        parameters = get_tuner()._parameters(tape.device, offer.tunable, None)
        for launch in offer.schedule(parameters).launches:
            parts.append(
                f"// Kernel {len(parts) + 1}: {launch.source.name}, over {job.extents}\n"
                f"// global size {launch.global_size}, local size {launch.local_size}\n"
                f"// tuner key {offer.tunable.key}: {parameters}\n{launch.source.text}"
            )
    count = f"{len(parts)} kernel{'' if len(parts) == 1 else 's'}"
    return "\n".join([f"// {count} on {tape.device.name}\n", *parts])
