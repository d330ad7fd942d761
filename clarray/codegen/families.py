"""Picks the generator for a job."""

from clarray.codegen import map as plain_map, reduce, scan, tiled_map
from clarray.codegen.job import Job, Offer
from clarray.codegen.space import Space
from clarray.spec.features import Features
from clarray.spec.heuristics import Habits


def offer(job: Job, features: Features, habits: Habits) -> Offer:
    space = Space(job)
    if job.body.of_kind("scan"):
        return scan.offer(space, features, habits)
    if job.axes:
        return reduce.offer(space, features, habits)
    if crosswise := tiled_map.crosswise_operands(space, features):
        return tiled_map.offer(space, crosswise, features, habits)
    return plain_map.offer(space, features, habits)
