"""Runs the `case_*` functions of a script, and prints as JSON what each printed and what the device did."""

import contextlib
import io
import json
import sys
import traceback

import numpy as np

import clarray as ca

#: The side of the smallest square that is large.
SIDE = 256
COUNT = SIDE * SIDE
BYTES = 8 * COUNT


def ramp():
    """A large array that the device has computed. Few kinds of kernels keep the tests quick."""
    return np.arange(float(COUNT))


def square():
    return ramp().reshape(SIDE, SIDE)


def outcome(function, *args):
    """Its result, or its error."""
    try:
        return function(*args)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def main(names):
    results = {}
    for name, case in list(names.items()):
        if name.startswith("case_") and (len(sys.argv) == 1 or name.removeprefix("case_") in sys.argv):
            printed, error, missing = io.StringIO(), None, None
            with ca.profile() as counts, contextlib.redirect_stdout(printed):
                try:
                    case()
                except ModuleNotFoundError as absent:
                    is_ours = absent.name is None or absent.name.startswith(("clarray", "cupy"))
                    error, missing = (traceback.format_exc(), None) if is_ours else (None, absent.name)
                except Exception:
                    error = traceback.format_exc()
            results[name.removeprefix("case_")] = {
                "printed": printed.getvalue(),
                "error": error,
                "missing": missing,
                "launches": counts.launches,
                "compiles": counts.compiles,
                "uploaded": counts.bytes_to_device,
                "fetched": counts.bytes_to_host,
            }
    print(json.dumps(results))
