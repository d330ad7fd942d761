"""Published libraries with a CuPy back end, each against its own result on NumPy."""

import cupy as cp
import harness
import numpy as np

import clarray as ca

RNG = np.random.default_rng(0)


def draw(*shape, dtype="f4"):
    parts = RNG.standard_normal((2, *shape))
    return (parts[0] + 1j * parts[1] if dtype == "c8" else parts[0]).astype(dtype)


def agree(job, *arrays):
    """Apart from single numbers, the job must move nothing to the host."""
    expected = job(*arrays)
    given = [cp.asarray(each) for each in arrays]
    with ca.transfer_guard(), ca.profile() as counts:
        results = job(*given)
        ca.synchronize()
    assert counts.launches > 0
    assert counts.bytes_to_host < min(each.nbytes for each in results), counts.bytes_to_host
    for result, wanted in zip(results, expected, strict=True):
        assert type(result) is cp.ndarray
        cp.testing.assert_allclose(result, wanted, atol=1e-4 * abs(wanted).max())


def case_pylops():
    import pylops
    from pylops.signalprocessing import FFT2D, Convolve2D

    def job(image, kernel):
        blur = Convolve2D(image.shape, kernel, offset=(1, 1), dtype="f4")
        slope = pylops.FirstDerivative(image.shape, axis=0, dtype="f4")
        data = (both := pylops.VStack([blur, slope])) @ image.ravel()
        restored = pylops.optimization.basic.cgls(both, data, 0 * image.ravel(), niter=3, tol=0)[0]
        return slope @ image, blur @ image, FFT2D(image.shape, dtype="c8") @ image, restored

    agree(job, draw(14, 14), draw(3, 3))


def case_sigpy():
    import sigpy.mri

    def job(image, maps, coordinates):
        samples = sigpy.nufft(maps * image, coordinates)
        restored = sigpy.mri.app.SenseRecon(
            samples, maps, coord=coordinates, max_iter=2, device=sigpy.get_device(image), show_pbar=False
        )
        return samples, sigpy.interpolate(image, coordinates), restored.run()

    agree(job, draw(8, 8, dtype="c8"), draw(2, 8, 8, dtype="c8"), 2 * draw(64, 2))


def case_dezero():
    vars(np)["int"] = int  # DeZero is older than NumPy 2
    import dezero
    from dezero import functions

    def job(images, labels, *weights):
        filters, dense = (dezero.Parameter(each.copy()) for each in weights)
        hidden = functions.pooling(functions.relu(functions.conv2d(images, filters, pad=1)), 2, 2)
        functions.softmax_cross_entropy(functions.linear(hidden.reshape(2, -1), dense), labels).backward()
        for each in (filters, dense):
            dezero.optimizers.SGD(0.5).update_one(each)
        return filters.data, dense.data

    agree(job, draw(2, 1, 4, 4), np.array([2, 0]), draw(2, 1, 3, 3), draw(8, 3) / 8)


harness.main(globals())
