"""The libraries that are compared, and what differs in how they are used."""

import functools
import importlib
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

import clarray as ca

NAMES = ("clarray", "cupy", "numpy")


class Library(NamedTuple):
    xp: ModuleType
    wait: Callable[[], object]
    #: Both of these copy, in NumPy too.
    to_device: Callable[[np.ndarray], Any]
    to_host: Callable[[Any], np.ndarray]


@functools.cache
def library(name: str) -> Library:
    if name == "clarray":
        return Library(ca, ca.synchronize, ca.asarray, ca.asnumpy)
    if name == "cupy":
        cupy = importlib.import_module("cupy")
        return Library(cupy, cupy.cuda.Device().synchronize, cupy.asarray, cupy.asnumpy)
    return Library(np, lambda: None, np.array, np.array)


@functools.cache
def has_cupy() -> bool:
    try:
        return bool(importlib.import_module("cupy").cuda.is_available())
    except (ImportError, RuntimeError):  # RuntimeError: it is installed, but CUDA's driver is not
        return False
