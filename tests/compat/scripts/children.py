"""Child processes. A spawned one imports this file again."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from harness import COUNT, main, ramp

import clarray as ca

SHARED = {}


def write_through_a_view(_):
    SHARED["whole"][0] = 10
    return float(SHARED["part"].sum()), (SHARED["whole"] + np.ones(COUNT))[:2]


def add_ramp(x):
    with ca.profile() as counts:
        result = x + ramp()
    return result, counts.launches


def case_views_in_a_forked_child():
    SHARED["whole"] = ramp()
    SHARED["part"] = SHARED["whole"][:2]
    if hasattr(os, "fork"):
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map(write_through_a_view, [0]))
    print(SHARED["whole"][:2])


def case_a_spawned_child_computes_where_its_parent_does():
    x = ramp()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result, launches = pool.submit(add_ramp, x).result()
    print(result[:3], (launches > 0) == (add_ramp(x)[1] > 0))


if __name__ == "__main__":
    main(globals())
