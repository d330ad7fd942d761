"""From a generator's candidates to built kernels: the tuner chooses, within the driver's limits."""

import contextlib
import copy
import dataclasses
import functools
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from clarray.codegen.job import Candidates, Image
from clarray.engine.execute import slicing
from clarray.engine.execute.launches import BoundLaunch, bound_launch, filled
from clarray.runtime.device import Device
from clarray.runtime.programs import Kernel
from clarray.runtime.tuning.image_trials import ImageTrials
from clarray.runtime.tuning.trials import Command, Trials, Written
from clarray.runtime.tuning.tuner import Tuner
from clarray.spec import tuning
from clarray.spec.errors import CompileError, DeviceError
from clarray.spec.features import Features
from clarray.spec.kernel_source import KernelSource
from clarray.spec.tuning import Parameters


class Bound(NamedTuple):
    launches: tuple[BoundLaunch, ...]
    scratch: tuple[int, ...]
    images: tuple[Image, ...]


class Data(NamedTuple):
    """The data of one run, which the tuner times its candidates on."""

    buffers: list[Any]
    scalars: list[Any]
    offsets: list[int]
    written: Mapping[int, Written]


class _BeyondLimitError(DeviceError):
    """A built kernel allows a smaller work-group than the device does."""

    def __init__(self, kernel: Kernel, local_size: tuple[int, ...]) -> None:
        super().__init__(
            f"{kernel.name} allows {kernel.max_local_size} work-items in a group, not {local_size}"
        )
        self.limit = kernel.max_local_size


def bind(
    make_candidates: Callable[[Features], Candidates],
    device: Device,
    tuner: Tuner,
    data: Data | None,
    slices: int = 1,
) -> Bound:
    """Choose parameters and build the kernels. With `data`, a tuner that is set to may tune them first.

    If the driver refuses a kernel, the generator is asked again, as for a device with fewer abilities.
    """
    fallbacks, binder = (
        device._stream.programs.fallbacks,
        _Binder(make_candidates, device, tuner, data, slices),
    )
    kind, refusal = binder.candidates.tunable.key, None
    if kind in fallbacks:
        binder.use(fallbacks[kind])
    while True:
        features = binder.features
        try:
            bound = binder.bind()
            break
        except (CompileError, DeviceError) as error:
            if (plainer := _plainer(features)) == features or device._stream.failure:
                raise
            refusal = refusal or str(error)
        binder.use(plainer)
    if refusal:  # only now is it known that the abilities were at fault, and not a user's snippet
        fallbacks[kind] = features
        warnings.warn(f"{kind} uses a slower kernel, because {refusal}", RuntimeWarning, stacklevel=2)
    return bound


def _plainer(features: Features) -> Features:
    """The next step towards plain OpenCL C. Precisions and atomics stay, since recording relied on them."""
    if features.ptx_arch >= 90:  # Ampere's kernels keep to the local memory that the driver reports
        return dataclasses.replace(features, ptx_arch=80)
    kept = frozenset(name for name in features.extensions if name.endswith(("_fp16", "_fp64", "_atomics")))
    return dataclasses.replace(features, ptx=False, ptx_arch=0, subgroups=False, extensions=kept)


class _Binder:
    """Builds what a generator gives for some features, which start as the device's own."""

    def __init__(
        self,
        make_candidates: Callable[[Features], Candidates],
        device: Device,
        tuner: Tuner,
        data: Data | None,
        slices: int,
    ) -> None:
        self._make_candidates, self._device, self._tuner = make_candidates, device, tuner
        self._data, self._slices = data, slices
        #: Most generators give the same source for fewer abilities, which need not fail twice.
        self._refused: dict[KernelSource, CompileError] = {}
        self.use(device.features)

    def use(self, features: Features) -> None:
        self.features, self.candidates = features, self._make_candidates(features)

    def bind(self) -> Bound:
        tunable = self.candidates.tunable
        may_tune = self._data and tunable.choices and self._slices == 1
        parameters = self._tuner._parameters(self._device, tunable, self._bench if may_tune else None)
        while True:
            try:
                return self._built(parameters)
            except _BeyondLimitError as beyond:
                if beyond.limit >= self.features.max_work_group_size:
                    raise DeviceError(str(beyond)) from None
                self.use(dataclasses.replace(self.features, max_work_group_size=beyond.limit))
            if self.candidates.tunable.key != tunable.key:  # another kernel, which has other parameters
                tunable = self.candidates.tunable
                parameters = tunable.heuristic
            parameters = parameters | {"local": tuning.fitted(parameters["local"], self.features)}

    def _built(self, parameters: Parameters) -> Bound:
        schedule, slices, launches = self.candidates.schedule(parameters), self._slices, []
        for whole in schedule.launches:
            parts = slicing.sliced(whole, slices, self.features) if slices > 1 else [(whole, None)]
            for launch, start in parts:
                kernel = self._kernel(launch.source)
                if math.prod(launch.local_size) > kernel.max_local_size:
                    raise _BeyondLimitError(kernel, launch.local_size)
                launches.append(bound_launch(launch, kernel, start))
        return Bound(tuple(launches), schedule.scratch, schedule.images)

    def _kernel(self, source: KernelSource) -> Kernel:
        if self._refused and source in self._refused:
            raise copy.copy(self._refused[source])
        try:
            return self._device._stream.programs.kernel(source)
        except CompileError as error:
            self._refused[source] = copy.copy(error)  # without the traceback, whose frames hold buffers
            raise

    def _bench(self) -> Trials:
        data, device = self._data, self._device
        assert data is not None
        candidate = functools.cache(lambda items: self._built(dict(items)))
        # If the default is refused, tune the fallback, and not the few small variants that still build.
        with contextlib.suppress(_BeyondLimitError):
            candidate(tuple(self._tuner._parameters(device, self.candidates.tunable, None).items()))
        scratch_blocks = functools.lru_cache(4)(
            lambda sizes: [device._stream.pool._allocate(n) for n in sizes]
        )

        def commands(parameters: Parameters, buffers: Sequence[Any]) -> list[Command]:
            launches, scratch, _ = candidate(tuple(parameters.items()))
            buffers = [*buffers, *(block.buffer for block in scratch_blocks(scratch))]
            return [
                Command(
                    each.kernel,
                    each.global_size,
                    each.local_size,
                    filled(each.arguments, each.gaps, buffers, data.scalars, data.offsets),
                )
                for each in launches
            ]

        if images := self.candidates.schedule(self.candidates.tunable.heuristic).images:
            return ImageTrials(device, data.buffers, data.written, commands, images)
        return Trials(device, data.buffers, data.written, self.candidates.is_exact, commands)
