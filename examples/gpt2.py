"""Generates text with GPT-2, written as plain NumPy code, from float32, 8-bit or 4-bit weights.

python examples/gpt2.py "The best way to learn a language is"     # downloads distilgpt2, 350 MB
python examples/gpt2.py --weights int4 --compare --perplexity
python examples/gpt2.py --model FOLDER     # holds config.json, model.safetensors and tokenizer.json
python examples/gpt2.py --random           # distilgpt2's shape with random weights, for timing

All but the last need: pip install huggingface_hub safetensors tokenizers
"""

import argparse
import importlib
import json
import math
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

import clarray as ca

FILES = ("config.json", "model.safetensors", "tokenizer.json")
EMBEDDING = "wte.weight"
#: A layer's matrices, with their outputs and inputs in multiples of the model's width.
MATRICES = {"attn.c_attn": (3, 1), "attn.c_proj": (1, 1), "mlp.c_fc": (4, 1), "mlp.c_proj": (1, 4)}
#: Attention reads the cache in steps of this many tokens, so that shapes repeat, and with them plans.
CACHE_STEP = 64

Weights = dict[str, Any]


class Config(NamedTuple):
    """The names are those of config.json, and the defaults distilgpt2's."""

    n_layer: int = 6
    n_head: int = 12
    n_embd: int = 768
    n_positions: int = 1024
    vocab_size: int = 50257
    layer_norm_epsilon: float = 1e-5


