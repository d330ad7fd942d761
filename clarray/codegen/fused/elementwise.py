"""Picks the generator for a job that reduces nothing."""

from clarray.codegen.fused import choices, map as plain_map, stencil, tiled_map
from clarray.codegen.fused.space import Space
from clarray.codegen.job import Candidates
from clarray.spec.features import Features
from clarray.spec.heuristics import Heuristics


def candidates(space: Space, features: Features, heuristics: Heuristics) -> Candidates:
    if space.body.cases:
        return stencil.candidates(space, features, heuristics)
    is_large = not choices.is_bound_by_latency(space.size, features)
    if is_large and (crosswise := tiled_map.crosswise_operands(space, features)):
        return tiled_map.candidates(space, crosswise, features, heuristics)
    return plain_map.candidates(space, features, heuristics)
