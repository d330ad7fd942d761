"""Picks the generator for a job."""

from clarray.codegen.fused import calls, elementwise, ordered, products, reduce, scan, sequence
from clarray.codegen.fused.products import vectors
from clarray.codegen.fused.space import Space
from clarray.codegen.job import Candidates, Job
from clarray.ir.operation import Call
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics


def candidates(job: Job, features: Features, heuristics: Heuristics, call: Call | None = None) -> Candidates:
    if features.soft_fp64:
        job = job.retyped(features._in_kernels)
    if call:
        return calls.candidates(call, job, features, heuristics)
    if job.parts:
        return sequence.candidates(job, features)
    if job.is_ordered:
        return ordered.candidates(Space(job), features)
    if products.has_tiles(job, features):
        return products.candidates(job, features, heuristics)
    space = Space(job)
    if job.body.of_kind("scan"):
        return scan.candidates(space, features, heuristics)
    if vectors.suits(space, features):
        return vectors.candidates(space, features, heuristics)
    return (reduce if job.axes else elementwise).candidates(space, features, heuristics)
