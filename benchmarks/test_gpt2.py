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
def host_weights(config):
    return gpt2.random_weights(config, 0)


@pytest.mark.parametrize("weights", ["float32", "int8", "int4"])
def test_generating(measure, pytestconfig, weights, name):
    config = gpt2.Config(1, 2, 64, 64, 256) if pytestconfig.getoption("smoke", False) else gpt2.Config()
    xp, kind = library(name).xp, weights if name == "clarray" else "float32"
    stored = {own: gpt2.stored(xp, own, weight, kind) for own, weight in host_weights(config).items()}
    model = gpt2.GPT2(xp, config, stored)

    def check(tokens):
        difference, largest = gpt2.difference_from_numpy(model, tokens[:3], 1)
        assert difference <= 1e-4 * largest

    measure(
        f"GPT-2, {_TOKENS} tokens", weights, name, lambda: [*gpt2.generate(model, [1], _TOKENS, 1, 0)], check
    )
