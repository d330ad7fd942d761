"""examples/gpt2.py, on a tiny random model in a folder."""

import json
import math
import re
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import clarray as ca

safetensors = pytest.importorskip("safetensors.numpy")
pytest.importorskip("tokenizers")

SCRIPT = str(Path(__file__).parents[1] / "examples" / "gpt2.py")
gpt2 = SimpleNamespace(**runpy.run_path(SCRIPT))
WORDS = ["?", *"abcdefghijk"]
CONFIG = gpt2.Config(n_layer=1, n_head=2, n_embd=32, n_positions=64, vocab_size=len(WORDS))
RANDOM = np.random.default_rng(0)
#: As a file has them: a matrix has a column for each output.
SAVED = {
    name: 0.3 * RANDOM.standard_normal(shape[::-1] if name.startswith("h.") else shape, np.float32)
    for name, shape in gpt2.shapes_of(CONFIG).items()
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "gpt2", **CONFIG._asdict()}))
    safetensors.save_file({f"transformer.{name}": x for name, x in SAVED.items()}, tmp_path / gpt2.FILES[1])
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "?"},
    }
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    return tmp_path


@pytest.fixture
def run(folder, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", [SCRIPT, "--model", str(folder), "--tokens", "2", *arguments])
        gpt2.main()
        return capsys.readouterr().out

    return run


def last_logits(tokens):
    """GPT-2 by its definition, a head at a time and with no cache."""

    def normalised(x, name):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return x * SAVED[f"{name}.weight"] + SAVED[f"{name}.bias"]

    def linear(x, name):
        return x @ SAVED[f"h.0.{name}.weight"] + SAVED[f"h.0.{name}.bias"]

    x = SAVED["wte.weight"][tokens].astype(float) + SAVED["wpe.weight"][: len(tokens)]
    parts, heads = np.split(linear(normalised(x, "h.0.ln_1"), "attn.c_attn"), 6, axis=1), []
    for queries, keys, values in (parts[0::2], parts[1::2]):
        shares = np.exp(keys @ queries[-1] / 4)
        heads.append(shares @ values / shares.sum())
    x = x[-1] + linear(np.concatenate(heads), "attn.c_proj")
    wide = linear(normalised(x, "h.0.ln_2"), "mlp.c_fc")
    x += linear(wide / (1 + np.exp(-math.sqrt(8 / math.pi) * (wide + 0.044715 * wide**3))), "mlp.c_proj")
    return SAVED["wte.weight"] @ normalised(x, "ln_f")


@pytest.mark.slow
def test_the_text_and_the_perplexity_are_gpt2s(run, folder):
    tokens = [1, 2, 3]
    steps = [(last_logits(tokens[:n]), n + 1) for n in (1, 2, 3)]
    surprises = [np.log(np.exp(logits).sum()) - logits[following] for logits, following in steps]
    for _ in range(2):
        tokens.append(int(last_logits(tokens).argmax()))
    (folder / "text").write_text("a b c d")
    output = run("a b c", "--top", "1", "--perplexity", str(folder / "text"))
    assert output.splitlines()[0].split() == [WORDS[token] for token in tokens]
    assert f"perplexity: {np.exp(np.mean(surprises)):.2f} on 4 tokens" in output


@pytest.mark.slow
def test_quantized_weights_are_smaller_and_give_numpys_logits(run):
    """With 4-bit matrices the embedding has 8 bits, so this covers both."""
    output = run("a", "--weights", "int4", "--compare", "--tokens", "1", "--top", "1")
    matrices, embedding = 12 * 32 * 32, SAVED["wte.weight"].size
    others = sum(x.size for x in SAVED.values()) - matrices - embedding
    assert f"weights: {(matrices * 21 / 32 + embedding * 36 / 32 + others * 4) / 1e6:.4g} MB" in output
    assert float(re.search(r"within (\S+)", output)[1]) < 1e-4


def test_numpy_draws_the_same_tokens(run):
    ours, theirs = (run("a", "--top", "5", "--library", name) for name in ("clarray", "numpy"))
    assert ours.splitlines()[0] == theirs.splitlines()[0]


@pytest.mark.slow
def test_a_growing_cache_builds_no_kernels(folder):
    config, weights, _ = gpt2.load(str(folder))
    model = gpt2.GPT2(ca, config, {name: ca.asarray(weight) for name, weight in weights.items()})
    profiles = []
    for position in (0, 1, 2, 17, 63):
        with ca.profile() as profile:
            int(model.logits(model.states([1], position)[-1]).argmax())
        profiles.append(profile)
    assert {(profile.compiles, profile.launches) for profile in profiles[1:]} == {(0, profiles[0].launches)}
    assert profiles[0].launches <= 20


@pytest.mark.parametrize(
    ("arguments", "damage", "message"),
    [
        ([""], None, "needs a token"),
        (["a", "--tokens", "64"], None, "64 at most"),
        (["a", "--perplexity", "no-such-file"], None, "cannot read no-such-file"),
        (["a"], {"model_type": "bert"}, "bert, not gpt2"),
        (["a"], {"model_type": "gpt2"}, "no wte.weight of the size"),
    ],
)
def test_bad_input_is_explained(run, folder, arguments, damage, message):
    if damage:
        (folder / "config.json").write_text(json.dumps(damage))
    with pytest.raises(SystemExit, match=message):
        run(*arguments)
