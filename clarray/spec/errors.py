"""The errors and warnings that clarray adds to NumPy's."""


class OutOfMemoryError(MemoryError):
    """The device cannot hold a buffer."""


class DeviceError(RuntimeError):
    """There is no usable device, or the driver refused a command."""


class CompileError(RuntimeError):
    """A kernel did not build. `log` is the driver's output and `source` the text that it was given."""

    def __init__(self, message: str, log: str = "", source: str = "") -> None:
        super().__init__(message)
        self.log = log
        self.source = source


class NoSoftwareFormError(TypeError):
    """Work in float64 that a device without float64 cannot do. Where NumPy can stand in, it does."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]} cannot work in float64 on a device that lacks it: "
            "cast to float32, or set CLARRAY_FLOAT64=narrow"
        )


class TunerFileError(OSError):
    """A tuner file cannot be read or written."""


class PrecisionWarning(UserWarning):
    """Double precision was narrowed to single, because the device has no float64."""


class HostFallbackWarning(UserWarning):
    """A function ran in NumPy on the host, so its arrays were copied there and back."""


class TransferError(RuntimeError):
    """`transfer_guard` forbade an implicit copy between the host and a device."""


class TransferWarning(UserWarning):
    """`transfer_guard` saw an implicit copy between the host and a device."""
