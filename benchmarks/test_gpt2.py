"""examples/gpt2.py with random weights of distilgpt2's shape. The peers always have float32."""

import functools
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from benchmarks.peers import library

gpt2 = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "examples" / "gpt2.py")))
_TOKENS = 20


@functools.cache
def host_weights():
    return gpt2.random_weights(gpt2.Config(), 0)


@pytest.mark.parametrize("weights", ["float32", "int8", "int4"])
def test_generating(measure, weights, name):
    xp, kind = library(name).xp, weights if name == "clarray" else "float32"
    stored = {own: gpt2.stored(xp, own, weight, kind) for own, weight in host_weights().items()}
    model = gpt2.GPT2(xp, gpt2.Config(), stored)

    def check(tokens):
        difference, largest = gpt2.difference_from_numpy(model, tokens[:3], 1)
        assert difference <= 1e-4 * largest

    measure(
        f"GPT-2, {_TOKENS} tokens", weights, name, lambda: [*gpt2.generate(model, [1], _TOKENS, 1, 0)], check
    )
