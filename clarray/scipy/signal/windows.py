"""SciPy's own windows, which are made on the host. `clarray.interop.scipy_names` adds them."""

__all__: list[str] = []
