"""Picks the generator for a job that reduces nothing."""

from clarray.codegen.fused import map as plain_map, stencil, tiled_map
from clarray.codegen.fused.space import Space
from clarray.codegen.job import Offer
from clarray.spec.features import Features
from clarray.spec.heuristics import Habits


def offer(space: Space, features: Features, habits: Habits) -> Offer:
    if space.body.cases:
        return stencil.offer(space, features, habits)
    if crosswise := tiled_map.crosswise_operands(space, features):
        return tiled_map.offer(space, crosswise, features, habits)
    return plain_map.offer(space, features, habits)
