"""Values that float32 would spoil. Each case begins with integers or singles, which any device computes."""

import numpy as np
from harness import COUNT, main


def case_time_stamps():
    stamps = np.arange(COUNT) + 1700000000.5
    print(np.diff(stamps).max(), stamps.dtype)


def case_integers_that_give_doubles():
    x = np.arange(COUNT) + 2**40
    for result in (x / 3, np.sqrt(x), x.astype(float), x * 1j, np.where(x > 0, x, 0.5), np.r_[x, 0.5]):
        print(result.dtype, repr(result[1]))
    print(repr(x.mean()), repr(np.median(x)))


def case_singles_that_give_doubles():
    x = np.arange(COUNT, dtype="float32")
    for result in (x + np.float64(1e9), x + np.arange(COUNT), np.interp(x, x[:4], x[:4]), x + 1):
        print(result.dtype, repr(result[1]))


def case_writes_round_once():
    x = np.arange(COUNT)
    x[:] = x + 2.0**40
    x[5] = 2.0**40 + 1
    print(x[:6])


if __name__ == "__main__":
    main(globals())