class GPT2:
    """The model, for any `xp` that is like NumPy. Nothing in it knows whether a weight is quantized."""

    def __init__(self, xp: ModuleType, config: Config, weights: Weights) -> None:
        self.xp, self.config, self.weights = xp, config, weights
        shape = (config.n_head, config.n_positions, config.n_embd // config.n_head)
        self.keys = [xp.zeros(shape, xp.float32) for _ in range(config.n_layer)]
        self.values = [xp.zeros(shape, xp.float32) for _ in range(config.n_layer)]

    def states(self, tokens: list[int], start: int) -> Any:
        """The last layer's output for the tokens from position `start` on. Earlier ones are in the cache."""
        xp, end = self.xp, start + len(tokens)
        x = self.weights[EMBEDDING][xp.asarray(tokens)] + self.weights["wpe.weight"][start:end]
        reach = min(math.ceil(end / CACHE_STEP) * CACHE_STEP, self.config.n_positions)
        is_visible = xp.arange(reach) <= xp.arange(start, end)[:, None]
        for layer in range(self.config.n_layer):
            name = f"h.{layer}"
            mixed = self.linear(self.normalised(x, f"{name}.ln_1"), f"{name}.attn.c_attn")
            x = x + self.linear(self.attention(mixed, layer, start, is_visible), f"{name}.attn.c_proj")
            wide = self.linear(self.normalised(x, f"{name}.ln_2"), f"{name}.mlp.c_fc")
            x = x + self.linear(self.gelu(wide), f"{name}.mlp.c_proj")
        return self.normalised(x, "ln_f")

    def logits(self, states: Any) -> Any:
        return states @ self.weights[EMBEDDING].T

    def attention(self, mixed: Any, layer: int, start: int, is_visible: Any) -> Any:
        xp, (count, reach) = self.xp, is_visible.shape
        queries, keys, values = mixed.reshape(count, 3, self.config.n_head, -1).transpose(1, 2, 0, 3)
        self.keys[layer][:, start : start + count] = keys
        self.values[layer][:, start : start + count] = values
        scores = queries @ self.keys[layer][:, :reach].swapaxes(1, 2) / math.sqrt(queries.shape[-1])
        scores = xp.where(is_visible, scores, -math.inf)
        shares = xp.exp(scores - scores.max(-1, keepdims=True))
        shares = shares / shares.sum(-1, keepdims=True)
        return (shares @ self.values[layer][:, :reach]).swapaxes(0, 1).reshape(count, -1)

    def linear(self, x: Any, name: str) -> Any:
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def normalised(self, x: Any, name: str) -> Any:
        x = x - x.mean(-1, keepdims=True)
        x = x / self.xp.sqrt((x * x).mean(-1, keepdims=True) + self.config.layer_norm_epsilon)
        return x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def gelu(self, x: Any) -> Any:
        return 0.5 * x * (1 + self.xp.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


def generate(model: GPT2, prompt: list[int], count: int, top: int, seed: int) -> Iterator[int]:
    """`count` more tokens, each drawn from the `top` likeliest."""
    xp, random, start, tokens = model.xp, np.random.default_rng(seed), 0, prompt
    for _ in range(count):
        logits = model.logits(model.states(tokens, start)[-1])
        if top == 1:
            token = int(logits.argmax())
        else:
            best = xp.argsort(logits)[-top:]
            token = int(best[(logits[best] + xp.asarray(random.gumbel(size=top), xp.float32)).argmax()])
        yield token
        start, tokens = start + len(tokens), [token]


def perplexity(model: GPT2, tokens: list[int]) -> float:
    """Of each token but the first, given those before it in its window."""
    xp, length, surprise = model.xp, model.config.n_positions, 0.0
    for start in range(0, len(tokens) - 1, length):
        window = tokens[start : start + length + 1]
        logits = model.logits(model.states(window[:-1], 0))
        logits = logits - logits.max(-1, keepdims=True)
        chosen = logits[xp.arange(len(logits)), xp.asarray(window[1:])]
        surprise += float((xp.log(xp.exp(logits).sum(-1)) - chosen).sum())
    return math.exp(surprise / (len(tokens) - 1))


def on_host(array: Any) -> np.ndarray:
    return array if isinstance(array, np.ndarray) else array.get()


def stored(xp: ModuleType, name: str, weight: Any, kind: str) -> Any:
    """A weight on the device. The small ones stay float32."""
    array = xp.asarray(weight if xp is ca else on_host(weight))
    if kind == "float32" or weight.ndim == 1 or name == "wpe.weight":
        return array
    # The embedding also makes the logits, which 4 bits ruin.
    if kind == "int8" or name == EMBEDDING:
        return ca.quantize(array, "int8", axis=0)
    return ca.quantize(array, "uint4", axis=1, block_size=32)


def bytes_of(weight: Any) -> int:
    """With its scales and zero points, if it has any."""
    quantization = weight.info.quantization if isinstance(weight, ca.ClArray) else None
    tables = (quantization.scale, quantization.zero_point) if quantization else ()
    return sum(getattr(part, "nbytes", 0) for part in (weight, *tables))


def difference_from_numpy(model: GPT2, tokens: list[int], prompt_length: int) -> tuple[float, float]:
    """The largest difference from the logits of NumPy on the same weights, and the largest logit.

    The model takes the tokens as it does when it generates, and NumPy all at once.
    """
    reference = GPT2(np, model.config, {name: on_host(weight) for name, weight in model.weights.items()})
    wanted = reference.logits(reference.states(tokens, 0))
    steps = [(tokens[:prompt_length], 0), *(([tokens[at]], at) for at in range(prompt_length, len(tokens)))]
    actual = np.concatenate([on_host(model.logits(model.states(*step))) for step in steps])
    return float(abs(actual - wanted).max()), float(abs(wanted).max())


class Bytes:
    """The tokenizer of a random model: a token for each byte."""

    def encode(self, text: str) -> list[int]:
        return list(text.encode())

    def decode(self, tokens: list[int]) -> str:
        return " ".join(map(str, tokens))


class Words:
    def __init__(self, file: Path) -> None:
        loaded = needed("tokenizers").Tokenizer.from_file(str(file))
        self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded  # from version 1 on

    def encode(self, text: str) -> list[int]:
        return list(map(int, self._tokenizer.encode(text).ids))

    def decode(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(tokens)


def needed(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        sys.exit(f"gpt2: this needs the package {module.partition('.')[0]}")


def shapes_of(config: Config) -> dict[str, tuple[int, ...]]:
    """Of every weight. A matrix has a row for each output."""
    width = config.n_embd
    shapes = {EMBEDDING: (config.vocab_size, width), "wpe.weight": (config.n_positions, width)}
    parts = {"ln_f": (width,)}
    for layer in range(config.n_layer):
        parts |= {f"h.{layer}.{name}": (width,) for name in ("ln_1", "ln_2")}
        parts |= {f"h.{layer}.{name}": (m * width, n * width) for name, (m, n) in MATRICES.items()}
    for name, shape in parts.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    return shapes


def random_weights(config: Config, seed: int) -> Weights:
    random = np.random.default_rng(seed)
    return {
        name: 0.02 * random.standard_normal(shape, np.float32) + ("ln_" in name and "weight" in name)
        for name, shape in shapes_of(config).items()
    }


def load(model: str) -> tuple[Config, Weights, Words]:
    """From a folder, or by name from Hugging Face."""
    if Path(model).is_dir():
        files = [Path(model, name) for name in FILES]
    else:
        files = [Path(needed("huggingface_hub").hf_hub_download(model, name)) for name in FILES]
    if missing := [file.name for file in files if not file.is_file()]:
        raise ValueError(f"it has no {' and no '.join(missing)}")
    settings = json.loads(files[0].read_text())
    if settings.get("model_type") != "gpt2":
        raise ValueError(f"its type is {settings.get('model_type')}, not gpt2")
    config = Config(**{name: settings[name] for name in Config._fields if name in settings})
    found = ca.load_tensors(files[1])
    weights = {}
    for name, shape in shapes_of(config).items():
        weight = found.pop(name, found.pop(f"transformer.{name}", None))
        if weight is not None and name.startswith("h."):  # the file has a column for each output
            weight = weight.T
        if weight is None or weight.shape != shape:
            raise ValueError(f"it has no {name} of the size that config.json gives")
        weights[name] = ca.ascontiguousarray(weight, ca.float32)
    return config, weights, Words(files[2])


def sample_text() -> str:
    """A chapter of the language reference that comes with Python."""
    return " ".join(needed("pydoc_data.topics").topics["execmodel"].split())


def parse_arguments() -> argparse.Namespace:
    def positive(text: str) -> int:
        if int(text) < 1:
            raise argparse.ArgumentTypeError("must be at least 1")
        return int(text)

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add, source = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("prompt", nargs="?", default="The best way to learn a new language is")
    source("--model", default="distilbert/distilgpt2", help="a folder, or a name on Hugging Face")
    source("--random", action="store_true", help="random weights of distilgpt2's shape")
    add("--weights", choices=("float32", "int8", "int4"), default="float32")
    add("--library", choices=("clarray", "numpy", "cupy"), default="clarray")
    add("--tokens", type=positive, default=40, help="how many to generate (40)")
    add("--top", type=positive, default=20, help="draw from this many likeliest tokens (20)")
    add("--seed", type=int, default=0)
    add("--compare", action="store_true", help="check the logits against the same code on NumPy")
    add("--speed", action="store_true", help="generate again, now that all is compiled, and time that")
    add("--profile", action="store_true", help="generate again, and list the kernels")
    add("--perplexity", nargs="?", const="", metavar="FILE", help="of a text; by default of Python's manual")
    arguments = parser.parse_args()
    if arguments.library != "clarray" and (arguments.weights != "float32" or arguments.profile):
        parser.error("only clarray has quantized weights and --profile")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    xp, count, kind = needed(arguments.library), arguments.tokens, arguments.weights
    try:
        text = Path(arguments.perplexity).read_text("utf-8") if arguments.perplexity else None
    except (OSError, ValueError) as error:
        sys.exit(f"gpt2: cannot read {arguments.perplexity}: {error}")
    try:
        config, weights, tokenizer = (
            (Config(), random_weights(Config(), arguments.seed), Bytes())
            if arguments.random
            else load(arguments.model)
        )
    except Exception as error:  # the three packages have their own kinds
        sys.exit(f"gpt2: cannot load {arguments.model}: {error}")
    prompt, top = tokenizer.encode(arguments.prompt), min(arguments.top, config.vocab_size)
    if not prompt or len(prompt) + count > config.n_positions:
        sys.exit(f"gpt2: the prompt needs a token, and with --tokens may have {config.n_positions} at most")

    model = GPT2(xp, config, {name: stored(xp, name, weights.pop(name), kind) for name in list(weights)})
    tokens = [*prompt, *generate(model, prompt, count, top, arguments.seed)]
    print(tokenizer.decode(tokens), end="\n\n")
    size, place = sum(map(bytes_of, model.weights.values())), ca.current_device().name if xp is ca else None
    print(f"weights: {size / 1e6:.4g} MB of {kind}, on {place or arguments.library}")

    def after_the_prompt() -> Iterator[int]:
        again = generate(model, prompt, count + 1, top, arguments.seed)
        next(again)
        return again

    if arguments.speed:
        again, began = after_the_prompt(), time.perf_counter()
        made = len(list(again))
        print(f"speed: {made / (time.perf_counter() - began):.1f} tokens a second")
    if arguments.profile:
        again = after_the_prompt()
        with ca.profile() as profile:
            made = len(list(again))
        print(f"kernels: {profile.launches / made:.1f} a token\n{profile}")
    if arguments.perplexity is not None:
        measured = tokenizer.encode(sample_text() if text is None else text)
        if len(measured) < 2:
            sys.exit("gpt2: a perplexity needs a text of two tokens or more")
        print(f"perplexity: {perplexity(model, measured):.2f} on {len(measured):,} tokens")
    if arguments.compare:
        difference, largest = difference_from_numpy(model, tokens, len(prompt))
        print(f"logits: within {difference:.2g} of NumPy's, which reach {largest:.3g}")
        if not difference <= 1e-4 * largest:
            sys.exit("gpt2: that is too far")


if __name__ == "__main__":
    main()
