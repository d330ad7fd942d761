"""The tuner's trials for kernels that see some buffers as images."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from clarray.runtime.device import Device
from clarray.runtime.images import Attached, ImageShape
from clarray.runtime.tuning.trials import Command, Trials, Written
from clarray.spec.tuning import Parameters


class ImageTrials(Trials):
    def __init__(
        self,
        device: Device,
        buffers: Sequence[Any],
        written: Mapping[int, Written],
        commands: Callable[[Parameters, Sequence[Any]], Sequence[Command]],
        shapes: Mapping[int, ImageShape],
    ) -> None:
        def with_images(parameters: Parameters, own: Sequence[Any]) -> Sequence[Command]:
            return commands(parameters, [images[n].image if n in images else b for n, b in enumerate(own)])

        super().__init__(device, buffers, written, True, with_images)
        self._images = images = {n: Attached(device, self._buffers[n], shape) for n, shape in shapes.items()}

    def _restore(self) -> None:
        super()._restore()
        for image in self._images.values():
            image.load()

    def _agrees(self) -> bool:
        for number in self._images.keys() & self._written.keys():
            self._images[number].save()
        return super()._agrees()
