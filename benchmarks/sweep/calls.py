"""The sweep's calls, one on a line, by topic.

A line is Python over the array module `xp`, a generator `rng` and the names of `inputs.py`. Its last
expression is the result. Where libraries may rightly differ, a comment says what to compare instead: an
expression in NumPy over the result `r`.
"""

TOPICS = {
    "arithmetic": """
        x + y
        d * e + 1
        z * z
        zd / (zd + 3)
        half * half + half
        octets + octets
        shorts // 7
        longs % 1000
        ints // (labels + 1)
        (ints >> 3) ^ (ints & 255)
        x**2 + y**2
        positive**1.7
        x % 0.3
        m + v
        m * v[:, None]
        m + m2.T
        tall - tall[0]
        cube * cube[:, :1]
        x[::2] + y[1::2]
        out += x; out
        xp.where(x > 0, x, y)
        xp.clip(d, -1, 1)
        xp.maximum(x, 0)
        (x > 0) & (y < 1)
        xp.isclose(x, y)
        xp.nan_to_num(gaps)
        xp.round(d, 2)
        x.astype("f8")
        (positive * 100).astype("u1")
        image.astype("f4") / 255
        x.astype("f2")
        xp.select([x < -1, x > 1], [y, -y], 0)
    """,
    "functions": """
        xp.exp(x)
        xp.exp(d)
        xp.log(positive)
        xp.log1p(abs(d))
        xp.sqrt(positive)
        xp.sin(x)
        xp.cos(d)
        xp.tanh(x)
        xp.arctan2(x, y)
        xp.hypot(d, e)
        1 / (1 + xp.exp(-x))
        xp.logaddexp(x, y)
        abs(z)
        xp.angle(zd)
        xp.exp(1j * d)
        xp.sinc(x)
        xp.floor(d)
        xp.sign(x)
        xp.gcd(labels, shorts)
        xp.polyval(taps, x)
    """,
    "reductions": """
        x.sum()
        d.mean()
        zd.sum()
        octets.sum()
        x.std()
        d.max()
        x.argmax()
        octets.argmin()
        (x > 9).any()
        xp.count_nonzero(mask)
        xp.allclose(x, x)
        xp.array_equal(ints, ints)
        m.sum(0)
        m.sum(1)
        odd.var(0)
        odd.min(1)
        m.argmax(0)
        batch.argmax(1)
        tall.sum(0)
        tall.sum(1)
        wide.max(0)
        narrow.mean(1)
        cube.sum(1)
        cube.max((0, 2))
        image.mean((0, 1))
        image.max(2)
        xp.ptp(md, 1)
        xp.nansum(gaps)
        xp.nanmean(m_gaps, 0)
        xp.nanmax(gaps)
        xp.average(x, weights=positive)
        xp.linalg.norm(tall, axis=1)
        p = xp.exp(batch - batch.max(1, keepdims=True)); p / p.sum(1, keepdims=True)
        xp.add.reduceat(d, starts)
    """,
    "scans": """
        d.cumsum()
        labels.cumsum()
        m.cumsum(0)
        odd.cumsum(1)
        tall.cumsum(0)
        narrow.cumprod(1)
        xp.maximum.accumulate(x)
        xp.diff(d)
        xp.diff(m, axis=0)
        xp.gradient(m)
        xp.trapezoid(d)
        xp.unwrap(d * 2)
    """,
    "creation": """
        xp.ones(n)
        xp.full((side, side), 7, "u1")
        xp.arange(n)
        xp.linspace(0, 1, n)
        xp.logspace(0, 1, n)
        xp.eye(side)
        xp.tri(side, dtype="f4")
        xp.triu(m)
        xp.diag(v)
        xp.meshgrid(v, v)
        xp.indices((side, side))
        xp.vander(x[: n // 8], 8)
        xp.hanning(n)
    """,
    "manipulation": """
        x.copy()
        m.T.copy()
        grey.T.copy()
        tall.T.copy()
        wide.T.copy()
        cube.transpose(2, 0, 1).copy()
        image.transpose(2, 0, 1).copy()
        image[..., ::-1].copy()
        x[::-1].copy()
        xp.rot90(md).copy()
        xp.concatenate([x, y])
        xp.hstack([m, m2])
        xp.concatenate([tall, tall2], 1)
        xp.stack([d, e])
        xp.stack([x, y], -1)
        xp.dstack([grey, grey, grey])
        xp.tile(v, side)
        xp.repeat(x[: n // 4], 4)
        xp.repeat(x[: n // 4], classes[: n // 4])
        xp.roll(m, (3, 5), (0, 1))
        xp.pad(m, 2)
        xp.pad(image, ((4, 4), (4, 4), (0, 0)), "reflect")
        xp.delete(m, 5, 1)
        xp.kron(m[: side // 4, : side // 4], m2[:4, :4])
        xp.packbits(mask)
        xp.packbits(grey > 99, axis=1)
        xp.unpackbits(octets[: n // 8])
    """,
    "reading": """
        x[picks]
        zd[shuffled]
        table[labels]
        palette[grey]
        xp.take(d, picks)
        m[rows]
        m[:, rows]
        m[rows[:, None], rows]
        m[columns, columns.T]
        tall[points]
        embedding[tokens]
        cube[:, classes[:edge]]
        xp.take_along_axis(m, columns, 1)
        x[mask]
        d[d > 2]
        octets[mask]
        tall[tall[:, 0] > 0]
        m[:, v > 0]
        xp.flatnonzero(rare)
        xp.nonzero(m > 0)
        xp.argwhere(cube > 1)
        xp.choose(classes % 3, [x, y, positive])
        xp.unravel_index(picks, (side, side + 2))
    """,
    "writing": """
        out[shuffled] = x; out
        out_d[picks] = 1; out_d
        out[picks] = x; out  # r != 0
        out_m[rows] = m; out_m  # r != 0
        out_m[:, rows] = m; out_m  # r != 0
        out[shuffled] += x; out
        out[mask] = 1; out
        out[mask] = x[mask]; out
        out[::2] = x[1::2]; out
        out_m[1:-1, 1:-1] = m[2:, 2:]; out_m
        xp.put_along_axis(out_m, columns, 1, 1); out_m
        xp.putmask(out, mask, x); out
        xp.add.at(out, picks, x); out
        xp.add.at(out_bins, labels, d); out_bins
        xp.add.at(out_counts, labels, 1); out_counts
        xp.add.at(out_embedding, tokens, x[: n // 64 * 64].reshape(-1, 64)); out_embedding
        xp.maximum.at(out_bins, labels, d); out_bins
    """,
    "sorting": """
        xp.sort(x)
        xp.sort(d)
        xp.sort(ints)
        xp.sort(labels)
        xp.sort(octets)
        xp.sort(z)
        xp.sort(m)
        xp.sort(md, 0)
        xp.sort(tall)
        xp.sort(narrow)
        xp.sort(batch)
        xp.argsort(x)  # x[r]
        xp.argsort(d)  # d[r]
        xp.argsort(labels, kind="stable")
        xp.argsort(m)  # np.take_along_axis(m, r, 1)
        xp.argsort(narrow)  # np.take_along_axis(narrow, r, 1)
        xp.lexsort(xp.stack([labels, classes]))
        xp.lexsort(tall.T)
        xp.partition(x, n // 3)  # r[n // 3], np.sort(r[: n // 3])
        xp.partition(m, 10)  # r[:, 10], np.sort(r[:, :10])
        xp.argpartition(d, -100)  # np.sort(d[r[-100:]])
        xp.argpartition(batch, 5)  # np.sort(np.take_along_axis(batch, r[:, :5], 1))
    """,
    "searching": """
        xp.searchsorted(grid, d)
        xp.searchsorted(ordered, x)
        xp.searchsorted(ordered, ordered, "right")
        xp.digitize(x, grid[::100])
        xp.interp(d, grid, grid**2)
        xp.interp(xp.linspace(-3, 3, n), grid, grid**2)
        xp.isin(picks, wanted)
        xp.isin(labels, wanted[:5])
        xp.isin(x, y[: n // 16])
        xp.unique(x)
        xp.unique(labels)
        xp.unique(longs)
        xp.unique(octets, return_counts=True)
        xp.unique(picks, return_inverse=True)
        xp.unique(pairs, axis=0)
        xp.intersect1d(picks, shuffled[: n // 4])
        xp.setdiff1d(picks, wanted)
    """,
    "statistics": """
        xp.bincount(labels)
        xp.bincount(picks)
        xp.bincount(octets)
        xp.bincount(labels, d)
        xp.bincount(classes, x)
        xp.bincount(picks, d)
        xp.histogram(x, 100)
        xp.histogram(d, grid)
        xp.histogram(grey, 256, (0, 256))
        xp.histogram(d, 50, (-3, 3), weights=e)
        xp.histogram2d(d, e, 64)
        xp.median(x)
        xp.median(m, 1)
        xp.median(odd, 0)
        xp.median(wide, 0)
        xp.median(octets)
        xp.percentile(d, 99)
        xp.percentile(x, [5, 25, 50, 75, 95])
        xp.quantile(batch, 0.9, 1)
        xp.nanmedian(gaps)
        xp.cov(wide)
        xp.corrcoef(d, e)
    """,
    "transforms": """
        xp.fft.fft(z)
        xp.fft.rfft(d)
        xp.fft.ifft(mz, axis=0)
        xp.fft.fft2(mz)
        xp.fft.rfft(odd)
        xp.fft.fftn(cube)
        xp.fft.fftshift(m)
    """,
    "convolution": """
        xp.convolve(x, taps, "same")
        xp.convolve(x, long_taps)
        xp.correlate(d, grid[:64], "valid")
    """,
    "products": """
        m @ m2
        odd[:, : side - 23] @ odd
        mz @ mz
        m @ v
        vd @ md
        x @ y
        xp.vdot(z, z)
        tall @ tall[:3]
        narrow.T @ narrow
        stack @ stack
        xp.outer(v, v)
        xp.einsum("ij,ij->i", tall, tall2)
        xp.einsum("ijk,k->ij", cube, v[: edge + 2])
        xp.cross(tall, tall2)
    """,
    "linalg": """
        xp.linalg.solve(definite, square)
        xp.linalg.solve(definite[:16, :16], vd[:16])
        xp.linalg.inv(definite)
        xp.linalg.inv(stack)
        xp.linalg.det(stack)
        xp.linalg.slogdet(square)
        xp.linalg.cholesky(definite)
        xp.linalg.qr(square)  # r[0] @ r[1], abs(r[1])
        xp.linalg.eigh(definite)  # r[0], r[1] * r[0] @ r[1].T
        xp.linalg.svd(square)  # r[1], r[0] * r[1] @ r[2]
        xp.linalg.lstsq(narrow, x[: n // 17], rcond=None)[0]
        xp.linalg.norm(md)
    """,
    "random": """
        rng.random(n)
        rng.random(n, dtype="f4")
        rng.standard_normal(n)
        rng.standard_normal(n, dtype="f4")
        rng.integers(0, 1000, n)
        rng.exponential(2, n)
        rng.poisson(4, n)
        rng.binomial(20, 0.3, n)
        rng.gamma(2.5, 1, n)
        xp.random.permutation(n)
        xp.random.choice(1000, n)
    """,
}
