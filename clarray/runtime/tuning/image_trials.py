"""The tuner's trials for kernels that see some buffers as images."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from clarray.runtime.device import Device
from clarray.runtime.images import Attachments
from clarray.runtime.tuning.trials import Command, Trials, Written
from clarray.spec.kernel_source import ImageShape
from clarray.spec.tuning import Parameters


class ImageTrials(Trials):
    def __init__(
        self,
        device: Device,
        buffers: Sequence[Any],
        written: Mapping[int, Written],
        commands: Callable[[Parameters, Sequence[Any]], Sequence[Command]],
        images: Sequence[tuple[int, ImageShape, bool]],
    ) -> None:
        super().__init__(
            device, buffers, written, True, lambda parameters, own: commands(parameters, [*own, *handles])
        )
        self._images = Attachments(device, self._buffers, images)
        handles = self._images.handles

    def _restore(self) -> None:
        super()._restore()
        self._images.load()

    def _agrees(self) -> bool:
        self._images.save()
        return super()._agrees()
