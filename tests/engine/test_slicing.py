"""Under a watchdog, long launches run in slices."""

import numpy as np
import pytest
from comparing import assert_same, sample
from variants import variant

import clarray as ca
from clarray.engine.execute import slicing


@pytest.mark.slow
@pytest.mark.parametrize(
    "program",
    [
        lambda a: a * 3 + 1,
        lambda a: a[:70].T + a[:, :70],
        lambda a: (a[:, None, 0] * a[1]).max(1),
        lambda a: a.sum(0),
        lambda a: a.sum(),
        lambda a: a.cumsum(),
        lambda a: a[:, :9] @ a[:9],
    ],
)
def test_slices_give_the_same_values(each_device, monkeypatch, program):
    host, counts = sample((261, 261) if each_device.platform != "Oclgrind" else (131, 131), "int32"), []
    monkeypatch.setattr(slicing, "MOST_INSTRUCTIONS", 10_000)
    for watchdog in (False, True):
        with variant(each_device, watchdog=watchdog, compute_units=2):
            a = ca.array(host)
            with ca.profile() as profile:
                result = program(a)
        assert_same(result, np.asarray(program(host)))
        counts.append(profile.launches)
    assert counts[1] > counts[0] or each_device.features.is_cpu  # which has few, long groups


def test_a_row_is_split_where_loops_are_limited(real_device):
    """llvmpipe silently ends a work-item's loops after 65,535 rounds in all."""
    with variant(real_device, long_loops=False), ca.profile() as counts:
        x = ca.asarray(np.arange(60000, dtype="int32"))
        assert (x - (x > 1).sum(keepdims=True, dtype="int32"))[-1] == 1
    assert np.prod(counts.kernels[0].global_size) > 1
