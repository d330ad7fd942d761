"""Picks the generator for a job."""

from clarray.codegen.fused import calls, elementwise, products, reduce, scan
from clarray.codegen.fused.space import Space
from clarray.codegen.job import Job, Offer
from clarray.ir.operation import Call
from clarray.spec.features import Features
from clarray.spec.heuristics import Habits


def offer(job: Job, features: Features, habits: Habits, call: Call | None = None) -> Offer:
    if call:
        return calls.offer(call, job, features, habits)
    if products.has_tiles(job):
        return products.offer(job, features, habits)
    space = Space(job)
    if job.body.of_kind("scan"):
        return scan.offer(space, features, habits)
    return (reduce if job.axes else elementwise).offer(space, features, habits)
